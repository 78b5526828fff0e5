"""Recording and replaying through the real nodes."""

import contextlib
import resource
import shutil
import time
from operator import attrgetter

import numpy as np
import pytest
import yaml
from support.bags import RECORDING, approach, jpeg_image, stepped_copy, tap, write_bag
from support.programs import FIBI, fibi, refusal, result_of, wait_for

pytest.importorskip("rclpy", reason="needs ROS 2, which PyPI has only for Linux x86-64")

from mcap.reader import make_reader
from nav_msgs.msg import Odometry
from rcl_interfaces.msg import ParameterEvent
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from support.hangar import Operator
from support.lock_step import write_flight
from visualization_msgs.msg import MarkerArray

from fibi_core.bags.reader import Bag
from fibi_core.bags.writer import BagWriter
from fibi_core.messages import conversions, topics
from fibi_core.ros.recording import record
from fibi_msgs.msg import CollisionPrediction, Thrust

pytestmark = pytest.mark.usefixtures("domain")

FAST = "--rate", 1000


def values(path, topic, unpack):
    with Bag(path) as bag:
        return [unpack(message) for _, message in bag.messages(topic)]


@pytest.fixture(scope="module")
def flown(tmp_path_factory):
    """A bag of today's code. It does without the planner and motion, which a millisecond can tip."""
    steady = {"pilot": {"pilot": "straight"}, "predictor": {"motion": "none"}}
    return write_flight(tmp_path_factory.mktemp("flown"), **steady)


@pytest.mark.parametrize("pilot", ["planner", "learned"])
def test_the_graph_is_wired_as_the_lock_step_loop_is(tmp_path_factory, tmp_path, pilot):
    """A connection that either of them lacks changes a state, a prediction or a command.

    The planner picks among a few commands. The learned pilot's show any change in the map.
    """
    loop_bag, again = (
        write_flight(tmp_path_factory.mktemp("loop"), pilot={"pilot": pilot}),
        tmp_path / "again",
    )
    summary = result_of("replay", loop_bag, *FAST, "--record", again)
    assert (summary["differences"], summary["compared_s"] > 5) == ([], True)
    for topic, fields in {
        topics.ODOM: ("position", "velocity", "yaw"),
        topics.COLLISION: ("probability", "clearance_m", "clearance_low_m"),
        topics.PILOT: ("forward_mps", "turn_radps"),
    }.items():
        loop = values(loop_bag, f"/{topic.name}", topic.unpack)
        graph = values(again, f"/replay/{topic.name}", topic.unpack)
        assert len(graph) == len(loop) > 25, topic.name
        for field in fields:
            ours, theirs = (np.array(list(map(attrgetter(field), side))) for side in (graph, loop))
            assert ours == pytest.approx(theirs, abs=1e-9), (topic.name, field)
    for topic in (topics.BUMP, topics.GROUND_VELOCITY, topics.LANDMARKS):
        assert values(again, f"/replay/{topic.name}", topic.unpack), "the flight must use it"


def test_a_replay_is_the_same_at_any_rate_from_a_bare_file_and_across_a_clock_step(flown, tmp_path):
    shutil.copy(flown / "bag_0.mcap", tmp_path / "bare.mcap")
    whole = result_of("replay", flown, *FAST)
    assert result_of("replay", tmp_path / "bare.mcap", "--rate", 5) == whole
    summary = result_of("replay", stepped_copy(tmp_path / "stepped", 3600, flown), "--rate", 20)
    assert (summary["frames"], summary["differences"]) == (whole["frames"], [])
    assert summary["clearance_change_m"] < 0.03


