"""Measures how often each topic came, and how long a frame took to become thrust."""

from __future__ import annotations

import numpy as np

from fibi_cockpit.report.flight_log import Array, FlightLog
from fibi_core.reporting import pages

_GAP_PERIODS = 3
_BURST_S = 0.002  # Messages this close, such as those of several nodes, come together.
_SAME_S = 1e-5  # Two times this close were copied, one from the other.


def rates(log: FlightLog) -> str:
    rows: list[tuple[object, ...]] = []
    for topic, times in log.arrivals.items():
        steps_s = np.diff(times)
        if not steps_s.any():
            rows.append((topic, len(times), "", "", ""))
            continue
        period_s = np.percentile(steps_s[steps_s >= min(_BURST_S, steps_s.mean() / 2)], 90)
        gaps = int((steps_s > _GAP_PERIODS * period_s).sum())
        longest = f"{steps_s.max():.2f} s, at {times[steps_s.argmax()]:.1f} s"
        rows.append((topic, len(times), f"{1 / steps_s.mean():.1f}", gaps, longest))
    table = pages.table(("Topic", "Count", "Hz", "Gaps", "Longest wait"), rows)
    return table and table + pages.tag(
        "p", f"A gap is a wait of over {_GAP_PERIODS} times the topic's usual period."
    )


def latency(log: FlightLog) -> str:
    arrivals_s, stamps = frames = log.line("camera", "stamp")
    ages_s = (arrivals_s + log.bag.start_s - stamps)[np.isfinite(stamps)]
    unknown = _why_unknown(log, ages_s)
    stages = {
        "Exposure to the frame's arrival": np.empty(0) if unknown else ages_s,
        "Frame's arrival to its prediction": _since(frames, log.line("collision", "stamp")),
        "Frame's arrival to its thrust": _since(frames, log.line("thrust", "cause")),
    }
    rows = [
        (name, *(f"{1000 * s:.1f}" for s in np.percentile(each, (50, 99))))
        for name, each in stages.items()
        if len(each)
    ]
    note = pages.tag("p", f"The camera's own latency is not known: {unknown}.") if unknown else ""
    return pages.table(("Stage", "Median, ms", "99th percentile, ms"), rows) + note


def _why_unknown(log: FlightLog, ages_s: Array) -> str:
    """Say why the frames' ages on arrival are no measurement, if they are not."""
    if "camera" in log.topics and log.bag.clock_shift_s(log.topics["camera"]):
        return "its stamps were not on the recorder's clock, and have been corrected"
    if early := int((ages_s < -_SAME_S).sum()):
        return (
            f"{early} of {len(ages_s)} frames are stamped up to {-1000 * ages_s.min():.0f} ms after "
            "they arrived, so the camera's clock was ahead of the recorder's"
        )
    if len(ages_s) and np.median(ages_s) < _SAME_S:
        return "this bag has the same time for a frame's exposure and its arrival"
    return ""


def _since(causes: tuple[Array, Array], effects: tuple[Array, Array]) -> Array:
    """Return the time from each cause to the first effect that carries its stamp."""
    (causes_s, cause_stamps), (effects_s, effect_stamps) = causes, effects
    _, first, second = np.intersect1d(cause_stamps, effect_stamps, return_indices=True)
    return effects_s[second] - causes_s[first]
