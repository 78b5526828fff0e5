"""Any camera's frames give the distances that the networks' own camera would."""

import json
import math

import cv2
import numpy as np
import pytest
from support.bags import jpeg_image, write_bag
from support.lenses import FISHEYE, LENSES, WIDE, camera_info, through, write_calibration
from support.programs import fibi, refusal

from fibi_core.media.images import decode, encode_jpeg
from fibi_core.optics import lens
from fibi_core.settings.body import shipped_body
from fibi_core.signals import Optics
from fibi_learning.data.depth_maps import Depth
from fibi_learning.data.own_view import in_own_view
from fibi_learning.data.samples import from_clearance
from fibi_learning.data.sim_views import views
from fibi_learning.tasks.target.marker_views import write_examples
from fibi_perception.collision.depth_predictor import DepthPredictor
from fibi_perception.collision.predictor import Predictor
from fibi_perception.detection.targets import TargetDetector, overlap
from fibi_perception.models.manifest import Manifest, find_model
from fibi_perception.models.runtime import shrink
from fibi_perception.models.viewport import viewport_for
from fibi_sim.render.renderer import Lens
from fibi_sim.world.proximity import Hull

MANIFEST = Manifest.read(find_model("tiny"))
OWN = Optics.ideal(320, 240)
FLAT = Optics.ideal(320, 180)
PORTRAIT = Optics(0.0, 180, 240, (OWN.matrix[0], 0, 89.5, 0, OWN.matrix[0], 119.5, 0, 0, 1))

each_lens = pytest.mark.parametrize("optics", LENSES.values(), ids=LENSES)


@pytest.fixture(scope="module")
def rooms():
    samples = views(900, 20, MANIFEST, Hull.of(shipped_body()))
    return [cv2.resize(decode(each.encoded, ""), (320, 240)) for each in samples]


@pytest.fixture(scope="module")
def marker(tmp_path_factory):
    """A photo with a marker near its middle, and what is found in it."""
    finder = TargetDetector("marker", 0.25)
    write_examples(folder := tmp_path_factory.mktemp("markers"), 30, lambda _: None)
    for photo in sorted(folder.glob("*.jpg")):
        image = cv2.imread(str(photo))
        found = finder.find(0.0, image).found
        if (
            len(found) == 1
            and max(abs(np.subtract(found[0].box, 0.5))) < 0.25
            and found[0].range_m < 2
        ):
            return image, found[0]
    raise AssertionError("No photo has a marker near its middle.")


@pytest.mark.parametrize("k1", [-0.12, 0.0, 0.03])
def test_frames_of_the_standard_camera_are_only_resized(rooms, k1):
    optics = Lens(k1=k1).optics(1.0)
    viewport = viewport_for(optics, rooms[0].shape, MANIFEST)
    assert np.array_equal(viewport.picture(rooms[0]), shrink(rooms[0], MANIFEST))
    assert viewport is viewport_for(optics._replace(stamp=2.0), rooms[0].shape, MANIFEST)


@each_lens
def test_clearances_are_the_same_through_any_wider_lens(rooms, optics):
    own, other = Predictor("tiny"), Predictor("tiny")
    other.use_camera(optics)
    pairs = [(own.predict(0.0, i), other.predict(0.0, through(optics, i, OWN))) for i in rooms]
    assert all(a.headings_rad == b.headings_rad for a, b in pairs)
    assert np.median([abs(np.divide(b.clearance_m, a.clearance_m) - 1) for a, b in pairs]) < 0.06


@pytest.mark.parametrize("make", [Predictor, lambda _: DepthPredictor("depth", 1, shipped_body())])
def test_no_heading_lies_outside_a_narrow_picture(rooms, make):
    predictor = make("tiny")
    predictor.use_camera(PORTRAIT)
    prediction = predictor.predict(0.0, rooms[0][:, 70:250])
    assert prediction.valid
    assert len(prediction.headings_rad) == 9
    assert 15 < math.degrees(prediction.headings_rad[-1]) < math.degrees(PORTRAIT.fov_rad) / 2


@pytest.mark.parametrize("optics", [FLAT, PORTRAIT, *LENSES.values()])
def test_a_marker_keeps_its_place_and_gets_its_box_in_the_frame(marker, optics):
    (image, wanted), finder = marker, TargetDetector("marker", 0.25)
    finder.optics = optics
    (found,) = finder.find(0.0, through(optics, image, OWN)).found
    assert found.range_m == pytest.approx(wanted.range_m, rel=0.06)
    assert found.bearing_rad == pytest.approx(wanted.bearing_rad, abs=0.01)
    assert overlap(found.box, lens.shares_of(optics, lens.tangents(OWN, wanted.box)).ravel()) > 0.8
    assert not found.cut


