"""What cannot be read in a folder, a video or a bag is skipped, counted and named."""

import cv2
import numpy as np
import pytest
from support.bags import RECORDING, jpeg_image, raw_image, write_bag
from support.programs import fibi

from fibi_core.bags.reader import Bag
from fibi_core.errors import FibiError
from fibi_core.media.sources import FrameReader, Motion
from fibi_core.reporting.omissions import take_notes

FRAME = cv2.resize(np.random.default_rng(0).integers(0, 255, (6, 8, 3), np.uint8), (160, 120))


@pytest.fixture(autouse=True)
def _no_earlier_notes():
    take_notes()


def empty(message):
    message.data = message.data[:0]
    return message


def test_a_folders_unreadable_files_are_named(tmp_path):
    cv2.imwrite(str(tmp_path / "2.jpg"), FRAME)
    cut = (tmp_path / "2.jpg").read_bytes()[:100]
    for name, data in {
        "1.jpg": b"",
        "3.jpg": cut,
        "4.mp4": b"",
        "5.HEIC": b"x",
        "6.dng": b"x",
    }.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "2.xml").touch()
    assert [each.source for each in FrameReader().read(tmp_path)] == [tmp_path / "2.jpg"]
    assert [note.replace(f"{tmp_path}/", "") for note in take_notes()] == [
        "Left out HEIC photos (convert them to JPEG): 1, in 5.HEIC.",
        "Left out files of a kind that cannot be read: 1, in 6.dng.",
        "Left out files that are empty, broken or too large: 3, in 1.jpg, 3.jpg, 4.mp4.",
    ]
    assert len(list(FrameReader().read(*sorted(tmp_path.iterdir())))) == 1


def test_nothing_but_heic_photos_is_refused_as_that(tmp_path):
    (tmp_path / "a.heic").write_bytes(b"x")
    for path in (tmp_path, tmp_path / "a.heic"):
        with pytest.raises(FibiError, match=r"HEIC.*JPEG"):
            list(FrameReader().read(path))


@pytest.mark.parametrize(("suffix", "codec"), [("avi", "MJPG"), ("mkv", "mp4v")])
def test_a_video_that_is_cut_short_says_so(tmp_path, suffix, codec):
    path = tmp_path / f"film.{suffix}"
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 10, (160, 120))
    for step in range(30):
        video.write(np.roll(FRAME, 7 * step, axis=1))
    video.release()
    assert (len(list(FrameReader().read(path))), take_notes()) == (30, [])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    count = len(list(FrameReader().read(path)))
    assert take_notes() == [f"{path} is incomplete: only {count} of its 30 frames could be read."]


@pytest.mark.parametrize("kind", [jpeg_image, raw_image])
def test_a_bags_empty_frames_are_skipped_unless_it_has_no_others(tmp_path, kind):
    frames = [empty(kind(1, FRAME)), kind(2, FRAME), empty(kind(3, FRAME)), kind(4, FRAME)]
    bag = write_bag(tmp_path / "bag", {"/cam": frames})
    assert [each.stamp for each in FrameReader().read(bag)] == [2, 4]
    assert take_notes() == [f"Left out frames that are empty or damaged: 2, in {bag}."]
    with pytest.raises(FibiError, match="hollow"):
        list(FrameReader().read(write_bag(tmp_path / "hollow", {"/cam": frames[:1]})))


@pytest.fixture
def flight(tmp_path):
    """A recorded flight with one empty frame, among eight."""
    with Bag(RECORDING) as bag:
        frames, poses = (
            [message for _, message in bag.messages(topic)]
            for topic in ("/camera/image_raw/compressed", "/odom")
        )
    frames = frames[10:18]
    empty(frames[3])
    return write_bag(tmp_path / "flight", {"/cam": frames, "/odom": poses})


def test_adapting_goes_on_past_an_empty_frame(flight):
    assert len(list(FrameReader(motion=Motion.REQUIRED).read(flight))) == 7


@pytest.mark.parametrize("command", ["predict", "depth", "explain"])
def test_a_command_goes_on_past_an_empty_frame(flight, tmp_path, command):
    out = tmp_path / "out"
    done = fibi(command, flight, *(["--json"] if command == "predict" else ["--out", out]))
    assert done.returncode == 0, done.stderr
    assert len(list(out.iterdir()) if out.exists() else done.stdout.splitlines()) == 7
    assert f"Left out frames that are empty or damaged: 1, in {flight}." in done.stderr
