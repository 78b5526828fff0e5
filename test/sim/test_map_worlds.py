"""Holds a map's world to the map, and has everything that works in a home work there."""

import cmath

import cv2
import numpy as np
import pytest
from support.maps import FREE, flat, ragged, save

from fibi_core.errors import FibiError
from fibi_core.geometry import rotation
from fibi_core.settings.schema import load
from fibi_core.signals import Thrust
from fibi_sim.conditions import name_conditions
from fibi_sim.settings import SimulatorSettings
from fibi_sim.simulator import Simulator
from fibi_sim.vehicle.contacts import cause
from fibi_sim.world.maps.building import building
from fibi_sim.world.occupancy import occupancy_grid
from fibi_sim.world.proximity import nearest
from fibi_sim.world.raycast import cast_rays
from fibi_sim.world.scene import Kind

ORIGIN, YAW = complex(-20, 7), 0.5


@pytest.fixture(scope="module")
def turned(tmp_path_factory):
    return save(tmp_path_factory.mktemp("map"), origin=[ORIGIN.real, ORIGIN.imag, YAW])


def in_image(points):
    return (points - ORIGIN) * cmath.rect(1, -YAW)


def simulator(path, **changes):
    return Simulator(load(SimulatorSettings, "simulator", {"map": path, **changes}))


def test_walls_stand_where_the_map_has_them(tmp_path):
    solids = building(save(tmp_path), 800).solids
    rays = np.array([[1, -1, 0, 0, 0], [0, 0, 1, -1, 0], [0, 0, 0, 0, -1]], np.float32)
    distance_m, hit = cast_rays(solids, (3.0, 3.0, 1.2), rays)
    assert distance_m == pytest.approx([6.95, 2.0, 1.2, 2.0, 1.2], abs=0.025)
    assert solids["kind"][hit].tolist() == [3, 3, Kind.FURNITURE, 3, Kind.FLOOR]


@pytest.mark.parametrize("yaw", [0.0, YAW])
def test_a_ragged_maps_walls_are_few_and_close_and_leak_no_ray(tmp_path, yaw):
    world = building(save(tmp_path, ragged(flat()), origin=[0, 0, yaw]), 800)
    assert len(world.solids) < 400
    floor, rng = world.floor, np.random.default_rng(0)
    points = rng.choice(floor.points(floor.clearance_m > 0.15), 300)
    away_m = [nearest(world.solids, p.real, p.imag, 1.2, 9.0, 9.0)[0] for p in points]
    assert away_m == pytest.approx(floor.read(floor.clearance_m, points), abs=0.12)
    rays = rng.normal(size=(3, 2000)).astype(np.float32)
    rays /= np.linalg.norm(rays, axis=0)
    for point in points[:20]:
        assert (cast_rays(world.solids, (point.real, point.imag, 1.2), rays)[1] >= 0).all()


def test_the_seed_picks_materials_light_and_a_start_within_reach(turned):
    flights = [simulator(turned, seed=seed) for seed in (800, 800, 801, 802)]
    for values in zip(*((f.world.materials, f.world.lamps, f.truth) for f in flights), strict=True):
        assert values[0] == values[1] != values[2] != values[3]
    for flight in flights:
        places = np.append(flight.reachable[:, :2], [flight.truth.position[:2]], axis=0)
        x, y = (part := in_image(places @ (1, 1j))).real, part.imag
        extent = x.min(), y.min(), x.max(), y.max()
        assert extent == pytest.approx((1.39, 1.39, 9.75, 5.61), abs=0.25)


def test_the_blimp_is_stopped_by_a_maps_wall(turned):
    flight = simulator(turned, camera_hz=0.0, draught_mps=0.0, mismatch=0.0)
    start = ORIGIN + complex(8, 2) * cmath.rect(1, YAW)
    flight.blimp.position, flight.blimp.angles = (start.real, start.imag, 1.6), (0.0, 0.0, YAW)
    while not flight.score.contacts:
        flight.step(Thrust(0.3, 0.3, 0.03))
    assert in_image(complex(*flight.blimp.position[:2])).real == pytest.approx(9.56, abs=0.1)
    assert cause(flight.world, flight.blimp) == "wall, ahead"


def test_a_rough_flight_keeps_the_maps_walls(turned):
    standard, rough = (simulator(turned, seed=801, conditions=c) for c in ("standard", "rough"))
    assert name_conditions(standard.settings) == name_conditions(rough.settings) == "custom"
    assert (rough.world.solids == standard.world.solids).all()
    assert (rough.conditions.look, rough.conditions.draught_mps) == ("carnival", 0.06)
    assert "loud" in {material.pattern for material in rough.world.materials}


def test_people_stay_indoors_and_a_marker_is_in_view(turned):
    flight = simulator(turned, seed=800, people=3, markers=1, camera_hz=0.0)
    pose = flight.blimp.gondola[0], rotation(*flight.blimp.angles)
    seen = flight.renderer.visible_solids(flight.camera.lens, *pose)
    assert Kind.MARKER in flight.world.solids["kind"][seen]
    for _ in range(300):
        flight.crowd.step(complex(*flight.blimp.position[:2]), 0.1)
        assert flight.world.indoors([walker.position for walker in flight.crowd.walkers]).all()
    assert sum(walker.walked_m for walker in flight.crowd.walkers) > 3


def test_markers_are_refused_where_there_is_no_flat_wall(tmp_path):
    image = cv2.circle(np.zeros((50, 50), np.uint8), (25, 25), 20, FREE, cv2.FILLED)
    with pytest.raises(FibiError, match="Markers need such a wall"):
        simulator(save(tmp_path, image), markers=1)


@pytest.mark.parametrize(("resolution", "cell_m"), [(0.05, 0.05), (0.25, 0.1)])
def test_the_plan_view_shows_the_map_in_its_own_frame(tmp_path, resolution, cell_m):
    drawn = occupancy_grid(building(save(tmp_path, resolution=resolution), 0))
    cells = np.frombuffer(drawn.cells, np.uint8).reshape(-1, drawn.columns)
    places = np.array([(3, 4.5), (3, 3), (6, 3), (6, 5), (12, 2), (0.98, 3)]) * resolution / 0.05
    columns, rows = ((places - (drawn.x_m, drawn.y_m)) / drawn.cell_m).astype(int).T
    assert cells[rows, columns].tolist() == [100, 0, 0, 100, 0, 100]
    assert drawn.cell_m == cell_m
