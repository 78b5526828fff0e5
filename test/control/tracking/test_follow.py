import cmath

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.flights import open_view
from support.programs import FIBI, fibi, refusal, result_of

from fibi_control.pilots.base import PilotSettings
from fibi_control.pilots.tracking.bystanders import Bystanders
from fibi_control.pilots.tracking.follow import FollowPilot
from fibi_control.pilots.tracking.trail import Trail, guide
from fibi_control.pilots.tracking.whereabouts import Whereabouts
from fibi_control.planning.local_map import LocalMap
from fibi_control.planning.manoeuvres import Mover
from fibi_core import inference
from fibi_core.media.images import decode
from fibi_core.settings.schema import load, merged
from fibi_core.signals import Detection, Detections, Pick, State
from fibi_perception.detection.people import PeopleDetector
from fibi_perception.models.manifest import NETWORK_FILE, SHIPPED_DIR
from fibi_perception.models.runtime import as_input
from fibi_sim.evaluation.follow_and_approach import FOLLOW
from fibi_sim.evaluation.scored_flight import ScoredFlight
from fibi_sim.settings import SimulatorSettings
from fibi_sim.simulator import Simulator

RED, BLUE = (4.0, 0.0, 0.0, 4.5, -0.2, 0.9), (4.0, 0.0, 0.0, 4.2, 0.8, -0.3)


def person(place, colours, height_m=1.7):
    middle = 0.5 - place.imag / place.real / 1.2
    box = middle - 0.08, max(0.5 - (height_m - 1.2) / place.real / 0.9, 0.0), middle + 0.08, 1.0
    return Detection("person", 0.9, box, cmath.phase(place), abs(place), colours=colours)


class Scene:
    """A pilot that is held at the origin, facing along x, and shown people."""

    def __init__(self):
        self.pilot, self.time_s = FollowPilot(load(PilotSettings, "pilot")), 0.0
        self.pilot.on_state(State(0.0, (0, 0, 1.2), 0, 0, 0, (0, 0, 0), (0, 0, 0)))

    def show(self, seconds, *people):
        for _ in range(round(10 * seconds)):
            self.time_s += 0.1
            self.pilot.on_state(State(self.time_s, (0, 0, 1.2), 0, 0, 0, (0, 0, 0), (0, 0, 0)))
            self.pilot.on_people(Detections(self.time_s, people))
            command = self.pilot.on_prediction(open_view(self.time_s))
        return command

    @property
    def followed(self):
        return self.pilot.leader.detection.colours


@pytest.mark.parametrize(("place", "remembered"), [(1.9 + 1.0j, True), (2.5 + 0.3j, False)])
def test_a_stranger_who_vanishes_at_the_edge_of_the_view_is_avoided_for_a_while(place, remembered):
    scene, leader = Scene(), person(1.5 - 0.3j, RED)
    scene.show(1, leader, person(place, BLUE))
    counts = []
    for seconds in (8, 14):
        scene.show(seconds, leader)
        counts.append(len(scene.pilot.people(scene.pilot.poses.latest)))
    assert counts == [1 + remembered, 1]


def test_the_leaders_own_old_track_is_not_avoided():
    scene = Scene()
    scene.show(1, person(1.9 + 1.0j, RED))
    scene.show(8, person(3.0 - 1.0j, RED))
    assert len(scene.pilot.people(scene.pilot.poses.latest)) == 1


def test_it_picks_the_nearest_or_the_one_tapped():
    scene, near, far = Scene(), person(2.5 + 0.7j, RED), person(3.5 - 0.8j, BLUE)
    assert scene.show(1, far, near).forward_mps > 0.1
    assert scene.followed == RED
    scene.pilot.on_pick(Pick(0.02, 0.5))
    assert scene.followed == RED
    scene.pilot.on_pick(Pick(far.box[0] + 0.08, 0.5))
    scene.show(1, far, near)
    assert scene.followed == BLUE


