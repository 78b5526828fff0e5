"""Frames from whatever a user points at: images, folders, videos and bags."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2

from fibi_core import images
from fibi_core.bags import Bag, is_bag
from fibi_core.errors import FibiError
from fibi_core.rgbd import natural
from fibi_core.roles import Roles

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mjpeg", ".mjpg", ".h264")
MAX_IMAGE_BYTES = 200_000_000


class Picture(NamedTuple):
    source: str
    stamp: float
    """A bag's own time, the time into a video, or 0 for a still."""
    image: images.Image


class PictureFolder:
    """Gets a PNG for each frame, named after its source. Those after a source's first are numbered."""

    def __init__(self, folder: Path) -> None:
        if folder.is_file() or any(folder.glob("*")):
            raise FibiError(f"{folder}: already exists. Give another --out.")
        self._folder, self._counts = folder, Counter[str]()

    def write(self, source: str, image: images.Image) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        stem = name = Path(source).stem
        while (self._folder / f"{name}.png").exists():
            self._counts[stem] += 1
            name = f"{stem}_{self._counts[stem]:06}"
        partial = self._folder / ".partial"
        try:
            partial.write_bytes(cv2.imencode(".png", image)[1].tobytes())
            partial.replace(self._folder / f"{name}.png")
        finally:
            partial.unlink(missing_ok=True)


def pictures(path: Path, topic: str | None = None) -> Iterator[Picture]:
    """A folder's files come in natural order, so that 2.jpg is before 10.jpg."""
    if not path.exists():
        raise FibiError(f"{path}: no such file or folder. Check the path.")
    files = list(_search(path)) if path.is_dir() else [path]
    if not files:
        raise FibiError(f"{path}: holds no images, videos or bags. Give a folder that does.")
    for file in files:
        if is_bag(file):
            yield from _from_bag(file, topic)
        elif file.suffix.lower() in VIDEO_SUFFIXES:
            yield from _from_video(file)
        elif file.stat().st_size > MAX_IMAGE_BYTES:
            raise FibiError(f"{file}: over {MAX_IMAGE_BYTES // 10**6} MB. Give a smaller image.")
        else:
            yield Picture(str(file), 0.0, images.decode(file.read_bytes(), str(file)))


def _search(folder: Path, parents: tuple[Path, ...] = ()) -> Iterator[Path]:
    if is_bag(folder):
        yield folder
    elif folder.resolve() not in parents:  # Links may form a loop.
        # In an RGB-D set, the depth maps are no pictures.
        children = [folder / "rgb"] if (folder / "rgb").is_dir() else folder.iterdir()
        for child in sorted(children, key=natural):
            if child.name.startswith("."):
                continue
            if child.is_dir():
                yield from _search(child, (*parents, folder.resolve()))
            elif child.suffix.lower() in images.SUFFIXES + VIDEO_SUFFIXES:
                yield child


def _from_bag(path: Path, topic: str | None) -> Iterator[Picture]:
    with Bag(path) as bag:
        for stamp, message in bag.messages(
            Roles(path, bag.types, {"camera": topic or ""}).need("camera")
        ):
            yield Picture(str(path), stamp, images.from_message(message, str(path)))


def _from_video(path: Path) -> Iterator[Picture]:
    # An absolute path can never be taken for one of FFmpeg's protocols.
    video = cv2.VideoCapture(str(path.resolve()))
    try:
        more, image = video.read()
        if not more:
            raise FibiError(f"{path}: not a video that OpenCV can read. Convert it to H.264 MP4.")
        while more:
            yield Picture(str(path), video.get(cv2.CAP_PROP_POS_MSEC) / 1000, image)
            more, image = video.read()
    finally:
        video.release()