def test_a_change_in_flight_is_played_unless_it_is_another_blimps_or_the_user_holds_it(
    flown, tmp_path
):
    (retuned := tmp_path / "retuned").mkdir()
    with Bag(flown) as bag:
        with contextlib.closing(BagWriter(retuned, bag.settings_file.read_text())) as copy:
            bag.copy_to(copy)
            for node, time_s in (("/other/pilot", 0.5), ("/pilot", 3.0)):
                slow = Parameter("cruise_mps", value=0.05).to_parameter_msg()
                event = ParameterEvent(node=node, changed_parameters=[slow])
                record(copy, "/parameter_events", bag.start_s + time_s, event)
        cruise = yaml.safe_load(bag.settings_file.read_text())["pilot"]["ros__parameters"]
    differences = result_of("replay", retuned, *FAST)["differences"]
    assert 3 < min(each["start_s"] for each in differences) < 3.5
    (tmp_path / "held.yaml").write_text(
        f"pilot: {{ros__parameters: {{cruise_mps: {cruise['cruise_mps']}}}}}"
    )
    done = fibi("replay", retuned, *FAST, "--settings", tmp_path / "held.yaml")
    assert "differ for 0.0 s" in done.stdout
    assert "pilot.cruise_mps keeps your value" in done.stderr


@pytest.mark.parametrize("name", ["first_release", "explore"])
def test_a_bag_of_an_earlier_release_still_replays(name):
    assert result_of("replay", RECORDING.with_name(name), *FAST)["frames"] == 24


def test_a_bag_whose_fixes_name_no_frame_still_replays():
    frames = result_of("replay", RECORDING.with_name("first_fix"), *FAST)["frames"]
    assert frames >= 19 // 3  # Its profile predicts at least every third frame.


def test_other_settings_show_up_as_differences_in_the_part_that_is_played(flown, tmp_path):
    (tmp_path / "slow.yaml").write_text("pilot: {ros__parameters: {cruise_mps: 0.05}}")
    done = fibi("replay", flown, *FAST, "--settings", tmp_path / "slow.yaml")
    assert "pilot.forward_mps" in done.stdout
    assert result_of("replay", RECORDING, *FAST, "--start", 1.05, "--end", 3.05)["frames"] == 10
    assert "lasts" in refusal("replay", RECORDING, "--start", 60)


def test_a_strangers_bag_is_replayed_and_one_with_no_camera_is_explained(tmp_path):
    frames, ranges = approach()
    frames = [jpeg_image(*frame) for frame in frames]
    frames[9].data = frames[9].data[:0]
    done = fibi("replay", write_bag(tmp_path / "theirs", {"/eye": frames, "/tof": ranges}), *FAST)
    assert f"{len(frames) - 1} frames were predicted" in done.stdout
    assert "frames that are empty or damaged: 1" in done.stderr
    blind = write_bag(tmp_path / "blind", {"/tof": ranges})
    assert "The bag contains: /tof (sensor_msgs/msg/Range)" in refusal("replay", blind)


def test_a_tap_on_a_person_is_played_too(tmp_path):
    frames = [jpeg_image(*frame) for frame in approach()[0]]
    bag = write_bag(tmp_path / "tapped", {"/eye": frames, "/follow/pick": [tap(101.0, 0.25, 0.5)]})
    result_of("replay", bag, *FAST, "--record", tmp_path / "again")
    assert values(tmp_path / "again", "/replay/follow/pick", conversions.unpack_pick) == [
        (0.25, 0.5)
    ]


def test_a_looping_replay_beside_a_real_blimp_leaves_it_alone(start, outsider, board):
    operator = Operator(outsider, board)
    thrust = outsider.listen(Thrust, "/replay/thrust")
    rays = outsider.listen(MarkerArray, "/replay/collision/markers")
    start(*FIBI, "fly", "--camera", board.camera, "--no-predictor")
    start(*FIBI, "replay", RECORDING, "--loop", "--rate", 3, "--display")
    thrust.next(lambda message: message.left)
    assert len(rays.next().markers[0].points) == 18
    wait_for(lambda: len(thrust) > 150, "several laps")
    operator.finds_it_grounded("predictor_silent")
    assert board.state["distance_m"] == 0


