"""The launch files under the real `ros2` command."""

import os
import shutil
import sys
from importlib import import_module
from importlib.util import find_spec

import psutil
import pytest
from support.bags import RECORDING
from support.maps import save
from support.programs import ROOT, wait_for

pytest.importorskip("rclpy", reason="needs ROS 2, which PyPI has only for Linux x86-64")

from nav_msgs.msg import Odometry
from support.hangar import Operator

from fibi_core.bags.reader import Bag
from fibi_msgs.msg import FlightState

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="needs `ros2` on PATH")

LAUNCH = "ros2", "launch", "fibi_bringup"
SIM = *LAUNCH, "sim.launch.py"
COMPOSED_AND_NOT = pytest.mark.parametrize("layout", ["composed:=false", "composed:=true"])


@pytest.fixture(autouse=True)
def workspace(monkeypatch, tmp_path, domain):
    """Let the Python behind `ros2` find Fibi, as sourcing a workspace would."""
    paths = [os.environ.get("PYTHONPATH"), *ROOT.glob("fibi_*")]
    paths += [path for path in sys.path if path.endswith("site-packages")]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, filter(None, paths))))
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path))


@pytest.mark.parametrize(("composed", "processes"), [("false", 13), ("true", 2)])
def test_launch_steer_and_ctrl_c(start, outsider, composed, processes):
    states = outsider.listen(FlightState, "flight_state")
    truth = outsider.listen(Odometry, "sim/ground_truth")
    launch = start(*SIM, f"composed:={composed}", "seed:=3", "camera_only:=true")
    states.next(lambda state: state.commander == "pilot")

    start("ros2", "topic", "pub", "/cmd_vel", "geometry_msgs/msg/Twist", "{angular: {z: 0.4}}")
    assert states.next(lambda state: state.commander == "manual").mode == "teleop"
    truth.next(lambda _: all(abs(t.twist.twist.angular.z - 0.4) < 0.05 for t in truth[-150:]))

    tune = start(
        "ros2", "param", "set", "--no-daemon", "--spin-time=5", "/controller", "turn.kp", "1"
    )
    assert tune.wait() == 0
    assert "successful" in tune.output

    family = launch.family()
    assert len(family) == processes
    assert launch.ctrl_c() == 0
    assert not psutil.wait_procs(family, 10)[1]
    assert "Traceback" not in launch.output
    assert "ERROR" not in launch.output


def test_a_duration_ends_the_whole_launch(start):
    launch = start(*SIM, "duration:=1", "mode:=idle", "namespace:=blue")
    assert launch.wait() == 0
    assert "Traceback" not in launch.output
    assert launch.output.count("finished cleanly") == 12


def test_a_users_pilot_flies_in_a_users_map(start, outsider, tmp_path):
    states = outsider.listen(FlightState, "flight_state")
    pilot = f"pilot:={ROOT}/examples/wanderer.py:Wanderer"
    launch = start(*SIM, pilot, f"map:={save(tmp_path)}", "model:=tiny", "composed:=true")
    states.next(lambda state: state.commander == "pilot")
    assert launch.ctrl_c() == 0
    assert "Traceback" not in launch.output


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ("mode:=warp", "invalid choice"),
        ("sead:=3", "Did you mean 'seed'"),
        ("pilot:=ace", "no such pilot"),
    ],
)
def test_a_bad_argument_starts_nothing(start, argument, words):
    launch = start(*SIM, argument)
    assert launch.wait() != 0
    assert words in launch.output
    assert "process started" not in launch.output


def test_the_hardware_launch_survives_any_nodes_death_and_restarts_no_motor(start, outsider, board):
    operator = Operator(outsider, board)
    launch = start(*LAUNCH, "hardware.launch.py", f"camera:={board.camera}", "no_predictor:=true")
    ground = start(*LAUNCH, "ground.launch.py")
    operator.take_off()

    def kill(node):
        next(p for p in launch.family() if p.cmdline()[1].endswith(f"/{node}")).kill()

    kill("camera")
    assert operator.sees("camera_stale").mode == "explore"
    operator.states.next(lambda state: state.commander == "pilot")
    for node in ("motors", "controller", "supervisor"):
        operator.take_off("teleop")
        kill(node)
        operator.finds_it_grounded()

    operator.estop(True)
    kill("supervisor")
    wait_for(lambda: launch.output.count("]: process started") == 10 + 5)
    operator.finds_it_grounded("estop")
    assert (launch.ctrl_c(), ground.ctrl_c()) == (0, 0)
    assert "Traceback" not in launch.output + ground.output


def test_the_composed_hardware_launch_restarts_with_no_motor_running(start, outsider, board):
    operator = Operator(outsider, board)
    arguments = f"camera:={board.camera}", "no_predictor:=true", "composed:=true"
    launch = start(*LAUNCH, "hardware.launch.py", *arguments)
    ground = start(*LAUNCH, "ground.launch.py", "composed:=true")
    operator.take_off()

    next(p for p in launch.family() if p.cmdline()[1].endswith("/fibi")).kill()
    wait_for(lambda: launch.output.count("]: process started") == 2)
    operator.finds_it_grounded()
    operator.take_off()
    assert (launch.ctrl_c(), ground.ctrl_c()) == (0, 0)
    assert "Traceback" not in launch.output + ground.output


@COMPOSED_AND_NOT
def test_the_replay_launch_plays_a_bag_to_its_end_and_publishes_tf(start, outsider, layout):
    messages = find_spec("tf2_msgs") and import_module("tf2_msgs.msg")
    transforms = outsider.listen(messages.TFMessage, "/tf") if messages else None
    launch = start(*LAUNCH, "replay.launch.py", f"bag:={RECORDING}", "rate:=0.5", layout)
    assert launch.wait() == 0
    assert "24 frames were predicted" in launch.output
    assert "Traceback" not in launch.output
    if messages:
        pose, _ = transforms[-1].transforms
        assert (pose.header.frame_id, pose.child_frame_id) == ("replay/odom", "replay/base_link")
        assert pose.transform.translation.z == pytest.approx(1.2, abs=0.1)


@COMPOSED_AND_NOT
def test_the_collect_launch_records_a_bag(start, board, tmp_path, layout):
    arguments = f"camera:={board.camera}", "duration:=8", f"record:={tmp_path / 'walk'}"
    assert start(*LAUNCH, "collect.launch.py", layout, *arguments).wait() == 0
    with Bag(tmp_path / "walk") as bag:
        assert not bag.cut_short
        assert len(list(bag.messages("/sonar/front"))) > 30
