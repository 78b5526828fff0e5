"""The whole flight stack in lock-step with the simulator, wired as the ROS graph is."""

from __future__ import annotations

import dataclasses
from typing import Any

from fibi_control.actuation.controller import Controller, ControllerSettings
from fibi_control.estimation.estimator import Estimator, EstimatorSettings
from fibi_control.pilots import PilotSwitch
from fibi_control.pilots.base import Pilot, PilotSettings
from fibi_control.safety.supervisor import Supervisor, SupervisorSettings
from fibi_core.media.images import decode_frame
from fibi_core.settings.schema import Overrides, load
from fibi_core.signals import Bump, Command, Detections, Frame, Mode, Prediction, Setpoint, Thrust
from fibi_perception.collision.depth_predictor import DepthPredictor
from fibi_perception.collision.pipeline import CameraPipeline, Perception, PredictorSettings
from fibi_perception.detection.people import PeopleDetector, PeopleSettings
from fibi_perception.detection.targets import TargetDetector, TargetSettings
from fibi_perception.places.localiser import Localiser, PlacesSettings
from fibi_sim.settings import SimulatorSettings
from fibi_sim.simulator import Readings, Simulator
from fibi_sim.world.scene import World

SCHEMAS: dict[str, type[Any]] = {
    "simulator": SimulatorSettings,
    "predictor": PredictorSettings,
    "people": PeopleSettings,
    "targets": TargetSettings,
    "places": PlacesSettings,
    "estimator": EstimatorSettings,
    "pilot": PilotSettings,
    "supervisor": SupervisorSettings,
    "controller": ControllerSettings,
}


class Flight:
    """The start mode picks the pilot. Until `load_models`, frames go unread and it is silent."""

    def __init__(self, overrides: Overrides, world: World | None = None) -> None:
        self._settings = settings = {
            node: load(schema, node, overrides.get(node)) for node, schema in SCHEMAS.items()
        }
        self.simulator = Simulator(settings["simulator"], world)
        self.estimator = Estimator(settings["estimator"])
        self.supervisor = Supervisor(settings["supervisor"])
        self.localiser = Localiser(settings["places"])
        self.pilots = PilotSwitch(settings["pilot"])
        self._flight_state = self.supervisor.flight_state
        self._announce()
        self.controller = Controller(settings["controller"])
        self.pipeline: CameraPipeline | None = None
        self.finder: PeopleDetector | TargetDetector | None = None
        self.setpoint, self.thrust = Setpoint(), Thrust()
        self.bump: Bump | None = None
        """The last one that was felt."""
        self.frame: Frame | None = None
        """What the camera delivered in the last step."""
        self.prediction: Prediction | None = None
        self.found: Detections | None = None

        self._waiting: Frame | None = None
        self._working: tuple[float, Frame, Perception] | None = None

    def load_models(self) -> Flight:
        """Load the models that its settings name."""
        optics, settings = self.simulator.camera_info(), self._settings
        self.pipeline = CameraPipeline(settings["predictor"])
        self.pipeline.on_optics(optics)
        self.localiser.on_optics(optics)
        if self.supervisor.mode is Mode.FOLLOW:
            self.finder = PeopleDetector(settings["people"].people_model)
        elif self.supervisor.mode is Mode.APPROACH:
            self.finder = TargetDetector(*dataclasses.astuple(settings["targets"]))
        if self.finder:
            self.finder.optics = optics
        return self

    @property
    def pilot(self) -> Pilot:
        return self.pilots.pilot

    @property
    def time_s(self) -> float:
        return self.simulator.time_s

    def step(self) -> None:
        imu, down, front, self.frame = self.sense()
        now, health = self.time_s, self.supervisor.health
        state, bump = self.estimator.on_imu(imu) if imu else (None, None)
        if status := self.estimator.status():
            health.on_status(status)
        if origin := self.estimator.external_origin():
            self.localiser.on_external_origin(origin)
        if pose := self.simulator.track():
            self.estimator.on_external_pose(pose)
        if down:
            self.estimator.on_down(down)
            self.pilot.on_down(down)
            health.on_down(down, now)
        if front:
            self.pilot.on_front(front)
            health.on_front(front, now)
        if self.pipeline and front:
            self.pipeline.echoes.add(front)
        if self.pipeline and state:
            self.pipeline.poses.add(state)
        if bump:
            self.bump = bump
            self.pilot.on_bump(bump)
        if state:
            self.localiser.poses.add(state)
            self.pilot.on_state(state)
            health.on_state(state, now)
            self.controller.on_state(state, now)
        if command := self.see(self.frame):
            self.supervisor.on_pilot(command, now)
        if state or command:
            self.decide()

    def sense(self) -> Readings:
        """Fly on for one IMU interval, and return what the sensors deliver."""
        return self.simulator.step(self.thrust)

    def decide(self) -> None:
        self.setpoint = self.supervisor.step(self.time_s)
        self.thrust = self.controller.step(self.setpoint, self.time_s)
        self.estimator.on_thrust(self.thrust)
        if self.supervisor.flight_state != self._flight_state:
            self._flight_state = self.supervisor.flight_state
            self._announce()

    def _announce(self) -> None:
        self.localiser.on_flight(self._flight_state)
        self.pilots.on_flight(self._flight_state)

    def see(self, frame: Frame | None) -> Command | None:
        """Hand any frame on, and return the pilot's answer to any prediction that is now ready.

        Like its node, a predictor that is busy goes on to the newest frame only.
        """
        if frame:
            self.estimator.on_frame(frame)
            self.localiser.on_frame(frame)
            self.supervisor.health.on_frame(frame, self.time_s)
            self._waiting = frame
        command = self._finish()
        if self._waiting and not self._working:
            frame, self._waiting = self._waiting, None
            if seen := self.perceive(frame):
                self._working = self.time_s + self.simulator.prediction_s, frame, seen
        return self._finish() or command

    def perceive(self, frame: Frame) -> Perception | None:
        due = self.pipeline and self.pipeline.due(frame.stamp)
        if not (self.pipeline and (due or self.finder)):
            return None
        image = decode_frame(frame.jpeg)
        if isinstance(self.finder, PeopleDetector):
            self.found = self.finder.find(frame.stamp, image)
            self.pilot.on_people(self.found)
            self.pipeline.on_people(self.found)
        elif self.finder:
            self.found = self.finder.find(frame.stamp, image)
            self.pilot.on_targets(self.found)
        return self.pipeline.process(frame.stamp, image) if due else None

    def _finish(self) -> Command | None:
        if not self._working or self.time_s < self._working[0] - 1e-6:
            return None
        (_, frame, seen), self._working = self._working, None
        network, self.prediction = self.pipeline and self.pipeline.network, seen.prediction
        self.supervisor.health.on_prediction(seen.prediction.stamp, self.time_s)
        self.pilot.on_picture(frame)
        if isinstance(network, DepthPredictor) and network.depth:
            self.pilot.on_picture(network.depth)
        if seen.landmarks:
            self.pilot.on_landmarks(seen.landmarks)
        if seen.velocity:
            self.estimator.on_ground_velocity(seen.velocity)
            self.pilot.on_ground_velocity(seen.velocity)
        command = self.pilot.on_prediction(seen.prediction)
        if update := self.localiser.on_prediction(seen.prediction):
            if update.floor_map:
                self.pilot.on_map(update.floor_map)
                self.supervisor.itinerary.on_map(update.floor_map)
            self.pilot.on_fix(update.fix)
            self.supervisor.on_fix(update.fix)
        if progress := self.pilot.progress:
            self.supervisor.itinerary.on_progress(progress)
        return command
