"""Puts the result of `fibi eval` into a table and sentences."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

from fibi_bringup.terminal.frame_options import printable
from fibi_bringup.terminal.output import departures_in_words, number_in_words
from fibi_sim.evaluation.comparison import FEWEST_SEEDS

Result = Mapping[str, Any]


def in_words(result: Result) -> str:
    lines, other = [*_table(result), *_remarks(result)], result.get("against")
    if other:
        if remarks := list(_remarks(other)):
            lines += [f"With {printable(other['name'])}:", *remarks]
        lines.append(_verdict(other))
    elif len(result["flights"]) == 1:
        lines.append("One flight gives no confidence interval. Give more --seeds.")
    return "\n".join(lines)


def _table(result: Result) -> Iterator[str]:
    other = result.get("against")
    sides = [result, other] if other else [result]
    rows = [["conditions", *(cell for side in sides for cell in (side["conditions"], ""))]]
    rows.append(["", "", "95% interval"])
    if other:
        rows[-1] += [printable(other["name"]), "95% interval", "p"]
    for name in result["intervals"]:
        rows.append([name])
        for side in sides:
            rows[-1] += [number_in_words(side[name]), _interval(*side["intervals"][name])]
        if other and name in other["differences"]:
            rows[-1].append(number_in_words(other["differences"][name]["p_value"], digits=2))
    widths = [max(len(row[n]) for row in rows if n < len(row)) for n in range(len(rows[1]))]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _interval(low: float, high: float) -> str:
    if math.isnan(low + high):
        return "-"
    upper = f"to {number_in_words(high, digits=3)}" if math.isfinite(high) else "or more"
    return f"{number_in_words(low, digits=3)} {upper}"


def _remarks(result: Result) -> Iterator[str]:
    flights = result["flights"]
    for cause, count in result.get("causes", {}).items():
        yield f"{count:6} at {cause}"
    for failure, count in result.get("failures", {}).items():
        yield f"{count:6} failed: {failure}"
    if "reachable_share" in result:
        reachable, home = (
            sum(f[key] for f in flights) for key in ("reachable_cells", "home_cells")
        )
        yield f"Coverage counts only the {reachable} cells that this blimp can reach, out of {home}."
    if "m_per_contact" in result and not result["contacts"]:
        yield "There was no contact, so m_per_contact is only the distance flown."
    if departures := departures_in_words(result):
        yield departures
    if failures := result["pilot_failures"]:
        yield f"The pilot failed in {failures} of {len(flights)} flights, which then hovered."
    if "bags" in flights[0]:
        bags = [bag for flight in flights for bag in flight["bags"]]
        first = f" `fibi report` opens each, such as {printable(bags[0])}" if bags else ""
        yield f"Bags of contacts: {len(bags)}.{first}"


def _verdict(other: Result) -> str:
    figure, name, seeds = other["figure"], printable(other["name"]), len(other["flights"])
    if not (difference := other["difference"]):
        return f"{figure} is the same as with {name}."
    if math.isnan(difference + other["p_value"]):
        return f"{figure} cannot be compared with {name}. Give more --minutes."
    way = "lower" if difference < 0 else "higher"
    gap = f"{figure} is {number_in_words(abs(difference), digits=3)} {way} than with {name}."
    if seeds < FEWEST_SEEDS:
        return f"{gap} That may be due to chance. Use {FEWEST_SEEDS} seeds or more to find out."
    chance = "is statistically significant" if other["significant"] else "may be due to chance"
    return f"{gap} That {chance} (p = {other['p_value']:.2g}, on {seeds} seeds)."
