"""Says what a blimp will find in a map: how much of it is in reach, and which doorways are not."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from fibi_core.reporting.omissions import abridged
from fibi_sim.world.doorways import Doorway, narrow_doorways, needed_width_m
from fibi_sim.world.floor_grid import CELL_M, FloorGrid
from fibi_sim.world.maps.building import read_layout
from fibi_sim.world.proximity import Hull
from fibi_sim.world.reachability import passable_cells, roaming_cells

_DOORWAYS_NAMED = 8
_ACROSS_THRESHOLD_M = np.linspace(-1.0, 1.0, 21)


class Survey(NamedTuple):
    """Holds the findings. Places are in the map's own frame."""

    file: str
    floor_m2: float
    reachable_m2: float
    """The envelope can pass over this much of the floor."""
    apart_m2: float
    specks: int
    needed_width_m: float
    narrow_doorways: list[dict[str, float]]

    def in_words(self) -> list[str]:
        lines = [
            f"{self.file}: the blimp can reach {self.reachable_m2:.0f} m² of its "
            f"{self.floor_m2:.0f} m² of floor."
        ]
        if self.apart_m2:
            lines.append(f"Left out {self.apart_m2:.0f} m² more, which has no opening to the rest.")
        if self.specks:
            lines.append(f"Left out single occupied cells, as noise: {self.specks}.")
        needs = f"The blimp needs doorways of {self.needed_width_m:.2f} m"
        named = ["{width_m:.2f} m at ({x_m}, {y_m})".format(**d) for d in self.narrow_doorways]
        if not named:
            return [*lines, f"{needs}, and no narrower one was found."]
        return [*lines, f"{needs}, so it cannot pass these: {abridged(named, _DOORWAYS_NAMED)}."]


def _costliest_first(floor: FloorGrid, hull: Hull) -> list[Doorway]:
    """Return the narrow doorways, starting with those that shut the blimp out of most floor."""
    roamed, passable = roaming_cells(floor, hull), passable_cells(floor, hull)
    labels = cv2.connectedComponents((passable & ~roamed).view(np.uint8), connectivity=4)[1]
    sizes = np.bincount(labels[labels > 0], minlength=1)

    def cells_beyond(doorway: Doorway) -> int:
        way = doorway.middle + 1j * doorway.across / doorway.width_m * _ACROSS_THRESHOLD_M
        return int(sizes[floor.read(labels, way)].max()) if floor.read(roamed, way).any() else -1

    return sorted(narrow_doorways(floor, hull), key=cells_beyond, reverse=True)


def survey(path: str, hull: Hull) -> Survey:
    """Survey a map's YAML file, or refuse it if this blimp cannot fly there."""
    floor, specks, apart_m2 = read_layout(path).cleaned
    elsewhere = (~roaming_cells(floor, hull)).view(np.uint8)
    away_m = cv2.distanceTransform(elsewhere, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * CELL_M
    reachable_m2 = int((floor.cells & (away_m <= hull.radius_m + CELL_M)).sum()) * CELL_M**2
    doorways = [
        {
            "x_m": round(doorway.middle.real, 1),
            "y_m": round(doorway.middle.imag, 1),
            "width_m": round(doorway.width_m, 2),
        }
        for doorway in _costliest_first(floor, hull)
    ]
    areas_m2 = (round(each, 1) for each in (floor.area_m2, reachable_m2, apart_m2))
    floor_m2, reachable_m2, apart_m2 = areas_m2
    return Survey(path, floor_m2, reachable_m2, apart_m2, specks, needed_width_m(hull), doorways)
