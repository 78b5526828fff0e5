"""The doctor's check of the camera's view against the settings."""

import math
import os
import re
import shlex

import pytest
from support.programs import ROOT, fibi
from support.sensors import media_devices

from fibi_bringup.hardware.view import check_view, find_sensor
from fibi_core.errors import FibiError
from fibi_core.signals import Optics

UNKNOWN = Optics(0.0, 320, 240, (0.0,) * 9, distortion_model="")
V2, V2_CROPPED = media_devices(), media_devices(crop="1280x960")
V3_WIDE, HQ = media_devices("imx708_wide_noir", "4608x2592"), media_devices("imx477", "4056x3040")


def calibrated(fov_deg, height=240):
    return Optics.ideal(320, height, math.radians(fov_deg))


def stated(fov_deg, height=240):
    return calibrated(fov_deg, height)._replace(distortion_model="")


@pytest.mark.parametrize(
    ("devices", "optics", "words"),
    [
        (V2, UNKNOWN, "sees 62°"),
        (V2, calibrated(120), "your own lens, set to 120°"),
        (V2_CROPPED, stated(26), "sees 26°"),
        (V3_WIDE, stated(86), "sees 86°"),
        (V3_WIDE, stated(102, height=180), "sees 102°"),
        (HQ, stated(50), "your own lens, set to 50°"),
    ],
)
def test_a_view_that_agrees_passes(devices, optics, words):
    assert words in check_view(find_sensor(devices), optics)


@pytest.mark.parametrize(
    ("devices", "optics", "words"),
    [
        (V2_CROPPED, UNKNOWN, "zoomed in 2.6 times.*sensor_mode"),
        (V2_CROPPED, calibrated(62), "zoomed in 2.6 times"),
        (V2, stated(100), "sees 62°.*assumes 100°"),
        (media_devices("ov5647 10-0036", "2592x1944"), UNKNOWN, "sees 5[34]°.*assumes 62°"),
        (V3_WIDE, stated(102), "sees 86°.*lens.fov_deg"),
        (HQ, UNKNOWN, "unknown view"),
    ],
)
def test_a_view_that_disagrees_is_named(devices, optics, words):
    with pytest.raises(FibiError, match=words):
        check_view(find_sensor(devices), optics)


def test_a_machine_with_no_sensor_has_none():
    assert find_sensor("sh: 1: media-ctl: not found") is None
    assert find_sensor(V2.replace("Sensor", "Unknown")) is None


def test_the_doctor_catches_a_camera_node_that_zooms(outsider, tmp_path, monkeypatch):
    from sensor_msgs.msg import CameraInfo

    (program := tmp_path / "media-ctl").write_text(f"#!/bin/sh\necho '{V2_CROPPED}'")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    publisher = outsider.publisher(CameraInfo, "camera/camera_info")
    outsider.repeat(publisher, CameraInfo(width=320, height=240), 0.1)
    for source in ("none", "topic:/camera/image_raw"):
        assert re.search("FAIL  view .*zoomed in 2.6", fibi("doctor", "--camera", source).stdout)


def test_the_camera_nodes_unit_asks_for_the_whole_sensor(domain):
    import rclpy

    unit = (ROOT / "config/systemd/fibi-camera@.service").read_text()
    context = rclpy.Context()
    context.init(args=shlex.split(re.search("camera_node (.*)'", unit)[1]))
    try:
        node = rclpy.create_node(
            "camera", context=context, automatically_declare_parameters_from_overrides=True
        )
        assert node.get_parameter("sensor_mode").value == "1640:1232"
        assert list(node.get_parameter("FrameDurationLimits").value) == [100_000] * 2
        node.destroy_node()
    finally:
        context.shutdown()
