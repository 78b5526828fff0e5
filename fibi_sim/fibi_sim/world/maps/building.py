"""Builds the world of a ROS map. The map gives the walls, and the seed the materials and the light."""

from __future__ import annotations

import cmath
import functools
import math
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from fibi_core.errors import FibiError
from fibi_sim.world import walls
from fibi_sim.world.floor_grid import CELL_M, FloorGrid
from fibi_sim.world.furniture import pick_material
from fibi_sim.world.maps.cleaning import Cleaned, clean
from fibi_sim.world.maps.map_file import MapFile, read_map_file
from fibi_sim.world.maps.outlines import Outline, trace
from fibi_sim.world.scene import Builder, Kind, Lamp, Material, Place, Rect, World
from fibi_sim.world.textures import carnival

MAX_WALLS = 15_000

_BAY_CELLS = 90  # Each square bay has a lamp, as each room of a home has.
_BAY_M = _BAY_CELLS * CELL_M
_LAMP_CLEARANCE_M = 1.0
_FACE_M = 0.02  # Each side of a wall that is one cell thick has its own face.
_OVERLAP_M = 0.001  # No ray may slip between two faces.
_LARGEST_FURNITURE_M = 3.0
_SHORTEST_DECORATED_M = 2.1
_ACCENT_CHANCE = 0.2
_HANGING_CHANCE = 0.6
_PALETTE_SIZE = 6
_HANGINGS = 12
_FURNITURE_PATTERNS = "panels", "wood", "wood", "plain", "books", "dark"


class Layout(NamedTuple):
    """Holds all of a building that does not depend on the seed."""

    cleaned: Cleaned
    outlines: list[Outline]
    bays: dict[Rect, complex]
    """Each bay that has some floor is listed, with the place of its lamp."""


def read_layout(path: str) -> Layout:
    """Return the layout of a map's YAML file. It is traced again only if the map has changed."""
    return _layout(read_map_file(Path(path).expanduser()))


@functools.lru_cache(maxsize=2)
def _layout(file: MapFile) -> Layout:
    cleaned = clean(file)
    outlines = trace(cleaned.floor, file.resolution_m)
    if (count := sum(len(outline.corners) for outline in outlines)) > MAX_WALLS:
        raise FibiError(
            f"{file.path}: has {count:,} wall segments, and the limit is {MAX_WALLS:,}. "
            "Crop the image, or erase its noise."
        )
    return Layout(cleaned, outlines, _bays(cleaned.floor))


def building(path: str, seed: int, look: str = "standard") -> World:
    """Return a map's world. A map has no heights, so all that it shows reaches the ceiling."""
    layout, rng, builder = read_layout(path), Random(f"map {seed}"), Builder()
    ceiling_m = rng.uniform(2.4, 3.0)
    # A whole number of repeats to a bay hides the joints between bays.
    floor, ceiling = (
        builder.material(Material(rng.choice(patterns), rng.getrandbits(32), _BAY_M / repeats))
        for patterns, repeats in ((walls.FLOORS, rng.randint(3, 5)), (walls.CEILINGS, 2))
    )
    size = _BAY_M + _OVERLAP_M, _BAY_M + _OVERLAP_M
    for builder.room, bay in enumerate(layout.bays):
        centre = Place((bay.x0 + bay.x1) / 2, (bay.y0 + bay.y1) / 2, 0.0)
        builder.add(centre, size, (-0.5, 0.0), floor, Kind.FLOOR)
        builder.add(centre, size, (ceiling_m, ceiling_m + 0.5), ceiling, Kind.CEILING)
    mason = _Mason(builder, rng, layout, ceiling_m)
    for outline in layout.outlines:
        mason.build(outline)
    light = walls.pick_lamp(rng, Rect(0.0, 0.0, 0.0, 0.0), ceiling_m)
    lamps = tuple(_lamp_like(light, place, rng) for place in layout.bays.values())
    materials = carnival(builder.materials) if look == "carnival" else tuple(builder.materials)
    rooms, grid = tuple(layout.bays), layout.cleaned.floor
    return World(builder.solids(), materials, rooms, lamps, ceiling_m, floor=grid)


def _lamp_like(lamp: Lamp, place: complex, rng: Random) -> Lamp:
    """Return a lamp of the same kind. No wall parts two bays, so their light may differ but little."""
    blue, green, red = (np.array(lamp.colour) * rng.uniform(0.92, 1.08)).round(3).tolist()
    return Lamp((place.real, place.imag, lamp.position[2]), (blue, green, red), lamp.ambient)


