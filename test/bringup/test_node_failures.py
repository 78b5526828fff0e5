"""A node that flight can do without fails, and the blimp hovers, says why, and can be flown."""

import contextlib
import os
import subprocess
import sys

import pytest
from support.bags import RECORDING
from support.programs import FIBI, fibi, wait_for

pytest.importorskip("rclpy", reason="needs ROS 2, which PyPI has only for Linux x86-64")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist, Vector3
from support.hangar import Operator

from fibi_msgs.msg import Setpoint

pytestmark = pytest.mark.usefixtures("domain")

BREAKER = """
import os, pkgutil, sys, time
from fibi_bringup.cli import main

trigger, how, *targets = sys.argv[1].split()

def breaking(function):
    def broken(*arguments, **options):
        while how == "hang" and os.path.exists(trigger):
            time.sleep(0.1)
        if how == "raise" and os.path.exists(trigger):
            raise RuntimeError("broken on purpose")
        return function(*arguments, **options)
    return broken

for target in targets:
    owner, _, name = target.rpartition(".")
    kind = pkgutil.resolve_name(owner)
    setattr(kind, name, breaking(getattr(kind, name)))
sys.exit(main(sys.argv[2:]))
"""
ON_BOARD = {
    "pilot": "fibi_control.pilots.PilotSwitch.on_prediction",
    "predictor": "fibi_perception.collision.predictor.Predictor.predict",
    "recorder": "fibi_core.bags.writer.BagWriter.write",
    "camera": "fibi_sensors.camera.FrameEncoder.encode",
    "display": "fibi_bringup.nodes.display.DisplayNode._draw",
}
OBSERVERS = {
    "cockpit": "fibi_cockpit.telemetry.Telemetry.update",
    "monitor": "fibi_bringup.terminal.output.StatusLine.show",
    "saliency": "fibi_bringup.nodes.saliency.SaliencyNode.wanted",
}


def broken(trigger, how, *targets):
    """Return a `fibi` command in which the methods raise, or hang, while the trigger file exists."""
    return sys.executable, "-c", BREAKER, " ".join([str(trigger), how, *targets])


def assert_it_hovers_and_obeys(operator, outsider):
    setpoints = outsider.listen(Setpoint, "setpoint")
    hover = setpoints.next(lambda setpoint: not setpoint.cause_stamp.sec)
    assert (hover.armed, hover.forward_mps, hover.turn_radps) == (True, 0, 0)
    commands = outsider.repeat(
        outsider.publisher(Twist, "cmd_vel"), Twist(angular=Vector3(z=0.4)), 0.1
    )
    setpoints.next(lambda setpoint: setpoint.turn_radps == 0.4)
    commands.cancel()
    wait_for(lambda: operator.ask("land").accepted and setpoints.next().climb_mps < 0, "a descent")


@pytest.mark.parametrize(
    ("how", "names"),
    [
        ("raise", ["pilot", "display", "recorder"]),
        ("raise", ["predictor"]),
        ("raise", ["camera"]),
        ("hang", ["pilot", "display"]),
        ("hang", ["predictor", "recorder"]),
    ],
    ids=str,
)
def test_it_flies_on_when_nodes_fail(start, board, outsider, tmp_path, how, names):
    operator, failures = Operator(outsider, board), outsider.listen(DiagnosticArray, "node_failure")
    command = broken(tmp_path / "break", how, *map(ON_BOARD.get, names))
    program = start(
        *command, "fly", "--camera", board.camera, "--display", "--record", tmp_path / "bag"
    )
    operator.take_off()
    (tmp_path / "break").touch()
    state = operator.sees("node_failed")
    assert state.mode == "explore"
    assert {"raise": "broken on purpose", "hang": "not responded"}[how] in state.reason
    wait_for(lambda: len(failures) >= len(names), "every failure")
    assert_it_hovers_and_obeys(operator, outsider)
    assert fibi("stop").returncode == 0
    assert program.ctrl_c() == 0
    assert sorted(each.status[0].name[1:] for each in failures) == sorted(names)
    assert program.output.count("Traceback") == (len(names) if how == "raise" else 0)


def test_a_simulated_flight_outlasts_the_nodes_that_only_watch(start, outsider, tmp_path):
    operator = Operator(outsider, None)
    program = start(
        *broken(tmp_path, "raise", *OBSERVERS.values()), "sim", "--model=tiny", "--port=0"
    )
    operator.sees("node_failed")
    wait_for(lambda: all(f"The {name} node failed" in program.output for name in OBSERVERS))
    assert_it_hovers_and_obeys(operator, outsider)
    assert program.ctrl_c() == 0


def test_an_error_in_the_controller_ends_the_process_with_the_motors_off(
    start, board, outsider, tmp_path
):
    command = broken(
        tmp_path / "break", "raise", "fibi_control.actuation.controller.Controller.step"
    )
    program = start(*command, "fly", "--camera", "none", "--no-predictor")
    Operator(outsider, board).take_off("teleop")
    (tmp_path / "break").touch()
    assert program.wait() == 1
    assert not board.running


@pytest.mark.parametrize(
    ("name", "words"),
    [("pilot", ["replay", RECORDING]), ("recorder", ["collect", "--sim", "--duration=30"])],
)
def test_where_nothing_flies_an_error_ends_the_command(tmp_path, name, words):
    command = *broken(tmp_path, "raise", ON_BOARD[name]), *words
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 1
    assert "broken on purpose" in done.stderr


def test_a_full_pipe_stalls_nothing(start, board, outsider):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, b".")
    os.set_blocking(writer, True)
    operator = Operator(outsider, board)
    program = start(*FIBI, "fly", "--camera", board.camera, stdout=writer, stderr=writer)
    operator.take_off()  # Each change of mode, and each fault, is logged.
    with board.fault("camera_dark"):
        operator.sees("camera_dark")
        assert_it_hovers_and_obeys(operator, outsider)
    assert fibi("stop").returncode == 0
    assert program.ctrl_c() == 0
    os.close(reader)
    os.close(writer)
