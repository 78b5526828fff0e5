import math
import stat
import tracemalloc
import zipfile

import numpy as np
import pytest
from support import tours
from support.programs import ROOT
from support.tours import Tour

from fibi_core.errors import FibiError
from fibi_core.places import FLOWN, HOME, OCCUPIED, UNKNOWN
from fibi_core.signals import FlightState, Mode
from fibi_perception.places import atlas, map_file, views
from fibi_perception.places.pose_filter import Pose2D

SLIP = Pose2D(0.02 + 0.01j, 0.004)
TRACKER = Pose2D(30 - 7j, 2.0)


def lap(seed=800, offset=0j):
    return tours.lap(tours.open_spot(tours.home(seed)) + offset)


def save_a_map(path, seed=800, name="Kitchen", tracker=None):
    tour = Tour(tours.home(seed), tracker=tracker, file=str(path)).fly(lap(seed))
    tour.localiser.name_place(name)
    return tour.truth.position


def test_recognition_takes_the_drift_away():
    tour = Tour(tours.home(800), SLIP).fly(lap() * 3 + lap()[:1])
    assert abs(tour.odom.position) > 1.0
    assert tour.error_m(HOME, lap()[0].position) < 0.25
    assert tour.fix.place(HOME).error_m < 0.25
    assert len(tour.localiser.atlas.keyframes) < 40


def test_with_nothing_to_recognise_it_grows_unsure(monkeypatch):
    monkeypatch.setattr(views, "compare", lambda *_: None)
    tour = Tour(tours.home(800), SLIP).fly(lap() * 3)
    assert tour.fix.place(HOME).error_m > 0.5


def test_tags_alone_take_the_drift_away(monkeypatch):
    monkeypatch.setattr(views, "compare", lambda *_: None)
    home = tours.home(800, with_tags=True)
    tag = home.world.tags[0]
    before = Pose2D(complex(*tag.centre[:2]), tag.facing_rad).then(Pose2D(1.4, math.pi))
    turn = [before.then(Pose2D(0j, step * math.tau / 15)) for step in range(15)]
    tour = Tour(home, SLIP).fly(turn * 4 + turn[:1])
    assert tour.error_m(HOME, before.position) < 0.2
    assert tour.localiser.atlas.tags["id"].tolist().count(tag.id) == 1


def test_the_grid_shows_the_track_and_the_walls():
    tour = Tour(tours.home(800)).fly(lap() * 2)
    grid = tour.floor_map
    cells = np.frombuffer(grid.cells, np.uint8).reshape(-1, grid.columns)

    def positions(mask):
        rows, columns = np.nonzero(mask)
        cell_centres = complex(grid.x_m, grid.y_m) + grid.cell_m * (
            columns + 0.5 + 1j * (rows + 0.5)
        )
        return lap()[0].point(cell_centres) - tours.open_spot(tours.home(800))

    assert abs(abs(positions(cells == FLOWN)) - 0.5).max() < 0.3
    walls = positions((cells >= OCCUPIED) & (cells != UNKNOWN))
    assert len(walls) > 20
    assert abs(walls).min() > 0.7


def test_it_finds_itself_in_a_saved_map_after_a_restart(tmp_path):
    kitchen = save_a_map(path := tmp_path / "map.npz")
    other_way = lap(offset=0.2j)[7:] + lap(offset=0.2j)
    tour = Tour(tours.home(800), SLIP, file=str(path)).fly(other_way[:1])
    assert tour.fix.lost
    assert math.isnan(tour.fix.place("kitchen").x_m)
    tour.fly(other_way[1:])
    assert not tour.fix.lost
    assert tour.error_m("kitchen", kitchen) < 0.3
    assert tour.error_m(HOME, other_way[0].position) < 0.3
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_an_external_pose_and_one_view_find_it_in_a_saved_map(tmp_path):
    kitchen = save_a_map(path := tmp_path / "map.npz", tracker=TRACKER)
    staring = lap()[7:8] * 6
    assert Tour(tours.home(800), file=str(path)).fly(staring).fix.lost
    tour = Tour(tours.home(800), tracker=TRACKER, file=str(path)).fly(staring)
    assert not tour.fix.lost
    assert tour.error_m("kitchen", kitchen) < 0.15