def test_it_keeps_its_person_when_they_swap_places_with_a_stranger_unseen():
    scene = Scene()
    scene.show(2, person(2 + 0.6j, RED), person(3 - 0.6j, BLUE))
    scene.show(2)
    scene.show(1, person(2 + 0.6j, BLUE))
    assert not scene.pilot.activity.box
    scene.show(1, person(2 + 0.6j, BLUE), person(3 - 0.6j, RED))
    assert scene.followed == RED
    assert "Following" in scene.pilot.activity.text


def test_a_stranger_in_like_clothes_is_not_taken_while_the_leader_is_hidden():
    scene, pinkish = Scene(), (4.0, 0.0, 0.0, 4.5, -0.2, 0.65)
    scene.show(1, person(2 + 0.5j, RED))
    scene.show(2, person(5.5 - 1j, pinkish))
    assert not scene.pilot.activity.box
    scene.show(1, person(2.5 + 0.5j, pinkish))
    assert "Following" in scene.pilot.activity.text
    assert scene.pilot.leader.detection.range_m < 3


def test_a_stranger_in_like_clothes_who_blocks_the_view_and_returns_to_it_is_not_taken():
    scene = Scene()
    pale, paler = (4.9, 0.02, 0.06, 4.76, 0.07, 0.21), (4.7, 0.05, 0.07, 4.94, 0.08, 0.07)
    scene.show(2, person(1.9 + 0.3j, pale))
    scene.show(2, person(1.9 + 0.3j, pale), person(1.1 - 0.3j, paler))
    scene.show(4, person(1.1 - 0.3j, paler))
    scene.show(4.5)
    scene.show(2, person(1.3 - 0.1j, paler))
    assert not scene.pilot.activity.box
    scene.show(1, person(1.3 - 0.1j, paler), person(4 + 1.5j, pale))
    assert scene.followed == pale


def test_height_tells_apart_two_who_dress_alike():
    scene = Scene()
    scene.show(2, person(2.5 + 0.6j, RED, 1.6), person(3 - 0.6j, RED, 1.85))
    scene.show(15)
    scene.show(1.5, person(2.5 + 0.6j, RED, 1.85), person(3 - 0.6j, RED, 1.6))
    assert scene.pilot.leader.position == pytest.approx(3 - 0.6j, abs=0.1)


def test_it_keeps_a_person_whose_back_is_of_another_colour():
    scene = Scene()
    scene.show(3, person(2 + 0j, RED))
    scene.show(6, person(2 + 0j, BLUE))
    assert "Following" in scene.pilot.activity.text


@pytest.mark.parametrize("side", [1, -1])
def test_it_looks_for_a_hidden_person_round_the_corner_that_they_walked_towards(side):
    local_map, here = LocalMap(), State(0.0, (0, 0, 1.2), 0, 0, 0, (0, 0, 0), (0, 0, 0))
    local_map.centre_on(0j)
    wall = 1.5 + 1j * np.arange(0.7, 4.5, 0.05)
    local_map.occupied.ravel()[local_map.cells(np.append(wall, wall.conj()))] = 1
    whereabouts = Whereabouts(Mover(2.2 + 0j, 0.15 + 0.15j * side), 0.0)
    for step in range(80):
        here = here._replace(stamp=step / 10)
        whereabouts.look(open_view(here.stamp), here, [])
    way = whereabouts.way(here, local_map)
    assert way[0] == 2.2
    assert abs(np.diff(way)).max() < 0.36
    assert way[-1].real > 1.5
    assert side * cmath.phase(way[-1]) > 0.5


def test_a_hidden_person_may_be_behind_a_stranger():
    local_map, here = LocalMap(), State(0.0, (0, 0, 1.2), 0, 0, 0, (0, 0, 0), (0, 0, 0))
    local_map.centre_on(0j)
    whereabouts = Whereabouts(Mover(2.2 + 0j), 0.0)
    for step in range(30):
        here = here._replace(stamp=step / 10)
        whereabouts.look(open_view(here.stamp), here, [Mover(1 + 0j)])
    assert abs(cmath.phase(whereabouts.way(here, local_map)[-1])) < 0.25


def test_with_nobody_in_view_at_the_start_it_turns_and_then_goes_looking():
    scene = Scene()
    assert scene.show(5).turn_radps > 0.3
    assert scene.show(10).forward_mps > 0.05


