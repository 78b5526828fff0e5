"""The simulator's graph, seen from other processes over real DDS."""

import json
import os
import pty
import signal
import statistics
import sys
import time

import pytest
from rosbags.rosbag2 import Reader
from support.programs import FIBI, fibi, refusal, result_of, wait_for

pytest.importorskip("rclpy", reason="needs ROS 2, which PyPI has only for Linux x86-64")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist, TwistStamped, Vector3, Vector3Stamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage, Imu, Range
from std_srvs.srv import SetBool

from fibi_core.messages import topics
from fibi_msgs.msg import CollisionPrediction, FlightState, Thrust
from fibi_msgs.srv import SetMode

pytestmark = pytest.mark.usefixtures("domain")

SPIN = Twist(angular=Vector3(z=0.4))
ECHOING = """
import sys
from fibi_bringup.terminal.monitor import NoSettings
from fibi_core.messages import topics
from fibi_core.ros.node import FibiNode
from fibi_core.signals import Command

class Echoing(FibiNode):
    name, schema = "echoing", NoSettings

    def stamp(self):
        return 0.0

    def build(self, settings):
        topic = getattr(topics, sys.argv[1])
        publish = self.publisher(topic)
        self.subscribe(topic, lambda _: None, lambda _: print("outside"))
        self.every(0.05, lambda: publish(Command(turn_radps=0.4)))

Echoing.main()
"""


def seconds(message):
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def test_the_documented_topics_carry_the_documented_frames(start, outsider):
    expected = {
        "camera/image_raw/compressed": (CompressedImage, "blue/camera_optical"),
        "camera/camera_info": (CameraInfo, "blue/camera_optical"),
        "sonar/front": (Range, "blue/sonar_front"),
        "sonar/down": (Range, "blue/sonar_down"),
        "imu/data_raw": (Imu, "blue/imu_link"),
        "collision": (CollisionPrediction, "blue/base_link"),
        "odom": (Odometry, "blue/odom"),
        "sim/ground_truth": (Odometry, "blue/world"),
        "sim/map": (OccupancyGrid, "blue/world"),
        "thrust": (Thrust, "blue/base_link"),
        "flight_state": (FlightState, ""),
        "diagnostics": (DiagnosticArray, ""),
    }
    heard = {name: outsider.listen(kind, f"/blue/{name}") for name, (kind, _) in expected.items()}
    program = start(*FIBI, "sim", "--namespace", "blue", "--json")
    for name, (_, frame) in expected.items():
        assert heard[name].next().header.frame_id == frame
    stamp = seconds(heard["collision"].next())
    wait_for(lambda: stamp in map(seconds, heard["camera/image_raw/compressed"]), "the same stamp")
    for name in ("odom", "sim/ground_truth"):
        assert heard[name].next().child_frame_id == "blue/base_link"
    assert heard["odom"].next().pose.pose.position.z == pytest.approx(1.2, abs=0.1)
    assert heard["flight_state"].next(lambda state: state.commander == "pilot").mode == "explore"

    # What goes out through DDS also comes back, and must not be taken in a second time.
    heard["collision"].next(lambda _: len(heard["collision"]) > 20)
    assert len(set(map(seconds, heard["collision"]))) == len(heard["collision"])
    readers = outsider.node.get_subscriptions_info_by_topic("/blue/sim/ground_truth")
    assert {reader.node_name for reader in readers} - {"display"} == {"cockpit", "outsider"}

    assert program.ctrl_c() == 0
    assert json.loads(program.output.splitlines()[-1])["latency_ms_p50"] > 0


