"""Measures a lens from pictures of a printed checkerboard, and draws the sheet to print."""

from __future__ import annotations

import contextlib
import itertools
import math
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from fibi_core.errors import FibiError
from fibi_core.media import images
from fibi_core.settings.schema import checked, specs
from fibi_sensors.camera import NONE, TOPIC, CameraSettings, FrameEncoder, LensSettings
from fibi_sensors.capture import capture_frames

CORNERS = 9, 6
"""Counts the corners where four squares meet: across, and down."""

_SQUARE_MM = 22  # The sheet then fits both A4 and Letter. No result depends on the printed size.
_BORDER_MM = 16
_MAX_WIDTH_PX = 960  # Larger pictures are shrunk, since the search is slow.
_NEW_VIEW = 0.05  # The corners have moved by this share of the picture's width.
_LEAST_VIEWS = 8
_MOST_VIEWS = 60  # The fit's time grows with their cube.
_LIVE_VIEWS = 25
_LIVE_S = 120.0
_STALE_S = 1.0  # A slow computer skips the frames that have waited for longer.
_EDGE = 0.15  # Of the picture. Distortion is only known as far out as the board has been.
_LEAST_TILT_RAD = math.radians(
    20
)  # Between views. Square on, near and wide looks like far and narrow.
_BLURRED = 3.0  # Times the usual error of a view.
_MOST_ERROR = 0.002  # Of the picture's width, RMS.
_MOST_FOCAL_ERROR = 0.02
_MODEL = cv2.CALIB_FIX_ASPECT_RATIO | cv2.CALIB_FIX_K3  # `lens` has square pixels.


class Views(NamedTuple):
    """Holds the board's corners in each picture, and the pictures' width and height."""

    corners: list[NDArray[Any]]
    size: tuple[int, int]

    @property
    def edges_missed(self) -> list[str]:
        shares = np.reshape(self.corners, (-1, 2)) / self.size
        gaps = *shares.min(axis=0, initial=1.0), *(1 - shares.max(axis=0, initial=0.0))
        edges = "left", "top", "right", "bottom"
        return [edge for edge, gap in zip(edges, gaps, strict=True) if gap > _EDGE]


def sheet_svg() -> str:
    columns, rows = (count + 1 for count in CORNERS)
    width, height = (count * _SQUARE_MM + 2 * _BORDER_MM for count in (columns, rows))
    squares = "".join(
        f'<rect x="{_BORDER_MM + column * _SQUARE_MM}" y="{_BORDER_MM + row * _SQUARE_MM}" '
        f'width="{_SQUARE_MM}" height="{_SQUARE_MM}"/>\n'
        for column, row in itertools.product(range(columns), range(rows))
        if (column + row) % 2 == 0
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}mm" height="{height}mm" '
        f'viewBox="0 0 {width} {height}">\n<style>@page {{size: landscape; margin: 10mm}}</style>\n'
        f'<rect width="{width}" height="{height}" fill="white"/>\n{squares}</svg>\n'
    )


def watch_camera(
    settings: CameraSettings, begin: Callable[[], None], show: Callable[[str], None]
) -> Views:
    """Collect views from the camera, flipped and sized as in flight, until there are enough."""
    if settings.source == NONE or settings.source.startswith(TOPIC):
        raise FibiError(
            "Another node has the camera. Record the checkerboard with `fibi collect`, and give "
            "that bag to --lens."
        )
    encoder, end = FrameEncoder(settings), time.monotonic() + _LIVE_S
    begin()
    with contextlib.closing(capture_frames(settings)) as source:
        frames = itertools.takewhile(lambda _: time.monotonic() < end, source)
        pictures = (
            images.decode(encoder.encode(picture), "the camera")
            for age_s, picture in frames
            if age_s <= _STALE_S
        )
        return collect_views(pictures, show, _LIVE_VIEWS)


