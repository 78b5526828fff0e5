"""Simulates a blimp in a world: thrust goes in, and sensor readings come out."""

from __future__ import annotations

import dataclasses
import math
from collections import deque
from functools import cached_property
from random import Random
from typing import NamedTuple

import numpy as np

from fibi_core.geometry import GRAVITY, Matrix, rotation, to_body, towards, wrap
from fibi_core.signals import (
    USUAL_FOV_RAD,
    ExternalPose,
    Frame,
    ImuSample,
    Optics,
    RangeSample,
    State,
    Thrust,
    Vector,
)
from fibi_sim.conditions import Conditions, draw_conditions
from fibi_sim.render.camera import Camera
from fibi_sim.render.renderer import Renderer, StatedLens
from fibi_sim.settings import SimulatorSettings
from fibi_sim.vehicle import sensors
from fibi_sim.vehicle.blimp import Blimp, Draught, perturbed
from fibi_sim.vehicle.carrier import Carrier
from fibi_sim.vehicle.faults import Faults
from fibi_sim.vehicle.mocap import Mocap
from fibi_sim.world.crowd import Crowd
from fibi_sim.world.homes import home
from fibi_sim.world.maps.building import building
from fibi_sim.world.markers import stage_approach
from fibi_sim.world.proximity import Hull
from fibi_sim.world.reachability import outside_room, reachable_points, starting_points
from fibi_sim.world.scene import World
from fibi_sim.world.score import Score
from fibi_sim.world.tags import hang_tags

_DUSK_LIGHT_BGR = np.array([0.002, 0.007, 0.02], np.float32)  # One dim, orange lamp.


class Readings(NamedTuple):
    """Holds what the sensors deliver in one step."""

    imu: ImuSample | None
    down: RangeSample | None
    front: RangeSample | None
    frame: Frame | None


class _Ticker:
    """Says when something that happens at a steady rate is due."""

    def __init__(self, rate_hz: float, phase: float = 0.0) -> None:
        self._rate_hz, self._phase, self._count = rate_hz, phase, 0

    def due(self, time_s: float) -> bool:
        last, self._count = self._count, math.floor(time_s * self._rate_hz + self._phase + 1e-6)
        return self._count > last


def _world(settings: SimulatorSettings, drawn: Conditions) -> World:
    if settings.map:
        return building(settings.map, settings.seed, drawn.look)
    return home(settings.seed, drawn.look, drawn.rough_rooms)