def test_a_bag_has_the_walls_once_each_contact_and_no_stamp_from_the_future(
    start, outsider, tmp_path
):
    contacts, odom = (
        outsider.listen(Vector3Stamped, "sim/contact"),
        outsider.listen(Odometry, "odom"),
    )
    blind = "--pilot", "straight", "--camera-only", "--model", "tiny", "--no-cockpit"
    program = start(*FIBI, "sim", "--seed", 803, *blind, "--json", "--record", tmp_path / "bag")
    odom.next()
    program.process.send_signal(signal.SIGSTOP)  # As on a busy machine. Its timers then catch up.
    time.sleep(0.45)
    program.process.send_signal(signal.SIGCONT)
    wait_for(lambda: contacts, "a contact")
    assert program.ctrl_c() == 0

    with Reader(tmp_path / "bag") as stored:
        assert stored.topics["/sim/map"].msgcount == 1
        for _, logged_ns, data in stored.messages(stored.topics["/imu/data_raw"].connections):
            assert seconds(deserialize_message(bytes(data), Imu)) <= logged_ns / 1e9 + 1e-6
    page = tmp_path / "page.html"
    events = result_of("report", tmp_path / "bag", "--out", page)["events"]
    told = [event["text"] for event in events if event["kind"] == "contact"]
    assert len(told) == json.loads(program.output.splitlines()[-1])["contacts"]
    assert told[0].startswith("Contact on the front")
    assert "data:image/png" in page.read_text()


def test_steering_stopping_and_tuning_from_outside(start, outsider):
    states = outsider.listen(FlightState, "flight_state")
    truth, thrust = outsider.listen(Odometry, "sim/ground_truth"), outsider.listen(Thrust, "thrust")
    start(*FIBI, "sim", "--mode", "idle")
    commands = outsider.repeat(outsider.publisher(Twist, "cmd_vel"), SPIN, 1.0)
    states.next(lambda state: "the mode is idle" in state.notice)
    assert not any(t.left or t.right or t.vertical for t in thrust)

    assert "no mode 'warp'" in outsider.call(SetMode, "set_mode", mode="warp").reason
    truth.next(lambda _: len(truth) > 150)
    assert outsider.call(SetMode, "set_mode", mode="teleop").accepted
    truth.next(lambda _: statistics.fmean(t.twist.twist.angular.z for t in truth[-100:]) > 0.38)

    def set_parameter(name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return outsider.call(
            SetParameters, "supervisor/set_parameters", parameters=parameters
        ).results[0]

    assert "from 0 to 3" in set_parameter("limits.turn_radps", 99.0).reason
    assert "start-up" in set_parameter("manual_timeout_s", 3.0).reason
    assert set_parameter("limits.turn_radps", 0).successful
    truth.next(lambda odom: abs(odom.twist.twist.angular.z) < 0.05)
    commands.cancel()

    assert outsider.call(SetBool, "estop", data=True).success
    assert states.next(lambda state: state.failsafe == "estop").mode == "idle"
    stopped = thrust.next(lambda t: not t.vertical)
    assert (stopped.left, stopped.right) == (0, 0)


def test_a_stamped_command_works_on_its_topic_and_is_explained_on_the_other(start, outsider):
    states = outsider.listen(FlightState, "flight_state")
    start(*FIBI, "sim")
    outsider.repeat(outsider.publisher(TwistStamped, "cmd_vel"), TwistStamped(twist=SPIN), 0.5)
    assert states.next(lambda state: "not TwistStamped" in state.notice).mode == "explore"
    outsider.repeat(
        outsider.publisher(TwistStamped, "cmd_vel_stamped"), TwistStamped(twist=SPIN), 0.5
    )
    assert states.next(lambda state: state.commander == "manual").mode == "teleop"


def test_drive_mode_stop_and_the_keyboard(start, outsider):
    states, odom = outsider.listen(FlightState, "flight_state"), outsider.listen(Odometry, "odom")
    start(*FIBI, "sim", "--mode", "idle")
    odom.next()
    assert "the mode is idle" in refusal("drive", "--turn", 0.4)
    assert fibi("mode", "teleop").returncode == 0
    assert fibi("drive", "--turn", 0.4, "--duration", 2).returncode == 0
    assert max(message.twist.twist.angular.z for message in odom) > 0.3

    keyboard, terminal = pty.openpty()
    teleop = start(*FIBI, "teleop", stdin=terminal)
    wait_for(lambda: "in command" in teleop.output, "teleop's status")
    os.write(keyboard, b"\x1b[C")
    odom.next(lambda message: message.twist.twist.angular.z < -0.2)
    os.write(keyboard, b"k")
    states.next(lambda state: state.failsafe == "estop")
    teleop.ctrl_c()
    assert "Traceback" not in teleop.output

    assert "emergency stop" in refusal("mode", "explore")
    assert fibi("stop", "--clear").returncode == 0
    assert fibi("mode").stdout.startswith("idle")
    assert fibi("stop").returncode == 0
    states.next(lambda state: state.failsafe == "estop")


@pytest.mark.parametrize(
    ("topic", "message"),
    [(topics.CMD_VEL, SPIN), (topics.CMD_VEL_STAMPED, TwistStamped(twist=SPIN))],
    ids=["no header", "the same stamp"],
)
def test_an_echo_is_dropped_and_an_outside_message_just_like_it_is_not(
    start, outsider, topic, message
):
    """The node's own command has the same bytes as the outsider's."""
    message = topic.to_message(topic.unpack(message), 0.0)
    echoes, outlet = (
        outsider.listen(topic.message, topic.name),
        outsider.publisher(topic.message, topic.name),
    )
    program = start(FIBI[0], "-c", ECHOING, topic.name.upper())
    wait_for(lambda: len(echoes) >= 5 and outlet.get_subscription_count() == 2, "the node")
    assert echoes[0] == message
    for _ in range(3):
        outlet.publish(message)
    wait_for(lambda: program.output.count("outside") == 3, "all three")
    count = len(echoes)
    wait_for(lambda: len(echoes) > count + 10)
    assert program.output.count("outside") == 3


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("controller:turn.kpp:=1", "Did you mean 'turn.kp'"),
        ("controller:turn.kp:=-1", "from 0 to 50"),
    ],
)
def test_a_bad_ros_parameter_stops_start_up(setting, words):
    assert words in refusal("sim", "--ros-args", "-p", setting)


