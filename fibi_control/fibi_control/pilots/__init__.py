"""Pilots turn what the camera shows into commands."""

from __future__ import annotations

from pathlib import Path

from fibi_control.pilots import learned
from fibi_control.pilots.base import Pilot, PilotSettings
from fibi_control.pilots.baselines import FlotPilot, StraightPilot
from fibi_control.pilots.hold import HoldPilot
from fibi_control.pilots.journey import JourneyPilot
from fibi_control.pilots.own import OwnPilot
from fibi_control.pilots.own_file import PilotFile, is_own_pilot
from fibi_control.pilots.survey import SurveyPilot
from fibi_control.pilots.tracking.approach import ApproachPilot
from fibi_control.pilots.tracking.follow import FollowPilot
from fibi_core.errors import FibiError
from fibi_core.settings.wiring import EXTERNAL_PILOT
from fibi_core.signals import JOURNEYS, Command, FlightState, Mode, Prediction

_EXPLORERS: dict[str, type[Pilot]] = {
    "planner": SurveyPilot,
    "flot": FlotPilot,
    "straight": StraightPilot,
}
_SPECIALISTS: dict[Mode, type[Pilot]] = {
    Mode.FOLLOW: FollowPilot,
    Mode.APPROACH: ApproachPilot,
    Mode.HOLD: HoldPilot,
}


def is_pilot(name: str) -> bool:
    """Tell whether the name is a shipped pilot's, a learned pilot's folder, or a Python file."""
    if name in _EXPLORERS or is_own_pilot(name):
        return True
    return (_policy_folder(name) / learned.MANIFEST_FILE).is_file()


def check_pilot(name: str) -> None:
    """Refuse a name that is no pilot's, and a Python file that does not compile. Nothing is run."""
    if name != EXTERNAL_PILOT and not is_pilot(name):
        raise FibiError(
            f"{name}: no such pilot. Give {', '.join(_EXPLORERS)}, learned, "
            "a folder that `fibi rl` wrote, FILE.py:Class or external."
        )
    if is_own_pilot(name):
        PilotFile(name)


def make_pilot(settings: PilotSettings) -> Pilot:
    check_pilot(name := settings.pilot)
    if name == EXTERNAL_PILOT:
        raise FibiError(
            "--pilot external is a node of your own, and this command runs without ROS. "
            "Score it in real time with `fibi sim --pilot external --duration 300 --json`."
        )
    if name in _EXPLORERS:
        return _EXPLORERS[name](settings)
    if is_own_pilot(name):
        return OwnPilot(settings)
    return learned.LearnedPilot(settings, _policy_folder(name))


def _policy_folder(name: str) -> Path:
    return learned.SHIPPED_DIR if name == "learned" else Path(name).expanduser()


class PilotSwitch:
    """Holds the mode's pilot. Apart from the explorer, each starts anew with each new errand."""

    def __init__(self, settings: PilotSettings) -> None:
        self.settings = settings
        self.pilot = self._explorer = make_pilot(settings)
        self._errand: tuple[object, ...] = ()

    def explore_with(self, pilot: Pilot) -> None:
        """Use this pilot in place of the one that the settings name."""
        self.pilot = self._explorer = pilot

    def on_flight(self, flight: FlightState) -> None:
        errand, last = (flight.mode, flight.places, flight.goal), self.pilot
        if errand != self._errand:
            self._errand, self.pilot = errand, self._pilot_for(flight)
            if self.pilot is not last:
                self.pilot.take_over(last)

    def on_prediction(self, prediction: Prediction) -> Command | None:
        self.pilot.settings = self.settings
        return self.pilot.on_prediction(prediction)

    def close(self) -> None:
        self._explorer.close()

    def _pilot_for(self, flight: FlightState) -> Pilot:
        if flight.mode in JOURNEYS:
            return JourneyPilot(self.settings, flight)
        kind = _SPECIALISTS.get(flight.mode)
        return kind(self.settings) if kind else self._explorer
