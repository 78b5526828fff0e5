"""`collision`, `odom` and whatever else shows the way in; `pilot/command` and `pilot/activity` out."""

from __future__ import annotations

from typing import Any

from fibi_control.pilots import Roster
from fibi_control.pilots.base import PilotSettings
from fibi_control.pilots.learned import LearnedPilot
from fibi_control.pilots.senses import DEPTH, PIXELS
from fibi_core.ros import topics
from fibi_core.ros.node import FibiNode
from fibi_core.signals import Prediction

_PICTURES: dict[str, topics.Topic[Any]] = {PIXELS: topics.CAMERA, DEPTH: topics.DEPTH}


class PilotNode(FibiNode[PilotSettings]):
    name, schema = "pilot", PilotSettings

    def build(self, settings: PilotSettings) -> None:
        self._roster = roster = self.parameters.followed_by(Roster(settings))
        self._publish = self.publisher(topics.PILOT)
        self._publish_activity = self.publisher(topics.PILOT_ACTIVITY)
        self.subscribe(topics.FLIGHT_STATE, lambda flight: roster.on_mode(flight.mode))
        self.subscribe(topics.ODOM, lambda state: roster.pilot.on_state(state))
        self.subscribe(topics.SONAR_FRONT, lambda sample: roster.pilot.on_front(sample))
        self.subscribe(topics.BUMP, lambda bump: roster.pilot.on_bump(bump))
        self.subscribe(topics.LANDMARKS, lambda landmarks: roster.pilot.on_landmarks(landmarks))
        self.subscribe(topics.PEOPLE, lambda people: roster.pilot.on_people(people))
        self.subscribe(topics.TARGETS, lambda targets: roster.pilot.on_targets(targets))
        self.subscribe(topics.PICK, lambda pick: roster.pilot.on_pick(pick))
        if isinstance(roster.pilot, LearnedPilot) and roster.pilot.observes in _PICTURES:
            self.subscribe(_PICTURES[roster.pilot.observes], roster.pilot.on_picture)
        self.subscribe(topics.COLLISION, self._on_prediction)

    def _on_prediction(self, prediction: Prediction) -> None:
        if command := self._roster.on_prediction(prediction):
            self._publish(command)
        if activity := self._roster.pilot.activity:
            self._publish_activity(activity)


main = PilotNode.main