def test_time_outs_follow_the_clock_topic_under_use_sim_time(start, outsider):
    from rosgraph_msgs.msg import Clock

    from fibi_msgs.msg import Setpoint

    code = "from fibi_control.nodes.supervisor import main; main()"
    start(
        FIBI[0],
        "-c",
        code,
        "--ros-args",
        "-p",
        "use_sim_time:=true",
        "-p",
        "start_mode:=teleop",
        "-p",
        "fitted.down_sonar:=false",
    )
    setpoints, clock = outsider.listen(Setpoint, "setpoint"), Clock()
    clock.clock.sec = 100
    outsider.repeat(outsider.publisher(Clock, "/clock"), clock, 0.05)
    outsider.repeat(outsider.publisher(Odometry, "odom"), Odometry(), 0.05)
    commands = outsider.repeat(outsider.publisher(Twist, "cmd_vel"), SPIN, 0.1)
    setpoints.next(lambda setpoint: setpoint.turn_radps and seconds(setpoint) == 100)
    commands.cancel()
    count = len(setpoints)
    assert setpoints.next(lambda _: len(setpoints) > count + 50).turn_radps == 0.4
    clock.clock.sec = 102
    assert seconds(setpoints.next(lambda setpoint: not setpoint.turn_radps)) == 102


def test_two_blimps_in_two_namespaces_do_not_disturb_each_other(start, outsider):
    blue, red = (outsider.listen(FlightState, f"/{name}/flight_state") for name in ("blue", "red"))
    programs = [
        start(*FIBI, "sim", "--namespace", name, "--seed", seed, "--model=tiny", "--port=0")
        for name, seed in (("blue", 801), ("red", 803))
    ]
    for states in (blue, red):
        states.next(lambda state: state.commander == "pilot")
    assert fibi("drive", "--namespace=blue", "--turn=0.4", "--duration=1").returncode == 0
    assert fibi("stop", "--namespace=blue").returncode == 0
    assert blue.next(lambda state: state.failsafe == "estop").mode == "idle"
    assert programs[0].ctrl_c() == 0
    red.next(lambda state: state.commander == "pilot")
    assert {state.mode for state in red} == {"explore"}
    assert not {"estop", "second_publisher"} & {state.failsafe for state in red}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_node_exits_cleanly_however_late_its_stop_is_repeated(start, outsider, number):
    """`ros2 launch` repeats a Ctrl-C, and on a slow board that comes while Python is exiting."""
    health = outsider.listen(DiagnosticArray, "/diagnostics")
    node = start(sys.executable, "-c", "import fibi_control.nodes.estimator as e; exit(e.main())")
    wait_for(lambda: health, "the node")
    wait_for(lambda: node.process.send_signal(number) or node.process.poll() is not None)
    assert node.process.returncode == 0