def test_it_glances_at_a_stranger_who_may_still_be_in_its_way():
    scene, leader = Scene(), person(3 + 0j, RED)
    scene.show(1, leader, person(0.75 + 0.65j, BLUE))
    scene.show(1.5, leader)
    assert scene.pilot.aim(scene.pilot.poses.latest).glance is None
    command = scene.show(2, leader)
    assert command.turn_radps > 0.2
    assert command.forward_mps < 0.3


def test_a_stranger_is_forgotten_once_a_look_shows_them_gone():
    scene, bystanders = Scene(), Bystanders()
    scene.show(1, person(0.75 + 0.65j, BLUE))
    ahead = scene.pilot.poses.latest
    bystanders.update(1.0, scene.pilot.tracker.in_view, ahead)
    bystanders.update(2.0, [], ahead)
    assert len(bystanders.unseen) == 1
    bystanders.update(3.0, [], ahead._replace(yaw=0.7))
    assert not bystanders.unseen


@pytest.mark.parametrize(
    ("place", "cut", "kept"), [(1.2 + 0.4j, False, 0), (1.2 + 0.4j, True, 1), (4 - 1j, False, 1)]
)
def test_a_stranger_beside_the_view_is_kept_unless_plainly_seen_again(place, cut, kept):
    scene, leader = Scene(), person(0.9 - 0.2j, RED)
    scene.show(1, leader, person(0.75 + 0.65j, BLUE))
    scene.show(4.5, leader)
    scene.show(1, leader, person(place, BLUE)._replace(cut=cut))
    assert len(scene.pilot.people(scene.pilot.poses.latest)) == 2 + kept


def test_a_sliver_of_someone_at_the_edge_is_taken_to_be_nearer_than_it_looks():
    nearest_m = []
    for cut in (False, True):
        scene, sliver = Scene(), person(cmath.rect(1.35, 0.56), BLUE)._replace(cut=cut)
        scene.show(0.4, person(3 + 0j, RED))
        scene.show(1, person(3 + 0j, RED), sliver)
        people = scene.pilot.people(scene.pilot.poses.latest)
        nearest_m.append(min(abs(each.position) for each in people))
    assert nearest_m == pytest.approx([1.35, 1.21], abs=0.02)


def test_the_trail_bridges_what_was_unseen_and_leads_only_as_far_as_a_corner():
    trail, local_map = Trail(), LocalMap()
    local_map.centre_on(0j)
    for place in (0.5, 2.5, 2.5 + 2j):
        trail.add(Mover(place))
    way = trail.ahead_of(0j)
    assert abs(np.diff(way)).max() < 0.26
    assert guide(way, 0j, local_map).position == pytest.approx(2.5 + 2j)
    local_map.occupied.ravel()[local_map.cells(1.7 + 1j * np.arange(0.6, 3, 0.05))] = 1
    assert 0 <= guide(way, 0j, local_map).position.imag < 0.9


def test_having_lost_them_it_searches_their_way_then_further_afield_and_then_hovers():
    scene = Scene()
    for step in range(20):
        scene.show(0.1, person(1.5 - 0.03j * step, RED))
    assert scene.show(47).turn_radps < -0.3
    scene.pilot.roams_s = 3.0
    assert scene.show(12.5).forward_mps > 0.05
    assert scene.show(3)[:3] == pytest.approx((0, 0, 0), abs=0.01)
    assert "Hovering" in scene.pilot.activity.text


@given(st.floats(0.3, 0.9), st.floats(-0.5, 0.5))
def test_it_never_flies_at_anyone_near_however_far_its_person_is(range_m, bearing_rad):
    scene, leader = Scene(), person(4 + 0j, RED)
    scene.show(0.4, leader)
    assert scene.show(0.1, leader, person(cmath.rect(range_m, bearing_rad), BLUE)).forward_mps <= 0


