"""A pilot that `fibi rl` trained. Its folder holds `pilot.json` and `policy.onnx`."""

from __future__ import annotations

import contextlib
from pathlib import Path

import numpy as np

from fibi_control.pilots import policy_inputs
from fibi_control.pilots.base import PilotSettings
from fibi_control.pilots.mapping import MappingPilot
from fibi_control.planning.local_map import Grid
from fibi_core.errors import FibiError
from fibi_core.inference import load_network
from fibi_core.reporting.json_text import read_json
from fibi_core.signals import Command, DepthImage, Frame, Prediction, State

FORMAT_VERSION = 1
SHIPPED_DIR = Path(__file__).with_name("policy")
MANIFEST_FILE = "pilot.json"
POLICY_FILE = "policy.onnx"

_PICTURE_LASTS_S = 0.5


class Observer(MappingPilot):
    """Works out what a policy is shown, and leaves the deciding to whoever reads `observation`."""

    view_rule = policy_inputs.VIEW_RULE

    def __init__(self, settings: PilotSettings, observes: str) -> None:
        super().__init__(settings)
        self.observes = observes
        self.observation: dict[str, Grid] = {}
        self._picture: Frame | DepthImage | None = None

    def on_picture(self, seen: Frame | DepthImage) -> None:
        wanted = isinstance(seen, Frame) == (self.observes == policy_inputs.PIXELS)
        if wanted and (seen.jpeg if isinstance(seen, Frame) else seen.metres):
            self._picture = seen

    def decide(self, prediction: Prediction, then: State, now: State) -> Command | None:
        self.update_map(prediction, then, now)
        self.observe(prediction, then, now)
        return None

    def observe(self, prediction: Prediction, then: State, now: State) -> None:
        picture, local_map = self._picture, self.mapper.map
        if self.observes in (policy_inputs.MAP, policy_inputs.CLEARANCES):
            view = {"ranges": policy_inputs.read_ranges(local_map, now, prediction)}
        elif picture and abs(picture.stamp - prediction.stamp) < _PICTURE_LASTS_S:
            view = {"picture": policy_inputs.as_picture(picture)}
        else:
            return
        if self.observes == policy_inputs.MAP:
            view["map"] = policy_inputs.read_map(self.mapper, self.situation(now))
        state = policy_inputs.read_state(local_map, now, self.settings.body.lever_m)
        self.observation = {"state": state, **view}


class LearnedPilot(Observer):
    def __init__(self, settings: PilotSettings, folder: Path) -> None:
        fields = read_json(folder / MANIFEST_FILE)
        try:
            if (
                fields["format_version"] > FORMAT_VERSION
                or fields["observes"] not in policy_inputs.KINDS
            ):
                raise ValueError("a newer Fibi wrote it")
            super().__init__(settings, fields["observes"])
            self._policy = load_network(folder / POLICY_FILE)
            shapes = policy_inputs.shapes(self.observes)
            self._act({name: np.zeros(shape) for name, shape in shapes.items()})
        except Exception as error:  # The runtimes' errors share no narrower base class.
            raise FibiError(
                f"{folder}: cannot be loaded as a pilot ({' '.join(str(error).split())}). "
                "Restore it, or run `fibi rl` again."
            ) from None

    def decide(self, prediction: Prediction, then: State, now: State) -> Command | None:
        # A frame that cannot be read, as the predictor reports.
        with contextlib.suppress(FibiError):
            self.observation = {}
            super().decide(prediction, then, now)
        return self._act(self.observation) if self.observation else None

    def _act(self, observation: dict[str, Grid]) -> Command:
        inputs = {name: each[None].astype(np.float32) for name, each in observation.items()}
        return policy_inputs.as_command(self._policy(**inputs)[0])
