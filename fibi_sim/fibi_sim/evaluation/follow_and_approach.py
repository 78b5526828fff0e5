"""The scored flights of `follow` and `approach`."""

from __future__ import annotations

import cmath
import math
from collections import Counter, deque
from typing import Any

import numpy as np

from fibi_control.pilots.tracking.follow import FollowPilot
from fibi_core.geometry import wrap
from fibi_core.settings.schema import Overrides, merged
from fibi_perception.detection.people import PeopleDetector
from fibi_sim.evaluation import figures
from fibi_sim.evaluation.flight import Flight
from fibi_sim.evaluation.scored_flight import FlightMaker, ScoredFlight, Task
from fibi_sim.evaluation.tasks import steps
from fibi_sim.vehicle.contacts import cause
from fibi_sim.world.scene import Array

_CLOSING_UP_S = 10.0  # The distance is not scored until the blimp could have covered the first gap.
_VISIBLE_SHARE = 0.001
_FAR_M = 2.5
_APPROACH_MINUTES = 1.0
_THERE_M = 0.15
_THERE_RAD = math.radians(10.0)
_RESTING_MPS = 0.05
_RESTING_S = 5.0
_PACES = "slowest_walk_mps", "fastest_walk_mps"


def _flight(make: FlightMaker, overrides: Overrides, mode: str, **simulator: Any) -> ScoredFlight:
    flight = make(merged(overrides, simulator=simulator, supervisor={"start_mode": mode}))
    flight.load_models()
    return flight


def _following(seed: int, overrides: Overrides, make: FlightMaker) -> ScoredFlight:
    return _flight(make, overrides, "follow", seed=seed, people=3)


def _followed(flight: Flight, minutes: float) -> dict[str, Any]:
    sums, causes = Counter[str](), []
    simulator, truths, nearest_m = flight.simulator, deque[tuple[Array, float]](), math.inf
    crowd, blimp, lens = simulator.crowd, simulator.blimp, simulator.camera.lens
    assert crowd
    for touch in steps(flight, minutes):
        causes += [cause(simulator.world, blimp)] if touch else []
        offsets = [walker.position - complex(*blimp.gondola[0][:2]) for walker in crowd.walkers]
        for offset in offsets:
            if (complex(*blimp.velocity[:2]) / offset).real * abs(offset) > _RESTING_MPS:
                nearest_m = min(nearest_m, abs(offset))
        if simulator.filmed_at == flight.time_s:
            solids = simulator.renderer.visible_solids(lens, blimp.gondola[0], blimp.attitude)
            truths.append((crowd.figures.mask(solids) == 1, abs(offsets[0])))
        if flight.frame:
            _tally(sums, flight, *truths.popleft())
    return {
        **figures.values(_FRAME_FIGURES, [sums]),
        "contacts": simulator.score.contacts,
        "people_contacts": sum(each.startswith("person") for each in causes),
        "causes": causes,
        "nearest_closing_m": nearest_m,
        **dict(zip(_PACES, crowd.pace_mps, strict=True)),
        "sums": sums,
    }


def _tally(sums: Any, flight: Flight, truth: Array, range_m: float) -> None:
    """Score one frame, once the pilot has had its first chance to choose."""
    pilot, finder = flight.pilot, flight.finder
    if not (isinstance(pilot, FollowPilot) and isinstance(finder, PeopleDetector) and flight.found):
        return
    if not pilot.leader and flight.time_s < _CLOSING_UP_S / 2:
        return
    chosen = np.zeros_like(truth)
    if pilot.leader and pilot.leader in pilot.tracker.in_view:
        number = next(
            n for n, each in enumerate(flight.found.found) if each is pilot.leader.detection
        )
        chosen = finder.mask(truth.shape) == 255 - number
    visible = truth.mean() > _VISIBLE_SHARE
    iou = (chosen & truth).sum() / max((chosen | truth).sum(), 1)
    zone = "near" if range_m < _FAR_M else "far"
    sums.update(
        {"frames": 1, "visible": int(visible), zone: int(visible), f"{zone} iou": iou * visible}
    )
    sums.update(hit=int(visible and iou > 0), false=int(chosen.any() and iou == 0))
    if flight.time_s > _CLOSING_UP_S:
        sums.update(ranges=1, squares=(range_m - pilot.settings.follow.distance_m) ** 2)


_NEAR_IOU = figures.ratio("near iou", "near")
_FAR_IOU = figures.ratio("far iou", "far")


def _follow_me_score(flights: figures.Flights) -> float:
    hit, visible, false = (figures.total(key)(flights) for key in ("hit", "visible", "false"))
    return (_NEAR_IOU(flights) + _FAR_IOU(flights)) / 2 * (hit / max(visible + false, 1))


def _stated(key: str) -> figures.Figure:
    """Make a figure of a setting, which every flight shares and which so has no interval."""
    return figures.Figure(lambda flights: flights[0][key], lambda _: figures.UNKNOWN)


_FRAME_FIGURES = {
    "in_view": figures.smooth(figures.ratio("visible", "frames"), most=1.0),
    "distance_rms_m": figures.smooth(figures.root(figures.ratio("squares", "ranges"))),
    "follow_me_score": figures.smooth(_follow_me_score, most=1.0),
    "iou_near": figures.smooth(_NEAR_IOU, most=1.0),
    "iou_far": figures.smooth(_FAR_IOU, most=1.0),
}
FOLLOW = Task(
    _following,
    _followed,
    {
        **_FRAME_FIGURES,
        "contacts": figures.events("contacts"),
        "people_contacts": figures.events("people_contacts"),
        "nearest_closing_m": figures.least("nearest_closing_m"),
        **{name: _stated(name) for name in _PACES},
    },
    main_figure="in_view",
    minutes=2.0,
    counted=("causes",),
)


def _approaching(seed: int, overrides: Overrides, make: FlightMaker) -> ScoredFlight:
    """Make a flight to a marker. Odd seeds have a pair of them."""
    paired = merged(overrides, pilot={"approach.pair": bool(seed % 2)})
    return _flight(make, paired, "approach", seed=seed, markers=1 + seed % 2)


def _approached(flight: Flight, _: float) -> dict[str, Any]:
    """Fly until it has rested at its goal for a while."""
    rested_s, causes = 0.0, []
    simulator, blimp = flight.simulator, flight.simulator.blimp
    assert simulator.goal is not None
    for touch in steps(flight, _APPROACH_MINUTES):
        causes += [cause(simulator.world, blimp)] if touch else []
        offset = simulator.goal - complex(*blimp.gondola[0][:2])
        error_m = abs(offset) - flight.pilot.settings.approach.distance_m
        error_rad = wrap(cmath.phase(offset) - blimp.angles[2])
        there = abs(error_m) < _THERE_M and abs(error_rad) < _THERE_RAD
        resting = there and math.hypot(*blimp.velocity) < _RESTING_MPS
        rested_s = rested_s + simulator.step_s if resting else 0.0
        if rested_s >= _RESTING_S:
            break
    return {
        "success": rested_s >= _RESTING_S and not simulator.score.contacts,
        "time_s": flight.time_s - rested_s,
        "error_m": error_m,
        "error_rad": error_rad,
        "contacts": simulator.score.contacts,
        "causes": causes,
    }


APPROACH = Task(
    _approaching,
    _approached,
    {
        "success": figures.share("success"),
        "time_s_p50": figures.median("time_s", where="success"),
        "contacts": figures.events("contacts"),
    },
    main_figure="success",
    counted=("causes",),
)
