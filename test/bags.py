"""Recordings of a mock that a noisy controller drives, written by the rosbags library."""

import functools
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from nsl_ros.plants.rigs import RIGS

JOINTS, COMMANDS = "/joint_states", "/effort_controller/commands"
EPOCH = 1_700_000_000


class Message(NamedTuple):
    time: float  # s from the start
    topic: str
    type: str
    fields: dict


def header(time):
    seconds, nanoseconds = divmod(round(time * 1e9), 10**9)
    return {"stamp": {"sec": seconds, "nanosec": nanoseconds}}


def joint_state(time, names, position, velocity, topic=JOINTS):
    fields = {"name": names, "position": position, "velocity": velocity}
    return Message(
        time, topic, "sensor_msgs/msg/JointState", {"header": header(EPOCH + time), **fields}
    )


def command(time, *values, topic=COMMANDS):
    return Message(time, topic, "std_msgs/msg/Float64MultiArray", {"data": values})


def swing(theta, omega, time, random):
    """Pump energy in, catch it near the top, and let go now and then; all with an unsteady hand."""
    tilt = theta % math.tau - math.pi
    lack = 2 * 18.0 - (omega**2 / 2 + 18.0 * (1 - math.cos(theta)))
    torque = -6 * tilt - 1.2 * omega if abs(tilt) < 0.4 else 0.3 * lack * np.sign(omega)
    torque = np.clip(torque, -1.2, 1.2) * (time % 12 < 9)
    return float(np.clip(torque + random.normal(0, 0.6), -1.5, 1.5))


def drive_pendulum(seconds, seed=0, rate=100, every=5):
    """Return joint states at `rate`, and after `every` so many of them, a command."""
    random = np.random.default_rng(seed)
    rig, messages = RIGS["pendulum"](random), []
    for tick in range(round(seconds * rate) + 1):
        rig.advance_to(time := tick / rate)
        theta, omega = rig.measure()
        messages.append(joint_state(time, ["pendulum"], [theta], [omega]))
        if tick % every == 0:
            rig.command((torque := swing(theta, omega, time, random),))
            messages.append(command(time, torque))
    return messages


@functools.cache
def types(ros1=False):
    return get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)


def build(store, kind, given):
    """Make a message from nested dictionaries. What they leave out is zero or empty."""

    def value(node, detail, own):
        if node.name == "BASE":
            return own if own is not None else "" if detail[0] == "string" else 0
        if node.name == "NAME":
            return build(store, detail, own or {})
        inner, length = detail
        own = [0] * (length if node.name == "ARRAY" else 0) if own is None else own
        if inner[0].name == "BASE" and inner[1][0] != "string":
            return np.asarray(own, dtype=inner[1][0])
        return [value(*inner, item) for item in own]

    fields = store.fielddefs[kind][1]
    return store.types[kind](**{name: value(*own, given.get(name)) for name, own in fields})


def write_bag(path, messages, storage="mcap", compression=None, store=None):
    """`compression` is file, message or storage; or for ROS 1, bz2 or lz4."""
    is_ros1 = storage == "ros1"
    store = store or types(is_ros1)
    if is_ros1:
        writer = rosbag1.Writer(Path(path))
        if compression:
            writer.set_compression(writer.CompressionFormat[compression.upper()])
    else:
        plugin = rosbag2.StoragePlugin[storage.upper()]
        writer = rosbag2.Writer(Path(path), version=9, storage_plugin=plugin)
        if compression:
            mode = rosbag2.CompressionMode[compression.upper()]
            writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    serialise, connections = store.serialize_ros1 if is_ros1 else store.serialize_cdr, {}
    with writer:
        for time, topic, kind, fields in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            data = serialise(build(store, kind, fields), kind)
            writer.write(connections[topic], EPOCH * 10**9 + round(time * 1e9), data)
    return Path(path)
