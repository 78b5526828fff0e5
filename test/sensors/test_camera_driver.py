import contextlib
import itertools
import socket
import sys
import threading
import time
import types

import cv2
import numpy as np
import pytest
from support.lenses import FISHEYE, write_calibration

from fibi_core.errors import FibiError
from fibi_core.media import images
from fibi_core.optics.lens import resized
from fibi_core.settings.schema import load
from fibi_sensors.camera import CameraSettings, FrameEncoder
from fibi_sensors.capture import capture_frames
from fibi_sensors.mjpeg import JpegSplitter

PICTURE = np.zeros((48, 64, 3), np.uint8)
PICTURE[:24, :32] = 40, 120, 220  # Orange, at the top left.


def camera(source, **overrides):
    return load(CameraSettings, "camera", {"source": str(source), **overrides})


def first(settings, count):
    with contextlib.closing(capture_frames(settings)) as source:
        return list(itertools.islice(source, count))


def test_an_mjpeg_stream_passes_through_without_being_decoded(board):
    board.set_fault("camera_frozen", True)
    encoder = FrameEncoder(settings := camera(board.camera))
    jpegs = [encoder.encode(picture) for _, picture in first(settings, 3)]
    assert jpegs[-1] == board.rig.jpeg
    assert encoder.optics(0.0)[1:3] == (160, 120)


def test_an_http_stream_that_has_moved_still_opens(board):
    def serve():
        for _ in range(2):  # FFmpeg asks again, and follows.
            with server.accept()[0] as viewer:
                viewer.recv(4096)
                viewer.sendall(f"HTTP/1.0 302 Found\r\nLocation: {board.camera}\r\n\r\n".encode())

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        settings = camera(f"http://127.0.0.1:{server.getsockname()[1]}/old.mjpg", hang_s=60)
        ((_, picture),) = first(settings, 1)
    assert images.decode(FrameEncoder(settings).encode(picture), "").shape == (120, 160, 3)


def test_a_tcp_stream_gives_each_frame_before_the_next_is_sent():
    jpegs = [images.encode_jpeg(PICTURE + step) for step in range(3)]
    taken = threading.Semaphore(0)

    def serve():
        with server.accept()[0] as viewer:
            for jpeg in jpegs:
                viewer.sendall(jpeg)
                taken.acquire()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        source = capture_frames(camera(f"tcp://127.0.0.1:{server.getsockname()[1]}", hang_s=60))
        for jpeg in jpegs:
            assert next(source)[1] == jpeg
            taken.release()
        with pytest.raises(FibiError, match="no frames from tcp://"):
            next(source)


def test_a_tcp_stream_of_another_format_still_opens(tmp_path):
    path = tmp_path / "a.avi"
    video = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), 10, (64, 48))
    for _ in range(5):
        video.write(PICTURE)
    video.release()

    def serve():
        for _ in range(2):  # The first is only a look at the format.
            with server.accept()[0] as viewer, contextlib.suppress(OSError):
                viewer.sendall(path.read_bytes())

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        [(_, picture)] = first(camera(f"tcp://127.0.0.1:{server.getsockname()[1]}", hang_s=60), 1)
    assert picture[10, 10] == pytest.approx(PICTURE[0, 0], abs=12)


@pytest.mark.parametrize("chunk", [1, 7, 100_000])
def test_jpegs_are_split_wherever_the_packets_end_and_past_a_thumbnail(chunk):
    plain = images.encode_jpeg(PICTURE)
    with_thumbnail = b"\xff\xd8\xff\xe1" + (len(plain) + 2).to_bytes(2, "big") + plain + plain[2:]
    stream, splitter = plain + b"\0\0" + with_thumbnail + plain + plain[:50], JpegSplitter()
    pieces = (stream[at : at + chunk] for at in range(0, len(stream), chunk))
    assert [jpeg for each in pieces for jpeg in splitter.feed(each)] == [
        plain,
        with_thumbnail,
        plain,
    ]


def published_optics(**overrides):
    encoder = FrameEncoder(camera("none", **overrides))
    encoder.encode(PICTURE)
    return encoder.optics(0.0)


def test_only_a_measured_lens_is_published_as_calibrated(tmp_path):
    assert not any(published_optics().matrix)
    stated = published_optics(**{"lens.fov_deg": 100.0})
    assert (np.degrees(stated.fov_rad), stated.calibrated) == (pytest.approx(100), False)
    assert published_optics(**{"lens.k1": -0.1}).calibrated
    url = write_calibration(tmp_path / "ost.yaml", FISHEYE).as_uri()
    assert published_optics(camera_info_url=url) == resized(FISHEYE, PICTURE.shape)


def test_a_calibration_of_another_shape_is_refused(tmp_path):
    path = write_calibration(tmp_path / "ost.yaml", FISHEYE._replace(height=180))
    with pytest.raises(FibiError, match="is for 320 by 180 pixels, but the frames are 64 by 48"):
        published_optics(camera_info_url=str(path))