def test_the_shipped_model_places_a_simulated_person_on_either_runtime():
    finder, errors = PeopleDetector("people"), []
    for seed in (801, 803, 805):
        simulator = Simulator(load(SimulatorSettings, "simulator", {"seed": seed, "people": 1}))
        finder.optics, blimp = simulator.camera.lens.optics(0.0), simulator.blimp
        offset = simulator.crowd.walkers[0].position - complex(*blimp.position[:2])
        offset *= cmath.rect(1, -blimp.angles[2])
        (found,) = finder.find(0.0, image := decode(simulator.photograph(), "")).found
        errors.append(abs(cmath.rect(found.range_m, found.bearing_rad) / offset - 1))
    assert np.mean(errors) < 0.15
    path = SHIPPED_DIR / "people" / NETWORK_FILE
    ours, opencvs = (
        network(image=as_input(image))
        for network in (inference.on_onnx_runtime(path, 1), inference.on_opencv(path))
    )
    assert opencvs == pytest.approx(ours, abs=1e-2)


def test_masks_of_real_people(real_data, tmp_path):
    photos = sorted((real_data / "people/rgb").iterdir())[::5]
    assert fibi("predict", *photos, "--task", "people", "--out", tmp_path / "out").returncode == 0
    found, there = (
        np.concatenate([cv2.imread(str(each / f"{p.stem}.png"), 0).ravel() > 0 for p in photos])
        for each in (tmp_path / "out", real_data / "people/mask")
    )
    assert (found & there).sum() / (found | there).sum() > 0.65


def test_most_scored_flights_keep_their_person_in_view():
    """Which flight loses its person turns on rounding, and so on the machine."""
    result = result_of("eval", "--task=follow", "--seeds=800-807", "--minutes=0.5", "--model=tiny")
    kept = [f["in_view"] > 0.9 and f["distance_rms_m"] < 0.8 for f in result["flights"]]
    assert sum(kept) >= 6
    assert result["people_contacts"] == 0
    assert result["contacts"] == sum(result["causes"].values())
    assert (result["slowest_walk_mps"], result["fastest_walk_mps"]) == (0.15, 0.3)


def test_a_touch_of_the_room_is_a_contact_and_the_pace_is_in_the_result():
    quick = {"simulator": {"walk_mps": 0.6, "least_walk_share": 1.0, "camera_hz": 0.0}}
    flight = FOLLOW.start(801, merged(quick, predictor={"model": "tiny"}), ScoredFlight)
    flight.simulator.let_go()
    flight.simulator.blimp.weight_n = -0.3  # It rises into the ceiling.
    row = FOLLOW.fly(flight, 0.08)
    assert row["contacts"] == len(row["causes"]) > row["people_contacts"] == 0
    assert (row["slowest_walk_mps"], row["fastest_walk_mps"]) == (0.6, 0.6)
    assert {walker.pace_mps for walker in flight.simulator.crowd.walkers} == {0.6}


def test_a_model_of_another_task_is_refused():
    assert "is a collision model" in refusal("eval", "--task=follow", "--people-model=tiny")


def test_the_graph_looks_for_people_only_while_it_follows(start, outsider):
    from fibi_msgs import msg, srv

    people = outsider.listen(msg.Detections, "people")
    doing = outsider.listen(msg.Activity, "pilot/activity")
    states = outsider.listen(msg.FlightState, "flight_state")
    start(*FIBI, "sim", "--seed=803", "--mode=teleop", "--people=1", "--model=tiny", "--no-cockpit")
    states.next(lambda _: len(states) > 3)
    assert not people
    assert outsider.call(srv.SetMode, "set_mode", mode="follow").accepted
    assert people.next(lambda message: message.found).found[0].label == "person"
    assert doing.next(lambda activity: "Following" in activity.text).box
    assert states.next(lambda state: state.commander == "pilot").mode == "follow"


def test_masked_photos_train_a_people_model(tmp_path):
    pytest.importorskip("torch", reason="needs PyTorch: ./fibi install train")
    quick = "--sim-views", 100, "--minutes", 0.02, "--out", tmp_path / "model"
    record = result_of("train", "sim", "--task", "people", *quick, "--keep-worse")
    assert record["before"]["iou"] > 0.8
    assert record["after"]["iou"] > 0.5
