"""Says what a task of `fibi eval` is, and flies one on many seeds."""

from __future__ import annotations

import contextlib
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from fibi_control.pilots.own_file import PilotError
from fibi_core.settings.schema import Overrides
from fibi_core.signals import Command, Frame, Health
from fibi_sim.evaluation.figures import Figure, Flights, summarise
from fibi_sim.evaluation.flight import Flight
from fibi_sim.evaluation.parallel import on_all_cores
from fibi_sim.world.scene import World

Progress = Callable[[str], None]


class ScoredFlight(Flight):
    """Hovers from the moment that a user's pilot fails, as the graph does."""

    def __init__(self, overrides: Overrides, world: World | None = None) -> None:
        self.made_at = time.perf_counter()
        super().__init__(overrides, world)
        self.notes: dict[str, Any] = {}
        """What to add to the flight's row in the result."""
        self.sequel: Callable[[], ScoredFlight] | None = None
        """It makes the next flight, in a task that has two."""
        self.exits = contextlib.ExitStack()
        """What to clean up when the flight is closed."""

    def see(self, frame: Frame | None) -> Command | None:
        try:
            return super().see(frame)
        except PilotError as error:
            failure = {"time_s": self.time_s, "error": str(error), "traceback": error.trace}
            self.notes["pilot_failure"] = failure
            self.supervisor.on_node_failure(Health("pilot", f"The pilot failed ({error}).", {}))
            self.pilot.close()  # Nobody is there to ask for autonomy again.
            return None

    def close(self) -> None:
        self.pilots.close()
        self.exits.close()


FlightMaker = Callable[..., ScoredFlight]
"""It takes what `ScoredFlight` does."""


class Task(NamedTuple):
    """Describes a scored flight. Its functions run in other processes."""

    start: Callable[[int, Overrides, FlightMaker], ScoredFlight]
    """It makes a seed's flight."""
    fly: Callable[[ScoredFlight, float], dict[str, Any]]
    """It flies for some minutes, and returns a row. Only the figures read what is under `sums`."""
    figures: Mapping[str, Figure]
    main_figure: str
    """The one by which a comparison is judged."""
    minutes: float | None = None
    """How long a flight is unless the user says, or None if the task itself decides."""
    counted: Sequence[str] = ()
    """The keys of a row that list or count names, which the result counts over all flights."""


def fly_task(
    task: Task,
    overrides: Overrides,
    seeds: Sequence[int],
    minutes: float | None,
    progress: Progress,
    make: FlightMaker = ScoredFlight,
) -> list[dict[str, Any]]:
    """Return the row of each seed's flight."""
    minutes = minutes or task.minutes or 0.0
    return on_all_cores(_row, seeds, progress, task.start, task.fly, overrides, minutes, make)


def _row(
    seed: int, start: Any, fly: Any, overrides: Overrides, minutes: float, make: FlightMaker
) -> dict[str, Any]:
    with contextlib.closing(start(seed, overrides, make)) as flight:
        row = fly(flight, minutes)
    return {"seed": seed, **row, **flight.notes}


def with_sums(rows: Flights) -> Flights:
    """Return the rows as the figures read them."""
    return [{**row, **row.get("sums", {})} for row in rows]


def result_of(task: Task, rows: Flights) -> dict[str, Any]:
    """Return the task's figures and their intervals, its counts, and each flight's row."""
    counts = {key: sum((Counter(row[key]) for row in rows), Counter[str]()) for key in task.counted}
    return {
        **summarise(task.figures, with_sums(rows)),
        **{key: dict(each.most_common()) for key, each in counts.items()},
        "flights": [{key: row[key] for key in row if key != "sums"} for row in rows],
    }
