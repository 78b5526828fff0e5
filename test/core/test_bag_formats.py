"""Bags of every release and storage format, whole or damaged."""

import contextlib
import random
import shutil
import sqlite3

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin
from rosbags.typesys import Stores, get_typestore
from support.bags import RECORDING, STORE, sonar, write_bag
from support.programs import fibi, refusal

from fibi_core.bags.paths import bags_at
from fibi_core.bags.reader import Bag
from fibi_core.errors import FibiError
from fibi_core.messages.camera_info import unpack_optics
from fibi_core.reporting.omissions import take_notes

ROS1, HUMBLE = get_typestore(Stores.ROS1_NOETIC), get_typestore(Stores.ROS2_HUMBLE)
IMAGE, RANGE = "sensor_msgs/msg/CompressedImage", "sensor_msgs/msg/Range"
PAYLOADS = [random.Random(i).randbytes(300 + i * 997 % 12_000) for i in range(400)]


def stamped(store, kind, stamp, *fields):
    time = store.types["builtin_interfaces/msg/Time"](int(stamp), round(stamp % 1 * 1e9))
    header = store.types["std_msgs/msg/Header"](*[7] * (store is ROS1), time, "")
    return store.types[kind](header, *fields)


def frames(store=STORE):
    return [
        stamped(store, IMAGE, 100 + i / 8, "jpeg", np.frombuffer(data, np.uint8))
        for i, data in enumerate(PAYLOADS)
    ]


def write_ros1(path, topics, compression=None):
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 200_000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    with writer:
        for topic, messages in topics.items():
            link = writer.add_connection(topic, messages[0].__msgtype__, typestore=ROS1)
            for each in messages:
                time_ns = each.header.stamp.sec * 10**9 + each.header.stamp.nanosec
                writer.write(link, time_ns, ROS1.serialize_ros1(each, link.msgtype))
    return path


def write_mcap(path, with_service=False, **options):
    with path.open("wb") as file:
        writer = McapWriter(file, chunk_size=200_000, **options)
        writer.start("ros2")
        text = STORE.generate_msgdef(IMAGE, ros_version=2)[0].encode()
        eye = writer.register_channel("/eye", "cdr", writer.register_schema(IMAGE, "ros2msg", text))
        if with_service:
            schema = writer.register_schema(
                "a/srv/B_Event", "ros2msg", b"bool on\n---\nbool done\n"
            )
            for topic, encoding in (("/b/_service_event", "cdr"), ("/notes", "json")):
                channel = writer.register_channel(topic, encoding, schema)
                writer.add_message(channel, 100 * 10**9, b"\0\1\0\0" + bytes(48), 0)
        for i, each in enumerate(frames()):
            writer.add_message(
                eye, (800 + i) * 10**9 // 8, bytes(STORE.serialize_cdr(each, IMAGE)), 0
            )
        writer.finish()
    return path


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, eye = tmp_path_factory.mktemp("formats"), {"/eye": frames()}
    zipped = CompressionMode.FILE, CompressionFormat.ZSTD
    rosbag2 = {
        "sqlite": (StoragePlugin.SQLITE3, None),
        "sqlite.zstd": (StoragePlugin.SQLITE3, zipped),
        "mcap.zstd": (StoragePlugin.MCAP, zipped),
    }
    found = {
        name: next(write_bag(folder / str(number), eye, *how).glob(f"{number}*"))
        for number, (name, how) in enumerate(rosbag2.items())
    }
    for kind in CompressionType:
        found[f"mcap {kind.name}"] = write_mcap(folder / f"{kind.name}.mcap", compression=kind)
    found["mcap unchunked"] = write_mcap(folder / "flat.mcap", use_chunking=False)
    for kind in (None, "BZ2", "LZ4"):
        found[f"ros1 {kind}"] = write_ros1(folder / f"{kind}.bag", {"/eye": frames(ROS1)}, kind)
    return found


