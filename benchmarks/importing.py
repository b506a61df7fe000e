"""`nsl import` on an hour of joint states at 500 Hz, beside merely decoding them with rosbags."""

import os
import struct
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader

from benchmarks import harness  # puts the tests' helpers on the path

import bags  # isort: skip

RATE, FRAME_RATE, FRAME_BYTES = 500, 30, 640 * 480 * 3


def write(path, storage, minutes, camera=False):
    """One simulated minute, again and again, with a second's pause between."""
    is_ros1 = storage == "ros1"
    store = bags.types(is_ros1)
    serialise = store.serialize_ros1 if is_ros1 else store.serialize_cdr
    minute = bags.drive_pendulum(60, rate=RATE, every=RATE // 20)
    packed = [(m, bytes(serialise(bags.build(store, m.type, m.fields), m.type))) for m in minute]
    if camera:
        image = bags.Message(0, "/camera", "sensor_msgs/msg/Image", {})
        pixels = {"data": np.random.default_rng(0).integers(0, 256, FRAME_BYTES)}
        frame = bytes(serialise(bags.build(store, image.type, pixels), image.type))
        packed += [(image._replace(time=i / FRAME_RATE), frame) for i in range(60 * FRAME_RATE)]
        packed.sort(key=lambda pair: pair[0].time)
    plugin = None if is_ros1 else rosbag2.StoragePlugin[storage.upper()]
    writer = (
        rosbag2.Writer(path, version=9, storage_plugin=plugin) if plugin else rosbag1.Writer(path)
    )
    with writer:
        kinds = {m.topic: m.type for m, _ in packed}
        topics = {t: writer.add_connection(t, kind, typestore=store) for t, kind in kinds.items()}
        for start in range(0, 61 * minutes, 61):
            for message, data in packed:
                heard = (bags.EPOCH + start) * 10**9 + round(message.time * 1e9)
                if message.topic == bags.JOINTS:
                    data = data[:4] + struct.pack("<iI", *divmod(heard, 10**9)) + data[12:]
                writer.write(topics[message.topic], heard, data)


def measure(label, path):
    started = time.perf_counter()
    command = [*harness.NSL, "import", "pendulum_robot", path, "--out", harness.fresh_name()]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    size = sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))
    print(
        f"{label}, {size / 1e6:,.0f} MB: {time.perf_counter() - started:.1f} s, "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1e3:.0f} MB"
        + " (failed)"
        * bool(status),
        flush=True,
    )


def decode(path):
    started = time.process_time()
    with AnyReader([path]) as reader:
        for connection, _, data in reader.messages():
            reader.deserialize(data, connection.msgtype)
    print(f"  rosbags alone decodes it in {time.process_time() - started:.1f} s of CPU", flush=True)


def apart(function, *arguments):
    """A child's peak memory starts from its parent's, so the parent stays small."""
    if not (pid := os.fork()):
        function(*arguments)
        os._exit(0)
    os.waitpid(pid, 0)


def main(storages):
    os.environ["PYTHONPATH"] = str(harness.ROOT)
    for storage in storages:
        path = Path("a.bag" if storage == "ros1" else "a")
        for label, minutes, camera in (
            ("an hour", 60, False),
            ("a minute", 1, False),
            ("a minute with a camera", 1, True),
        ):
            with harness.scratch():
                apart(write, path, storage, minutes, camera)
                measure(f"{storage}, {label}", path)
                if minutes == 60:
                    apart(decode, path)


if __name__ == "__main__":
    main(sys.argv[1:] or ["mcap", "sqlite3", "ros1"])