def test_a_topic_may_change_its_size():
    encoder = FrameEncoder(camera("topic:/eye", width_px=100))
    for given, wanted in (((64, 48), (64, 48)), ((32, 24), (32, 24)), ((200, 100), (100, 50))):
        jpeg = encoder.encode(images.encode_jpeg(cv2.resize(PICTURE, given)))
        assert images.decode(jpeg, "").shape[1::-1] == encoder.optics(0.0)[1:3] == wanted


@pytest.mark.parametrize(
    ("horizontal", "vertical", "corner"),
    [(True, False, (0, -1)), (False, True, (-1, 0)), (True, True, (-1, -1))],
)
@pytest.mark.parametrize("codec", ["MJPG", "mp4v"])
def test_a_file_is_flipped_and_shrunk(tmp_path, horizontal, vertical, corner, codec):
    video = cv2.VideoWriter(
        str(path := tmp_path / "a.avi"), cv2.VideoWriter_fourcc(*codec), 50, (128, 96)
    )
    for _ in range(3):
        video.write(cv2.resize(PICTURE, (128, 96)))
    video.release()
    settings = camera(path, width_px=64, flip_horizontal=horizontal, flip_vertical=vertical)
    encoder = FrameEncoder(settings)
    frames = [images.decode(encoder.encode(picture), "") for _, picture in capture_frames(settings)]
    assert [frame.shape for frame in frames] == [PICTURE.shape] * 3
    assert frames[-1][corner] == pytest.approx(PICTURE[0, 0], abs=12)


@pytest.mark.parametrize(("source_hz", "kept"), [(30, 100), (10, 100), (4, 40)])
def test_frames_beyond_the_rate_are_dropped(source_hz, kept):
    encoder, rng = FrameEncoder(camera("none")), np.random.default_rng(0)
    times = np.arange(0, 10, 1 / source_hz) + rng.uniform(-0.01, 0.01, 10 * source_hz)
    assert sum(map(encoder.wants, times)) == pytest.approx(kept, abs=1)


def test_a_missing_source_is_named(tmp_path):
    with pytest.raises(FibiError, match=r"no frames from .*absent\.mp4"):
        first(camera(tmp_path / "absent.mp4"), 1)


def yuv422():
    """Each pixel's Y, then U and V in turn. OpenCV 4.6 can write only the planar kind."""
    planes, (rows, columns) = cv2.cvtColor(PICTURE, cv2.COLOR_BGR2YUV_I420), PICTURE.shape[:2]
    chroma = np.dstack(planes[rows:].reshape(2, rows // 2, columns // 2))
    return np.dstack([planes[:rows], chroma.reshape(-1, columns).repeat(2, axis=0)])


@pytest.mark.parametrize(
    ("encoding", "convert"),
    [
        ("rgb8", lambda: PICTURE[..., ::-1]),
        ("bgra8", lambda: cv2.cvtColor(PICTURE, cv2.COLOR_BGR2BGRA)),
        ("yuv422_yuy2", yuv422),
        ("uyvy", lambda: yuv422()[..., ::-1]),
        (
            "bayer_rggb8",
            lambda: np.take_along_axis(PICTURE, np.tile([[2, 1], [1, 0]], (24, 32))[..., None], 2),
        ),
        (
            "nv21",
            lambda: np.vstack([np.where(PICTURE[..., 0], 137, 16), np.tile([178, 78], (24, 32))]),
        ),
    ],
)
def test_raw_encodings_with_padded_rows(encoding, convert):
    pixels = convert().astype(np.uint8)
    rows = np.pad(pixels.reshape(len(pixels), -1), ((0, 0), (0, 10)), constant_values=255)
    message = types.SimpleNamespace(
        encoding=encoding, height=48, width=64, step=rows.shape[1], data=rows.tobytes()
    )
    assert images.from_message(message, "")[10, 10] == pytest.approx(PICTURE[0, 0], abs=12)


def test_the_pi_camera_is_stamped_by_its_sensor_and_a_hang_closes_it(monkeypatch):
    """picamera2 runs only on a Pi, so this stands in for it, with the calls that its source has."""
    calls = []

    class Picamera2(contextlib.ExitStack):
        sensor_resolution = 3280, 2464

        def create_video_configuration(self, **configuration):
            return configuration

        def start_recording(self, encoder, output, config):
            calls.append(config)
            encoder.firsttimestamp = round((time.clock_gettime(time.CLOCK_BOOTTIME) - 5.2) * 1e6)
            output.outputframe(b"jpeg", True, 5_000_000, None, False)

        def stop_recording(self):
            calls.append("stopped")

    module = types.SimpleNamespace(
        Picamera2=Picamera2, MJPEGEncoder=types.SimpleNamespace, Output=object, Transform=dict
    )
    for name in ("libcamera", "picamera2", "picamera2.encoders", "picamera2.outputs"):
        monkeypatch.setitem(sys.modules, name, module)
    source = capture_frames(camera("pi", hang_s=0.5, flip_vertical=True))
    age_s, jpeg = next(source)
    assert (jpeg, age_s) == (b"jpeg", pytest.approx(0.2, abs=0.15))
    assert calls[0]["transform"] == {"hflip": False, "vflip": True}
    assert calls[0]["sensor"] == {"output_size": (1640, 1232)}
    with pytest.raises(FibiError, match="Reconnect its cable"):
        next(source)
    assert calls[-1] == "stopped"
