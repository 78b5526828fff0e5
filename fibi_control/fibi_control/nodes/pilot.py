"""`collision`, `landmarks`, `odom` and the front sonar in; `pilot/command` out."""

from __future__ import annotations

from fibi_control.pilots import make_pilot
from fibi_control.pilots.base import PilotSettings
from fibi_core.ros import topics
from fibi_core.ros.node import FibiNode
from fibi_core.signals import Prediction


class PilotNode(FibiNode[PilotSettings]):
    name, schema = "pilot", PilotSettings

    def build(self, settings: PilotSettings) -> None:
        self._pilot = self.parameters.followed_by(make_pilot(settings))
        self._publish = self.publisher(topics.PILOT)
        self.subscribe(topics.ODOM, self._pilot.on_state)
        self.subscribe(topics.SONAR_FRONT, self._pilot.on_front)
        self.subscribe(topics.BUMP, self._pilot.on_bump)
        self.subscribe(topics.LANDMARKS, self._pilot.on_landmarks)
        self.subscribe(topics.COLLISION, self._on_prediction)

    def _on_prediction(self, prediction: Prediction) -> None:
        if command := self._pilot.on_prediction(prediction):
            self._publish(command)


main = PilotNode.main
