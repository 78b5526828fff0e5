"""Makes one self-contained page about a flight."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from fibi_cockpit.report import timing
from fibi_cockpit.report.cards import cards
from fibi_cockpit.report.events import Event, intervals
from fibi_cockpit.report.flight_log import FlightLog
from fibi_cockpit.report.incidents import Incidents
from fibi_cockpit.report.markup import box, titled
from fibi_cockpit.report.plan_view import plan_view
from fibi_core.reporting import pages
from fibi_core.reporting.charts import Line, Range, line_plot, strip_plot

_STYLE_FILE = Path(__file__).with_name("report.css")
_MAX_REPEATS = 5
_STRIP_HEIGHT_PX = 16
_TOUCH_ROLES = {"contact", "score", "bump", "flight_state"}
_NOT_KNOWN = pages.tag("p", "Not known: this bag has no topic that records them.")


def page(log: FlightLog, incidents: Incidents, events: list[Event]) -> str:
    of_touches, of_near_misses = cards(log, incidents)
    sections = {
        "Modes and failsafes": _strips(log),
        "Where it flew": plan_view(log, incidents.touches),
        "Events": _events(events),
        "Contacts and bumps": of_touches if log.topics.keys() & _TOUCH_ROLES else _NOT_KNOWN,
        "Near misses": of_near_misses,
        "Motion and predictions": _charts(log, incidents),
        "Rates and gaps": box("rates", timing.rates(log)),
        "Latency": timing.latency(log),
    }
    parts = [
        pages.tag("h2", title) + (body or pages.tag("p", "None in this bag."))
        for title, body in sections.items()
    ]
    name, style = log.bag.path.resolve().name, _STYLE_FILE.read_text(encoding="utf-8")
    return pages.page(name, [_summary(log, incidents), *parts], style)


def _summary(log: FlightLog, incidents: Incidents) -> str:
    facts: list[tuple[str, object]] = [("Length", f"{log.bag.duration_s:.1f} s")]
    for role, name in (("odom", "Distance, by odometry"), ("truth", "True distance")):
        if role in log.topics:
            facts.append((name, f"{np.nansum(abs(np.diff(log.positions(role)))):.1f} m"))
    if log.topics.keys() & {"score", "contact"}:
        facts.append(("Contacts, by the simulator", len(incidents.contacts)))
    if log.topics.keys() & {"flight_state", "bump"}:
        facts.append(("Bumps detected", len(incidents.bumps)))
    if log.statuses:
        failsafes = intervals(log, "failsafe")
        stops = ", ".join(f"at {stop.start_s:.1f} s" for stop in failsafes.pop("estop", ()))
        facts.append(("Emergency stops", stops or "none"))
        others = (f"{name}\N{NO-BREAK SPACE}×{len(each)}" for name, each in failsafes.items())
        facts.append(("Other failsafes", ", ".join(others) or "none"))
    if log.bag.cut_short:
        facts.append(("Recording", "interrupted; `fibi recover` makes a valid copy of it"))
    return box("facts", pages.table((), facts))


def _strips(log: FlightLog) -> str:
    strips = []
    for title, field in (("Mode", "mode"), ("In command", "commander"), ("Failsafe", "failsafe")):
        found = intervals(log, field).items()
        if spans := {name: [(i.start_s, i.end_s) for i in each] for name, each in found}:
            plot = strip_plot(spans, Range(0, log.bag.duration_s))
            strips.append(
                titled(title, plot, "seconds", f"height:{_STRIP_HEIGHT_PX * len(spans)}px")
            )
    return "".join(strips)


def _events(events: list[Event]) -> str:
    """List every event. What repeats often gets a folded list of its own, so that it hides nothing."""
    repeats = defaultdict(list)
    for event in events:
        repeats[event.subject].append(event)
    folded = {name: each for name, each in repeats.items() if name and len(each) > _MAX_REPEATS}
    lists = (
        f"<details>{pages.tag('summary', f'{name} ({len(each)} times)')}{_table(each)}</details>"
        for name, each in folded.items()
    )
    return _table([event for event in events if event.subject not in folded]) + "".join(lists)


def _table(events: list[Event]) -> str:
    rows = ((f"{each.time_s:.1f} s", each.kind.replace("_", " "), each.text) for each in events)
    return box("events", pages.table((), rows))


def _charts(log: FlightLog, incidents: Incidents) -> str:
    def motion(name: str) -> dict[str, Line]:
        sources = {"achieved": "odom", "commanded": "setpoint", "true": "truth"}
        return {label: log.line(role, name) for label, role in sources.items()}

    charts: dict[str, Mapping[str, Line]] = {
        "Forward speed, m/s": motion("forward"),
        "Sideways speed, m/s to the left": {
            "achieved": (log.times("odom"), log.velocities("odom").imag),
            "commanded": ((), ()),  # Nothing can ask for it. This keeps "true" in its usual colour.
            "true": (log.times("truth"), log.velocities("truth").imag),
        },
        "Turn rate, rad/s to the left": motion("turn"),
        "Height, m": motion("height") | {"down sonar": log.line("down", "range")},
        "Clearance, m": {
            "ahead": log.line("collision", "ahead"),
            "front range": log.line("front", "range"),
            "smallest of all headings": log.line("collision", "least"),
        },
        "Collision probability": {"ahead": log.line("collision", "chance")},
        "Battery, V": {"battery": log.line("battery", "volts")},
    }
    length, marks = Range(0, log.bag.duration_s), [touch.time_s for touch in incidents.touches]
    drawn = "".join(
        titled(title, line_plot(lines, length, marks), "seconds") for title, lines in charts.items()
    )
    key = pages.tag("p", "A vertical red line is a contact or a bump.") if drawn and marks else ""
    return key + drawn
