"""Saves the atlas to a file, and reads it back. docs/places.md describes the format."""

from __future__ import annotations

import os
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from fibi_core.errors import FibiError
from fibi_core.places import HOME
from fibi_perception.places import views
from fibi_perception.places.atlas import KEYFRAME, PLACE, TAG, TIE, Atlas
from fibi_perception.places.pose_filter import FIRST_ANCHOR, PoseFilter

FORMAT_VERSION = 2

_MOST_BYTES = 50_000_000  # A full atlas takes a fifth of this.
_PICTURE = views.ROWS, views.COLUMNS, 3


def write(atlas: Atlas, path: Path) -> None:
    """Replace the file in one step, so that a flat battery leaves either the old map or the new."""
    path = path.resolve()
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # It holds pictures of someone's home.
        with open(os.open(partial, os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o600), "w+b") as file:
            _write_arrays(atlas, file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if partial.exists():
            partial.unlink()
        raise FibiError(f"{path}: the map could not be saved: {error.strerror}.") from None


def _write_arrays(atlas: Atlas, file: BinaryIO) -> None:
    np.savez(
        file,
        format_version=FORMAT_VERSION,
        mean=atlas.filter.mean,
        covariance=atlas.filter.covariance,
        sheets=np.array(atlas.sheets, np.int32),
        keyframes=atlas.keyframes,
        ways=np.array(sorted(atlas.ways), np.int32),
        tags=atlas.tags,
        ties=atlas.ties,
        places=atlas.places[atlas.places["name"] != HOME],
    )
    # The pictures are most of the map, and `savez` would make two copies of them all.
    header = {"descr": "|u1", "fortran_order": False, "shape": (len(atlas.pictures), *_PICTURE)}
    with zipfile.ZipFile(file, "a") as archive, archive.open("pictures.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, header)
        member.writelines(picture.tobytes() for picture in atlas.pictures)


def read(path: Path) -> Atlas:
    """Return the saved atlas, or an empty one if there is no such file yet."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise ValueError("it is too large")
        with np.load(path, allow_pickle=False) as arrays:
            if (version := int(arrays["format_version"])) > FORMAT_VERSION:
                raise FibiError(
                    f"{path}: is a map of format {version}, and this Fibi reads up to format "
                    f"{FORMAT_VERSION}. Upgrade Fibi, or give another --places."
                )
            return _atlas(arrays, version)
    except FileNotFoundError:
        return Atlas()
    except OSError as error:
        raise FibiError(f"{path}: {error.strerror}. Give another --places.") from None
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise FibiError(
            f"{path}: is not a map that Fibi saved, or is damaged ({error}). "
            "Give another --places, or delete the file to start a new map."
        ) from None


def _atlas(arrays: Any, version: int) -> Atlas:
    sheets, size = arrays["sheets"].tolist(), FIRST_ANCHOR + 3 * len(arrays["sheets"])
    mean, covariance = arrays["mean"].reshape(size), arrays["covariance"].reshape(size, size)
    keyframes, tags, places = arrays["keyframes"], arrays["tags"], arrays["places"]
    ties = arrays["ties"] if version > 1 else np.zeros(0, TIE)
    tables = keyframes, tags, places, ties
    pictures = arrays["pictures"].reshape(len(keyframes), *_PICTURE)
    ways = arrays["ways"].reshape(-1, 2)
    if [table.dtype for table in tables] != [KEYFRAME, TAG, PLACE, TIE]:
        raise ValueError("its tables have the wrong columns")
    anchors = np.concatenate([table["anchor"] for table in tables])
    if not (
        np.isin(anchors, range(len(sheets))).all() and np.isin(ways, range(len(pictures))).all()
    ):
        raise ValueError("its parts do not match each other")
    numbers = covariance, mean, keyframes["position"], *(ties[name] for name in TIE.names or ())
    if not np.isfinite(sum(each.sum() for each in numbers)):
        raise ValueError("it contains NaN or infinity")
    return Atlas(
        PoseFilter(mean, covariance),
        sheets,
        keyframes,
        list(pictures),
        {(first, second) for first, second in ways.tolist()},
        tags,
        places,
        ties,
        clock=int(keyframes["used"].max(initial=0)),
    )
