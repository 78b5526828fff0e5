import itertools
import math

import cv2
import numpy as np
import pytest
from support import lenses, tags

from fibi_core.optics import lens
from fibi_core.signals import Optics
from fibi_core.tags import TAG_IDS, TAG_SIZE_M, black_cells
from fibi_perception.places.tags import find_tags

OPTICS = Optics.ideal(160, 120)


@pytest.fixture
def homes():
    return [tags.simulator(800), tags.simulator(801, look="carnival")]


def photos(homes, range_m, slant_rad=0.4):
    every = ((home, tag, side) for home in homes for tag in home.world.tags for side in (-1, 1))
    taken = (tags.photo(home, tag, range_m, side * slant_rad, 0.2) for home, tag, side in every)
    return list(filter(None, taken))


def on_a_wall(marker, side_px, degrees=0.0, at=(80, 60), blur_px=0.6):
    """Return a frame of a marker in its margin. It is drawn 4 times as large, and then shrunk."""
    middle = (len(marker) - 1) / 2
    matrix = cv2.getRotationMatrix2D((middle, middle), degrees, 4 * side_px / (0.75 * len(marker)))
    matrix[:, 2] += 4 * np.array(at) + 1.5 - middle
    light = cv2.warpAffine(marker / np.float32(340) + 0.04, matrix, (640, 480), borderValue=0.4)
    light = cv2.resize(light, (160, 120), interpolation=cv2.INTER_AREA)
    return (255 * np.sqrt(cv2.GaussianBlur(light, (0, 0), blur_px))).astype(np.uint8)


def ids(grey):
    return [each.id for each in find_tags(grey, Optics.ideal(*grey.shape[::-1]))]


def test_the_codes_are_opencvs_and_far_from_each_other_and_from_mirror_images():
    for tag_id in TAG_IDS:
        assert np.array_equal(tags.stock_marker(tag_id, 6)[1:-1, 1:-1] == 0, black_cells(tag_id))
        assert tags.stock_ids(cv2.flip(tags.stock_marker(tag_id, 60), 1)) == []
    for one, other, turns in itertools.product(TAG_IDS, TAG_IDS, range(4)):
        turned = np.rot90(black_cells(other), turns)
        assert (black_cells(one) != turned[:, ::-1]).sum() >= 4
        assert one == other or (black_cells(one) != turned).sum() >= 5


@pytest.mark.parametrize("side_px", [10, 20, 70])
def test_each_tag_is_read_however_it_is_turned(side_px):
    for number, tag_id in enumerate(TAG_IDS):
        frame = on_a_wall(tags.stock_marker(tag_id, 60), side_px, 29 * number)
        (seen,) = find_tags(frame, OPTICS)
        assert seen.id == tag_id
        assert seen.range_m == pytest.approx(OPTICS.matrix[0] * TAG_SIZE_M / side_px, rel=0.03)


def test_no_other_marker_and_no_mirror_image_is_taken_for_a_tag():
    for marker_id, side_px in itertools.product(range(50), (7, 9, 14)):
        frame = on_a_wall(tags.stock_marker(marker_id, 60), side_px, 7 * marker_id)
        assert set(ids(frame)) <= {marker_id}
        assert ids(cv2.flip(frame, 1)) == []


@pytest.mark.parametrize("range_m", [1.2, 2.4])
def test_simulated_tags_are_read_and_their_errors_are_honest(homes, range_m):
    taken = photos(homes, range_m)
    read = [
        p.errors(each) for p in taken for each in find_tags(p.grey, p.optics) if each.id == p.id
    ]
    assert len(read) >= 0.85 * len(taken) > 10
    true, stated = np.swapaxes(read, 0, 1)
    assert (np.sqrt(np.mean((true / stated) ** 2, axis=0)) < 1).all()
    assert (np.median(stated, axis=0) < (0.01, 0.03 * range_m, 0.25 * range_m)).all()


def test_a_near_tags_facing_is_sure_and_a_far_ones_is_not(homes):
    def stated(range_m):
        seen = (each for p in photos(homes, range_m) for each in find_tags(p.grey, p.optics))
        return np.median([each.facing_error_rad for each in seen])

    assert stated(1.0) < 0.1 < 0.4 < stated(3.0)


@pytest.mark.parametrize("width", [320, 640])
def test_larger_frames_are_read(width):
    home = tags.simulator(800, camera_width_px=width)
    for range_m in (0.6, 1.3):
        taken = tags.photo(home, home.world.tags[0], range_m)
        (seen,) = (each for each in find_tags(taken.grey, taken.optics) if each.id == taken.id)
        assert seen.centre_m == pytest.approx(taken.centre_m, abs=0.02)


@pytest.mark.parametrize("name", ["barrel", "fisheye"])
def test_a_tag_is_placed_through_a_distorted_lens(name):
    flat = on_a_wall(tags.stock_marker(6, 60), 24, at=(125, 40))
    optics = lenses.LENSES[name]
    seen = find_tags(lenses.through(optics, flat, OPTICS), optics)[0]
    depth_m = OPTICS.matrix[0] * TAG_SIZE_M / 24
    assert seen.centre_m == pytest.approx(
        depth_m * np.append(lens.unproject(OPTICS, (125, 40)), 1), abs=0.02
    )
    assert math.acos(-seen.normal[2]) < 0.1


def test_the_size_scales_the_range_and_a_guessed_lens_widens_the_errors():
    frame = on_a_wall(tags.stock_marker(0, 60), 16, at=(130, 60))
    (usual,), (halved,) = find_tags(frame, OPTICS), find_tags(frame, OPTICS, TAG_SIZE_M / 2)
    assert halved.range_m == pytest.approx(usual.range_m / 2)
    (guessed,) = find_tags(frame, OPTICS._replace(distortion_model=""))
    assert guessed.range_error_m > 0.05 * guessed.range_m > 2 * usual.range_error_m
    assert guessed.bearing_error_rad > 0.02 > 2 * usual.bearing_error_rad
    assert find_tags(frame, OPTICS._replace(matrix=(0.0,) * 9)) == []


def test_two_tags_are_both_read():
    left, right = (on_a_wall(tags.stock_marker(tag_id, 60), 14)[:, 40:120] for tag_id in (2, 48))
    assert sorted(ids(np.hstack([left, right]))) == [2, 48]


@pytest.mark.filterwarnings("error")
def test_cut_off_tags_and_odd_pictures_give_no_wrong_id():
    for tag_id, x in itertools.product(TAG_IDS, range(0, 10, 3)):
        assert set(ids(on_a_wall(tags.stock_marker(tag_id, 60), 16, at=(x, 60)))) <= {tag_id}
    noise = np.random.default_rng(0).integers(256, size=(120, 160), dtype=np.uint8)
    for grey in (noise, cv2.blur(noise, (3, 3)), noise[:1, :1], noise * 0, noise | 255):
        assert ids(grey) == []


def test_real_rooms_show_no_tag(real_data):
    paths = sorted((real_data / "rooms").rglob("*.jpg"))[::4]
    assert len(paths) > 100
    assert [path for path in paths if ids(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))] == []
