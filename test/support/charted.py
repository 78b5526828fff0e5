"""A lock-step flight with true eyes and a true map, so that a test judges the journey alone."""

import cmath
import math

import numpy as np

from fibi_core.places import HOME, MapFix, Place
from fibi_core.signals import Frame, GroundVelocity, Mode, Prediction
from fibi_sim.evaluation.flight import Flight
from fibi_sim.world.occupancy import occupancy_grid
from fibi_sim.world.proximity import Hull, Oracle
from fibi_sim.world.scene import Rect
from support.flights import HEADINGS, flight_in, hall_with
from support.supervised import LIT

START = 1 + 1j  # The middle of the hall.


class ChartedFlight(Flight):
    """Its places are given from the start. `error_m`, `lost` and `offset` spoil the fix."""

    def __init__(self, overrides, world):
        super().__init__(overrides, world)
        self.places, self.error_m, self.lost, self.offset = {HOME: (0j, 0.0)}, 0.1, False, 0j
        self.said, self._steps = [], 0
        self._oracle = Oracle(world.solids, Hull.of(self.simulator.blimp.body), HEADINGS, 8)
        self.draw(world)

    def draw(self, world):
        grid = occupancy_grid(type(world)(**{**vars(world), "rooms": (Rect(-4, -4, 8, 6),)}))
        self._map = grid._replace(
            cell_m=4 * grid.cell_m,
            columns=grid.columns // 4,
            cells=np.frombuffer(grid.cells, np.uint8)
            .reshape(-1, 4, grid.columns // 4, 4)
            .max(axis=(1, 3))
            .clip(1)
            .tobytes(),
        )

    @property
    def position(self):
        return complex(*self.simulator.blimp.position[:2]) - START

    def see(self, _):
        self._steps += 1
        if self._steps % 6 or not (now := self.pilot.poses.latest):
            return None
        blimp, stamp = self.simulator.blimp, self.time_s
        self.supervisor.health.on_frame(Frame(stamp, LIT + str(stamp).encode()), stamp)
        turn = cmath.rect(1, blimp.angles[2] - now.yaw)
        flow = complex(*blimp.velocity[:2]) / turn
        self.estimator.level.correct(GroundVelocity(stamp, flow.real, flow.imag, (1e-4, 0, 1e-4)))
        origin = START + self.position + self.offset - now.level_position * turn
        places = tuple(
            Place(name, (START + at).real, (START + at).imag, yaw_rad, self.error_m)
            for name, (at, yaw_rad) in self.places.items()
        )
        pose = origin.real, origin.imag, cmath.phase(turn)
        fix = MapFix(stamp, *pose, self.error_m, self.lost, places)
        self.pilot.on_map(self._map)
        self.pilot.on_fix(fix)
        self.supervisor.itinerary.on_map(self._map)
        self.supervisor.on_fix(fix)
        ranges_m = tuple(self._oracle.clearance_m(blimp.gondola[0], blimp.attitude).tolist())
        command = self.pilot.on_prediction(Prediction(stamp, HEADINGS, (0.0,) * 9, ranges_m))
        if progress := self.pilot.progress:
            self.supervisor.itinerary.on_progress(progress)
            if self.said[-1:] != [(progress.stage, progress.place)]:
                self.said.append((progress.stage, progress.place))
        return command

    def ask(self, mode, *places):
        self.until(lambda: self.pilot.fix.stamp)
        assert self.supervisor.set_mode(mode, self.time_s, places=places) == (True, "")

    def until(self, condition, patience_s=240):
        ends_s = self.time_s + patience_s
        while not condition():
            assert self.time_s < ends_s, (self.said, self.position)
            self.step()

    def until_it_says(self, stage, place):
        self.until(lambda: self.said[-1:] == [(stage, place)])

    def until_mode(self, mode):
        self.until(lambda: self.supervisor.mode is Mode(mode))

    def wait(self, seconds):
        ends_s = self.time_s + seconds
        self.until(lambda: self.time_s > ends_s, math.inf)


def charted(*boxes, journey=None, soft=False, eagerness=None, **places):
    """Hold at the start, in a hall with `hall_with`'s boxes. A place is a position and a heading."""
    flight = flight_in(
        hall_with(*boxes, soft=soft),
        "hold",
        kind=ChartedFlight,
        simulator={"imu_hz": 20.0, "physics_hz": 40.0, "sonar_hz": 7.0},
        estimator={"rate_hz": 10.0},
        pilot={f"journey.{name}": value for name, value in (journey or {}).items()}
        | {"planner.eagerness": eagerness},
    )
    flight.places |= places
    return flight