def _bays(floor: FloorGrid) -> dict[Rect, complex]:
    """Divide the floor into squares, and put each one's lamp in the open, near its middle."""
    bays = {}
    for row in range(0, floor.cells.shape[0], _BAY_CELLS):
        for column in range(0, floor.cells.shape[1], _BAY_CELLS):
            window = slice(row, row + _BAY_CELLS), slice(column, column + _BAY_CELLS)
            bay = FloorGrid(floor.cells[window], floor.corner + CELL_M * complex(column, row))
            if len(places := bay.points(bay.cells)):
                off_middle_m = abs(places - bay.corner - _BAY_M * (0.5 + 0.5j))
                open_m = np.minimum(floor.clearance_m[window][bay.cells], _LAMP_CLEARANCE_M)
                x, y = bay.corner.real, bay.corner.imag
                best = (open_m - off_middle_m / 10).argmax()
                bays[Rect(x, y, x + _BAY_M, y + _BAY_M)] = complex(places[best])
    return bays


class _Mason:
    """Builds outlines from a few materials, since each material takes time to paint."""

    def __init__(self, builder: Builder, rng: Random, layout: Layout, ceiling_m: float) -> None:
        self._builder, self._rng, self._ceiling_m = builder, rng, ceiling_m
        self._middles = np.array([complex(b.x0 + b.x1, b.y0 + b.y1) / 2 for b in layout.bays])
        paints, self._accents, self._furniture = (
            [pick_material(builder, rng, patterns, 1.0) for _ in range(_PALETTE_SIZE)]
            for patterns in (walls.PAINTS, walls.ACCENTS, _FURNITURE_PATTERNS)
        )
        self._paints = [rng.choice(paints) for _ in layout.bays]
        self._trim = pick_material(builder, rng, walls.TRIMS, 1.0)
        self._skirting_m = rng.uniform(0.06, 0.14)
        hangings = [walls.pick_hanging(rng) for _ in range(_HANGINGS)]
        self._hangings = [(each, each.pick_materials(builder, rng)) for each in hangings]

    def build(self, outline: Outline) -> None:
        is_furniture = outline.is_island and outline.span_m < _LARGEST_FURNITURE_M
        finish = self._rng.choice(self._furniture)
        for start, end in zip(outline.corners, np.roll(outline.corners, -1), strict=True):
            # A solid is lit by one lamp, so a long wall is built in parts.
            parts = math.ceil(abs(end - start) / _BAY_M)
            for part in range(parts):
                step = (end - start) / parts
                wall = self._wall(start + part * step, step)
                if is_furniture:
                    self._face(wall, finish, Kind.FURNITURE)
                    continue
                if part == 0:
                    accent = wall.length > _SHORTEST_DECORATED_M and self._chance(_ACCENT_CHANCE)
                    paint = self._paints[self._builder.room]
                    finish = self._rng.choice(self._accents) if accent else paint
                self._face(wall, finish, Kind.WALL)
                self._decorate(wall)

    def _wall(self, start: complex, step: complex) -> walls.Wall:
        """Return a stretch of wall, and have the builder light it from the bay before it."""
        before = start + step / 2 + 2j * CELL_M * step / abs(step)
        self._builder.room = int(abs(self._middles - before).argmin())
        return walls.Wall(Place(start.real, start.imag, cmath.phase(step)), abs(step), [], _FACE_M)

    def _face(self, wall: walls.Wall, material: int, kind: Kind) -> None:
        span = -_OVERLAP_M, wall.length + _OVERLAP_M
        wall.add(self._builder, span, (0.0, self._ceiling_m), 0.0, material, kind)

    def _decorate(self, wall: walls.Wall) -> None:
        wall.add(self._builder, (0.0, wall.length), (0.0, self._skirting_m), 0.012, self._trim)
        if wall.length > _SHORTEST_DECORATED_M and self._chance(_HANGING_CHANCE):
            hanging, materials = self._rng.choice(self._hangings)
            start = self._rng.uniform(0.1, wall.length - hanging.width_m - 0.1)
            wall.hang(self._builder, hanging, start, materials)

    def _chance(self, chance: float) -> bool:
        return self._rng.random() < chance