class Simulator:
    """Steps one seeded flight. Only this knows the true world, body and lens."""

    def __init__(self, settings: SimulatorSettings, world: World | None = None) -> None:
        self.settings = settings
        self.conditions = drawn = draw_conditions(settings)
        self.prediction_s = drawn.prediction_s
        """A lock-step loop must keep the predictor busy for this long on each frame."""
        self.camera_delay_s = settings.camera_delay_s
        self._empty_world = world = world or _world(settings, drawn)
        self.step_s = 1 / settings.imu_hz
        self.time_s = 0.0

        def lasting(name: str) -> Random:
            """Return a part's own generator, so that leaving one part out changes no other."""
            return Random(f"{name} {settings.seed}")

        def stream(name: str) -> Random:
            """Return the generator of a part that is drawn again at each restart."""
            return lasting(f"restart {settings.restart} {name}" if settings.restart else name)

        rng, hull = lasting("blimp"), Hull.of(settings.body)
        body = perturbed(settings.body, settings.mismatch, rng)
        # Blimps are trimmed a little heavy, so that they come down when the motors stop.
        weight_n = rng.uniform(0.001, 0.003) * body.mass_kg * GRAVITY
        if drawn.excess_mass_kg is not None:
            weight_n = drawn.excess_mass_kg * GRAVITY
        if drawn.dead_band is not None:
            body = dataclasses.replace(body, dead_band=drawn.dead_band)
        imbalance = rng.uniform(-0.15, 0.15) * settings.mismatch
        yaw = rng.uniform(-math.pi, math.pi)
        self.reachable = reachable = reachable_points(world, hull)
        starts = starting_points(world, hull, reachable)
        x, y, z = starts[rng.randrange(len(starts))].tolist()
        if settings.restart:
            rng, elsewhere = stream("start"), outside_room(world, reachable, world.room_at(x, y))
            x, y, z = rng.choice(starting_points(world, hull, elsewhere).tolist())
            yaw = rng.uniform(-math.pi, math.pi)
        self.goal: complex | None = None
        """This is the middle of the markers, if there are any."""
        self.crowd: Crowd | None = None
        if settings.markers:
            staged = stage_approach(world, hull, settings.markers, starts, lasting("markers"))
            world, spot, (x, y, yaw) = staged
            self.goal = complex(spot.x, spot.y)
        if settings.tags:
            world = hang_tags(world, lasting("tags"))
        if settings.people:
            pace_mps = settings.least_walk_share * settings.walk_mps, settings.walk_mps
            self.crowd = Crowd(
                world.around(x, y), settings.people, drawn.look, stream("crowd"), pace_mps
            )
            world = dataclasses.replace(self.crowd.world, floor=world.floor)
            heading = self.crowd.place_walkers(complex(x, y))
            yaw = yaw if settings.markers else heading
        self.world = world
        self.blimp = Blimp(body, world.solids, (x, y, z), yaw, weight_n)
        self.blimp.motor_gains[:2] = 1 + imbalance, 1 - imbalance
        self.score = Score(reachable)
        camera_rng = np.random.default_rng((settings.seed, 1))
        self._stated_optics = stated = settings.stated_optics()
        # A rough lens is as far from a stated one as from the usual one.
        lens = stated and StatedLens.of(
            stated, math.tan(USUAL_FOV_RAD / 2) / math.tan(drawn.fov_rad / 2)
        )
        self.camera = Camera(camera_rng, settings.camera_width_px, drawn.fov_rad, lens)
        if settings.restart:  # The camera has drawn its flaws, so this changes only its noise.
            camera_rng.bit_generator.state = np.random.PCG64(stream("camera").getrandbits(64)).state
        self.imu = sensors.Imu(stream("imu"))
        self.down_sonar = sensors.Sonar(world.solids, sensors.DOWN, stream("down"))
        self.front_sonar = sensors.Sonar(world.solids, sensors.AHEAD, stream("front"))
        self._ghost_rngs = {name: stream(f"{name} ghosts") for name in ("down", "front")}
        self.faults = Faults(stream("faults"))
        self._draught = Draught(drawn.draught_mps, stream("draught"))
        self._down_ticker, self._front_ticker = (
            _Ticker(settings.sonar_hz),
            _Ticker(settings.sonar_hz, 0.5),
        )
        self._mocap = Mocap(settings.mocap, lasting("mocap"))  # Its frame stays with the building.
        self._mocap_ticker = _Ticker(settings.mocap.rate_hz)
        self._camera_ticker = _Ticker(settings.camera_hz)
        self._frames: deque[tuple[float, bytes]] = deque()
        self.filmed_at = -math.inf
        self._held = True
        self._carrier = Carrier(world.solids, hull, stream("carrier")) if settings.carried else None
        if drawn.start_turn_radps is not None:
            self.let_go()
            self.blimp.velocity = self._draught.step(0.0)
            self.blimp.rates = 0.0, 0.0, drawn.start_turn_radps

    @cached_property
    def renderer(self) -> Renderer:
        return Renderer(self.world, hull=Hull.of(self.settings.body))

    def camera_info(self, stamp: float = 0.0) -> Optics:
        """Return the lens that the flight code is given. `camera.lens` is the true one."""
        lens = self.camera.lens
        if self.conditions.lens_calibrated:
            return lens.optics(stamp)
        if self._stated_optics:
            return self._stated_optics._replace(stamp=stamp)
        return Optics.ideal(lens.width, lens.height)._replace(stamp=stamp, distortion_model="")

    def warm_up(self) -> None:
        """Have numba compile or load everything now, rather than stall a real-time flight."""
        self.renderer.warm_up(self.camera.lens)
        spare = Simulator(self.settings, self._empty_world)
        spare.renderer = self.renderer
        spare.photograph()
        while spare.time_s < 1 / self.settings.sonar_hz:
            spare.step(Thrust(0.1, 0.1, 0.1))

    @property
    def truth(self) -> State:
        blimp = self.blimp
        (position, velocity), (roll, pitch, yaw) = blimp.gondola, blimp.angles
        velocity = to_body(blimp.attitude, velocity)
        return State(self.time_s, position, roll, pitch, wrap(yaw), velocity, blimp.rates)

    def step(self, thrust: Thrust) -> Readings:
        """Advance by one IMU interval."""
        imu = self.move(thrust)
        down = front = None
        if self.settings.fitted.down_sonar and self._down_ticker.due(self.time_s):
            down = RangeSample(self.time_s, self.ping("down"))
        if self.settings.fitted.front_sonar and self._front_ticker.due(self.time_s):
            front = RangeSample(self.time_s, self.ping("front"))
        return Readings(imu, down, front, self.film())

    def track(self) -> ExternalPose | None:
        """Return any pose that motion capture delivers now. Call it once after each step."""
        if self._mocap_ticker.due(self.time_s):
            self._mocap.measure(self.truth)
        return self._mocap.deliver(self.time_s)

    def let_go(self) -> None:
        """Have the blimp float free, without waiting for its motors to start."""
        self._held = False

    def ping(self, name: str) -> float:
        """Return the range that the "down" or the "front" sonar reads now."""
        sonar = self.down_sonar if name == "down" else self.front_sonar
        range_m, rng = (
            sonar.ping(self.blimp.gondola[0], self.blimp.attitude),
            self._ghost_rngs[name],
        )
        if rng.random() < self.conditions.ghost_chance:
            range_m = sensors.ghost_echo_m(range_m, rng)
        return self.faults.range_m(name, range_m)

    def move(self, thrust: Thrust) -> ImuSample:
        """Advance the physics. Until its motors first turn, the blimp is held, as by a hand."""
        blimp, running = self.blimp, any(thrust.shares)
        if running:
            self.let_go()
        blimp.extra_weight_n = self.faults.extra_weight_n(self.step_s)
        if self.faults.active:
            thrust = self.faults.thrust(thrust, blimp.body)
        before, angles = blimp.gondola[1], blimp.angles
        substeps = math.ceil(self.step_s * self.settings.physics_hz - 1e-6)
        rates: Vector = (0.0, 0.0, 0.0)
        if self.crowd:
            blimp.note_obstacle_motion(self.crowd.step(complex(*blimp.position[:2]), self.step_s))
        wind, dt = self._draught.step(self.step_s), self.step_s / substeps
        for substep in range(substeps):
            self.time_s += dt
            if self._carrier:
                self._carrier.carry(blimp, dt)
            elif self._held:
                blimp.hold(wind, self.faults.spin_radps, dt)
            else:
                blimp.step(thrust, wind, dt)
            rates = towards(rates, blimp.rates, 1 / (substep + 1))  # The mean so far.
            parked = not running and blimp.position[2] < blimp.body.gondola_drop_m
            self.score.record(self.time_s, *blimp.position[:2], bool(blimp.push) and not parked)
        (ux, uy, uz), (vx, vy, vz), step_s = before, blimp.gondola[1], self.step_s
        accel = (vx - ux) / step_s, (vy - uy) / step_s, (vz - uz) / step_s
        halfway = rotation(*towards(angles, blimp.angles, 0.5))
        sample = ImuSample(self.time_s, *self.imu.read(rates, accel, halfway, self.step_s))
        return self.faults.imu(sample) if self.faults.active else sample

    def photograph(self) -> bytes:
        """Return what the camera sees now, as a JPEG."""
        blimp = self.blimp
        return self.photograph_from(
            blimp.gondola[0], blimp.attitude, blimp.rates[2], blimp.rates[1]
        )

    def photograph_from(
        self, position: Vector, attitude: Matrix, turn_radps: float = 0.0, pitch_radps: float = 0.0
    ) -> bytes:
        """Return what the camera would see from any pose, as a JPEG."""
        view = self.renderer.render(self.camera.lens, position, attitude)
        radiance = (
            view.radiance * _DUSK_LIGHT_BGR if self.conditions.look == "dusk" else view.radiance
        )
        return self.camera.capture(radiance, turn_radps, pitch_radps)

    def film(self) -> Frame | None:
        """Take a frame if one is due, and hand over one that has waited out the camera's delay."""
        if self._camera_ticker.due(self.time_s):
            self._frames.append((self.time_s, self.photograph()))
            self.filmed_at = self.time_s
        if not self._frames or self._frames[0][0] > self.time_s - self.camera_delay_s + 1e-6:
            return None
        exposed_at, jpeg = self._frames.popleft()
        return Frame(exposed_at + self.conditions.stamp_error_s, jpeg)
