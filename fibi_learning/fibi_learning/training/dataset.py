"""Gathers a run's sources, keeps a part of each for validation, and draws batches from the rest."""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator

from fibi_core.errors import FibiError
from fibi_learning.arrays import Array
from fibi_learning.data.randomised_views import Assets
from fibi_learning.data.sim_views import TRAINING_SEEDS
from fibi_learning.training.learner import TaskLoss
from fibi_learning.training.recipe import SIM, Recipe

S = TypeVar("S")

Scores = dict[str, Any]
"""Every task's scores include an `error`, of which less is better."""

VIEWS_PER_WORLD = 50

_VALIDATION_SEEDS = range(980, 1000)
_HELD_OUT_SHARE = 0.15
_BUFFER_SHARE = 0.02  # Of a lone recording, left out between the parts, as neighbours look alike.
_MAX_VALIDATION_FRAMES = 1500


class Simulated(NamedTuple):
    """Describes a source of rendered views."""

    weight: float
    """This is its weight among the simulated sources in a batch."""
    divisor: int = 1
    """It has the recipe's `sim_views` divided by this."""
    seeds: Sequence[int] = TRAINING_SEEDS
    suits: Callable[[int], bool] = lambda seed: True


class Dataset(ABC, Generic[S]):
    """Holds one run's samples, of type S. Each task has a subclass, which names its loss."""

    loss: ClassVar[type[TaskLoss]]
    simulated: ClassVar[dict[str, Simulated]] = {}

    def __init__(
        self,
        recipe: Recipe,
        progress: Callable[[str], None],
        given: Mapping[str, list[S]] | None = None,
    ) -> None:
        self.recipe, self.manifest, self.progress = recipe, recipe.manifest, progress
        self.sources = {name: samples for name, samples in (given or {}).items() if samples}
        self.held_out: dict[str, str] = {}
        """This says in words which part of each source validates."""
        self.assets = Assets([], [])
        self._held: dict[str, list[S]] = {}
        hold = recipe.hold_out and not recipe.validate
        # Real data comes first, so that a mistake in it is reported before minutes of rendering.
        validation = self._read_real(hold)
        self.real = real = list(self.sources)
        for name, source in self.simulated.items():
            if name in recipe.data:
                self.sources[name] = self._render(name, source, recipe.sim_views)
        if not self.sources:
            raise FibiError("There are no labelled frames to train on. Give more data.")
        # Unasked, simulated views would drown out the user's own.
        unchecked = hold and not validation and len(self.sources) > len(real)
        if SIM in self.simulated and (SIM in recipe.validate or unchecked):
            unseen = self.simulated[SIM]._replace(seeds=_VALIDATION_SEEDS)
            validation += self._render(SIM, unseen, min(recipe.sim_views, 1000))
            self.held_out[SIM] = "the same map in other materials" if recipe.map else "other homes"
        # By the square root, so that a small set is neither drowned nor learned by heart.
        shares = np.sqrt([len(self.sources[name]) for name in real])
        weights = np.array([self.simulated[n].weight for n in self.sources if n not in real])
        shares = np.append(
            recipe.real_share * shares / shares.sum(),
            (1 - recipe.real_share) * weights / weights.sum(),
        )
        self._shares = shares / shares.sum()
        self.validation = validation[:: math.ceil(len(validation) / _MAX_VALIDATION_FRAMES) or 1]

    @abstractmethod
    def read(self, path: Path, validating: bool) -> dict[str, list[S]]:
        """Return each recording's samples in order of time, or none for a folder of assets."""

    @abstractmethod
    def example(self, sample: S, source: str, rng: Generator | None) -> Sequence[Array]:
        """Return the network's inputs, then its labels. Given an `rng`, augment them."""

    @abstractmethod
    def score(self, model: Path) -> Scores:
        """Score a model folder on `validation`, running it just as it runs in flight."""

    def render(self, source: str, seed: int, count: int, coat: int) -> list[S]:
        """Render views of one world, for a source in `simulated`."""
        raise NotImplementedError

    def validates(self, sample: S) -> bool:
        """Say whether a source with such samples can be scored."""
        return True

    @property
    def holds_back(self) -> bool:
        """Say whether some of the data to train on is kept for validation."""
        return bool(self._held)

    @property
    def rehearses(self) -> bool:
        """Say whether the batches hold the model to what it knew."""
        return False

    @property
    def most_steps(self) -> float:
        """Return the number of batches after which a run ends, even if it has time left."""
        return math.inf

    def use_everything(self) -> None:
        while self._held:
            name, held = self._held.popitem()
            self.sources[name] += held

    def batch(self, size: int, rng: Generator) -> list[Array]:
        sources, examples = list(self.sources.items()), []
        for source in rng.choice(len(sources), size, p=self._shares):
            name, samples = sources[source]
            examples.append(self.example(samples[rng.integers(len(samples))], name, rng))
        return _stacked(examples)

    def validation_batch(self, most: int) -> list[Array]:
        samples = self.validation[:: math.ceil(len(self.validation) / most)]
        return _stacked([self.example(sample, "", None) for sample in samples])

    def _render(self, name: str, source: Simulated, sim_views: int) -> list[S]:
        """Render world after world. When the seeds run out, the worlds repeat in other materials."""
        samples, total = list[S](), math.ceil(sim_views / source.divisor)
        worlds = ((s, coat) for coat in itertools.count() for s in source.seeds if source.suits(s))
        while (missing := total - len(samples)) > 0:
            seed, coat = next(worlds)
            samples += self.render(name, seed, min(missing, VIEWS_PER_WORLD), coat)
            self.progress(f"rendering  {len(samples)} of {total} views")
        return samples

    def _read_real(self, hold: bool) -> list[S]:
        """Fill in the real sources, and return the validation frames."""
        data, validate, validation = self.recipe.data, self.recipe.validate, list[S]()
        for name in (name for name in data if name not in self.simulated):
            if any(Path(name).resolve() == Path(other).resolve() for other in validate):
                raise FibiError(f"{name}: given both to train on and to --validate. Choose one.")
            self.progress(f"reading {name}")
            if recordings := self.read(Path(name), False):
                fit = self.validates(next(iter(recordings.values()))[0])
                self.sources[name], held, self.held_out[name] = _split(recordings, hold and fit)
                if held:
                    validation, self._held[name] = validation + held, held
        for name in (name for name in validate if name != SIM or SIM not in self.simulated):
            validation += [s for each in self.read(Path(name), True).values() for s in each]
            self.held_out[name] = "all of it"
        return validation


def _stacked(examples: Sequence[Sequence[Array]]) -> list[Array]:
    return [np.stack(each) for each in zip(*examples, strict=True)]


def _split(recordings: dict[str, list[S]], hold: bool) -> tuple[list[S], list[S], str]:
    """Hold out whole recordings, since the frames of one are too alike to test each other."""
    everything = [sample for samples in recordings.values() for sample in samples]
    if not hold or len(everything) < 2:
        return everything, [], "nothing"
    if len(recordings) == 1:
        cut = max(int(len(everything) * (1 - _HELD_OUT_SHARE)), 1)
        words = "the end of its only recording, which makes the scores look too good"
        return everything[:cut], everything[cut + int(len(everything) * _BUFFER_SHARE) :], words
    names = list(recordings)
    held = names[len(names) // 2 % 7 :: 7]
    if len(names) <= 7:  # Then the one whose size suits best.
        ideal = _HELD_OUT_SHARE * len(everything)
        held = [min(names, key=lambda name: abs(len(recordings[name]) - ideal))]
    training = [sample for name in names if name not in held for sample in recordings[name]]
    validation = [sample for name in held for sample in recordings[name]]
    return training, validation, f"recordings {', '.join(held)}"
