"""`fibi calibrate`, on the virtual board."""

import re
import subprocess

import pytest
from support.programs import FIBI, fibi, refusal, wait_for

from fibi_bringup.cli import make_parser
from fibi_bringup.hardware.doctor import SCHEMAS
from fibi_control.stop.latch import StopLatch
from fibi_core.settings.schema import load, read_overrides

MINE = """\
# Far too light for the board's blimp.
/**:
  ros__parameters:
    body: {mass_kg: 0.045, added_mass_level_kg: 0.017, added_mass_vertical_kg: 0.13}  # A guess.
"""


def test_calibration_finds_what_is_wrong_with_the_motors(board, tmp_path):
    for fault in ("left_reversed", "vertical_reversed", "worn_motors"):
        board.set_fault(fault, True)
    (out := tmp_path / "mine.yaml").write_text(MINE)
    done = fibi("calibrate", "--yes", "--out", out, "--model", "tiny", "--no-predictor")
    assert done.returncode == 0, done.stderr
    assert not board.running
    found = {n: load(SCHEMAS[n], n, values) for n, values in read_overrides([out], SCHEMAS).items()}
    motors, blimp = found["motors"], board.rig.simulator.blimp
    bias = list(vars(found["imu"].gyro_bias_radps).values())
    assert bias == pytest.approx(board.rig.simulator.imu.gyro_bias, abs=0.002)
    assert [motors.left.reversed, motors.right.reversed, motors.vertical.reversed] == [
        True,
        False,
        True,
    ]
    assert [motors.left.dead_duty, motors.right.dead_duty] == pytest.approx([0.25] * 2, abs=0.05)
    ratio = 0.75 * blimp.motor_gains[1] / blimp.motor_gains[0]
    assert (motors.left.trim, motors.right.trim) == (pytest.approx(ratio, abs=0.08), 1.0)
    assert re.search(r"Ballast: about 0\.\d g heavy", out.read_text())
    assert out.read_text().startswith(MINE)
    # The worn motor is the one that the trim makes both as weak as.
    thrust_n = 0.75 * blimp.motor_gains[1] * blimp.body.thrust_n
    true_over_set = (
        thrust_n / motors.body.thrust_n * motors.body.level_mass_kg / blimp.body.level_mass_kg
    )
    warned = re.search(r"Warning: Thrust divided by mass is ([\d.]+) times", done.stderr)
    assert float(warned[1]) == pytest.approx(true_over_set, rel=0.25)


def test_calibration_finds_a_reversed_sideways_motor(four_motors, tmp_path):
    four_motors.set_fault("sideways_reversed", True)
    done = fibi("calibrate", "--yes", "--profile", "sideways", "--out", out := tmp_path / "a.yaml")
    assert done.returncode == 0, done.stderr
    assert not four_motors.running
    found = read_overrides([out], SCHEMAS)["motors"]
    assert [name for name, value in found.items() if value is True] == ["sideways.reversed"]


def test_a_file_that_cannot_be_updated_is_refused_before_any_motor_runs(board, tmp_path):
    (out := tmp_path / "notes.txt").write_text("Buy helium.")
    assert "in the wrong place" in refusal("calibrate", "--yes", "--out", out)
    assert (out.read_text(), board.state["distance_m"]) == ("Buy helium.", 0)


def test_doctor_and_calibrate_take_the_options_of_fly():
    line = "--profile zero-w --camera none --model tiny --camera-only --pilot flot --no-predictor"
    line += " --namespace blue --peers laptop --record flight --adapt learnt --no-display"
    for command in ("fly", "doctor", "calibrate"):
        assert make_parser().parse_args([command, *line.split()]).camera_only


def test_calibration_runs_no_motor_unasked_or_under_the_emergency_stop(board, tmp_path):
    done = fibi("calibrate", cwd=tmp_path, stdin=subprocess.DEVNULL)
    assert "--yes" in done.stderr
    StopLatch("").write(True)
    assert "emergency stop" in refusal("calibrate", "--yes", "--out", tmp_path / "mine.yaml")
    assert board.state["distance_m"] == 0


def test_the_emergency_stop_ends_a_calibration(board, start, tmp_path, domain):
    calibration = start(*FIBI, "calibrate", "--yes", "--out", out := tmp_path / "mine.yaml")
    wait_for(lambda: board.running, "the first burst")
    assert fibi("stop").stdout == "Stopped: the motors are off.\n"
    assert not board.running
    assert calibration.wait() == 2
    assert "emergency stop is on" in calibration.output
    assert StopLatch("").read()
    assert not out.exists()
