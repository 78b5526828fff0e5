"""Hangs the simulator's targets on a wall: orange squares with a white and black middle."""

from __future__ import annotations

import math
from random import Random

import numpy as np

from fibi_core.errors import FibiError
from fibi_sim.world.proximity import Hull, is_free
from fibi_sim.world.raycast import cast_rays, in_sight
from fibi_sim.world.reachability import CRUISE_HEIGHT_M
from fibi_sim.world.scene import Array, Builder, Kind, Material, Place, World

LABEL = "marker"
SIZE_M = 0.25
SPACING_M = 0.6

_LAYERS = (1.0, "orange"), (0.6, "white"), (0.25, "dark")
_TRIES = 50
_WALL_TRIES = 1000
_WALL_FLATNESS_M = 0.03  # More than a picture frame is.
_FREE_DISTANCES_M = 0.9, 1.5
_START_RANGE_M = (2.0, 4.5)
_MAX_SLANT_RAD = 0.9
_MAX_BEARING_RAD = 0.35


def hang_markers(world: World, hull: Hull, count: int, rng: Random) -> tuple[World, Place]:
    """Return the world with markers on a flat, open wall, and their place, facing along x."""
    stretches = (_stretch_of_wall(world, hull, rng) for _ in range(_WALL_TRIES))
    if not (spot := next(filter(None, stretches), None)):
        raise FibiError(
            "No flat wall here is 1 m long with 2 m of free space in front. Markers need such a wall."
        )
    builder, height_m = Builder(world.materials), CRUISE_HEIGHT_M + rng.uniform(-0.15, 0.15)
    builder.room = world.room_at(spot.x, spot.y)
    for number in range(count):
        place = spot.moved(0.0, SPACING_M * (number - (count - 1) / 2))
        for layer, (share, pattern) in enumerate(_LAYERS):
            side_m, material = SIZE_M * share, builder.material(Material(pattern, 0, 1.0))
            span_z = height_m - side_m / 2, height_m + side_m / 2
            builder.add(place, (0.004 * (1 + layer), side_m), span_z, material, Kind.MARKER)
    return world.extended(builder), spot


def marker_numbers(world: World) -> Array:
    """Return the marker's number plus 1, or 0, for each solid and for the index -1."""
    is_marker = np.append(world.solids["kind"] == Kind.MARKER, False)
    return is_marker * ((np.cumsum(is_marker) - 1) // len(_LAYERS) + 1)


def stage_approach(
    world: World, hull: Hull, count: int, starts: Array, rng: Random
) -> tuple[World, Place, Place]:
    """Return the world with markers, their place, and a start that has them in view."""
    for _ in range(_TRIES):
        hung, spot = hang_markers(world, hull, count, rng)
        if start := _start_in_view(hung, spot, starts, rng):
            return hung, spot, start
    raise FibiError(
        "This building has no wall with enough free space for markers. Give another seed."
    )


def _start_in_view(world: World, spot: Place, starts: Array, rng: Random) -> Place | None:
    """Return one of `starts` that sees the whole markers, from some way off and not aslant."""
    offsets = starts[:, 0] + 1j * starts[:, 1] - complex(spot.x, spot.y)
    slant = abs(np.angle(offsets * np.exp(-1j * spot.yaw)))
    nearest_m, furthest_m = _START_RANGE_M
    fitting = (abs(offsets) > nearest_m) & (abs(offsets) < furthest_m) & (slant < _MAX_SLANT_RAD)
    markers = world.solids[world.solids["kind"] == Kind.MARKER][:: len(_LAYERS)]
    corners = np.array(
        [
            (*Place(m["x"], m["y"], spot.yaw).moved(0.02, across)[:2], m["z"] + up)
            for m in markers
            for across in (-SIZE_M / 2, 0.0, SIZE_M / 2)
            for up in (-SIZE_M / 2, SIZE_M / 2)
        ]
    )
    for x, y, z in rng.sample(starts[fitting].tolist(), int(fitting.sum())):
        if in_sight(world.solids, (x, y, z), corners).all():
            yaw = math.atan2(spot.y - y, spot.x - x)
            return Place(x, y, yaw + rng.uniform(-_MAX_BEARING_RAD, _MAX_BEARING_RAD))
    return None


def _facing_a_wall(world: World, rng: Random) -> Place:
    """Return a place that may face a wall squarely. A map's walls run in any direction."""
    if not world.floor:
        x0, y0, x1, y1 = world.bounds
        return Place(rng.uniform(x0, x1), rng.uniform(y0, y1), rng.randrange(4) * math.pi / 2)
    lengths_m = world.solids["half_x"] * (world.solids["kind"] == Kind.WALL)
    (index,) = rng.choices(range(len(lengths_m)), (lengths_m**2 + 1e-9).tolist())
    x, y, cos, sin, half_m = world.solids[index][["x", "y", "cos", "sin", "half_x"]].item()
    return Place(x, y, math.atan2(sin, cos)).moved(rng.uniform(-half_m, half_m), 0.5, -math.pi / 2)


def _stretch_of_wall(world: World, hull: Hull, rng: Random) -> Place | None:
    origin = _facing_a_wall(world, rng)
    if not world.indoors(complex(origin.x, origin.y)):
        return None
    ahead = np.array([[math.cos(origin.yaw)], [math.sin(origin.yaw)], [0.0]], np.float32)
    casts = [
        cast_rays(world.solids, (*origin.moved(0.0, across)[:2], CRUISE_HEIGHT_M + up), ahead)
        for across in np.linspace(-0.5, 0.5, 7)
        for up in (-0.3, 0.3)
    ]
    distance_m, hit = np.hstack([each[0] for each in casts]), np.hstack([each[1] for each in casts])
    if np.ptp(distance_m) > _WALL_FLATNESS_M or (world.solids["kind"][hit] != Kind.WALL).any():
        return None
    spot = origin.moved(float(distance_m.min()) - 0.01, 0.0, math.pi)
    before = [(*spot.moved(out_m, 0.0)[:2], CRUISE_HEIGHT_M) for out_m in _FREE_DISTANCES_M]
    fits = hit.min() >= 0 and is_free(world.solids, hull, np.array(before), 0.2).all()
    return spot if fits else None
