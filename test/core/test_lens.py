"""The camera model, and the files and messages that tell of a lens."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from support.lenses import FISHEYE, LENSES, RATIONAL, camera_info, write_calibration

from fibi_core.errors import FibiError
from fibi_core.media.rgbd import optics_for
from fibi_core.messages.camera_info import pack_optics, unpack_optics
from fibi_core.optics import lens
from fibi_core.optics.calibration_file import path_of_url, read_calibration
from fibi_core.signals import Optics

each_lens = pytest.mark.parametrize("optics", LENSES.values(), ids=LENSES)


def test_a_fisheye_and_a_rational_lens_follow_their_formulas():
    angle, (k1, k2, *_) = math.radians(50), FISHEYE.distortion
    bent = angle * (1 + k1 * angle**2 + k2 * angle**4)
    assert lens.project(FISHEYE, (math.tan(angle), 0))[0] == pytest.approx(
        (159.5 + 160 * bent, 119.5)
    )
    k1, _, _, _, _, k4, *_ = RATIONAL.distortion
    bent = 0.8 * (1 + k1 * 0.64) / (1 + k4 * 0.64)
    assert lens.project(RATIONAL, (0, 0.8))[0] == pytest.approx((159.5, 119.5 + 200 * bent))


@each_lens
def test_every_pixel_comes_back_to_itself(optics):
    pixels = np.random.default_rng(0).uniform(0, (optics.width - 1, optics.height - 1), (500, 2))
    assert lens.project(optics, lens.unproject(optics, pixels)) == pytest.approx(pixels, abs=0.02)


def test_a_model_that_folds_back_shows_nothing_twice():
    folding = Optics.ideal(320, 240)._replace(distortion=(-0.3,))  # It turns round at 46°.
    assert np.isnan(lens.project(folding, [(0.9, 0), (1.7, 0)])[:, 0]).tolist() == [False, True]
    assert np.isnan(lens.unproject(folding, (400, 120))).all()


@each_lens
def test_a_flipped_picture_has_flipped_rays(optics):
    flipped = lens.tangents(lens.mirrored(optics, True, False), (0.9, 0.2))
    assert flipped == pytest.approx(lens.tangents(optics, (0.1, 0.2)) * (-1, 1), abs=1e-3)


@each_lens
def test_a_message_carries_a_lens_whole(optics):
    pack_optics(message := camera_info(0, Optics.ideal(1, 1)), optics)
    heard, corner = unpack_optics(message), (0.02, 0.03)
    assert heard.distortion_model == optics.distortion_model
    assert lens.tangents(heard, corner) == pytest.approx(lens.tangents(optics, corner))


def test_a_messages_crop_binning_rectification_and_ros_1_names_count():
    message = camera_info(0, RATIONAL)
    capitals = {name.upper() if len(name) == 1 else name: v for name, v in vars(message).items()}
    assert unpack_optics(SimpleNamespace(**capitals)) == RATIONAL
    assert not lens.is_distorted(unpack_optics(message, "/left/image_rect_color/compressed"))
    message.roi.x_offset, message.roi.width, message.roi.height = 160, 160, 240
    message.binning_x = message.binning_y = 2
    right_half = unpack_optics(message)
    assert (right_half.width, right_half.height) == (80, 120)
    assert lens.tangents(right_half, (0.5, 0.3)) == pytest.approx(
        lens.tangents(RATIONAL, (0.75, 0.3))
    )


@pytest.mark.parametrize("matrix", [(0.0,) * 9, (math.nan,) * 9, (100, 0, 80, 0, 0, 60, 0, 0, 1)])
def test_an_empty_or_senseless_matrix_is_an_unknown_lens(matrix):
    assert Optics(0.0, 160, 120, matrix).fov_rad is None


@each_lens
def test_a_calibration_file_is_read_whole(tmp_path, optics):
    assert read_calibration(write_calibration(tmp_path / "ost.yaml", optics)) == optics


def test_a_calibration_as_windows_saves_it_and_with_bare_exponents(tmp_path):
    path = write_calibration(tmp_path / "ost.yaml", RATIONAL._replace(distortion=(1e-05,) * 8))
    assert "1e-05" in path.read_text()
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_calibration(path).distortion == (1e-05,) * 8


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("rational_polynomial", "double_sphere", "distortion model is 'double_sphere'"),
        ("rational_polynomial", "equidistant", "takes at most 4"),
        ("image_height", "height", "has no image_height"),
        ("image_width: 320", "image_width: -3", "must be numbers of pixels"),
        ("[200.0,", "[wide,", "only numbers"),
        ("[200.0,", "[", "has 8 numbers, not 9"),
        ("[200.0,", "[0,", "empty"),
    ],
)
def test_a_faulty_calibration_is_refused_with_its_cause(tmp_path, old, new, words):
    path = write_calibration(tmp_path / "ost.yaml", RATIONAL)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(FibiError, match=f"ost.yaml: .*{words}"):
        read_calibration(path)


def test_a_camera_info_url_is_resolved(tmp_path, monkeypatch):
    (file := tmp_path / "share/my cameras/camera.yaml").parent.mkdir(parents=True)
    file.touch()
    monkeypatch.setenv("ROS_HOME", str(file.parent))
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"/absent:{tmp_path}")
    urls = (
        str(file),
        file.as_uri(),
        "file://${ROS_HOME}/${NAME}.yaml",
        "package://my cameras/camera.yaml",
    )
    assert {path_of_url(url) for url in urls} == {file}
    with pytest.raises(FibiError, match="Source its workspace"):
        path_of_url("package://absent/camera.yaml")


@pytest.mark.parametrize("size", [(640, 480), (160, 120), (400, 300), (320, 180), (180, 240)])
def test_a_bare_matrix_for_another_size_is_refused(tmp_path, size):
    matrix = (258.7, 0, 159.1, 0, 258.3, 127.4, 0, 0, 1)  # A real camera's, 3% off centre.
    assert optics_for(matrix, (240, 320), tmp_path).matrix == matrix
    with pytest.raises(FibiError, match=f"about 319 by 256 pixels, but these are {size[0]} by"):
        optics_for(matrix, size[::-1], tmp_path)
