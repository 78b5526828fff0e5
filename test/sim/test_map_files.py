"""Reads ROS maps in the forms that people have them, and refuses those that are unfit."""

import cmath
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from support.maps import FREE, OCCUPIED, UNKNOWN, flat, ragged, save

from fibi_core.errors import FibiError
from fibi_sim.world.maps.survey import survey
from fibi_sim.world.proximity import STANDARD_HULL

FLAT = flat()
NARROW = [{"x_m": 10.0, "y_m": 4.5, "width_m": 0.8}]


def surveyed(path):
    return survey(str(path), STANDARD_HULL)


def assert_is_the_flat(path):
    found = surveyed(path)
    assert (found.floor_m2, found.narrow_doorways, found.specks) == (58.6, NARROW, 0)
    assert found.reachable_m2 == pytest.approx(44, abs=1), "the first two rooms"


def painted(occupied, unknown, free):
    return np.array([occupied, unknown, free], np.uint8)[(FLAT > 0).astype(int) + (FLAT == FREE)]


FORMS = {
    "as map_saver writes it": (FLAT, {}),
    "as ROS 1 did": (FLAT, {"mode": None, "free_thresh": 0.196, "origin": [0, 0, "-nan"]}),
    "two lines": (FLAT, dict.fromkeys(("mode", "origin", "negate", "free_thresh"))),
    "negated": (255 - FLAT, {"negate": True, "free_thresh": 0.196}),
    "other thresholds": (painted(120, 140, 160), {"occupied_thresh": 0.5, "free_thresh": 0.4}),
    "raw": (painted(100, 255, 0), {"mode": "Raw"}),
    "see-through": (painted([0, 0, 0, 255], [255, 255, 255, 0], [255] * 4), {"mode": "scale"}),
    "colour on white paper": (painted([90, 0, 20], [255] * 3, [255] * 3), {}),
    "16 bits": (FLAT.astype(np.uint16) * 257, {}),
    "fine": (np.kron(FLAT, np.ones((5, 5), np.uint8)), {"resolution": "1e-2"}),
    "walls of no thickness": (FLAT[20:120, 20:260], {"origin": [1, 1, 0]}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_map_gives_the_same_floor(tmp_path, form):
    image, fields = FORMS[form]
    assert_is_the_flat(save(tmp_path, image, "map.png", **fields))


@pytest.mark.parametrize(("mode", "name"), [("1", "a.bmp"), ("P", "a.gif"), ("RGB", "plan é.JPG")])
def test_a_paint_programs_files_are_read(tmp_path, mode, name):
    Image.fromarray(painted(0, 255, 255)[::-1]).convert(mode).save(tmp_path / name, quality=95)
    path = tmp_path / "plan.yml"
    path.write_text(f"Image: C:\\Users\\me\\{name}\r\nResolution: 0.05\r\n", encoding="utf-16")
    assert_is_the_flat(path)


def test_a_line_thinner_than_a_cell_is_still_a_wall(tmp_path):
    image = np.full((500, 800), FREE, np.uint8)
    image[:, 502] = OCCUPIED
    found = surveyed(save(tmp_path, image, resolution=0.01))
    assert (found.floor_m2, found.apart_m2) == pytest.approx((25, 15), abs=0.3)


@pytest.mark.parametrize("yaw", [0.0, 0.5, np.pi / 2, -2.4])
def test_places_are_in_the_maps_own_frame(tmp_path, yaw):
    found = surveyed(save(tmp_path, origin=[-20.0, 7.0, yaw]))
    (doorway,) = found.narrow_doorways
    expected = complex(-20, 7) + complex(10, 4.5) * cmath.rect(1, yaw)
    assert complex(doorway["x_m"], doorway["y_m"]) == pytest.approx(expected, abs=0.15)
    assert (doorway["width_m"], found.floor_m2) == pytest.approx((0.8, 58.6), rel=0.07)


def test_a_lasers_noise_is_left_out_but_a_post_is_not(tmp_path):
    image = ragged(FLAT)
    clean = surveyed(save(tmp_path, image))
    assert (clean.specks, len(clean.narrow_doorways)) == (6, 1)
    assert (clean.floor_m2, clean.reachable_m2) == pytest.approx((56.5, 42.5), abs=2)
    image[33:35, 150:152] = OCCUPIED
    door, post = surveyed(save(tmp_path, image, "post.pgm")).narrow_doorways
    assert door["x_m"] == pytest.approx(10, abs=0.15), "what shuts off a room comes first"
    assert (post["x_m"], post["y_m"]) == pytest.approx((7.55, 1.35), abs=0.15)


@pytest.mark.parametrize("first_row", [61, 20], ids=["mid-wall", "in a corner"])
@pytest.mark.parametrize(("width_m", "named"), [(0.6, 1), (0.85, 1), (0.9, 0), (1.2, 0)])
def test_a_doorway_is_named_just_when_it_shuts_the_blimp_out(tmp_path, width_m, named, first_row):
    image = FLAT.copy()
    image[20:120, 199:201] = OCCUPIED
    image[first_row : first_row + round(width_m / 0.05), 199:201] = FREE
    found = surveyed(save(tmp_path, image))
    assert [each["width_m"] for each in found.narrow_doorways] == [width_m] * named
    assert found.reachable_m2 == pytest.approx(44 if named else 58, abs=1)


def test_a_wider_blimp_is_told_of_more_doorways(tmp_path):
    found = survey(save(tmp_path), STANDARD_HULL._replace(radius_m=0.7))
    assert {"x_m": 6.0, "y_m": 3.0, "width_m": 1.4} in found.narrow_doorways
    assert "doorways of 1.50 m, so it cannot pass" in found.in_words()[-1]


def test_an_edited_map_is_read_again(tmp_path):
    assert_is_the_flat(save(tmp_path))
    assert surveyed(save(tmp_path, FLAT[:, :119])).floor_m2 < 25


def posts():
    image = np.full((700, 700), FREE, np.uint8)
    image[::10, ::10] = image[1::10, ::10] = OCCUPIED
    return image


@pytest.mark.parametrize(
    ("image", "fields", "cause"),
    [
        (FLAT, {"image": "gone.pgm"}, "gone.pgm is missing"),
        (FLAT, {"image": "map.pgm.yaml"}, "is not an image"),
        (FLAT, {"resolution": None}, "has no resolution"),
        (FLAT, {"resolution": "0,05"}, "resolution is '0,05'"),
        (FLAT, {"resolution": float("nan")}, "resolution is nan"),
        (FLAT, {"negate": None, "negat": 1}, "Did you mean 'negate'"),
        (FLAT, {"negate": 2}, "must be 0 or 1"),
        (FLAT, {"mode": "binary"}, "one of trinary"),
        (FLAT, {"origin": [0, 0]}, r"\[x, y, yaw\]"),
        (FLAT, {"origin": [0, 0, 90]}, "in radians"),
        (FLAT, {"free_thresh": 0.9}, "Swap them"),
        (FLAT, {"resolution": 1.0}, "240 m across"),
        (np.pad(np.full((110, 110), FREE, np.uint8), 1), {"resolution": 1.0}, "12,100 m² of floor"),
        (FLAT, {"resolution": 0.008}, "no room for a blimp 0.77 m wide"),
        (FLAT, {"resolution": 0.001}, "no space large enough for a blimp"),
        (FLAT * 0 + UNKNOWN, {"free_thresh": 0.196}, "no free space"),
        (FLAT * 0 + FREE, {}, "no walls"),
        (posts(), {}, "wall segments"),
    ],
)
def test_an_unfit_map_is_refused_with_its_cause(tmp_path, image, fields, cause):
    path = Path(save(tmp_path, image, **{k: v for k, v in fields.items() if k != "image"}))
    path.write_text(path.read_text().replace("map.pgm", fields.get("image", "map.pgm")))
    with pytest.raises(FibiError, match=cause):
        surveyed(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"P5 9000 9000 255\n", "over 64,000,000 pixels"),
        (b"P5 90000 90000 255\n", "over 64,000,000 pixels"),
        (cv2.imencode(".pgm", FLAT)[1].tobytes()[:-999], "incomplete"),
    ],
    ids=["huge", "vast", "cut"],
)
def test_a_bad_image_is_refused(tmp_path, content, cause):
    path = save(tmp_path)
    (tmp_path / "map.pgm").write_bytes(content)
    with pytest.raises(FibiError, match=cause):
        surveyed(path)
    with pytest.raises(FibiError, match="only a map's image"):
        surveyed(tmp_path / "map.pgm")


@pytest.mark.parametrize(("name", "area_m2"), [("depot.yaml", 422), ("small_house/map.yaml", 155)])
def test_real_maps_are_read(real_data, name, area_m2):
    found = surveyed(real_data / "maps" / name)
    assert found.floor_m2 == pytest.approx(area_m2, abs=1)
    assert found.reachable_m2 > 0.9 * area_m2
