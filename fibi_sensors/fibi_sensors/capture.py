"""Opens a camera and yields its pictures, each with its age in seconds."""

from __future__ import annotations

import os
import queue
import re
import socket
import time
from collections.abc import Generator
from pathlib import Path
from typing import Any

import cv2

from fibi_core.errors import FibiError
from fibi_core.media.images import Image, is_jpeg
from fibi_sensors.camera import PI, CameraSettings
from fibi_sensors.mjpeg import JpegSplitter

Frames = Generator[tuple[float, bytes | Image], None, None]

OPEN_TIMEOUT_S = 20.0  # For a first frame. A Pi Zero is slow to import and start picamera2.
_UNDECODED = -1
_CHUNK_BYTES = 2**20
_TCP = re.compile(r"tcp://\[?([^/?\]]+)\]?:(\d{1,5})/?", re.IGNORECASE)
_HTTP_MJPEG = re.compile(r"http://(([\w.-]+)(?::(\d{1,5}))?)(/[!-~]*\.mjpe?g)", re.I | re.ASCII)
_MULTIPART = re.compile(rb"HTTP/1\.. 200.*\ncontent-type: *multipart/", re.I | re.DOTALL)
_HTTP_PORT = 80
_MAX_HEAD_BYTES = 2**14


def capture_frames(settings: CameraSettings) -> Frames:
    """Yield pictures until a file ends. Raise `FibiError` when the source fails."""
    if address := _TCP.fullmatch(settings.source):
        return _from_tcp(settings, address[1], int(address[2]))
    if address := _HTTP_MJPEG.fullmatch(settings.source):
        site, host, port, path = address.groups()
        request = f"GET {path} HTTP/1.0\r\nHost: {site}\r\n\r\n"
        return _from_tcp(settings, host, int(port or _HTTP_PORT), request.encode())
    return _from_picamera2(settings) if settings.source == PI else _from_opencv(settings)


def _from_tcp(settings: CameraSettings, host: str, port: int, request: bytes = b"") -> Frames:
    """Read MJPEG, bare or in answer to an HTTP `request`, without FFmpeg.

    FFmpeg takes more memory, and gives a bare stream a frame late, after seconds in OpenCV 4.
    """
    splitter = JpegSplitter()
    try:
        with socket.create_connection((host, port), settings.hang_s) as stream:
            stream.settimeout(OPEN_TIMEOUT_S)  # The camera may start only now.
            if _grants(stream, request) if request else is_jpeg(stream.recv(2, socket.MSG_PEEK)):
                stream.settimeout(settings.hang_s)
                while data := stream.recv(_CHUNK_BYTES):
                    for jpeg in splitter.feed(data)[-1:]:  # Any before the last are old already.
                        yield settings.delay_s, jpeg
                raise _no_frames(settings.source)
            if not (request or stream.recv(1)):
                raise _no_frames(settings.source)
    except (OSError, OverflowError, UnicodeError):
        raise _no_frames(settings.source) from None
    yield from _from_opencv(settings)  # It is another format, such as H.264, or a redirect.


def _grants(stream: socket.socket, request: bytes) -> bool:
    """Send an HTTP request, read the answer's head, and tell whether whole pictures follow it."""
    stream.sendall(request)
    head = b""
    while not head.endswith((b"\n\r\n", b"\n\n")):
        if not (byte := stream.recv(1)) or len(head) > _MAX_HEAD_BYTES:
            return False
        head += byte
    return bool(_MULTIPART.match(head)) and b"chunked" not in head.lower()


def _from_picamera2(settings: CameraSettings) -> Frames:
    try:
        from libcamera import Transform
        from picamera2 import Picamera2
        from picamera2.encoders import MJPEGEncoder
        from picamera2.outputs import Output
    except ImportError:
        raise FibiError(
            "The Pi's camera needs picamera2: `sudo apt install python3-picamera2`. "
            "For another camera, give --camera."
        ) from None
    arrived: queue.SimpleQueue[tuple[int, bytes]] = queue.SimpleQueue()

    class Collector(Output):
        def outputframe(
            self, frame: bytes, keyframe: bool = True, timestamp: int = 0, *_: Any
        ) -> None:
            arrived.put((timestamp, bytes(frame)))

    try:
        with Picamera2() as camera:
            # Left to choose for a small picture, libcamera takes a mode that crops the view.
            width, height = camera.sensor_resolution
            size = settings.width_px, settings.width_px * height // width // 2 * 2
            configuration = camera.create_video_configuration(
                main={"size": size, "format": "YUV420"},
                sensor={"output_size": (width // 2, height // 2)},
                transform=Transform(hflip=settings.flip_horizontal, vflip=settings.flip_vertical),
                controls={"FrameDurationLimits": (round(1e6 / settings.rate_hz),) * 2},
                buffer_count=3,
            )
            encoder = MJPEGEncoder()
            camera.start_recording(encoder, Collector(), config=configuration)
            try:
                while True:
                    timestamp_us, jpeg = arrived.get(timeout=settings.hang_s)
                    # The encoder counts from its first frame, and the sensor from boot.
                    exposed_s = (encoder.firsttimestamp + timestamp_us) / 1e6
                    yield time.clock_gettime(time.CLOCK_BOOTTIME) - exposed_s, jpeg
            finally:
                camera.stop_recording()
    except (RuntimeError, IndexError, OSError, queue.Empty) as error:
        raise FibiError(
            f"The Pi's camera gives no frames ({error!r}). Reconnect its cable, close other programs "
            "that use it, and try `rpicam-hello --list-cameras`."
        ) from None


def _from_opencv(settings: CameraSettings) -> Frames:
    source = settings.source
    is_file = Path(source).is_file()
    video = _open(settings, is_file)
    try:
        undecoded = video.get(cv2.CAP_PROP_FORMAT) == _UNDECODED
        period_s = 1 / (video.get(cv2.CAP_PROP_FPS) or settings.rate_hz)
        due, count = time.monotonic(), 0
        while (picture := video.read()[1]) is not None:
            count += 1
            if is_file:
                time.sleep(max((due := due + period_s) - time.monotonic(), 0.0))
            yield settings.delay_s, picture.tobytes() if undecoded else picture
    finally:
        video.release()
    if not (is_file and count):
        raise _no_frames(source)


def _no_frames(source: str) -> FibiError:
    return FibiError(
        f"The camera gives no frames from {source}. Check that it is connected or streaming. "
        "For the Pi's own camera, the source is `pi`."
    )


def _open(settings: CameraSettings, is_file: bool) -> cv2.VideoCapture:
    source = settings.source
    if source.isdecimal() or source.startswith("/dev/"):
        video = cv2.VideoCapture(int(source) if source.isdecimal() else source)
        video.set(cv2.CAP_PROP_FRAME_WIDTH, settings.width_px)
        video.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.width_px * 3 // 4)
        return video
    # By default, FFmpeg studies a live stream for seconds before it lets a frame through.
    os.environ.setdefault("OPENCV_FFMPEG_CAPTURE_OPTIONS", "analyzeduration;1|probesize;2048")
    timeout_ms = round(1000 * settings.hang_s)
    limits = cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, timeout_ms, cv2.CAP_PROP_READ_TIMEOUT_MSEC, timeout_ms
    address = str(Path(source).resolve()) if is_file else source
    video = cv2.VideoCapture(address, cv2.CAP_FFMPEG, limits)
    if int(video.get(cv2.CAP_PROP_FOURCC)).to_bytes(4, "little", signed=True).upper() == b"MJPG":
        video.set(cv2.CAP_PROP_FORMAT, _UNDECODED)  # Each packet is a JPEG already.
    return video
