"""Says how the blimp moved just before an incident, what it believed, and what it meant to do."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator

from fibi_cockpit.report.flight_log import FlightLog
from fibi_cockpit.report.incidents import NEAR_MISS, Incident
from fibi_core.signals import CONE_RAD, PROBE_M, Prediction

_LEAST_SHOWN = 0.005  # Anything less is shown as 0.00.
_MOVING_MPS = 0.05
_LARGE_ERROR_MPS = 0.08
_CLEAR_M = 1.0
_END_ON_COSINE = 0.5  # A bearing within 60° of the nose or the tail.


class Situation:
    """Holds the moment before an incident. A velocity is ahead + i left, and NaN if not known."""

    def __init__(self, log: FlightLog, incident: Incident) -> None:
        self.incident, time_s = incident, incident.before_s
        self.true_velocity = _velocity(log, "truth", time_s)
        self.believed_velocity = _velocity(log, "odom", time_s)
        known = cmath.isfinite(self.true_velocity)
        self.velocity = self.true_velocity if known else self.believed_velocity
        self.prediction = log.prediction_at(time_s)
        self._range_m = log.value_at("front", "range", time_s)
        self._status = log.status_at(time_s)
        self._intention = log.message_at("pilot", time_s)
        self._activity = log.message_at("activity", time_s)
        self._forward_mps = log.value_at("setpoint", "forward", time_s)
        self._turn_radps = log.value_at("setpoint", "turn", time_s)

    def facts(self) -> list[tuple[str, str]]:
        """Return the rows of a table, but none about what the bag does not hold."""
        rows = {
            "True speed": speed_in_words(self.true_velocity),
            "Estimated speed": speed_in_words(self.believed_velocity),
            "Predicted clearance": self._clearance_in_words(),
            "Front range": _range_in_words(self._range_m),
            "In command": self._status and f"{self._status.commander}, in {self._status.mode}",
            "The pilot intended": self._intention_in_words(),
            "Sent to the controller": _command_in_words(self._forward_mps, self._turn_radps),
            "Failsafe": self._status and self._status.reason,
        }
        return [(name, words) for name, words in rows.items() if words]

    def findings(self) -> Iterator[str]:
        """Yield a sentence for each usual cause of a touch that the numbers show."""
        if self.incident.kind == NEAR_MISS:
            return
        yield from self._predictor_findings()
        if abs(self.velocity.imag) > max(abs(self.velocity.real), _MOVING_MPS):
            yield "The blimp was sliding sideways, and no motor pushes that way."
        if (error_mps := abs(self.true_velocity - self.believed_velocity)) > _LARGE_ERROR_MPS:
            yield f"The estimate of its velocity was wrong by {error_mps:.2f} m/s."
        ahead = math.cos(self.incident.bearing_rad)
        asked_mps, closing_mps = self._forward_mps * ahead, self.velocity.real * ahead
        if abs(ahead) > _END_ON_COSINE and asked_mps > _MOVING_MPS:
            yield "The blimp was commanded to fly that way."
        elif abs(ahead) > _END_ON_COSINE and asked_mps <= _MOVING_MPS < closing_mps:
            yield "The blimp was commanded to stop, but too late."

    def _predictor_findings(self) -> Iterator[str]:
        prediction, bearing_rad = self.prediction, self.incident.bearing_rad
        if not (prediction and self.incident.side):
            return
        gaps_rad = [abs(heading_rad - bearing_rad) for heading_rad in prediction.headings_rad]
        nearest = gaps_rad.index(min(gaps_rad))
        clearance_m, bound = prediction.clearance_m[nearest], _bound_in_words(prediction, nearest)
        if not gaps_rad[nearest] <= CONE_RAD / 2:
            yield "That spot was outside the camera's view."
        elif clearance_m > _CLEAR_M:
            yield f"The predictor missed it, and saw {clearance_m:.2f} m of free space there{bound}."
        else:
            yield f"The predictor saw something there, {clearance_m:.2f} m from the camera{bound}."

    def _clearance_in_words(self) -> str:
        if not (prediction := self.prediction):
            return ""
        headings_rad, clearances_m = prediction.headings_rad, prediction.clearance_m
        ahead, least = headings_rad.index(0.0), clearances_m.index(min(clearances_m))
        words = (
            f"{clearances_m[ahead]:.2f} m ahead{_bound_in_words(prediction, ahead)}, "
            f"with a {prediction.probability[ahead]:.0%} chance of a touch within {PROBE_M:g} m"
        )
        if least == ahead:
            return words
        side = "left" if headings_rad[least] > 0 else "right"
        degrees = abs(math.degrees(headings_rad[least]))
        return f"{words}; {clearances_m[least]:.2f} m at {degrees:.0f}° {side}"

    def _intention_in_words(self) -> str:
        """Describe the pilot's command, unless someone else was flying and it did not count."""
        if not self._intention or (self._status and self._status.commander != "pilot"):
            return ""
        words = _command_in_words(self._intention.forward_mps, self._intention.turn_radps)
        return f"{words} ({self._activity.text})" if self._activity else words


def speed_in_words(velocity: complex) -> str:
    if not cmath.isfinite(velocity):
        return ""
    sideways = _amount(velocity.imag, "m/s sideways", "to the left", "to the right")
    return f"{_amount(velocity.real, 'm/s', 'forward', 'backward')} and {sideways}"


def _bound_in_words(prediction: Prediction, index: int) -> str:
    bounds_m = prediction.clearance_low_m
    return f" (cautious bound {bounds_m[index]:.2f} m)" if bounds_m else ""


def _velocity(log: FlightLog, role: str, time_s: float) -> complex:
    row = log.row_at(role, time_s)
    return complex(math.nan, math.nan) if row is None else complex(log.velocities(role, row))


def _command_in_words(forward_mps: float, turn_radps: float) -> str:
    if not math.isfinite(forward_mps + turn_radps):
        return ""
    forward = _amount(forward_mps, "m/s", "forward", "backward")
    if abs(turn_radps) < _LEAST_SHOWN:
        return f"{forward}, with no turn"
    return f"{forward}, turning {_amount(turn_radps, 'rad/s', 'left', 'right')}"


def _range_in_words(range_m: float) -> str:
    if math.isinf(range_m):
        return "no echo" if range_m > 0 else "too near to measure"
    return "" if math.isnan(range_m) else f"{range_m:.2f} m"


def _amount(value: float, unit: str, positive: str, negative: str) -> str:
    way = "" if abs(value) < _LEAST_SHOWN else positive if value > 0 else negative
    return f"{abs(value):.2f} {unit} {way}".strip()
