"""Brings any camera's frames to the view that a network was trained on, and its answers back.

A network judges distance by how large things look and where they stand in the picture, so it is right
only through its own lens. What a wider camera sees beyond that view is cut off. What a narrower one
lacks is filled in, and nothing is reported there.
"""

from __future__ import annotations

import functools
import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from fibi_core.errors import FibiError
from fibi_core.media.images import Image
from fibi_core.optics import lens
from fibi_core.signals import Box, Optics
from fibi_perception.models.manifest import COLLISION, DEPTH, Manifest
from fibi_perception.models.runtime import Array, shrink, shrink_to

_OWN_TOLERANCE = 0.05
"""A lens is as good as the network's own if no ray strays by more than this share of half the view."""

_INSIDE_RAD = math.radians(3.0)  # A heading is at least this far inside the real picture.
_FADE_SHARE = 1 / 8  # Of the height, over which the filling above and below turns to blur.
_BLUR_SHARES = 0.21, 0.32  # Of the width and the height.
_REMAP_LIMIT_PX = 32_000  # OpenCV's.
_COARSE_PX = 160


def own_view(manifest: Manifest) -> Optics:
    """Return the lens that a network was trained for, at the network's size."""
    # These two are taught by 4:3 frames, squeezed to their size. The others, by square pixels.
    columns, rows = (
        (4, 3) if manifest.task in (COLLISION, DEPTH) else (manifest.width, manifest.height)
    )
    ideal = Optics.ideal(columns, rows, manifest.fov_rad)
    return lens.resized(ideal, (manifest.height, manifest.width))


def guessed_lens(shape: tuple[int, ...], fov_rad: float, aspect: float = 4 / 3) -> Optics:
    """Take a frame of an unknown lens for the largest crop, of its shape, of the usual view."""
    share = min(shape[1] / shape[0] / aspect, 1.0)
    ideal = Optics.ideal(shape[1], shape[0], 2 * math.atan(share * math.tan(fov_rad / 2)))
    return ideal._replace(distortion_model="")


def known_lens(camera: Optics | None) -> Optics | None:
    """Return a lens without its stamp, so that it can key a cache, or None if it is unknown."""
    return camera._replace(stamp=0.0) if camera and camera.fov_rad else None


def viewport_for(camera: Optics | None, shape: tuple[int, ...], manifest: Manifest) -> Viewport:
    """Return the way from frames of that lens and shape to the network's own view."""
    return _viewport_for(known_lens(camera), shape[:2], manifest)


@functools.lru_cache(maxsize=16)
def _viewport_for(camera: Optics | None, shape: tuple[int, int], manifest: Manifest) -> Viewport:
    view = own_view(manifest)
    aspect = view.width / view.matrix[0] / (view.height / view.matrix[4])
    camera = lens.checked(camera or guessed_lens(shape, manifest.fov_rad, aspect), "camera_info")
    if not _inside(lens.shares_of(camera, (0.0, 0.0))).all():
        raise FibiError("The camera's optical centre is outside its picture. Calibrate it again.")
    outline = _outline((0.0, 0.0, 1.0, 1.0))
    stray = abs(lens.tangents(camera, outline) - lens.tangents(view, outline)).max()
    is_own = stray < _OWN_TOLERANCE * math.tan(manifest.fov_rad / 2)
    return Viewport(camera, camera if is_own else view, shape, manifest)


def _outline(box: Box) -> Array:
    """List a box's corners, and the middles of its sides and of itself."""
    left, top, right, bottom = box
    return np.dstack(np.meshgrid(np.linspace(left, right, 3), np.linspace(top, bottom, 3)))


def _inside(shares: Array) -> Array:
    within = (shares >= 0) & (shares <= 1)
    return np.asarray(within[..., 0] & within[..., 1])


