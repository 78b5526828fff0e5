"""Reads the parts of a photo set's folder: `rgb/`, `depth/` and `K.txt`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from fibi_core.errors import FibiError
from fibi_core.media import images
from fibi_core.signals import Optics

MATRIX_FILE = "K.txt"
POSES_FILE = "poses.txt"
MAX_TEXT_BYTES = 100_000_000

_MATRIX_REMEDY = f"Write the photos' camera matrix in {MATRIX_FILE}, as 3 rows of 3 numbers."
# How far an optical centre may be from the middle, as a share of the picture: either way, and both.
_OFF_CENTRE_SHARE = 0.1
_BOTH_OFF_CENTRE_SHARE = 0.045


class TrueDepth(NamedTuple):
    """Holds a photo's depth along the optical axis, with NaN where it is unknown."""

    metres: NDArray[Any]
    metric: bool
    """Whether it is really in metres, as that from a 16-bit file is."""


def set_folder(folder: Path) -> Path:
    """Return the folder that holds a set, given its `rgb/`. Any other is returned as it is."""
    if folder.name == "rgb":
        return folder.parent
    return folder.absolute().parent if folder.absolute().name == "rgb" else folder


def no_lens(folder: Path) -> FibiError:
    return FibiError(f"{folder}: has no {MATRIX_FILE} or ost.yaml. {_MATRIX_REMEDY}")


def natural_order(path: Path) -> str:
    """Return a key by which 2.jpg sorts before 10.jpg."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(24), path.name.casefold())


def photos_in(folder: Path) -> list[Path]:
    files = sorted((folder / "rgb").glob("[!.]*"), key=natural_order)
    return [path for path in files if images.is_readable_kind(path)]


def read_numbers(path: Path, count: int, remedy: str) -> NDArray[Any]:
    """Read numbers that are parted by spaces, line breaks or commas. A `#` starts a comment."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise ValueError("is over 100 MB")
        text = re.sub("#.*", "", path.read_text(encoding="utf-8-sig"))
        numbers = np.array(text.replace(",", " ").split(), float)
        if numbers.size != count or not count or not np.isfinite(numbers).all():
            raise ValueError(f"holds {np.isfinite(numbers).sum()} numbers, not {count}")
    except UnicodeDecodeError:
        raise FibiError(f"{path}: is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, ValueError) as error:
        raise FibiError(f"{path}: {getattr(error, 'strerror', error)}. {remedy}") from None
    return numbers


def read_matrix_file(path: Path) -> tuple[float, ...]:
    matrix = read_numbers(path, 9, _MATRIX_REMEDY)
    if min(matrix[0], matrix[4]) <= 0 or any(matrix[6:8]):
        raise FibiError(f"{path}: is not a camera matrix, or is transposed. {_MATRIX_REMEDY}")
    return tuple(matrix.tolist())


def optics_for(matrix: tuple[float, ...], shape: tuple[int, ...], source: Path) -> Optics:
    """Give a bare matrix a photo's size. An optical centre far from the middle betrays another size."""
    across, down = (matrix[2] + 0.5) / shape[1] - 0.5, (matrix[5] + 0.5) / shape[0] - 0.5
    rescaled = across * down > 0 and min(abs(across), abs(down)) > _BOTH_OFF_CENTRE_SHARE
    if rescaled or max(abs(across), abs(down)) > _OFF_CENTRE_SHARE:
        raise FibiError(
            f"{source}: its optical centre suits photos of about {2 * matrix[2] + 1:.0f} by "
            f"{2 * matrix[5] + 1:.0f} pixels, but these are {shape[1]} by {shape[0]}. Scale the "
            "matrix to their size. For a crop that is off centre, give an ost.yaml instead."
        )
    return Optics(0.0, shape[1], shape[0], matrix)


def read_depth(photo: Path) -> TrueDepth:
    path = photo.parent.with_name("depth") / f"{photo.stem}.png"
    values = cv2.imread(str(path), cv2.IMREAD_UNCHANGED) if path.exists() else None
    if values is None or values.ndim != 2:
        raise FibiError(f"{path}: each photo needs a 16-bit depth PNG, in millimetres.")
    metres = np.where(values > 0, values / 1000, np.nan).astype(np.float32)
    return TrueDepth(metres, values.dtype == np.uint16)