def test_a_marker_that_the_real_pictures_edge_cuts_is_marked(marker):
    (image, wanted), finder = marker, TargetDetector("marker", 0.25)
    left, _, right, _ = np.multiply(wanted.box, 320).astype(int)
    columns = max(right - (right - left) // 5, 165)
    image = np.roll(image, columns - right + (right - left) // 5, axis=1)
    finder.optics = OWN._replace(width=columns)
    assert [each.cut for each in finder.find(0.0, image[:, :columns]).found] == [True]


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (900, 3), (40000, 5)])
@pytest.mark.parametrize("fov_deg", [None, 10, 170])
def test_a_frame_of_any_shape_gives_a_sound_prediction(shape, fov_deg):
    predictor = Predictor("tiny")
    predictor.use_camera(fov_deg and Optics.ideal(*shape[::-1], math.radians(fov_deg)))
    assert predictor.predict(0.0, np.zeros((*shape, 3), np.uint8)).valid


@pytest.mark.parametrize("optics", [FLAT, PORTRAIT, *LENSES.values()])
def test_a_map_lands_on_the_frames_own_pixels_and_nowhere_else(optics):
    shape = optics.height, optics.width
    right = lens.tangents(OWN, lens.pixel_centres((30, 40)))[:, 0].reshape(30, 40)
    carried = viewport_for(optics, shape, MANIFEST).onto_frame(right, shape, math.nan)
    true = lens.tangents(optics, lens.pixel_centres((shape[0] // 5, shape[1] // 5)))
    found, outside = carried[2::5, 2::5].ravel(), (abs(true) / (0.6, 0.45)).max(axis=1)
    assert found[outside < 0.95] == pytest.approx(true[outside < 0.95, 0], abs=0.005)
    assert np.isnan(found[outside > 1.02]).all()


def test_training_frames_and_their_depth_are_brought_to_the_same_view(rooms):
    wide = encode_jpeg(through(WIDE, rooms[0], OWN), 95)
    right = lens.tangents(WIDE, lens.pixel_centres((240, 320)))[:, 0].reshape(240, 320)
    depth = Depth.through(np.where(right > math.tan(math.radians(36)), 1.0, 3.0), WIDE)
    by_depth = from_clearance(wide, depth.clearances(MANIFEST), depth=depth)
    assert by_depth.clearance_m[0] < 1.5  # The wall lies outside the network's view.
    assert in_own_view(by_depth, MANIFEST).clearance_m.min() >= 3
    for sample in (by_depth, from_clearance(wide, np.ones(9), WIDE)):
        seen = shrink(decode(in_own_view(sample, MANIFEST).encoded, ""), MANIFEST)
        assert cv2.absdiff(seen, shrink(rooms[0], MANIFEST)).mean() < 3


def ranges_m(*arguments):
    done = fibi("predict", "--task=target", "--json", *arguments)
    assert done.returncode == 0, done.stderr
    return [
        json.loads(line)["found"][0]["range_m"] for line in done.stdout.splitlines()
    ], done.stderr


def test_predict_takes_the_lens_from_the_input_or_the_user(tmp_path, marker):
    image, wanted = marker
    for name, optics in (("matrix/rgb", WIDE), ("calibrated", FISHEYE), ("bare", WIDE)):
        (tmp_path / name).mkdir(parents=True)
        cv2.imwrite(str(tmp_path / name / "1.png"), through(optics, image, OWN))
    np.savetxt(tmp_path / "matrix/K.txt", lens.camera_matrix(WIDE))
    write_calibration(tmp_path / "calibrated/ost.yaml", lens.resized(FISHEYE, (480, 640)))
    frame = jpeg_image(1, through(FISHEYE, image, OWN))
    write_bag(
        tmp_path / "bag", {"/cam/image": [frame], "/cam/camera_info": [camera_info(1, FISHEYE)]}
    )

    found_m, notes = ranges_m(*(tmp_path / name for name in ("matrix", "calibrated", "bag")))
    assert found_m == pytest.approx([wanted.range_m] * 3, rel=0.06)
    assert notes == "fibi: Everything outside the model's 62° view was ignored.\n"
    twice_m = ranges_m(tmp_path / "bare", "--fov=100", "--target-height=0.5")[0]
    assert twice_m == pytest.approx([2 * wanted.range_m], rel=0.06)
    flat = write_calibration(tmp_path / "flat.yaml", FLAT)
    assert "is for 320 by 180 pixels" in refusal(
        "predict", tmp_path / "bare", "--camera-info", flat
    )


def test_a_crop_of_an_unknown_lens_keeps_its_scale_and_the_guess_is_told(tmp_path, marker):
    image, wanted = marker
    cv2.imwrite(str(tmp_path / "flat.png"), image[30:210])
    cv2.imwrite(str(tmp_path / "tall.png"), image[:, 70:250])
    found_m, notes = ranges_m(tmp_path)
    assert found_m == pytest.approx([wanted.range_m] * 2, rel=0.06)
    assert "give --fov" in notes
