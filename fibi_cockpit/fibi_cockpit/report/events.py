"""Lists everything that happened in a flight, in order of time."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fibi_cockpit.report.flight_log import FlightLog, Status
from fibi_cockpit.report.incidents import CONTACT, NEAR_MISS, Incident, Incidents
from fibi_cockpit.report.situation import Situation, speed_in_words
from fibi_core.messages import topics
from fibi_core.places import ARRIVED, FAILED, SEARCHING
from fibi_core.reporting.journey_words import LOST, progress_in_words

_JOURNEY_KINDS = {ARRIVED: "arrival", FAILED: "gave_up", SEARCHING: "search"}
_SAME_STEP_S = 0.05  # Messages that the pilot sends together may be recorded in any order.


class Event(NamedTuple):
    """Holds one happening. Its repeats share a `subject`, unless each matters by itself."""

    time_s: float
    kind: str
    text: str
    subject: str = ""


class Interval(NamedTuple):
    """Holds a time in which a field of `flight_state` kept one value, and the first `status`."""

    start_s: float
    end_s: float
    status: Status


def events(log: FlightLog, incidents: Incidents) -> list[Event]:
    found = [*_node_failures(log), *_failsafes(log), *_modes(log), *_notices(log)]
    found += *_journeys(log), *_being_lost(log)
    for touch in incidents.touches:
        found.append(Event(touch.time_s, touch.kind, _explained(log, touch)))
    for bump in incidents.bumps_of_contacts:
        text = f"{headline(bump).capitalize()}."
        found.append(Event(bump.time_s, bump.kind, text, "Contacts detected as bumps"))
    for miss in incidents.near_misses:
        found.append(Event(miss.time_s, miss.kind, f"Near miss: {headline(miss)}.", "Near misses"))
    return sorted(found, key=lambda event: event.time_s)


def intervals(log: FlightLog, field: str) -> dict[str, list[Interval]]:
    """Return the intervals of each value that the field had, apart from the empty one."""
    runs = itertools.groupby(log.statuses, key=lambda change: getattr(change[1], field))
    starts = [next(run) for _, run in runs]
    ends_s = [time_s for time_s, _ in starts[1:]] + [log.bag.duration_s]
    found = defaultdict(list)
    for (start_s, status), end_s in zip(starts, ends_s, strict=False):
        if value := getattr(status, field):
            found[value].append(Interval(start_s, end_s, status))
    return found


def headline(incident: Incident) -> str:
    """Name an incident in a few words, such as "contact on the rear left"."""
    if incident.kind == NEAR_MISS:
        return incident.detail
    name = "contact" if incident.kind == CONTACT else "bump detected"
    return f"{name} on the {incident.side}" if incident.side else f"{name}, on an unknown side"


def _explained(log: FlightLog, incident: Incident) -> str:
    situation = Situation(log, incident)
    velocity = situation.true_velocity if incident.kind == CONTACT else situation.believed_velocity
    whose = "at" if incident.kind == CONTACT else "at an estimated"
    speed = f", {whose} {words}" if (words := speed_in_words(velocity)) else ""
    return " ".join([f"{headline(incident).capitalize()}{speed}.", *situation.findings()])


def _failsafes(log: FlightLog) -> Iterator[Event]:
    odom_s = log.times("odom")
    for name, each in intervals(log, "failsafe").items():
        for start_s, end_s, status in each:
            ended = end_s < log.bag.duration_s
            length = f"for {end_s - start_s:.1f} s" if ended else "until the end"
            starting = name == "imu_lost" and len(odom_s) and start_s < odom_s[0] and ended
            why = (
                "There was no odometry yet. This is normal at the start."
                if starting
                else status.reason
            )
            subject = "" if name == "estop" else f"Failsafe {name}"
            yield Event(start_s, "failsafe", f"{name}, {length}: {why}", subject)


def _modes(log: FlightLog) -> Iterator[Event]:
    last = ""
    for time_s, status in log.statuses:
        if status.mode != last:
            text = f"Mode {status.mode}, after {last}." if last else f"Mode {status.mode}."
            if last and status.failsafe and status.mode in ("idle", "land"):
                text += f" The failsafe {status.failsafe} was active."
            yield Event(time_s, "mode", text)
        last = status.mode


def _notices(log: FlightLog) -> Iterator[Event]:
    """Yield each notice. A lasting one, such as "Landed.", is not repeated after a brief one."""
    reported: set[str] = set()
    for time_s, status in log.statuses:
        if not status.notice:
            reported.clear()
        elif status.notice not in reported:
            reported.add(status.notice)
            yield Event(time_s, "notice", status.notice, status.notice)


def _journeys(log: FlightLog) -> Iterator[Event]:
    """Yield each arrival, search and failure once, although the pilot keeps repeating it."""
    reports = ((time_s, topics.PROGRESS.unpack(m)) for time_s, m in log.messages("progress"))
    for (stage, _), run in itertools.groupby(reports, lambda each: (each[1].stage, each[1].place)):
        if kind := _JOURNEY_KINDS.get(stage):
            time_s, progress = next(run)
            doing = log.message_at("activity", time_s + _SAME_STEP_S)
            text = progress_in_words(progress, doing and topics.PILOT_ACTIVITY.unpack(doing))
            yield Event(time_s, kind, text, "" if stage == FAILED else text)


def _being_lost(log: FlightLog) -> Iterator[Event]:
    was_lost = False
    for time_s, fix in log.messages("fix"):
        if fix.lost and not was_lost:
            yield Event(time_s, "lost", LOST)
        elif was_lost and not fix.lost:
            yield Event(time_s, "found", "The blimp has found its position on the saved map.")
        was_lost = fix.lost


def _node_failures(log: FlightLog) -> Iterator[Event]:
    for time_s, message in log.messages("node_failure"):
        yield from (Event(time_s, "node_failure", entry.message) for entry in message.status)
