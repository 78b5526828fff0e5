"""`fibi doctor`, on the virtual board."""

import json
import os
import re

import pytest
from support.flights import SIDEWAYS
from support.programs import ROOT, fibi

from fibi_bringup.hardware.doctor import SCHEMAS
from fibi_bringup.hardware.pin_release import check_pin_release
from fibi_control.stop.latch import StopLatch
from fibi_core.errors import FibiError
from fibi_core.settings.schema import load


def doctor(board):
    done = fibi("doctor", "--camera", board.camera, "--json")
    findings = json.loads(done.stdout)
    failed = {part: found["words"] for part, found in findings.items() if not found["ok"]}
    assert done.returncode == bool(failed)
    return {part: words for part, words in failed.items() if part != "ros"}


def test_the_doctor_passes_a_healthy_blimp(board):
    board.set_fault("battery_unplugged", True)
    assert doctor(board) == {}
    assert board.state["distance_m"] == 0


def test_the_doctor_says_how_to_mend_each_part(board):
    for fault in ("imu_unplugged", "down_stuck", "front_silent", "battery_low", "camera_dark"):
        board.set_fault(fault, True)
    StopLatch("").write(True)
    remedies = {
        "imu": "SDA",
        "down_sonar": "divider",
        "front_sonar": "pin 27",
        "battery": "Charge",
    }
    remedies |= {"camera": "Uncover", "stop": "--clear"}
    failed = doctor(board)
    assert failed.keys() == remedies.keys()
    assert all(remedies[part] in words for part, words in failed.items())
    board.set_fault("daemon_down", True)
    assert "systemctl start pigpiod" in doctor(board)["pigpiod"]


def test_the_doctor_names_parts_that_answer_wrongly(board):
    for fault in ("imu_tilted", "down_touching"):
        board.set_fault(fault, True)
    failed = doctor(board)
    assert failed.keys() == {"imu", "down_sonar"}
    assert "mounting" in failed["imu"]
    assert "Uncover" in failed["down_sonar"]


def test_the_doctor_checks_that_a_local_pigpiods_unit_releases_the_pins(
    board, start, tmp_path, monkeypatch
):
    def install(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    def fault(pins):
        with pytest.raises(FibiError, match="the motors will keep running") as raised:
            check_pin_release(pins)
        return str(raised.value)

    pins = load(SCHEMAS["motors"], "motors").pins.motors
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    install("pigpiod", "sleep 60")
    start("pigpiod", "-g", "-p", board.port + 5)
    assert "Not checked" in check_pin_release(pins)

    daemon = start("pigpiod", "-g", "-p", board.port)
    install("systemctl", "echo MainPID=0")
    assert "not started by pigpiod.service" in fault(pins)
    unit = (ROOT / "config/systemd/pigpiod.service").read_text()
    release = re.search(r"ExecStopPost=(.*)", unit)[1]
    shown = f"{{ path={tmp_path}/pinctrl ; argv[]={tmp_path}/{release} ; ignore_errors=no }}"
    install("systemctl", f"echo MainPID={daemon.process.pid}; echo 'ExecStopPost={shown}'")
    assert "No such file" in doctor(board)["pin_release"]
    install("pinctrl", "echo No GPIO chips found; exit 255")
    assert "No GPIO chips" in fault(pins)
    install("pinctrl", 'test "$1" = funcs')
    assert "releases pins" in check_pin_release(pins)
    assert "26,20,21 if" in check_pin_release(
        load(SCHEMAS["motors"], "motors", SIDEWAYS).pins.motors
    )
    assert "does not release pins 16" in fault([16, *pins[1:]])
