"""`fibi fit`, on a flight whose settings make the blimp three times too heavy."""

import contextlib
from types import SimpleNamespace

import numpy as np
import pytest
from support import shuttle
from support.blimp_logs import real_errors
from support.programs import refusal, result_of

from fibi_bringup.hardware import body_fit
from fibi_bringup.hardware.flight_record import read_record
from fibi_bringup.hardware.identification import Series
from fibi_core.bags.reader import Bag
from fibi_core.bags.writer import BagWriter, fresh_folder
from fibi_core.geometry import to_quaternion
from fibi_core.messages import topics
from fibi_core.settings.schema import as_parameter_file, load, read_overrides
from fibi_core.signals import Thrust
from fibi_sim.evaluation import tasks
from fibi_sim.evaluation.flight import SCHEMAS

SEED = 800


@pytest.fixture(scope="module")
def flown():
    true_body, log = shuttle.fly(SEED)
    return SimpleNamespace(true=body_fit.ratios(true_body), log=log, record=shuttle.as_record(log))


def measured(record):
    return {n: e.value for n, e in body_fit.measure([record], shuttle.WRONG_BODY).items()}


def write_bag(folder, log):
    from fibi_core.ros.recording import record

    settings = {"controller": load(SCHEMAS["controller"], "controller", shuttle.TOO_HEAVY)}
    kinds = topics.IMU, topics.SONAR_DOWN, topics.SONAR_FRONT, topics.THRUST
    with contextlib.closing(BagWriter(fresh_folder(folder), as_parameter_file(settings))) as bag:
        for readings, thrust, _ in log:
            for topic, value in zip(kinds, (*readings[:3], thrust), strict=True):
                if value:
                    record(bag, f"/{topic.name}", value.stamp, topic.to_message(value, 0.0))
    return folder


def test_the_fit_finds_the_true_ratios_and_control_then_meets_its_targets(flown, tmp_path, domain):
    (out := tmp_path / "mine.yaml").write_text("# Mine.\n")
    result = result_of("fit", write_bag(tmp_path / "bag", flown.log), "--out", out)
    found = {name: each["measured"] for name, each in result["ratios"].items()}
    assert found == pytest.approx(flown.true, rel=0.15)
    assert result["warnings"][0].startswith("Thrust divided by mass is")
    assert out.read_text().startswith("# Mine.\n")
    written = read_overrides([out], SCHEMAS)["controller"]
    body = load(SCHEMAS["controller"], "controller", written).body
    assert body_fit.ratios(body) == pytest.approx(found, rel=0.01)
    errors = tasks.control(shuttle.believing(written), [SEED], lambda _: None)
    assert errors["altitude_rms_m"] < 0.05
    assert errors["yaw_rate_rms"] < 0.05
    assert errors["speed_rms_mps"] < 0.06


def test_a_flight_that_shows_nothing_is_refused(flown, tmp_path, domain):
    assert "too little motion" in refusal("fit", write_bag(tmp_path / "bag", flown.log[:200]))


def test_what_no_sensor_shows_is_left_alone(flown):
    nothing = Series(np.empty(0), np.empty(0))
    found = body_fit.measure([flown.record._replace(front=nothing)], shuttle.WRONG_BODY)
    assert set(flown.true) - set(found) == {body_fit.LEVEL_DRAG}
    before, after = map(
        body_fit.ratios, (shuttle.WRONG_BODY, body_fit.fitted(shuttle.WRONG_BODY, found))
    )
    assert after[body_fit.LEVEL_DRAG] == pytest.approx(before[body_fit.LEVEL_DRAG])
    assert body_fit.disagreements(body_fit.fitted(shuttle.WRONG_BODY, found), found) == []


def test_motion_capture_serves_in_place_of_the_sonars(flown):
    truths = [truth for *_, truth in flown.log]
    rows = [(*each.position, each.pitch, each.yaw) for each in truths]
    poses = Series(np.array([each.stamp for each in truths]), np.array(rows))
    record = body_fit.Record(*flown.record[:3], poses=poses)
    assert measured(record) == pytest.approx(flown.true, rel=0.15)


def test_motion_capture_is_read_from_external_pose(tmp_path, domain):
    from geometry_msgs.msg import PoseStamped

    from fibi_core.ros.recording import record

    pose = PoseStamped()
    pose.pose.position.x, turn = 2.0, pose.pose.orientation
    turn.x, turn.y, turn.z, turn.w = to_quaternion(0.0, 0.1, 0.5)
    with contextlib.closing(BagWriter(folder := fresh_folder(tmp_path / "bag"))) as bag:
        record(bag, "/blue/thrust", 1.0, topics.THRUST.to_message(Thrust(), 1.0))
        record(bag, "/blue/external_pose", 1.0, pose)
    with Bag(folder) as bag:
        assert read_record(bag, {}).poses.values[0] == pytest.approx([2.0, 0.0, 0.0, 0.1, 0.5])


def test_ghost_echoes_and_a_table_do_not_mislead_it(flown):
    front, down = (Series(t, v.copy()) for t, v in (flown.record.front, flown.record.down))
    front.values[::20] *= 0.6
    down.values[300:400] -= 0.7
    record = flown.record._replace(front=front, down=down)
    assert measured(record) == pytest.approx(measured(flown.record), rel=0.05)


def test_two_real_flights_predict_the_third_better_than_the_shipped_values(real_data):
    results = real_errors(real_data)
    assert [fitted.sum() < shipped.sum() for _, _, shipped, fitted, _ in results] == [True] * 3