@pytest.mark.parametrize("fixed", [False, True])
def test_an_external_pose_alone_finds_it_only_if_its_frame_is_fixed(fixed, tmp_path, monkeypatch):
    monkeypatch.setattr(views, "compare", lambda *_: None)
    kitchen = save_a_map(path := tmp_path / "map.npz", tracker=TRACKER)
    tour = Tour(tours.home(800), tracker=TRACKER, file=str(path), external_is_fixed=fixed)
    assert tour.fly(lap()[7:8]).fix.lost != fixed
    assert (tour.error_m("kitchen", kitchen) < 0.1) == fixed


@pytest.mark.parametrize("move", [Pose2D(1.5 + 0j), Pose2D(0j, 1.0)])
def test_an_external_frame_that_has_moved_misleads_nothing_and_is_learned(move, tmp_path):
    kitchen = save_a_map(path := tmp_path / "map.npz", tracker=TRACKER)
    for poses in (lap()[7:] + lap(), lap()[3:4] * 6):
        tour = Tour(tours.home(800), tracker=TRACKER.then(move), file=str(path)).fly(poses)
        assert tour.error_m("kitchen", kitchen) < 0.3
        tour.localiser.save()


def test_an_external_pose_that_comes_back_takes_the_drift_away(monkeypatch):
    monkeypatch.setattr(views, "compare", lambda *_: None)
    tour = Tour(tours.home(800), SLIP, TRACKER).fly(lap()[:2])
    tour.tracker = None
    assert tour.fly(lap()[2:] + lap() * 2).error_m(HOME, lap()[0].position) > 0.6
    tour.tracker = TRACKER
    assert tour.fly(lap()[:3]).error_m(HOME, lap()[0].position) < 0.15


def test_in_another_building_it_stays_lost_and_keeps_both_maps(tmp_path):
    kitchen = save_a_map(path := tmp_path / "map.npz")
    tour = Tour(tours.home(801), file=str(path)).fly(lap(801) * 2)
    assert tour.fix.lost
    tour.localiser.name_place("lab")
    assert not tour.fly(lap(801)[:1]).fix.lost
    back = Tour(tours.home(800), file=str(path)).fly(lap())
    assert back.error_m("kitchen", kitchen) < 0.3
    assert math.isnan(back.fix.place("lab").x_m)


def test_the_fix_shows_a_new_frame_when_the_sheets_join_and_not_when_a_place_is_named(tmp_path):
    kitchen = save_a_map(path := tmp_path / "map.npz")
    tour = Tour(tours.home(800), file=str(path)).fly(lap()[7:8])
    lost = tour.fix
    tour.localiser.name_place("desk")
    named = tour.fly(lap()[7:8]).fix
    assert (lost.lost, named.lost, named.shares_frame(lost)) == (True, False, True)
    joined = tour.fly(lap()[8:] + lap() * 2).fix
    assert tour.error_m("kitchen", kitchen) < 0.3
    assert (joined.lost, joined.shares_frame(named)) == (False, False)


def test_after_being_carried_in_idle_it_is_lost_until_it_recognises_something():
    tour = Tour(tours.home(800)).fly(lap())
    tour.localiser.name_place("desk")
    desk = tour.truth.position
    tour.localiser.on_flight(FlightState(Mode.IDLE, "nobody"))
    with pytest.raises(FibiError, match="only in flight"):
        tour.localiser.name_place("sofa")
    tour.localiser.on_flight(FlightState(Mode.TELEOP, "manual"))
    tour.truth = None  # Odometry knows nothing of the move.
    assert tour.fly(lap()[9:10]).fix.lost
    assert tour.fly(lap()[10:] + lap()).error_m("desk", desk) < 0.3


