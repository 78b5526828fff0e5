"""Draws the flight from above: the walls, the paths, the times and the touches."""

from __future__ import annotations

import base64
import math

import cv2
import numpy as np

from fibi_cockpit.report.flight_log import Array, FlightLog
from fibi_cockpit.report.incidents import Incident
from fibi_cockpit.report.markup import titled
from fibi_core.alignment import Alignment
from fibi_core.messages import topics
from fibi_core.reporting import pages
from fibi_core.reporting.charts import COLOURS, Axes, Plot, Range
from fibi_core.reporting.omissions import leave_out
from fibi_core.signals import FloorMap

_PATH_COLOURS = {"odometry": COLOURS[0], "true path": COLOURS[2]}
_TOUCH_COLOUR = COLOURS[-1]
_WALL_GREY = 128
_MAX_POINTS = 12_000
_MAX_TIMES = 10
_LEAST_SIDE_M = 2.0
_MAX_ASPECT = 1.5
_MAX_HEIGHT_PX = 640
_LABEL_WIDTH = 0.22  # As a share of the width of the map on a phone.
_LABEL_HEIGHT = 0.06


def plan_view(log: FlightLog, touches: list[Incident]) -> str:
    paths, walls = _paths(log), _walls(log)
    if not paths:
        return ""
    axes = _axes(np.concatenate([*(path for _, path in paths.values()), _corners(walls)]))
    shapes, legend = _walls_image(axes, walls) if walls else "", {}
    for name, (_, path) in paths.items():
        thinned = np.append(path[:: math.ceil(len(path) / _MAX_POINTS)], path[-1])
        legend[name] = _PATH_COLOURS[name]
        shapes += axes.curve(thinned.real, thinned.imag, legend[name])
    legend |= {"contact or bump": _TOUCH_COLOUR} if touches else {}
    legend |= {"obstacle": "#808080", "low furniture": "#8080804d"} if walls else {}
    pins = _pins(axes, *(paths.get("true path") or paths["odometry"]), touches)
    aspect = axes.x.span / axes.y.span
    size = f"height:auto;aspect-ratio:{aspect:.4f};max-width:{_MAX_HEIGHT_PX * aspect:.0f}px"
    drawing = titled("Path", Plot(axes.draw(shapes, pins, y_ticks=8), legend), "metres", size)
    if "true path" not in paths:
        return drawing + pages.tag("p", "This is odometry, which drifts. The walls are not known.")
    note = (
        "The two paths are aligned at the start, so the gap between them is the odometry's drift."
    )
    return drawing + pages.tag(
        "p", note if walls else f"{note} This bag does not contain the walls."
    )


def _paths(log: FlightLog) -> dict[str, tuple[Array, Array]]:
    """Return the times and the points of each path: in the simulator's frame, if there is one."""
    paths, yaws = {}, {}
    for name, role in (("odometry", "odom"), ("true path", "truth")):
        points, yaw = log.positions(role), log.column(role, "yaw")
        if (valid := np.isfinite(points + yaw)).any():
            paths[name], yaws[name] = (log.times(role)[valid], points[valid]), yaw[valid]
    if len(paths) > 1:
        (odom_s, odom), (truth_s, truth) = paths.values()
        start_s = max(odom_s[0], truth_s[0])
        inner, outer = (abs(times - start_s).argmin() for times in (odom_s, truth_s))
        alignment = Alignment.of(
            truth[outer], yaws["true path"][outer], odom[inner], yaws["odometry"][inner]
        )
        paths["odometry"] = odom_s, alignment.to_outer(odom)
    return paths


def _walls(log: FlightLog) -> FloorMap | None:
    """Return the map, if there is a true path too. It is in that frame, and useless without it."""
    if not (log.topics.keys() >= {"walls", "truth"} and (message := log.message("walls", 0))):
        return None
    floor = topics.MAP.unpack(message)
    complete = floor.cells and floor.columns and not len(floor.cells) % floor.columns
    if complete and floor.cell_m > 0 and math.isfinite(floor.cell_m + floor.x_m + floor.y_m):
        return floor
    leave_out("maps with an invalid size", log.topics["walls"])
    return None


def _corners(floor: FloorMap | None) -> Array:
    if not floor:
        return np.empty(0)
    size = floor.cell_m * complex(floor.columns, len(floor.cells) // floor.columns)
    return complex(floor.x_m, floor.y_m) + np.array([0, size])


def _axes(points: Array) -> Axes:
    """Cover the points with a box that is neither tiny nor thin."""
    ranges = Range.around(points.real), Range.around(points.imag)
    least_m = max(_LEAST_SIDE_M, *(each.span / _MAX_ASPECT for each in ranges))
    rooms_m = (max(least_m - each.span, 0) / 2 for each in ranges)
    return Axes(*(Range(r.low - m, r.high + m) for r, m in zip(ranges, rooms_m, strict=True)))


def _walls_image(axes: Axes, floor: FloorMap) -> str:
    """Draw the walls as see-through grey, which suits both a light and a dark page."""
    cells = np.frombuffer(floor.cells, np.int8).reshape(-1, floor.columns)[::-1]
    pixels = np.full((*cells.shape, 4), _WALL_GREY, np.uint8)
    pixels[..., 3] = cells.clip(0, 100) * 2.55
    png = base64.b64encode(cv2.imencode(".png", pixels)[1].tobytes()).decode()
    corners = _corners(floor)
    (left, right), (bottom, top) = axes.place(corners.real, corners.imag)
    return (
        f'<image x="{left:.1f}" y="{top:.1f}" width="{right - left:.1f}" height="{bottom - top:.1f}" '
        f'preserveAspectRatio="none" href="data:image/png;base64,{png}"/>'
    )


def _pins(axes: Axes, times: Array, path: Array, touches: list[Incident]) -> str:
    """Mark every touch and some round times. A label is left off where it would hide another."""
    width_m, height_m = _LABEL_WIDTH * axes.x.span, _LABEL_HEIGHT * axes.x.span
    labelled: list[complex] = []

    def pin(time_s: float, mark: str, label: str) -> str:
        point = complex(path[min(int(times.searchsorted(time_s)), len(path) - 1)])
        gaps = (point - other for other in labelled)
        if all(abs(gap.real) > width_m or abs(gap.imag) > height_m for gap in gaps):
            labelled.append(point)
            side = "end" if axes.x.share(point.real) > 0.8 else "start"
            mark += f'<text class="label {side}" x="{9 if side == "start" else -9}" y="4">{label}</text>'
        return axes.pin(point.real, point.imag, mark)

    marks = [
        pin(
            touch.time_s,
            f'<a href="#touch-{number}"><circle class="touch" r="6" fill="{_TOUCH_COLOUR}">'
            f"<title>#{number}, at {touch.time_s:.1f} s</title></circle></a>",
            f"#{number}",
        )
        for number, touch in enumerate(touches, 1)
    ]
    round_s = [tick for tick in Range(0, times[-1]).ticks(_MAX_TIMES) if tick > times[0]]
    clock = [pin(times[0], '<circle r="4"/>', "start")]
    clock += [pin(time_s, '<circle r="2.5"/>', f"{time_s:g} s") for time_s in round_s]
    return "".join([*clock, *marks[::-1]])
