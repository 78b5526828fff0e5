"""Gathers a run's sources, keeps a part of each for validation, and deals batches from the rest."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from fibi_core.body import shipped_body
from fibi_core.errors import FibiError
from fibi_core.images import Image, decode
from fibi_learning.augment import augment
from fibi_learning.recipe import HAZARDS, SIM, WILD, Recipe
from fibi_learning.recordings import read_recordings
from fibi_learning.samples import Array, Origin, Sample
from fibi_learning.sim_views import TRAINING_SEEDS, has_mirror, views
from fibi_learning.wild_views import Props, read_people, wild_views
from fibi_perception.model import Manifest
from fibi_sim.proximity import Hull

_SYNTHETIC = {SIM: (0.6, Origin.HOME), HAZARDS: (0.4, Origin.HOME), WILD: (0.45, Origin.WILD)}
"""Each one's weight among the simulated frames of a batch."""
_VIEWS_A_WORLD = 50
_MAX_PHOTOS, _TEACHER_EXAMPLES = 1500, 800
_UNSEEN_SEEDS = range(980, 1000)
_HELD_OUT_SHARE = 0.15
_BUFFER_SHARE = 0.02  # Of a lone recording, left out between the parts, as neighbours look alike.
_MAX_VALIDATION = 1500


class Dataset:
    def __init__(
        self,
        recipe: Recipe,
        manifest: Manifest,
        progress: Callable[[str], None],
        given: Mapping[str, list[Sample]] | None = None,
    ) -> None:
        self._manifest, self._progress = manifest, progress
        self.sources: dict[str, list[Sample]] = {name: s for name, s in (given or {}).items() if s}
        self.held_out: dict[str, str] = {}
        """For each source, what validates, in words."""
        self._held: dict[str, list[Sample]] = {}
        hold = recipe.hold_out and not recipe.validate
        # Real data comes first, so that a mistake in it is reported before minutes of rendering.
        validation, people = self._read_real(recipe, hold)
        real = list(self.sources)
        if WILD in recipe.data:
            props = Props(self._photos(), people)
            self.sources[WILD] = self._render(
                math.ceil(recipe.sim_views / 2),
                lambda n, count: wild_views(n, count, manifest, props),
            )
        if SIM in recipe.data:
            self.sources[SIM] = self._homes(TRAINING_SEEDS, recipe.sim_views)
        if HAZARDS in recipe.data:
            count = math.ceil(recipe.sim_views / 3)
            seeds = itertools.islice(
                filter(has_mirror, TRAINING_SEEDS), count // _VIEWS_A_WORLD + 1
            )
            self.sources[HAZARDS] = self._homes(list(seeds), count, hazards=True)
        # Unasked, simulated views would drown out the user's own.
        if SIM in recipe.validate or (hold and not validation and len(self.sources) > len(real)):
            validation += self._homes(_UNSEEN_SEEDS, min(recipe.sim_views, 1000))
            self.held_out[SIM] = "other homes"
        if not self.sources:
            raise FibiError("There are no labelled frames to train on. Give more data.")
        if recipe.teacher and real:
            self._teach(real)
        # By the square root, so that a small set is neither drowned nor learned by heart.
        shares = np.sqrt([len(self.sources[name]) for name in real])
        made_up = np.array([_SYNTHETIC[name][0] for name in self.sources if name not in real])
        shares = np.append(
            recipe.real_share * shares / shares.sum(),
            (1 - recipe.real_share) * made_up / made_up.sum(),
        )
        self._shares = shares / shares.sum()
        self.validation = validation[:: math.ceil(len(validation) / _MAX_VALIDATION) or 1]

    @property
    def holds_back(self) -> bool:
        """Whether some of the data to train on is kept for validation."""
        return bool(self._held)

    def use_everything(self) -> None:
        while self._held:
            name, held = self._held.popitem()
            self.sources[name] += held

    def batch(self, size: int, rng: Generator) -> list[Array]:
        """Each field of a `Lesson`, stacked."""
        sources, lessons = list(self.sources.items()), []
        for source in rng.choice(len(sources), size, p=self._shares):
            name, samples = sources[source]
            origin = _SYNTHETIC[name][1] if name in _SYNTHETIC else Origin.REAL
            lessons.append(
                augment(samples[rng.integers(len(samples))], self._manifest, rng, origin)
            )
        images, *labels = zip(*lessons, strict=True)
        return [np.stack(images), *(np.array(each, np.float32) for each in labels)]

    def _read_real(self, recipe: Recipe, hold: bool) -> tuple[list[Sample], list[Image]]:
        """Fill in the real sources, and return the validation frames and the people to paste."""
        validation, people = [], []
        for name in (name for name in recipe.validate if name != SIM):
            validation += [s for each in self._read(name, False).values() for s in each]
            self.held_out[name] = "all of it"
        for name in (name for name in recipe.data if name not in _SYNTHETIC):
            if any(Path(name).resolve() == Path(other).resolve() for other in recipe.validate):
                raise FibiError(f"{name}: given both to train on and to --validate. Choose one.")
            if Path(name, "mask").is_dir() and not Path(name, "depth").is_dir():
                if WILD not in recipe.data:
                    raise FibiError(f"{name}: people are pasted into `{WILD}`. Train on that too.")
                people += read_people(Path(name))
                continue
            recordings = self._read(name, recipe.teacher)
            scaled = all(not s.depth or s.depth.metric for s in next(iter(recordings.values())))
            self.sources[name], held, self.held_out[name] = _split(recordings, hold and scaled)
            if held:
                validation, self._held[name] = validation + held, held
        return validation, people

    def _read(self, name: str, taught: bool) -> dict[str, list[Sample]]:
        self._progress(f"reading {name}")
        recordings = read_recordings(Path(name), self._manifest)
        samples = (sample for each in recordings.values() for sample in each)
        if not taught and any(s.depth and not s.depth.metric for s in samples):
            raise FibiError(
                f"{name}: its depth PNGs are 8-bit, and so have no scale. "
                "Give 16-bit ones, in millimetres, or train on them with --teacher."
            )
        return recordings

    def _photos(self) -> list[Image]:
        """Of the RGB-D sets alone, as a recording's frames are too alike to be worth it."""
        samples = [s for each in self.sources.values() for s in each if s.depth]
        return [decode(s.encoded, "a photo") for s in samples[:: len(samples) // _MAX_PHOTOS + 1]]

    def _teach(self, real: list[str]) -> None:
        from fibi_learning.teacher import teach

        pupils = [sample for name in real for sample in self.sources[name]]
        # Real depth cameras see little within 1 m, so simulated views show the teacher that.
        wild = self.sources.get(WILD, [])
        examples = wild[::_VIEWS_A_WORLD][:_TEACHER_EXAMPLES]
        taught = iter(teach(pupils, examples, self._manifest, self._progress))
        for name in real:
            self.sources[name] = [next(taught) for _ in self.sources[name]]

    def _homes(self, seeds: Sequence[int], total: int, hazards: bool = False) -> list[Sample]:
        hull = Hull.of(shipped_body())

        def of_home(number: int, count: int) -> list[Sample]:
            coat, index = divmod(number, len(seeds))
            return views(seeds[index], count, self._manifest, hull, coat=coat, hazards=hazards)

        return self._render(total, of_home)

    def _render(self, total: int, of_world: Callable[[int, int], list[Sample]]) -> list[Sample]:
        samples: list[Sample] = []
        for number in range(math.ceil(total / _VIEWS_A_WORLD)):
            samples += of_world(number, min(_VIEWS_A_WORLD, total - len(samples)))
            self._progress(f"rendering  {len(samples)} of {total} views")
        return samples


def _split(
    recordings: dict[str, list[Sample]], hold: bool
) -> tuple[list[Sample], list[Sample], str]:
    """Whole recordings are held out, since frames of one are too alike to test each other."""
    everything = [sample for samples in recordings.values() for sample in samples]
    if not hold or len(everything) < 2:
        return everything, [], "nothing"
    if len(recordings) == 1:
        cut = max(int(len(everything) * (1 - _HELD_OUT_SHARE)), 1)
        words = "the end of its only recording, which flatters the scores"
        return everything[:cut], everything[cut + int(len(everything) * _BUFFER_SHARE) :], words
    names = list(recordings)
    held = names[len(names) // 2 % 7 :: 7]
    if len(names) <= 7:  # Then the one whose size suits best.
        held = [
            min(names, key=lambda n: abs(len(recordings[n]) / len(everything) - _HELD_OUT_SHARE))
        ]
    parts = (
        [s for n in names if (n in held) == wanted for s in recordings[n]]
        for wanted in (False, True)
    )
    return next(parts), next(parts), f"recordings {', '.join(held)}"