def test_names_are_kept_once_each_and_can_be_forgotten(tmp_path):
    tour = Tour(tours.home(800), file=str(path := tmp_path / "new/map.npz")).fly(lap()[:2])
    for name in ("The  Küche", "küche", "hall"):
        tour.localiser.name_place(name)
    tour.localiser.forget_place("Hall")
    assert map_file.read(path).places["name"].tolist() == ["küche"]
    for edit, name, why in (
        (tour.localiser.name_place, "Home", "where this flight began"),
        (tour.localiser.name_place, " ", "1 to 40 characters"),
        (tour.localiser.forget_place, "hall", "no place called"),
    ):
        with pytest.raises(FibiError, match=why):
            edit(name)


def test_a_full_atlas_stops_growing_and_still_knows_its_places(monkeypatch):
    monkeypatch.setattr(atlas, "MOST_ANCHORS", 3)
    monkeypatch.setattr(atlas, "MOST_KEYFRAMES", 12)
    tour = Tour(tours.home(800), drift_m=0.15).fly(lap() * 3)
    full = tour.localiser.atlas
    assert (len(full.sheets), len(full.keyframes), len(full.pictures)) == (3, 12, 12)
    assert tour.error_m(HOME, lap()[0].position) < 0.3


def test_saving_a_full_map_takes_less_memory_than_a_copy_of_its_pictures(tmp_path):
    full = Tour(tours.home(800)).fly(lap()[:1]).localiser.atlas
    shape = atlas.MOST_KEYFRAMES, *full.pictures[0].shape
    pictures = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    full.keyframes, full.pictures = full.keyframes.repeat(len(pictures)), list(pictures)
    tracemalloc.start()
    map_file.write(full, tmp_path / "map.npz")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < pictures.nbytes / 4
    assert np.array_equal(map_file.read(tmp_path / "map.npz").pictures, pictures)


def test_a_map_of_the_first_format_opens_whole():
    stored = map_file.read(ROOT / "test/recordings/first_map.npz")
    assert stored.places["name"].tolist() == ["kitchen"]
    assert (len(stored.keyframes), len(stored.ways)) == (10, 10)
    tour = Tour(tours.home(800), file=str(ROOT / "test/recordings/first_map.npz")).fly(lap() * 2)
    assert tour.error_m("kitchen", lap()[-1].position) < 0.3


def test_a_damaged_or_newer_file_is_refused_by_name_and_left_alone(tmp_path):
    good, path = (ROOT / "test/recordings/first_map.npz").read_bytes(), tmp_path / "map.npz"
    with np.load(ROOT / "test/recordings/first_map.npz") as arrays:
        parts = dict(arrays)
    rng = np.random.default_rng(0)
    for data in (
        b"",
        b"image: map.pgm\n",
        *(good[:end] for end in rng.integers(len(good), size=9)),
    ):
        path.write_bytes(data)
        with pytest.raises(FibiError, match=r"map\.npz: is not a map"):
            map_file.read(path)
    for changes, why in (
        ({"format_version": map_file.FORMAT_VERSION + 1}, "Upgrade Fibi"),
        ({"ways": parts["ways"] + 1000}, "do not match each other"),
        ({"mean": parts["mean"] * np.nan}, "NaN"),
        ({"places": np.array([print])}, "is not a map"),
    ):
        np.savez(path, **parts | changes)
        with pytest.raises(FibiError, match=why):
            map_file.read(path)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mean.npy", bytes(51_000_000))
    with pytest.raises(FibiError, match="too large"):
        map_file.read(path)


def test_a_map_that_cannot_be_saved_says_so_and_keeps_the_name(tmp_path):
    tour = Tour(tours.home(800), file=str(tmp_path / "card/map.npz")).fly(lap()[:2])
    (tmp_path / "card").touch()
    with pytest.raises(FibiError, match="could not be saved"):
        tour.localiser.name_place("desk")
    assert tour.fly(lap()[2:3]).fix.place("desk")
