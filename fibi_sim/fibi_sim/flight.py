"""The whole flight stack in lock-step with the simulator, wired as the ROS graph is."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

from fibi_control.controller import Controller, ControllerSettings
from fibi_control.estimator import Estimator, EstimatorSettings
from fibi_control.pilots import Roster
from fibi_control.pilots.base import Pilot, PilotSettings
from fibi_control.supervisor import Supervisor, SupervisorSettings
from fibi_core.images import Image, decode
from fibi_core.settings import Overrides, load
from fibi_core.signals import Command, Detections, Frame, Mode, Prediction, Thrust
from fibi_perception.drift import DriftMeter
from fibi_perception.people import PeopleFinder, PeopleSettings
from fibi_perception.predictor import Predictor, PredictorSettings
from fibi_perception.targets import TargetFinder, TargetSettings
from fibi_sim.simulator import Simulator, SimulatorSettings
from fibi_sim.world import World

SCHEMAS: dict[str, type[Any]] = {
    "simulator": SimulatorSettings,
    "predictor": PredictorSettings,
    "people": PeopleSettings,
    "targets": TargetSettings,
    "estimator": EstimatorSettings,
    "pilot": PilotSettings,
    "supervisor": SupervisorSettings,
    "controller": ControllerSettings,
}

Eyes = Callable[[float, Image], Prediction]


def model_eyes(overrides: Overrides) -> Eyes:
    settings = load(PredictorSettings, "predictor", overrides.get("predictor"))
    return Predictor(settings.model, settings.threads).predict


class Flight:
    def __init__(
        self, overrides: Overrides, eyes: Eyes | None = None, world: World | None = None
    ) -> None:
        """The start mode picks the pilot. With no `eyes`, frames go unread and it stays silent."""

        def settings(node: str) -> Any:
            return load(SCHEMAS[node], node, overrides.get(node))

        self.simulator = Simulator(settings("simulator"), world)
        self.estimator = Estimator(settings("estimator"))
        self.supervisor = Supervisor(settings("supervisor"))
        roster, mode = Roster(settings("pilot")), self.supervisor.mode
        roster.on_mode(mode)
        self.pilot: Pilot = roster.pilot
        self.controller = Controller(settings("controller"))
        sight, lens = settings("predictor"), self.simulator.camera.lens
        self.drift = DriftMeter(sight.drift, sight.body, lens.fov_rad)
        self.drift.on_optics(lens.optics(0.0))
        self.eyes = eyes
        self.finder: PeopleFinder | TargetFinder | None = None
        if mode is Mode.FOLLOW:
            self.finder = PeopleFinder(settings("people").people_model)
        elif mode is Mode.APPROACH:
            self.finder = TargetFinder(*dataclasses.astuple(settings("targets")))
        if self.finder:
            self.finder.optics = lens.optics(0.0)
        self.found: Detections | None = None
        self.thrust = Thrust()
        self.frame: Frame | None = None
        """What the camera delivered in the last step."""

    @property
    def time_s(self) -> float:
        return self.simulator.time_s

    def step(self) -> None:
        imu, down, front, frame = self.simulator.step(self.thrust)
        now, watch, self.frame = self.time_s, self.supervisor.watch, frame
        state, bump = self.estimator.on_imu(imu)
        if down:
            self.estimator.on_down(down)
            watch.on_down(down, now)
        if front:
            self.pilot.on_front(front)
            watch.on_front(front, now)
        if frame:
            watch.on_frame(frame, now)
        if bump:
            self.pilot.on_bump(bump)
        if state:
            self.pilot.on_state(state)
            self.drift.on_state(state)
            watch.on_state(state, now)
            self.controller.on_state(state, now)
        command = self._look(frame, self.eyes) if frame and self.eyes else None
        if command:
            self.supervisor.on_pilot(command, now)
        if state or command:
            self.thrust = self.controller.step(self.supervisor.step(now), now)
            self.estimator.on_thrust(self.thrust)

    def _look(self, frame: Frame, eyes: Eyes) -> Command | None:
        image = decode(frame.jpeg, "the simulator")
        if self.finder:
            self.found = self.finder.find(frame.stamp, image)
            if isinstance(self.finder, PeopleFinder):
                self.pilot.on_people(self.found)
                self.drift.on_people(self.found)
            else:
                self.pilot.on_targets(self.found)
        prediction = eyes(frame.stamp, image)
        command = self.pilot.on_prediction(prediction)
        if sighting := self.drift.on_frame(image, prediction):
            self.estimator.level.correct(sighting.velocity)
            self.pilot.on_landmarks(sighting.landmarks)
        return command
