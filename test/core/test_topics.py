"""Every topic's value survives the trip through its message, and nothing else travels with it."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from support.bags import RECORDING

pytest.importorskip("rclpy", reason="needs ROS 2, which PyPI has only for Linux x86-64")

from rclpy.serialization import deserialize_message

from fibi_core import places as p
from fibi_core import signals as s
from fibi_core.bags.reader import Bag
from fibi_core.bags.writer import BagWriter
from fibi_core.messages import topics
from fibi_core.messages.cdr import without_stray_bytes
from fibi_core.ros.recording import record

PERSON = s.Detection("person", 0.5, (0.0, 0.25, 0.5, 1.0), 0.25, 2.0, True, 1.5, (1.0, 2.0))
STATE = s.State(7.5, (1.0, 2.0, 3.0), 0.0, 0.0, 0.0, (4.0, 5.0, 6.0), (7.0, 8.0, 9.0))
VALUES = {
    topics.CAMERA: s.Frame(7.5, b"jpeg!"),
    topics.CAMERA_INFO: s.Optics.ideal(64, 48)._replace(stamp=7.5, distortion=(0.5, 0, 0, 0, 0)),
    topics.SONAR_FRONT: s.RangeSample(7.5, math.inf),
    topics.IMU: s.ImuSample(7.5, (1.0, 2.0, 3.0), (4.0, 5.0, 6.0)),
    topics.BATTERY: s.BatterySample(7.5, 3.75, -0.5),
    topics.TEMPERATURE: 21.5,
    topics.EXTERNAL_POSE: s.ExternalPose(7.5, (1, 2.0, 3.0), (0.0, 0.0, 0.6, 0.8)),
    topics.COLLISION: s.Prediction(7.5, (0, 1), (np.float32(0.25), 0.5), (2, 3)),
    topics.DEPTH: s.DepthImage(7.5, 2, bytes(range(16))),
    topics.PEOPLE: s.Detections(7.5, (PERSON, PERSON._replace(label="x", colours=()), PERSON)),
    topics.GROUND_VELOCITY: s.GroundVelocity(7.5, 1.0, 2.0, (3.0, 4.0, 5.0)),
    topics.LANDMARKS: s.Landmarks(7.5, ((1.0, 2.0, 3.0), (4.0, 5.0, 6.0))),
    topics.ODOM: STATE._replace(pose_variances=(1, 2, 3, 4, 5, 6), twist_variances=(7,) * 6),
    topics.GROUND_TRUTH: STATE,
    topics.ESTIMATOR_STATUS: s.EstimatorStatus(7.5, 1, True, False, ("a", "bcdef"), ("", "why")),
    topics.BUMP: s.Bump(7.5, 1.0, 2.0),
    topics.CMD_VEL: s.Command(1.0, 2.0, 3.0, left_mps=4.0),
    topics.CMD_VEL_STAMPED: s.Command(1.0, 2.0, 3.0, stamp=7.5, left_mps=4.0),
    topics.PICK: s.Pick(0.25, 0.5),
    topics.PILOT: s.Command(1, 0.0, 3.0, 7.25, 7.5, left_mps=4.0),
    topics.SETPOINT: s.Setpoint(True, 1.0, 2.0, 3.0, 4.0, 7.25, 7.5, 9, left_mps=5.0),
    topics.THRUST: s.Thrust(1, 0.5, -0.5, 7.25, 7.5, 9, True, sideways=0.25),
    topics.FLIGHT_STATE: s.FlightState(
        s.Mode.LAND, "supervisor", "a", "b", "c", ("d", "e"), (1, 2.0, 3.0)
    ),
    topics.PILOT_ACTIVITY: s.Activity("Following.", (0.0, 0.25, 0.5, 1.0)),
    topics.DIAGNOSTICS: s.Health("/pilot", "It broke.", {}),
    topics.SIM_MAP: s.FloorMap(0.5, 1.0, 2.0, 3, bytes(range(6))),
    topics.CONTACT: s.Contact(7.5, (1.0, 2.0, 3.0)),
    topics.MAP_FIX: p.MapFix(
        7.5, 1, 2.0, 0.5, 0.25, True, (p.Place("küche", 1, 2.0, 3.0, 0.5),) * 2, 6.5
    ),
    topics.NAME_PLACE: "küche",
    topics.EXTERNAL_ORIGIN: p.ExternalOrigin(7.5, 1, 2.0, 0.0),
    topics.GOAL_POSE: p.GoalPose(7.5, 1, 2.0),
    topics.PROGRESS: p.Progress(7.5, p.GOING, "hall", 2),
    topics.SCORE: s.FlightScore(1.0, 2.0, 3, 0.5, 5, 6.0, 7.0),
}


def test_each_conversion_has_a_value_here():
    assert {(t.type_name, t.pack) for t in topics.ALL} == {(t.type_name, t.pack) for t in VALUES}


def test_values_come_back_from_a_bag_which_holds_no_stray_memory(tmp_path):
    writer = BagWriter(tmp_path)
    for topic, value in VALUES.items():
        record(writer, topic.name, 7.5, topic.to_message(value, 7.5))
    writer.close()
    by_name, store = {topic.name: topic for topic in VALUES}, get_typestore(Stores.EMPTY)
    with Reader(tmp_path) as bag:
        for link, _, data in bag.messages():
            store.register(get_types_from_msg(link.msgdef.data, link.msgtype))
            topic, decoded = by_name[link.topic], store.deserialize_cdr(data, link.msgtype)
            assert data == bytes(store.serialize_cdr(decoded, link.msgtype)), topic.name
            assert topic.unpack(deserialize_message(data, topic.message)) == VALUES[topic]
            assert topic is topics.DIAGNOSTICS or topic.unpack(decoded) == VALUES[topic]
        assert bag.message_count == len(VALUES)


def test_padding_and_spare_bytes_are_cleared():
    header = b"\0\1\0\0" + bytes(range(1, 9)) + b"\2\0\0\0a\0"
    fields = bytes(range(1, 17))
    dirty = header + b"!!" + fields + b"secret"
    assert without_stray_bytes(dirty, topics.TEMPERATURE.message) == header + b"\0\0" + fields


@pytest.mark.parametrize("topic", [topics.ODOM, topics.GROUND_TRUTH])
@pytest.mark.parametrize("prefix", ["", "red/one/"])
def test_odometry_names_the_blimps_own_frame(topic, prefix):
    assert topic.to_message(STATE, 0.0, prefix).child_frame_id == f"{prefix}base_link"


def test_a_field_that_an_older_bag_lacks_keeps_its_default():
    with Bag(RECORDING) as bag:
        fields = vars(next(bag.messages("/thrust"))[1])
    older = SimpleNamespace(**{name: value for name, value in fields.items() if name != "run"})
    assert topics.THRUST.unpack(older).run == 0


def test_fixes_that_name_no_frame_are_read_as_sharing_one():
    with Bag(RECORDING.with_name("first_fix")) as bag:
        first, *_, last = (topics.MAP_FIX.unpack(each) for _, each in bag.messages("/map_fix"))
    assert last.place(p.HOME)
    assert last.shares_frame(first)