def collect_views(
    pictures: Iterable[images.Image], show: Callable[[str], None], enough: float = math.inf
) -> Views:
    """Keep each picture's corners, unless the board has been seen in that place already."""
    views = Views([], (1, 1))
    for picture in pictures:
        grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        if (scale := _MAX_WIDTH_PX / grey.shape[1]) < 1:
            grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        found, corners = cv2.findChessboardCornersSB(grey, CORNERS, flags=cv2.CALIB_CB_ACCURACY)
        if found:
            size, corners = (grey.shape[1], grey.shape[0]), corners.reshape(-1, 2)
            if views.corners and size != views.size:
                raise FibiError(
                    "The pictures differ in size. Give pictures from one camera, all with the "
                    "same orientation."
                )
            moves = (np.linalg.norm(corners - old, axis=1).mean() for old in views.corners)
            if min(moves, default=math.inf) > _NEW_VIEW * size[0]:
                views = Views([*views.corners, corners], size)
        missed = views.edges_missed
        show(
            f"{len(views.corners)} views"
            + f". Edges still needed: {', '.join(missed)}" * bool(missed)
        )
        if len(views.corners) >= enough and not missed:
            break
    return views


def fit_lens(views: Views) -> tuple[LensSettings, str]:
    """Return the lens, and a sentence on how well it fits. Views that leave it unsure are refused."""
    (width, height), count = views.size, len(views.corners)
    if count < _LEAST_VIEWS:
        raise FibiError(
            f"The checkerboard was found in {count} different places, and {_LEAST_VIEWS} are "
            "needed. Show all of the sheet from `fibi calibrate --sheet`, in good light. It "
            "should fill over a third of the view."
        )
    if missed := views.edges_missed:
        raise FibiError(f"The checkerboard must also come near these edges: {', '.join(missed)}.")
    corners = views.corners[:: math.ceil(count / _MOST_VIEWS)]
    view_errors = _calibrated(corners, views.size)[-1].ravel()
    corners = list(itertools.compress(corners, view_errors <= _BLURRED * np.median(view_errors)))
    error_px, matrix, distortion, turns, _, deviations, *_ = _calibrated(corners, views.size)
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in turns])
    (focal, _, centre_x), (_, _, centre_y), _ = matrix.tolist()
    if error_px > _MOST_ERROR * width:
        raise FibiError(
            f"No lens fits these views: the smallest error is {error_px:.1f} pixels. Keep the "
            "sheet flat, and move it slowly. For a fisheye, use ROS's camera_calibration: see "
            "docs/lenses.md."
        )
    tilted = abs(normals @ normals.T).min() < math.cos(_LEAST_TILT_RAD)
    if not (tilted and deviations.ravel()[:2].max() < _MOST_FOCAL_ERROR * focal):
        raise FibiError(
            "These views are too similar to measure the lens. Tilt the checkerboard more, in each "
            "direction."
        )
    fov_deg = math.degrees(2 * math.atan(width / 2 / focal))
    values = fov_deg, (centre_x + 0.5) / width, (centre_y + 0.5) / height, *distortion.ravel()[:5]
    known, where = specs(LensSettings), "No usual lens fits these views"
    named = zip(known, values, strict=True)
    lens = LensSettings(*(checked(known, name, round(float(v), 4), where) for name, v in named))
    return lens, (
        f"Lens: {fov_deg:.1f} degrees wide, from {len(corners)} views of {width} by {height} "
        f"pixels, with an error of {error_px:.2f} pixels."
    )


def _calibrated(corners: list[NDArray[Any]], size: tuple[int, int]) -> Any:
    board = np.zeros((math.prod(CORNERS), 3), np.float32)
    board[:, :2] = np.indices(CORNERS).T.reshape(-1, 2)
    return cv2.calibrateCameraExtended(
        [board] * len(corners), corners, size, np.eye(3), np.zeros(5), flags=_MODEL
    )
