"""Reads and writes images, which OpenCV holds as rows of 8-bit BGR."""

from __future__ import annotations

import functools
from collections import Counter
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from fibi_core.errors import FibiError
from fibi_core.reporting.omissions import leave_out

Image = NDArray[Any]

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".pgm", ".ppm")
HEIC_SUFFIXES = (".heic", ".heif", ".hif")
MAX_FILE_BYTES = 200_000_000


def read(path: Path) -> Image:
    """Read an image file, turned upright if its EXIF data says so."""
    if path.suffix.lower() in HEIC_SUFFIXES:
        raise FibiError(f"{path}: HEIC photos cannot be read. Convert it to JPEG.")
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise FibiError(f"{path}: over {MAX_FILE_BYTES // 10**6} MB. Give a smaller image.")
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise FibiError(f"{path}: {error.strerror}. Check the file.") from None


def is_readable_kind(path: Path) -> bool:
    """Say whether a file's name is that of an image that can be read, and count it if not."""
    if path.suffix.lower() in HEIC_SUFFIXES:
        leave_out("HEIC photos (convert them to JPEG)", path)
    elif path.suffix.lower() not in SUFFIXES:
        leave_out("files of a kind that cannot be read", path)
    return path.suffix.lower() in SUFFIXES


def _decoded(data: bytes, mode: int) -> Image | None:
    try:
        return cv2.imdecode(np.frombuffer(data, np.uint8), mode)
    except cv2.error:  # No bytes at all, or more pixels than OpenCV allows.
        return None


def decode(data: bytes, source: str) -> Image:
    """Decode any format that OpenCV reads, grey or colour, to BGR."""
    if (image := _decoded(data, cv2.IMREAD_COLOR)) is None:
        raise FibiError(f"{source}: not an image, or incomplete, or too large. Give a JPEG or PNG.")
    return image


@functools.lru_cache(maxsize=2)
def decode_frame(jpeg: bytes) -> Image:
    """Decode a camera's frame once for all the nodes that look at it. None of them may change it."""
    image = decode(jpeg, "The camera's frame")
    image.flags.writeable = False
    return image


def brightest_patch(data: bytes) -> int:
    """Return the level of the brightest 8 by 8 pixels, which a JPEG yields cheaply. 0 if unreadable."""
    patches = _decoded(data, cv2.IMREAD_REDUCED_GRAYSCALE_8)
    return 0 if patches is None else int(patches.max())


def thumbnail(data: bytes, size: tuple[int, int]) -> Image | None:
    """Decode a frame cheaply, in grey, to a small width and height. None if it is unreadable."""
    grey = _decoded(data, cv2.IMREAD_REDUCED_GRAYSCALE_2)
    return None if grey is None else cv2.resize(grey, size, interpolation=cv2.INTER_AREA)


def is_jpeg(data: bytes) -> bool:
    return bytes(data[:2]) == b"\xff\xd8"


def encode_jpeg(image: Image, quality: int = 85) -> bytes:
    return cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


_RAW_ENCODINGS = {
    "bgr8": (3, None),
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    "mono8": (1, cv2.COLOR_GRAY2BGR),
    "8UC1": (1, cv2.COLOR_GRAY2BGR),
    "8UC3": (3, None),
    "mono16": (2, None),
    # OpenCV names a Bayer pattern by its second row and column.
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2BGR),
    "nv12": (1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": (1, cv2.COLOR_YUV2BGR_NV21),
    "yuv422": (2, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUY2),
}


def as_jpeg(message: Any, source: str) -> bytes:
    """Return an image message's picture as a JPEG. One that is so already is left untouched."""
    if not hasattr(message, "encoding") and is_jpeg(message.data):
        return bytes(message.data)
    return encode_jpeg(from_message(message, source), 95)


def from_message(message: Any, source: str) -> Image:
    """Decode a `sensor_msgs` `CompressedImage` or `Image`, from rclpy or from a bag."""
    if not hasattr(message, "encoding"):
        return decode(message.data, source)
    if message.encoding not in _RAW_ENCODINGS:
        raise FibiError(
            f"{source}: cannot read images encoded as '{message.encoding}'. "
            f"Use a compressed topic, or one of: {', '.join(_RAW_ENCODINGS)}."
        )
    channels, conversion = _RAW_ENCODINGS[message.encoding]
    try:
        # In NV12 and NV21, half as many rows of colour follow those of brightness.
        height = message.height * 3 // 2 if message.encoding.startswith("nv") else message.height
        rows = np.frombuffer(message.data, np.uint8).reshape(height, message.step)
        image = rows[:, : message.width * channels].reshape(height, message.width, channels)
        if not image.size:
            raise FibiError(f"{source}: an image is empty. Record it again.")
        if message.encoding == "mono16":
            image, conversion = image[..., 0 if message.is_bigendian else 1], cv2.COLOR_GRAY2BGR
        return image if conversion is None else cv2.cvtColor(image, conversion)
    except (ValueError, cv2.error):
        raise FibiError(
            f"{source}: an image's data does not match its size. Record it again."
        ) from None


class PictureFolder:
    """Writes a PNG a frame, named after its source. Those after a source's first are numbered."""

    def __init__(self, folder: Path) -> None:
        if folder.is_file() or any(folder.glob("*")):
            raise FibiError(f"{folder}: already exists. Give another --out.")
        self._folder, self._counts = folder, Counter[str]()

    def write(self, source: Path, image: Image) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        stem = name = source.stem
        while (self._folder / f"{name}.png").exists():
            self._counts[stem] += 1
            name = f"{stem}_{self._counts[stem]:06}"
        partial = self._folder / ".partial"
        try:
            partial.write_bytes(cv2.imencode(".png", image)[1].tobytes())
            partial.replace(self._folder / f"{name}.png")
        finally:
            partial.unlink(missing_ok=True)
