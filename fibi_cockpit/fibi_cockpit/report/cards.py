"""Makes a card for each incident: a sketch from above, the numbers, and the frames round it."""

from __future__ import annotations

import cmath
import itertools
from collections import defaultdict

from fibi_cockpit.report.events import headline
from fibi_cockpit.report.flight_log import FlightLog
from fibi_cockpit.report.incidents import CONTACT, NEAR_M, NEAR_MISS, Incident, Incidents
from fibi_cockpit.report.markup import box, legend
from fibi_cockpit.report.situation import Situation
from fibi_core.errors import FibiError
from fibi_core.media import images
from fibi_core.reporting import pages
from fibi_core.reporting.charts import COLOURS, stroke
from fibi_core.reporting.omissions import leave_out

_MAX_NEAR_MISSES = 25
_MAX_TOUCHES_WITH_FRAMES = 200  # Their frames take about 6 MB.
_FRAME_OFFSETS_S = (-2.0, -1.0, -0.5, 0.0, 1.0)
_FRAME_WITHIN_S = 1.0

# The sketch is in metres, with the nose up.
_RADIUS_M = 0.385
_LONGEST_RAY_M = 1.3
_ARROW_S = 3.0
_SKETCH_COLOURS = {"predicted clearance": COLOURS[0], "velocity": COLOURS[2], "touch": COLOURS[-1]}


def cards(log: FlightLog, incidents: Incidents) -> tuple[str, str]:
    """Return the section on touches and that on near misses."""
    touches = incidents.touches
    misses = sorted(incidents.near_misses[:_MAX_NEAR_MISSES], key=lambda miss: miss.time_s)
    frames = _frames(log, [*touches[:_MAX_TOUCHES_WITH_FRAMES], *misses])

    def card(incident: Incident, number: str = "") -> str:
        situation = Situation(log, incident)
        facts, findings = situation.facts(), " ".join(situation.findings())
        if incident.kind == CONTACT:
            bump = incidents.bump_of(incident)
            facts.append(("Felt", f"as a {headline(bump).replace(' felt', '')}" if bump else "no"))
        return (
            pages.tag("h3", f"{number}{incident.time_s:.1f} s: {headline(incident)}")
            + (pages.tag("p", findings) if findings else "")
            + box("facts", pages.table((), facts), _sketch(situation))
            + box("frames", *frames[incident.time_s])
        )

    of_touches = [
        f'<section id="touch-{number}">{card(touch, f"#{number}, ")}</section>'
        for number, touch in enumerate(touches, 1)
    ]
    if touches:
        key = pages.tag(
            "p",
            "Each shows the moment before the touch. The drawing shows the blimp from above, with "
            "its nose at the top.",
        )
        of_touches.insert(0, key + legend(_SKETCH_COLOURS))
    if touches[_MAX_TOUCHES_WITH_FRAMES:] and "camera" in log.topics:
        what = f"the frames of touches after the first {_MAX_TOUCHES_WITH_FRAMES}"
        leave_out(what, log.bag.path, len(touches) - _MAX_TOUCHES_WITH_FRAMES)
        of_touches.insert(0, pages.tag("p", f"To keep the page small, it leaves out {what}."))
    of_misses = [f"<section>{card(miss)}</section>" for miss in misses]
    if misses:
        count = len(incidents.near_misses)
        some = f" These are the {len(misses)} nearest of {count}." if count > len(misses) else ""
        of_misses.insert(0, pages.tag("p", f"Something was under {NEAR_M} m ahead.{some}"))
    return "".join(of_touches), "".join(of_misses)


def _sketch(situation: Situation) -> str:
    def xy(point: complex) -> str:
        return f"{-point.imag:.2f} {-point.real:.2f}"

    parts, velocity, bearing_rad = [], situation.velocity, situation.incident.bearing_rad
    if situation.incident.kind == NEAR_MISS:
        return ""
    if prediction := situation.prediction:
        rays = zip(prediction.headings_rad, prediction.clearance_m, strict=True)
        for heading_rad, clearance_m in rays:
            end = cmath.rect(min(clearance_m, _LONGEST_RAY_M), heading_rad)
            parts.append(stroke(f"M0 0L{xy(end)}", _SKETCH_COLOURS["predicted clearance"]))
    if velocity and cmath.isfinite(velocity):
        way = velocity / abs(velocity)
        tip = way * min(abs(velocity) * _ARROW_S, 2 * _RADIUS_M)
        barbs = (xy(tip - way * complex(0.1, side)) for side in (0.07, -0.07))
        arrow = f"M0 0L{xy(tip)}" + "".join(f"M{xy(tip)}L{barb}" for barb in barbs)
        parts.append(stroke(arrow, _SKETCH_COLOURS["velocity"], 2.5))
    if cmath.isfinite(bearing_rad):
        parts.append(
            stroke(f"M{xy(cmath.rect(_RADIUS_M, bearing_rad))}h0", _SKETCH_COLOURS["touch"], 11)
        )
    if not parts:
        return ""
    return (
        '<svg viewBox="-0.85 -1.35 1.7 2.2" role="img" aria-label="The blimp from above">'
        f'<circle r="{_RADIUS_M}" fill="#8884"/>{"".join(parts)}</svg>'
    )


def _frames(log: FlightLog, incidents: list[Incident]) -> dict[float, list[str]]:
    """Return the figures round each incident, by its time. The bag is read once."""
    times, wanted, figures = log.times("camera"), defaultdict(set), defaultdict(list)
    for incident, offset_s in itertools.product(incidents, _FRAME_OFFSETS_S if len(times) else ()):
        # The latest frame that had come by then, or else the first after it.
        row = max(int(times.searchsorted(incident.time_s + offset_s, "right")) - 1, 0)
        if abs(times[row] - incident.time_s - offset_s) <= _FRAME_WITHIN_S:
            wanted[row].add(incident.time_s)
    broken, messages = 0, log.bag.raw([log.topics["camera"]] if wanted else [])
    for row, (topic, _, data) in enumerate(itertools.islice(messages, max(wanted, default=0) + 1)):
        if row in wanted:
            try:
                image = images.from_message(log.bag.decode(topic, data), topic)
            except FibiError:
                broken += 1
                continue
            for time_s in wanted[row]:
                figures[time_s].append(pages.figure(image, f"{times[row] - time_s:+.2f} s"))
    leave_out("frames that cannot be read", log.bag.path, broken)
    return figures
