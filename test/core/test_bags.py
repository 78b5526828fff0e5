"""Reading, salvaging and reporting on bags. None of it needs ROS."""

import hashlib
import shutil
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.reader import make_reader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, Reader, StoragePlugin
from support.bags import RECORDING, approach, raw_image, write_bag
from support.programs import fibi, refusal

from fibi_bringup.urdf import urdf
from fibi_core.bags.reader import Bag
from fibi_core.bags.roles import Roles
from fibi_core.errors import FibiError
from fibi_core.media.sources import FrameReader
from fibi_core.settings.body import shipped_body
from fibi_core.settings.schema import CONFIG_DIR

FRAMES, RANGES = approach()
RECORDED = (RECORDING / "bag_0.mcap").read_bytes()


def contents(path):
    with Bag(path) as bag:
        return [(topic, time_ns, bytes(data)) for topic, time_ns, data in bag.raw(bag.types)]


@pytest.mark.parametrize("storage", [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
@pytest.mark.parametrize(
    "form", ["folder", "no metadata", "bare file", "zstd file", "zstd messages"]
)
def test_other_peoples_bags_are_read_in_any_form(tmp_path, storage, form):
    mode = {"zstd file": CompressionMode.FILE, "zstd messages": CompressionMode.MESSAGE}.get(form)
    topics = {"/any/name": [raw_image(*frame) for frame in FRAMES]}
    path = write_bag(tmp_path / "bag", topics, storage, mode and (mode, CompressionFormat.ZSTD))
    if form in ("no metadata", "bare file"):
        (path / "metadata.yaml").unlink()
    path = next(path.iterdir()) if form == "bare file" else path
    assert [picture.image[0, 0, 0] for picture in FrameReader().read(path)] == [
        f[0, 0, 0] for _, f in FRAMES
    ]


def test_every_real_bag_is_reported_on_or_refused_with_what_it_holds(real_data, tmp_path):
    for index, bag in enumerate(sorted((real_data / "bags").iterdir())):
        assert "no camera topic. The bag contains: " in refusal(
            "label", bag, "--out", tmp_path / "labels"
        )
        assert fibi("report", bag, "--out", tmp_path / f"{index}.html").returncode == 0
    assert all(len(contents(bag)) > 100 for bag in (real_data / "flights").iterdir())


def test_topics_are_chosen_by_type_and_an_ambiguity_names_the_option():
    image, jpeg, ranged = (
        f"sensor_msgs/msg/{kind}" for kind in ("Image", "CompressedImage", "Range")
    )
    types = {"/cam": image, "/cam/compressed": jpeg, "/a": ranged, "/b": ranged, "/Down": ranged}
    roles = Roles("bag", types)
    assert (roles.find("camera"), roles.find("down"), roles.find("imu")) == (
        "/cam/compressed",
        "/Down",
        None,
    )
    with pytest.raises(FibiError, match=r"/a, /b\. Pick one with --range-topic"):
        roles.find("front")
    assert Roles("bag", types, {"front": "b"}).find("front") == "/b"


@settings(max_examples=15)
@given(st.integers(8, len(RECORDED) - 1), st.sampled_from([b"", b"\0" * 4096, b"\xff" * 100]))
def test_a_bag_torn_anywhere_gives_only_true_messages(tmp_path, length, junk):
    (torn := tmp_path / "torn.mcap").write_bytes(RECORDED[:length] + junk)
    kept, whole = contents(torn), contents(RECORDING)
    assert set(kept) <= set(whole)
    assert len(kept) / len(whole) > length / len(RECORDED) - 0.25


def test_recover_makes_a_standard_bag_and_leaves_the_original(tmp_path):
    (torn := tmp_path / "flight").mkdir()
    (torn / "bag_0.mcap").write_bytes(RECORDED[: len(RECORDED) // 2])
    shutil.copy(RECORDING / "settings.yaml", torn)
    before = {path: hashlib.sha256(path.read_bytes()).digest() for path in torn.iterdir()}
    assert fibi("recover", torn).returncode == fibi("recover", torn).returncode == 0
    assert before == {path: hashlib.sha256(path.read_bytes()).digest() for path in torn.iterdir()}
    assert (tmp_path / "flight_recovered_2/settings.yaml").exists()
    with Reader(tmp_path / "flight_recovered") as standard:
        assert standard.message_count == len(contents(torn)) > 100
    with (tmp_path / "flight_recovered/bag_0.mcap").open("rb") as file:
        assert make_reader(file, validate_crcs=True).get_summary().statistics.message_count > 100
    assert "already exists" in refusal("recover", torn, "--out", torn)


def test_the_urdf_has_the_documented_frames_and_the_envelopes_size():
    assert (CONFIG_DIR / "fibi.urdf").read_text() == urdf(shipped_body())
    robot = ElementTree.parse(CONFIG_DIR / "fibi.urdf")
    links = {link.get("name") for link in robot.iter("link")}
    assert links == {"base_link", "camera_optical", "sonar_front", "sonar_down", "imu_link"}
    assert max(float(disc.get("radius")) for disc in robot.iter("cylinder")) == 0.385
