"""What a learned pilot is shown, as numbers near 0 to 1, and how its answer becomes a command.

Level vectors are complex numbers, x + iy. Probes are places relative to the blimp, with x ahead.
"""

from __future__ import annotations

import cmath
import math

import cv2
import numpy as np

from fibi_control.planning.costs import Situation
from fibi_control.planning.local_map import Grid, LocalMap
from fibi_control.planning.mapper import Mapper
from fibi_control.planning.routing import cost_to_new_ground
from fibi_control.planning.view_evidence import ViewRule
from fibi_core.geometry import clamp
from fibi_core.media.images import decode
from fibi_core.signals import MAX_CLEARANCE_M, Command, DepthImage, Frame, Prediction, State

MAP, CLEARANCES, PIXELS, DEPTH = KINDS = "map", "clearances", "pixels", "depth"
HEADINGS_RAD = np.radians(np.linspace(-24.0, 24.0, 9))
TURN_RADPS = 0.6
VIEW_RULE = ViewRule(
    surface_front_m=0.05, surface_depth_m=0.25, marking=2.9, clearing=5.8, edge_doubt=0.0
)
"""Stored policies learned on a map that follows each view this quickly. Do not tune it."""


def _rings(radii_m: tuple[float, ...], count: int) -> Grid:
    return np.outer(radii_m, np.exp(2j * np.pi * np.arange(count) / count)).ravel()


_PICTURE_SHAPE = 1, 36, 48
_SECTORS = 24
_NEAR_M = 2.5
_TRAIL_PROBES = _rings((1.0, 2.0), 12)
_GAP_PROBES = np.append(0, _rings((0.3, 0.6, 1.1), 16))
_ROUTE_PROBES = np.append(0, _rings((0.5, 1.1, 1.7), 16))
_CONTACT_LASTS_S = 10.0
_REVERSE_MPS = 0.15
_FORWARD_MPS = 0.28


def shapes(observes: str) -> dict[str, tuple[int, ...]]:
    state = {"state": (3 + len(_TRAIL_PROBES),)}
    if observes in (PIXELS, DEPTH):
        return {**state, "picture": _PICTURE_SHAPE}
    mapped = {"map": (2 + 2 * len(_GAP_PROBES) + len(_ROUTE_PROBES),)} if observes == MAP else {}
    return {**state, "ranges": (len(HEADINGS_RAD) + _SECTORS,), **mapped}


def as_command(action: Grid) -> Command:
    forward, turn = np.clip(action, -1.0, 1.0).tolist()
    forward_mps = (_FORWARD_MPS + _REVERSE_MPS) * (forward + 1) / 2 - _REVERSE_MPS
    return Command(forward_mps, turn_radps=TURN_RADPS * turn)


def as_action(command: Command) -> tuple[float, float]:
    share = (command.forward_mps + _REVERSE_MPS) / (_FORWARD_MPS + _REVERSE_MPS)
    return clamp(2 * share - 1, 1.0), clamp(command.turn_radps / TURN_RADPS, 1.0)


def as_picture(seen: Frame | DepthImage) -> Grid:
    """Return a small 8-bit grey picture. For depth, brighter is nearer and 0 is unknown."""
    if isinstance(seen, Frame):
        values = cv2.cvtColor(decode(seen.jpeg, "the camera"), cv2.COLOR_BGR2GRAY)
    else:
        metres = np.frombuffer(seen.metres, np.float32).reshape(-1, seen.columns)
        values = np.nan_to_num(255 * 0.4 / np.maximum(metres, 0.4)).astype(np.uint8)
    _, rows, columns = _PICTURE_SHAPE
    return cv2.resize(values, (columns, rows), interpolation=cv2.INTER_AREA)[None]


def read_state(local_map: LocalMap, now: State, lever_m: float) -> Grid:
    """Return the blimp's motion, and how lately it has been at each of two rings of places."""
    velocity = now.level_velocity(lever_m)
    motion = 4 * velocity.real, 8 * velocity.imag, 2 * now.turn_radps
    trail = local_map.trail.take(_cells(local_map, now, _TRAIL_PROBES))
    return np.concatenate([motion, trail**2], dtype=np.float32)


def read_ranges(local_map: LocalMap, now: State, prediction: Prediction) -> Grid:
    """Return the nearness of each clearance, and of the map's obstacles in each sector all round."""
    clearance_m = np.interp(HEADINGS_RAD, prediction.headings_rad, prediction.clearance_m)
    offsets = (local_map.obstacles() - now.level_position) * cmath.rect(1, -now.yaw)
    offsets = offsets[abs(offsets) < _NEAR_M]
    sectors = np.round(np.angle(offsets) * (_SECTORS / math.tau)).astype(int) % _SECTORS
    around_m = np.full(_SECTORS, MAX_CLEARANCE_M)
    np.minimum.at(around_m, sectors, abs(offsets))
    ranges_m = np.concatenate([clearance_m, around_m], dtype=np.float32)
    return 1 / np.maximum(ranges_m, 0.35) - 0.25


def read_map(mapper: Mapper, situation: Situation) -> Grid:
    """Return the last contact's direction and, at rings of places, the planner's view of each."""
    local_map, now = mapper.map, situation.state
    routes = cost_to_new_ground(situation).take(_cells(local_map, now, _ROUTE_PROBES))
    lately = math.exp(-abs(now.stamp - mapper.touched_at) / _CONTACT_LASTS_S)
    contact = cmath.rect(lately, mapper.touched_rad - now.yaw)
    close = _cells(local_map, now, _GAP_PROBES)
    tight, nearer = np.exp(-2 * situation.gap_m.take(close)), np.tanh((routes[0] - routes) / 3)
    parts = (contact.real, contact.imag), tight, 1 - local_map.seen.take(close), nearer
    return np.concatenate(parts, dtype=np.float32)


def _cells(local_map: LocalMap, now: State, probes: Grid) -> Grid:
    return local_map.cells(now.level_position + cmath.rect(1, now.yaw) * probes)
