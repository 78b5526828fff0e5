"""Bags as other people's tools write them."""

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from fibi_core.images import encode_jpeg
from support.programs import ROOT

STORE = get_typestore(Stores.ROS2_JAZZY)
RECORDING = ROOT / "test/recordings/explore"
"""`fibi sim --seed 803 --duration 5 --profile zero-w --record …`"""


def _stamped(kind, stamp, *fields):
    time = STORE.types["builtin_interfaces/msg/Time"](int(stamp), round(stamp % 1 * 1e9))
    return STORE.types[f"sensor_msgs/msg/{kind}"](
        STORE.types["std_msgs/msg/Header"](time, ""), *fields
    )


def raw_image(stamp, frame):
    """RGB with padded rows, as many camera drivers send it."""
    rows = np.pad(frame[..., ::-1].reshape(len(frame), -1), ((0, 0), (0, 16)))
    return _stamped("Image", stamp, *frame.shape[:2], "rgb8", 0, rows.shape[1], rows.ravel())


def jpeg_image(stamp, frame):
    return _stamped("CompressedImage", stamp, "jpeg", np.frombuffer(encode_jpeg(frame), np.uint8))


def sonar(stamp, range_m):
    return _stamped("Range", stamp, 0, 0.26, 0.02, 4.0, range_m, 0.0)


def tap(stamp, x, y):
    point = STORE.types["geometry_msgs/msg/Point"](x, y, 0.0)
    return STORE.types["geometry_msgs/msg/PointStamped"](sonar(stamp, 0.0).header, point)


def write_bag(path, topics, storage=StoragePlugin.MCAP, compression=None):
    """`topics` gives each name's messages."""
    writer, entries = Writer(path, version=8, storage_plugin=storage), []
    if compression:
        writer.set_compression(*compression)
    with writer:
        for topic, messages in topics.items():
            connection = writer.add_connection(topic, messages[0].__msgtype__, typestore=STORE)
            entries += [
                (m.header.stamp.sec * 10**9 + m.header.stamp.nanosec, connection, m)
                for m in messages
            ]
        for time_ns, connection, message in sorted(entries, key=lambda entry: entry[0]):
            writer.write(connection, time_ns, STORE.serialize_cdr(message, message.__msgtype__))
    return path


def approach(count=30):
    """Frames at 10 Hz, each as bright as it is near, and ranges at 15 Hz that fall by 0.3 m a second."""
    frames = [(100 + i / 10, np.full((48, 64, 3), 50 + 5 * i, np.uint8)) for i in range(count)]
    return frames, [sonar(99.9 + i / 15, 2.03 - i / 50) for i in range(count * 3 // 2 + 3)]