FORMATS = [
    *("sqlite", "sqlite.zstd", "mcap.zstd", "mcap NONE", "mcap ZSTD", "mcap LZ4", "mcap unchunked"),
    *("ros1 None", "ros1 BZ2", "ros1 LZ4"),
]


def payloads(path):
    with Bag(path) as bag:
        return [bytes(message.data) for _, message in bag.messages("/eye")]


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_is_read_whole_and_when_cut_short_up_to_the_cut(files, name, tmp_path):
    take_notes()
    assert (payloads(files[name]), take_notes()) == (PAYLOADS, [])
    data = files[name].read_bytes()
    for share, junk in ((0.3, b""), (0.61, bytes(5000))):
        (torn := tmp_path / files[name].name).write_bytes(data[: int(share * len(data))] + junk)
        kept = payloads(torn)
        assert kept == PAYLOADS[: len(kept)]
        assert len(kept) / len(PAYLOADS) > share - 0.1
        assert "is incomplete" in take_notes()[0]


@settings(max_examples=60)
@given(st.sampled_from(FORMATS[:-2]), st.integers(0, 40_000), st.binary(min_size=1, max_size=9))
def test_damage_anywhere_gives_messages_or_one_refusal(files, tmp_path, name, at, junk):
    data = bytearray(files[name].read_bytes()[:250_000])
    data[at : at + len(junk)] = junk
    (damaged := tmp_path / files[name].name).write_bytes(data)
    with contextlib.suppress(FibiError):
        kept = payloads(damaged)
        assert len(set(kept)) == len(kept) < 60
        assert len(set(kept) - set(PAYLOADS)) <= 2  # With no checksum, the damage itself shows.


def test_a_hole_in_the_middle_of_an_mcap_costs_only_its_chunks(files, tmp_path):
    data = bytearray(files["mcap NONE"].read_bytes())
    data[500_000:700_000] = bytes(200_000)
    (tmp_path / "holed.mcap").write_bytes(data)
    kept = payloads(tmp_path / "holed.mcap")
    assert set(kept) < set(PAYLOADS)
    assert len(kept) > 320


def test_an_sqlite_file_that_has_lost_the_top_of_its_tree_still_gives_its_rows(files, tmp_path):
    data = bytearray(files["sqlite"].read_bytes())
    with contextlib.closing(sqlite3.connect(files["sqlite"])) as database:
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'messages'"
        (root,) = database.execute(query).fetchone()
    data[4096 * (root - 1) : 4096 * root] = bytes(4096)
    (tmp_path / "rootless.db3").write_bytes(data)
    assert payloads(tmp_path / "rootless.db3") == PAYLOADS


def test_what_a_killed_recorder_left_in_sqlites_journal_is_read(files, tmp_path):
    shutil.copy(files["sqlite"], live := tmp_path / "live.db3")
    database = sqlite3.connect(live)
    database.executescript(
        "PRAGMA journal_mode = WAL; INSERT INTO messages (topic_id, timestamp, data) "
        "SELECT topic_id, timestamp + 50e9, data FROM messages WHERE id <= 2"
    )
    (killed := tmp_path / "killed #1?").mkdir()
    for name in ("live.db3", "live.db3-wal"):
        shutil.copy(tmp_path / name, killed)
    database.close()
    before = {file: file.read_bytes() for file in killed.iterdir()}
    assert payloads(killed) == PAYLOADS + PAYLOADS[:2]
    assert before == {file: file.read_bytes() for file in killed.iterdir()}