def test_it_follows_another_player_and_its_clock(start, outsider):
    """As `ros2 bag play --clock` does it: every topic under its own name, and /clock."""
    predictions = outsider.listen(CollisionPrediction, "/replay/collision")
    states = outsider.listen(Odometry, "/replay/odom")
    program, clock = start(*FIBI, "replay"), outsider.publisher(Clock, "/clock")
    kinds = {f"/{topic.name}": topic.message for topic in topics.ALL}
    outlets = {name: outsider.publisher(kind, name) for name, kind in kinds.items()}
    wait_for(
        lambda: clock.get_subscription_count() >= 6 and outlets["/thrust"].get_subscription_count()
    )
    with Bag(RECORDING) as bag:
        for topic, time_ns, data in bag.raw(kinds):
            conversions.set_time((tick := Clock()).clock, time_ns / 1e9)
            clock.publish(tick)
            outlets[topic].publish(bytes(data))
            time.sleep(0.005)
        assert bag.start_s < conversions.seconds(states[-1].header.stamp) < bag.start_s + 6
    assert len(predictions) > 15
    assert program.ctrl_c() == 0
    assert "Decisions differ for" in program.output


def test_a_bag_has_its_definitions_and_settings_and_a_kill_loses_under_a_second(
    start, outsider, tmp_path
):
    truth = outsider.listen(Odometry, "sim/ground_truth")
    program = start(*FIBI, "sim", "--seed", 5, "--record", tmp_path / "killed")
    wait_for(lambda: len(truth) > 150)
    last_s = conversions.seconds(truth[-1].header.stamp)
    program.kill()
    assert (
        values(tmp_path / "killed", "/sim/ground_truth", conversions.unpack_state)[-1].stamp
        > last_s - 1
    )
    assert result_of("replay", tmp_path / "killed", *FAST)["frames"] > 15

    assert (
        fibi("sim", "--seed", 6, "--duration", 1, "--record", tmp_path / "killed").returncode == 0
    )
    with (tmp_path / "killed_2/bag_0.mcap").open("rb") as file:
        reader = make_reader(file)
        schemas = {schema.name: schema.data for schema in reader.get_summary().schemas.values()}
        in_force = yaml.safe_load(next(reader.iter_metadata()).metadata["settings"])
    assert b"MSG: builtin_interfaces/Time" in schemas["fibi_msgs/msg/Thrust"]
    assert in_force["simulator"]["ros__parameters"]["seed"] == 6


def fill_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))


def test_a_full_disk_ends_a_collection_with_an_error(board, tmp_path):
    words = "collect", "--camera", board.camera, "--duration", 600, "--out", tmp_path / "full"
    done = fibi(*words, preexec_fn=fill_disk)
    assert done.returncode == 2
    assert "fibi: Recording has stopped (File too large). What is in" in done.stderr
    assert values(tmp_path / "full", "/imu/data_raw", conversions.unpack_imu)


def test_a_full_disk_stops_the_recording_and_not_the_flight(tmp_path):
    fibi("eval", "--minutes", 0.01, "--seeds", 0)  # So that numba has nothing left to write.
    done = fibi(
        "sim", "--duration", 5, "--record", tmp_path / "full", "--json", preexec_fn=fill_disk
    )
    assert done.returncode == 0
    assert "Recording has stopped" in done.stderr
    assert '"frames": 49' in done.stdout
    assert len(values(tmp_path / "full", "/imu/data_raw", conversions.unpack_imu)) > 20


def test_collecting_from_the_drivers_coaches_and_runs_no_motor(board, tmp_path):
    done = fibi("collect", "--camera", board.camera, "--duration", 5, "--out", tmp_path / "walk")
    assert done.returncode == 0, done.stderr
    assert "More near views" in done.stderr
    with Bag(tmp_path / "walk") as bag:
        assert {"/sonar/front", "/camera/image_raw/compressed", "/imu/data_raw"} <= set(bag.types)
        assert "/thrust" not in bag.types


def test_it_records_with_no_ros_environment_as_after_pip_install(tmp_path, domain, monkeypatch):
    monkeypatch.delenv("AMENT_PREFIX_PATH")
    flown = result_of("sim", "--duration=1", "--no-cockpit", "--record", tmp_path / "bag")
    with Bag(tmp_path / "bag") as bag:
        assert bag.counts["/camera/image_raw/compressed"] == flown["frames"] > 0
