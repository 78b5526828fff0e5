"""Takes `collision`, `odom` and the other cues, and publishes `pilot/command` and its activity.

It also publishes `plan` and `scan`, while something subscribes to them.
"""

from __future__ import annotations

import math
from functools import partial
from typing import Any

from fibi_control.pilots import PilotSwitch
from fibi_control.pilots.base import PilotSettings
from fibi_control.pilots.learned import LearnedPilot
from fibi_control.pilots.own import OwnPilot
from fibi_control.pilots.own_file import PilotError
from fibi_control.pilots.policy_inputs import DEPTH, PIXELS
from fibi_core.messages import topics
from fibi_core.places import Course
from fibi_core.ros.expendable import ExpendableNode
from fibi_core.ros.node import Delivery
from fibi_core.signals import FlightState, Prediction

_PICTURES: dict[str, topics.Topic[Any]] = {PIXELS: topics.CAMERA, DEPTH: topics.DEPTH}
_PLAN_EVERY_S = 0.5


class PilotNode(ExpendableNode[PilotSettings]):
    """It wakes only for a prediction, takes in all that came before, and decides."""

    name, schema = "pilot", PilotSettings

    def build(self, settings: PilotSettings) -> None:
        self._pilots = pilots = self.parameters.followed_by(PilotSwitch(settings))
        self._in_command = False
        self._publish = self.publisher(topics.PILOT)
        self._publish_activity = self.publisher(topics.PILOT_ACTIVITY)
        self._publish_progress = self.publisher(topics.PROGRESS)
        self._publish_plan, self._planned_at = self.publisher(topics.PLAN), -math.inf
        # A user's own ranger may well be on `scan`, and a second publisher there would stop the motors.
        sources = map(self.resolve_topic_name, settings.external.sources.values())
        taken = self.resolve_topic_name(topics.SCAN.name) in sources
        self._publish_scan = None if taken else self.publisher(topics.SCAN)
        subscribe_lazily = partial(self.subscribe, delivery=Delivery.LAZY)
        subscribe_lazily(topics.FLIGHT_STATE, self._on_flight_state)
        subscribe_lazily(topics.ODOM, lambda state: pilots.pilot.on_state(state))
        subscribe_lazily(topics.SONAR_FRONT, lambda sample: pilots.pilot.on_front(sample))
        subscribe_lazily(topics.SONAR_DOWN, lambda sample: pilots.pilot.on_down(sample))
        subscribe_lazily(topics.BUMP, lambda bump: pilots.pilot.on_bump(bump))
        subscribe_lazily(topics.LANDMARKS, lambda landmarks: pilots.pilot.on_landmarks(landmarks))
        subscribe_lazily(topics.GROUND_VELOCITY, lambda seen: pilots.pilot.on_ground_velocity(seen))
        subscribe_lazily(topics.MAP_FIX, lambda fix: pilots.pilot.on_fix(fix))
        subscribe_lazily(topics.MAP, lambda floor_map: pilots.pilot.on_map(floor_map))
        subscribe_lazily(topics.PEOPLE, lambda people: pilots.pilot.on_people(people))
        subscribe_lazily(topics.TARGETS, lambda targets: pilots.pilot.on_targets(targets))
        subscribe_lazily(topics.PICK, lambda pick: pilots.pilot.on_pick(pick))
        if isinstance(pilots.pilot, LearnedPilot) and pilots.pilot.observes in _PICTURES:
            subscribe_lazily(_PICTURES[pilots.pilot.observes], pilots.pilot.on_picture)
        elif isinstance(pilots.pilot, OwnPilot):
            subscribe_lazily(topics.CAMERA, pilots.pilot.on_picture)
        self.subscribe(
            topics.COLLISION, self.newest_only(self._on_prediction), delivery=Delivery.INLINE
        )

    def close(self) -> None:
        self._pilots.close()

    def _on_flight_state(self, flight: FlightState) -> None:
        self._pilots.on_flight(flight)
        was_in_command, self._in_command = self._in_command, flight.commander == "pilot"
        if self._in_command and not was_in_command:  # After a retry, a failure must hover it again.
            self.forget_failure(PilotError)

    def _on_prediction(self, prediction: Prediction) -> None:
        if command := self._pilots.on_prediction(prediction):
            self._publish(command)
        if activity := self._pilots.pilot.activity:
            self._publish_activity(activity)
        if progress := self._pilots.pilot.progress:
            self._publish_progress(progress)
        if self._publish_scan and prediction.valid:
            self._publish_scan(prediction)
        if abs(prediction.stamp - self._planned_at) >= _PLAN_EVERY_S:
            self._planned_at = prediction.stamp
            if self.count_subscribers(self.resolve_topic_name(topics.PLAN.name)):
                points = self._pilots.pilot.course.tolist() if self._in_command else ()
                self._publish_plan(Course(prediction.stamp, tuple(points)))


main = PilotNode.main
