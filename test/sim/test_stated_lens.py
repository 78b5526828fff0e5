"""The simulated camera has the lens that the camera's settings state."""

import math

import numpy as np
import pytest
import yaml
from support.flights import hall_with, middle

from fibi_core.geometry import rotation
from fibi_core.media.images import decode
from fibi_core.optics.lens import project
from fibi_core.reporting.omissions import take_notes
from fibi_core.settings.schema import load, read_overrides
from fibi_sim.conditions import name_conditions
from fibi_sim.settings import SimulatorSettings
from fibi_sim.simulator import Simulator

POST = 2.1, 0.9, 0.2, 0.2, 2.0  # Its face is 2 m ahead, from 0.8 to 1 m to the left.


def simulator(folder, conditions="standard", **camera):
    (path := folder / "mine.yaml").write_text(yaml.dump({"camera": {"ros__parameters": camera}}))
    overrides = read_overrides([path], {"simulator": SimulatorSettings}, warn=pytest.fail)
    changes = overrides["simulator"] | {"conditions": conditions, "seed": 800}
    return Simulator(load(SimulatorSettings, "simulator", changes), hall_with(POST))


def assert_picture_agrees_with_camera_info(flight):
    pose = (*middle(flight.world), 1.2), rotation(0, 0, 0)
    rows, columns = np.nonzero(flight.renderer.visible_solids(flight.camera.lens, *pose) == 1)
    left, level = project(flight.camera_info(), [(-0.5, 0.0)])[0]
    assert columns[rows == round(level)].min() == pytest.approx(left, abs=1)
    assert rows.min() == pytest.approx(project(flight.camera_info(), [(-0.4, -0.4)])[0, 1], abs=2)


@pytest.mark.parametrize(
    "lens", [{"fov_deg": 100}, {"fov_deg": 80, "k1": -0.2, "k2": 0.05, "centre_y": 0.6}]
)
def test_the_picture_is_taken_through_the_stated_lens(tmp_path, lens):
    flight = simulator(tmp_path, lens=lens)
    assert flight.camera_info().fov_rad == pytest.approx(math.radians(lens["fov_deg"]))
    assert flight.camera_info().calibrated == ("k1" in lens), "as the camera's driver has it"
    assert name_conditions(flight.settings) == "custom"
    assert_picture_agrees_with_camera_info(flight)


def test_a_calibration_gives_the_lens_and_the_shape_of_the_frame(tmp_path):
    calibration = {"image_width": 640, "image_height": 360, "distortion_model": "equidistant"}
    calibration["camera_matrix"] = [300, 0, 320, 0, 300, 180, 0, 0, 1]
    calibration["distortion_coefficients"] = [0.05, 0, 0, 0]
    (path := tmp_path / "ost.yaml").write_text(yaml.dump(calibration))
    flight = simulator(tmp_path, camera_info_url=str(path))
    assert decode(flight.photograph(), "").shape == (90, 160, 3)
    assert_picture_agrees_with_camera_info(flight)
    path.unlink()
    assert name_conditions(simulator(tmp_path, camera_info_url=str(path)).settings) == "standard"
    assert any("ignored camera_info_url" in note for note in take_notes())


def test_what_a_lens_cannot_image_is_black(tmp_path):
    frame = decode(simulator(tmp_path, lens={"fov_deg": 100, "k1": -0.3}).photograph(), "")
    assert frame[-8:, :8].mean() < 10 < frame[70:80, 75:85].mean()


def test_a_rough_lens_is_not_quite_the_stated_one(tmp_path):
    flight = simulator(tmp_path, "rough", lens={"fov_deg": 100})
    assert flight.camera_info().fov_rad == pytest.approx(math.radians(100))
    assert 0.01 < abs(math.degrees(flight.camera.lens.fov_rad) - 100) < 6
