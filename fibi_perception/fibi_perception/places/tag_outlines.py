"""Finds the dark, four-sided patches of a picture that look like one of the tags.

This is the cheap first step, which every frame pays for. It lets some wrong patches through.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

import cv2
import numpy as np

from fibi_core.optics.lens import Array
from fibi_core.tags import CELLS, TAG_IDS, black_cells

SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], np.float32) * CELLS / 2
"""A tag's corners, clockwise from its top left, in cells from its centre."""

_WINDOW_PX = 7
_DARKER_BY = 4  # Grey levels, under the mean of the window.
_LEAST_HEIGHT_PX = 6
_LEAST_WIDTH_PX = 4
_SHORTEST_OUTLINE_PX = 2 * (_LEAST_HEIGHT_PX + _LEAST_WIDTH_PX) - 4
_MAX_ASPECT = 2.6
_LEAST_FILL = 0.7  # The share of its rectangle that a patch's hull fills.
_PERSPECTIVE_FROM_PX = 16  # A smaller patch has corners too round to tell from a rectangle's.
_CORNER_TOLERANCE = 0.15  # As a share of a side.
_OUTLINE_INSET_PX = 0.35  # An outline runs through the centres of dark pixels, inside their edge.
_FROM_MIDDLE = np.eye(len(SQUARE), dtype=np.float32) - 1 / len(SQUARE)
_LEAST_MATCH = 0.65
_LEAST_CODE_CONTRAST = 0.2
_LIGHTEST_INK = 0.5  # As a share of the light of the paper.

# A patch is sampled in the middle of each cell, and in the white margin all round.
_MARGIN_AT = CELLS / 2 + 0.4
_SAMPLES = np.array([-_MARGIN_AT, *(np.arange(CELLS) - (CELLS - 1) / 2), _MARGIN_AT])
_GRID = np.stack(np.meshgrid(_SAMPLES, _SAMPLES), axis=-1).reshape(1, -1, 2).astype(np.float32)


class Outline(NamedTuple):
    """Holds a patch's corners in pixels, in the order of `SQUARE`, and the tag it is most like."""

    tag_id: int
    corners: Array


def find_outlines(grey: Array) -> list[Outline]:
    """Return the few patches that look most like tags, the best first."""
    dark = cv2.adaptiveThreshold(
        grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, _WINDOW_PX, _DARKER_BY
    )
    contours, _ = cv2.findContours(dark, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    found = (_corners(each) for each in contours if len(each) >= _SHORTEST_OUTLINE_PX)
    if not (quads := [each for each in found if each is not None]):
        return []
    grids = [cv2.perspectiveTransform(_GRID, cv2.getPerspectiveTransform(SQUARE, q)) for q in quads]
    samples = cv2.remap(grey, np.vstack(grids), None, cv2.INTER_LINEAR)
    light, (patterns, codes) = np.square(samples, dtype=np.float32), _templates()
    matches = _standardised(light) @ patterns.T
    likest = matches.argmax(axis=1)
    # Any dark patch matches a tag's border, so the code's own cells must differ too.
    coded = (light * codes[likest]).sum(axis=1) > _LEAST_CODE_CONTRAST * np.ptp(light, axis=1)
    inked = light.min(axis=1) < _LIGHTEST_INK * light.max(axis=1)
    best = matches.max(axis=1) * (coded & inked)
    return [
        Outline(TAG_IDS[likest[index] // 4], np.roll(quads[index], likest[index] % 4, axis=0))
        for index in np.argsort(-best)[: len(TAG_IDS)]
        if best[index] > _LEAST_MATCH
    ]


def _corners(contour: Array) -> Array | None:
    """Return a contour's four corners, clockwise, or None if it cannot be a tag's."""
    if not _could_be_a_tag(*cv2.boundingRect(contour)[2:]):
        return None
    if cv2.contourArea(contour, oriented=True) >= 0:  # This runs round a hole.
        return None
    hull = cv2.convexHull(contour)
    centre, (width, height), angle = cv2.minAreaRect(hull)
    if not _could_be_a_tag(width + 1, height + 1):
        return None
    if cv2.contourArea(hull) < _LEAST_FILL * width * height:
        return None
    short, long = sorted((width + 1, height + 1))
    if long >= _PERSPECTIVE_FROM_PX:
        corners = cv2.approxPolyDP(hull, _CORNER_TOLERANCE * short, True)[:, 0].astype(np.float32)
        if len(corners) == len(SQUARE):
            return np.asarray(corners + _FROM_MIDDLE @ corners * (2 * _OUTLINE_INSET_PX / long))
    size = width + 2 * _OUTLINE_INSET_PX, height + 2 * _OUTLINE_INSET_PX
    return cv2.boxPoints((centre, size, angle))


def _could_be_a_tag(width_px: float, height_px: float) -> bool:
    short, long = (width_px, height_px) if width_px < height_px else (height_px, width_px)
    return short >= _LEAST_WIDTH_PX and _LEAST_HEIGHT_PX <= long <= _MAX_ASPECT * short


def _standardised(rows: Array) -> Array:
    """Return rows of zero mean and unit length, whose products are then correlations."""
    rows = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6))


@functools.cache
def _templates() -> tuple[Array, Array]:
    """Return the samples that each tag would give in each of its four turns, and their weights.

    The weights give the mean of the code's white cells, less the mean of its black ones.
    """
    turned = np.array([np.rot90(black_cells(i), turns) for i in TAG_IDS for turns in range(4)])
    white = np.pad(~turned, ((0, 0), (1, 1), (1, 1)), constant_values=True).reshape(len(turned), -1)
    code = np.pad(np.ones((CELLS - 2, CELLS - 2), bool), 2).ravel()
    whites, blacks = (cells / cells.sum(axis=1)[:, None] for cells in (white & code, ~white & code))
    return _standardised(white.astype(np.float32)), (whites - blacks).astype(np.float32)
