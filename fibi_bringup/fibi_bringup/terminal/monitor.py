"""Shows a flight's status line in the terminal."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from fibi_bringup.terminal.output import SCORE_LINE, StatusLine
from fibi_core.messages import topics
from fibi_core.ros.expendable import ExpendableNode
from fibi_core.ros.node import Delivery
from fibi_core.signals import Activity, FlightScore, FlightState, State


@dataclass(frozen=True)
class NoSettings:
    """Stands for the settings of a node that has none."""


class MonitorNode(ExpendableNode[NoSettings]):
    name, schema = "monitor", NoSettings

    def build(self, settings: NoSettings) -> None:
        self.line = StatusLine()
        self.score, self._simulated = FlightScore(), False
        self._state: State | None = None
        self._activities: dict[str, str] = {}
        for topic in (topics.PILOT_ACTIVITY, topics.ADAPTER_ACTIVITY):
            self.subscribe(topic, partial(self._on_activity, topic.name), delivery=Delivery.LAZY)
        self.subscribe(topics.SCORE, self._on_score, delivery=Delivery.LAZY)
        self.subscribe(topics.ODOM, self._on_state, delivery=Delivery.LAZY)
        self.subscribe(topics.FLIGHT_STATE, self._show)

    def close(self) -> None:
        self.line.clear()

    def _on_score(self, score: FlightScore) -> None:
        self.score, self._simulated = score, True

    def _on_state(self, state: State) -> None:
        self._state = state

    def _on_activity(self, source: str, activity: Activity) -> None:
        self._activities[source] = activity.text

    def _show(self, flight: FlightState) -> None:
        parts, score = [], self.score
        if self._state is None and self._simulated:
            self.line.show("Measuring the simulated gyro's bias.")
            return
        if score.duration_s:
            parts.append(SCORE_LINE.format(**score._asdict()))
        if state := self._state:
            parts.append(f"{state.forward_mps:+.2f} m/s  {state.height_m:.2f} m up")
        self.line.show("  ".join([*parts, flight.in_words, *self._activities.values()]))
        self._activities.clear()