@pytest.mark.parametrize("storage", [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
@pytest.mark.parametrize("metadata", [None, "", "rosbag2_bagfile_information: [", "whole"])
def test_an_empty_file_beside_whole_ones_costs_nothing_else(tmp_path, storage, metadata):
    bag = write_bag(tmp_path / "bag", {"/eye": frames()[:9]}, storage)
    (empty := bag / f"bag_1{next(bag.glob('bag*')).suffix}").touch()
    if metadata is None:
        (bag / "metadata.yaml").unlink()
    elif metadata != "whole":
        (bag / "metadata.yaml").write_text(metadata)
    take_notes()
    assert payloads(bag) == PAYLOADS[:9]
    assert f"empty, or damaged from their start: 1, in {empty}" in take_notes()[-1]


def test_a_bag_with_nothing_left_is_refused(tmp_path):
    (tmp_path / "a.db3").touch()
    assert "is empty" in refusal("recover", tmp_path)


def test_a_services_events_are_kept_and_harm_no_other_topic(tmp_path):
    done = fibi("recover", write_mcap(tmp_path / "all.mcap", with_service=True))
    assert "not of their topic's ROS type: 1" in done.stderr
    assert payloads(tmp_path / "all_recovered") == PAYLOADS
    with Bag(tmp_path / "all_recovered") as bag:
        assert bag.counts == {"/eye": 400, "/b/_service_event": 1}


@pytest.mark.parametrize("store", [HUMBLE, STORE], ids=["humble", "jazzy"])
def test_a_range_with_no_definition_is_read_as_its_release_wrote_it(tmp_path, store):
    bag = write_bag(tmp_path / "bag", {"/tof": [sonar(100, 0.0)]}, StoragePlugin.SQLITE3)
    message = stamped(store, RANGE, 100, 0, 0.26, 0.02, 4.0, 1.5, *[0.0] * (store is STORE))
    with sqlite3.connect(next(bag.glob("*.db3"))) as database:
        database.execute("DROP TABLE message_definitions")
        database.execute("UPDATE messages SET data = ?", [store.serialize_cdr(message, RANGE)])
    database.close()
    assert fibi("recover", bag).returncode == 0
    with Bag(bag) as ours, AnyReader([tmp_path / "bag_recovered"]) as theirs:
        assert next(ours.messages("/tof"))[1].range == 1.5
        assert theirs.deserialize(next(theirs.messages())[2], RANGE).range == 1.5


def test_a_ros1_bag_opens_with_its_lens_and_recovers_as_ros2(tmp_path):
    matrix, region = np.arange(1.0, 10), ROS1.types["sensor_msgs/msg/RegionOfInterest"]
    lens = 48, 64, "plumb_bob", np.ones(5), matrix, matrix, np.zeros(12), 0, 0
    topics = {
        "/info": [stamped(ROS1, "sensor_msgs/msg/CameraInfo", 100, *lens, region(0, 0, 0, 0, 0))],
        "/tof": [stamped(ROS1, RANGE, 100.5, 0, 0.26, 0.02, 4.0, 1.5)],
    }
    assert (
        bags_at(tmp_path) == [] != [write_ros1(tmp_path / "old.bag", topics)] == bags_at(tmp_path)
    )
    assert fibi("recover", tmp_path / "old.bag").returncode == 0
    for name in ("old.bag", "old_recovered"):
        with Bag(tmp_path / name) as bag:
            assert unpack_optics(next(bag.messages("/info"))[1]).matrix == tuple(matrix)
            assert [(t, m.range) for t, m in bag.messages("/tof")] == [(100.5, 1.5)]


def test_real_bags_give_what_rosbags_reads(real_data):
    for path in sorted((real_data / "bags").iterdir()):
        files = [file for file in sorted(path.iterdir()) if file.suffix in (".mcap", ".db3")]
        with Bag(path) as ours, AnyReader(files, default_typestore=STORE) as theirs:
            read = sorted((link.topic, time, bytes(data)) for link, time, data in theirs.messages())
            assert sorted(ours.raw(ours.types)) == read
            assert not ours.cut_short


def test_a_bare_file_has_its_own_settings_and_not_its_neighbours(tmp_path):
    shutil.copy(RECORDING / "bag_0.mcap", tmp_path / "ours.mcap")
    (tmp_path / "settings.yaml").write_text("another: flight")
    with Bag(tmp_path / "ours.mcap") as ours, Bag(write_mcap(tmp_path / "theirs.mcap")) as theirs:
        assert ours.settings_file.read_text() == (RECORDING / "settings.yaml").read_text()
        assert not theirs.settings_file.exists()