class Viewport:
    """Turns frames of one lens and shape into pictures through another lens, at a network's size."""

    def __init__(
        self, camera: Optics, optics: Optics, shape: tuple[int, ...], manifest: Manifest
    ) -> None:
        self.camera, self.shape, self._manifest = camera, shape, manifest
        self.optics = optics
        """The lens of the network's picture."""
        self.is_resize = camera == optics
        """Whether that picture is just the whole frame, resized."""
        self.seen = self.sees(lens.pixel_centres(manifest.cells)).reshape(manifest.cells)
        """For each cell of a map, whether it shows the real picture."""
        self.has_filling = not self.seen.all()
        self._ways_onto_frame: dict[object, tuple[Array, Array]] = {}

    def picture(self, image: Image) -> Image:
        """Make the network's picture of a frame."""
        if self.is_resize:
            return shrink(image, self._manifest)
        size, sources = self._sources
        small = shrink_to(image, *size)
        if not self.has_filling:
            return cv2.remap(small, sources, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        if self._manifest.task not in (COLLISION, DEPTH):  # A mirror would show a thing twice.
            flat = cv2.mean(small)
            return cv2.remap(
                small, sources, None, cv2.INTER_LINEAR, None, cv2.BORDER_CONSTANT, flat
            )
        # A room mirrored sideways is still a room. Mirrored upright, it has a false floor's edge.
        mirrored = cv2.remap(small, sources, None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
        window = np.ceil(np.multiply(_BLUR_SHARES, mirrored.shape[1::-1])).astype(int).tolist()
        picture, reach = mirrored.copy(), window[1] // 2
        for start, stop in self._faded_rows:
            first, fade = max(start - reach, 0), self._fade[start:stop]
            blurred = cv2.blur(mirrored[first : stop + reach], window)[start - first : stop - first]
            picture[start:stop] = cv2.blendLinear(blurred, mirrored[start:stop], fade, 1 - fade)
        return picture

    def from_frame(self, values: Array, shape: tuple[int, ...]) -> Array:
        """Carry a float map of the frame, such as its depth, into the view. NaN is unseen."""
        shares = np.nan_to_num(self._to_frame(lens.pixel_centres(shape)), nan=-1.0)
        columns, rows = (shares * values.shape[::-1]).astype(int).T
        taken = values[rows.clip(0, len(values) - 1), columns.clip(0, values.shape[1] - 1)]
        return np.where(_inside(shares), taken, np.float32("nan")).reshape(shape[:2])

    def onto_frame(
        self,
        values: Array,
        shape: tuple[int, ...],
        outside: float,
        interpolation: int = cv2.INTER_LINEAR,
    ) -> Array:
        """Carry a map of the view onto the frame, at `shape`. Beyond the view, it is `outside`."""
        if self.is_resize:
            return cv2.resize(values, shape[1::-1], interpolation=interpolation)
        if (shapes := (values.shape[:2], shape[:2])) not in self._ways_onto_frame:
            shares: Array = cv2.resize(self._frame_in_view, shape[1::-1])
            sources = np.nan_to_num(shares * np.array(values.shape[1::-1], np.float32) - 0.5)
            self._ways_onto_frame[shapes] = sources, ~_inside(shares)
        sources, beyond = self._ways_onto_frame[shapes]
        carried = cv2.remap(values, sources, None, interpolation, None, cv2.BORDER_REPLICATE)
        carried[beyond] = outside
        return carried

    def sees(self, shares: ArrayLike) -> Array:
        """Say whether each place, in shares of the view, is both in the view and in the frame."""
        places = np.reshape(shares, (-1, 2))
        return _inside(places) & _inside(self._to_frame(places))

    def box_in_frame(self, box: Box) -> Box:
        if self.is_resize:
            return box
        outline = self._to_frame(_outline(box)).clip(0, 1)
        (left, top), (right, bottom) = (
            np.nanmin(outline, 0).tolist(),
            np.nanmax(outline, 0).tolist(),
        )
        return left, top, right, bottom

    @functools.cached_property
    def share_of_frame(self) -> float:
        """How much of the frame is in the view."""
        return 1.0 if self.is_resize else float(_inside(self._frame_in_view).mean())

    @functools.cached_property
    def head_headings_rad(self) -> tuple[float, ...]:
        """Where each of the network's heads looks. A head watches a column of the picture."""
        own_rad = self._manifest.fov_rad
        spread = math.tan((self.optics.fov_rad or own_rad) / 2) / math.tan(own_rad / 2)
        headings_rad = self._manifest.headings_rad
        if math.isclose(spread, 1):
            return headings_rad
        return tuple(math.atan(spread * math.tan(heading)) for heading in headings_rad)

    @functools.cached_property
    def headings_rad(self) -> tuple[float, ...]:
        """The heads' headings, drawn together as far as it takes for the frame to show them all."""
        sides = lens.tangents(self.camera, ((0.0, 0.5), (1.0, 0.5)))[:, 0]
        half_rad = float(np.arctan(np.nan_to_num(abs(sides), nan=math.inf).min()))
        most_rad = max(half_rad - _INSIDE_RAD, half_rad / 2)
        widest_rad = max(map(abs, self.head_headings_rad), default=0.0)
        if self.is_resize or widest_rad <= most_rad:
            return self.head_headings_rad
        return tuple(heading * most_rad / widest_rad for heading in self.head_headings_rad)

    def _to_frame(self, shares: Array) -> Array:
        if self.is_resize:
            return shares
        return lens.shares_of(self.camera, lens.tangents(self.optics, shares))

    @functools.cached_property
    def _sources(self) -> tuple[tuple[int, int], Array]:
        """The size to halve a frame to, and the place in that of each pixel of the picture."""
        shape = self._manifest.height, self._manifest.width
        frame, view = lens.resized(self.camera, self.shape), lens.resized(self.optics, shape)
        finer = min(frame.matrix[0] / view.matrix[0], frame.matrix[4] / view.matrix[4])
        halvings = max(math.floor(math.log2(finer) + 1e-9), 0)
        rows, columns = (min(max(side >> halvings, 1), _REMAP_LIMIT_PX) for side in self.shape)
        shares = np.nan_to_num(self._to_frame(lens.pixel_centres(shape)), nan=-1.0).clip(-8, 8)
        sources = shares * (columns, rows) - 0.5
        return (columns, rows), sources.astype(np.float32).reshape(*shape, 2)

    @functools.cached_property
    def _fade(self) -> Array:
        """From 0 in the real picture, to 1 well above and below it."""
        (_, rows), sources = self._sources
        is_filling = abs(sources[..., 1] + 0.5 - rows / 2) > rows / 2
        depth_px = cv2.distanceTransform(is_filling.astype(np.uint8), cv2.DIST_C, 3)
        return np.minimum(depth_px / np.float32(_FADE_SHARE * len(depth_px)), 1)

    @functools.cached_property
    def _faded_rows(self) -> list[list[int]]:
        """The start and stop of each band of rows that has filling. Only those need blurring."""
        edges = np.flatnonzero(np.diff(self._fade.any(axis=1), prepend=False, append=False))
        return list(edges.reshape(-1, 2).tolist())

    @functools.cached_property
    def _frame_in_view(self) -> Array:
        """For each point of a coarse grid on the frame, its place in shares of the view."""
        shape = tuple(min(side, _COARSE_PX) for side in self.shape)
        shares = lens.shares_of(self.optics, lens.tangents(self.camera, lens.pixel_centres(shape)))
        return shares.astype(np.float32).reshape(*shape, 2)
