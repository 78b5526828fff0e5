"""Reads a ROS map: a YAML file and the image that it names, by the rules of Nav2's map_server."""

from __future__ import annotations

import difflib
import math
import warnings
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from fibi_core.errors import FibiError
from fibi_core.media.images import SUFFIXES
from fibi_core.settings.yaml_files import read_yaml
from fibi_sim.world.scene import Array, Place

MAX_PIXELS = 64_000_000

_RESOLUTION_M = 0.001, 1.0
_MAX_ORIGIN_M = 2000.0  # Solids are 32-bit floats, which are 0.2 mm apart out there.
_MODES = "trinary", "scale", "raw"
_NEGATE = {"0": False, "false": False, "1": True, "true": True}
_SAVED_UNKNOWN_GREY = 205
_REQUIRED = "image", "resolution"
_DEFAULTS = {
    "origin": [0.0, 0.0, 0.0],
    "negate": 0,
    "occupied_thresh": 0.65,
    "free_thresh": 0.196,
    "mode": "trinary",
}
_REMEDY = "Give the YAML file that map_saver writes: see docs/own-room.md."


class MapFile(NamedTuple):
    """Holds what a map's YAML file says."""

    path: Path
    image: Path
    image_version: tuple[int, int]
    """The image's time and size tell a cache when it has been edited."""
    resolution_m: float
    origin: Place
    """This is the pose of the image's lower left corner."""
    negate: bool
    occupied_thresh: float
    free_thresh: float
    mode: str


def read_map_file(path: Path) -> MapFile:
    """Read and check the YAML file. Unlike map_server, this needs only `image` and `resolution`."""
    fields = _fields(path)
    image = _find_image(path, str(fields["image"]))
    negate, mode = (str(fields[name]).lower() for name in ("negate", "mode"))
    if negate not in _NEGATE:
        raise FibiError(f"{path}: negate is {negate!r}, but must be 0 or 1.")
    if mode not in _MODES:
        raise FibiError(f"{path}: mode is {mode!r}, but must be one of {', '.join(_MODES)}.")
    occupied = _number(path, "occupied_thresh", fields["occupied_thresh"], 0.0, 1.0)
    free = _number(path, "free_thresh", fields["free_thresh"], 0.0, 1.0)
    if free > occupied:
        raise FibiError(f"{path}: free_thresh is over occupied_thresh. Swap them.")
    resolution_m = _number(path, "resolution", fields["resolution"], *_RESOLUTION_M)
    origin, version = _origin(path, fields["origin"]), image.stat()
    stamp = version.st_mtime_ns, version.st_size
    return MapFile(path, image, stamp, resolution_m, origin, _NEGATE[negate], occupied, free, mode)


def read_cells(file: MapFile) -> tuple[Array, Array]:
    """Return masks of the occupied and of the free pixels, bottom row first. Others are unknown."""
    grey, opaque = _read_image(file.image)
    levels = np.arange(256)
    if file.mode == "raw":
        chance = np.where(levels <= 100, levels / 100, np.nan)
    else:
        chance = (levels if file.negate else 255 - levels) / 255
    is_free = chance <= file.free_thresh
    is_occupied = (chance >= file.occupied_thresh) & ~is_free
    # map_saver paints the unknown in this grey, but writes a free_thresh that reads it back as free.
    if file.mode == "trinary" and not file.negate and grey.max() > _SAVED_UNKNOWN_GREY:
        is_free[_SAVED_UNKNOWN_GREY] = False
    return is_occupied[grey[::-1]] & opaque[::-1], is_free[grey[::-1]] & opaque[::-1]


def _fields(path: Path) -> dict[str, Any]:
    if path.suffix.lower() in SUFFIXES:
        raise FibiError(f"{path}: is only a map's image, which has no scale. {_REMEDY}")
    if not isinstance(document := read_yaml(path), dict):
        raise FibiError(f"{path}: is not a map, which has lines such as 'image: a.pgm'. {_REMEDY}")
    fields = {str(name).strip().lower(): value for name, value in document.items()}
    for name in (*_REQUIRED, *_DEFAULTS):
        others = fields.keys() - {*_REQUIRED, *_DEFAULTS}
        if name not in fields and (close := difflib.get_close_matches(name, others, 1, 0.75)):
            raise FibiError(f"{path}: has '{close[0]}'. Did you mean '{name}'?")
        if name in _REQUIRED and fields.get(name) in (None, ""):
            raise FibiError(f"{path}: has no {name}. {_REMEDY}")
    return _DEFAULTS | fields


def _number(path: Path, name: str, value: Any, low: float, high: float) -> float:
    """Parse a value, as YAML takes `5e-2` for text."""
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not low <= number <= high:
        raise FibiError(
            f"{path}: {name} is {value!r}, but must be a number from {low:g} to {high:g}."
        )
    return number


def _origin(path: Path, value: Any) -> Place:
    if not isinstance(value, list) or len(value) != 3:
        raise FibiError(f"{path}: origin must be [x, y, yaw], in metres and radians.")
    x, y = (_number(path, "origin", each, -_MAX_ORIGIN_M, _MAX_ORIGIN_M) for each in value[:2])
    if str(value[2]).lstrip("-") == "nan":  # A map whose orientation was never set is saved so.
        return Place(x, y, 0.0)
    return Place(x, y, _number(path, "origin's yaw, in radians,", value[2], -6.3, 6.3))


def _find_image(path: Path, name: str) -> Path:
    """Look where the file says, and then beside it, for a map that came from another computer."""
    stated = path.parent / name.replace("\\", "/")
    for image in (stated, path.parent / PureWindowsPath(name).name):
        if image.is_file():
            return image
    raise FibiError(f"{path}: its image {stated} is missing. Put it beside the YAML file.")


def _read_image(path: Path) -> tuple[Array, Array]:
    """Return each pixel's 8-bit grey level, and whether it is fully opaque."""
    too_large = FibiError(f"{path}: has over {MAX_PIXELS:,} pixels. Crop it, or scale it down.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            image = Image.open(path)
        with image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            if image.mode.startswith("I"):  # Pillow would clip 16 bits, and not scale them.
                grey = (np.asarray(image) >> 8).astype(np.uint8)
                return grey, np.ones(grey.shape, bool)
            colour = image.convert("RGBA")
            return np.asarray(colour.convert("L")), np.asarray(colour.getchannel("A")) == 255
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        raise FibiError(f"{path}: is not an image, or is incomplete. Give a PGM or PNG.") from None
