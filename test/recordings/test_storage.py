"""Bags in every form, whole, cut off and damaged."""

import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest
from bags import EPOCH, Message, joint_state, write_bag
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from nsl_ros.errors import NslError

FORMS = [
    *(("mcap", compression) for compression in (None, "storage", "message", "file")),
    *(("sqlite3", compression) for compression in (None, "message", "file")),
    *(("ros1", compression) for compression in (None, "bz2", "lz4")),
]


def storage_file(bag):
    return next(p for p in bag.iterdir() if p.suffix != ".yaml") if bag.is_dir() else bag


def written(messages, storage="mcap", compression=None):
    return write_bag("a.bag" if storage == "ros1" else "a", messages, storage, compression)


def assert_steps(rows, swings, count=120):
    """Each step has the readings that its command answered, and that command."""
    states = [m.fields for m in swings if "name" in m.fields][::5]
    signals = [[*state["position"], *state["velocity"]] for state in states]
    commands = [list(m.fields["data"]) for m in swings if "data" in m.fields]
    assert rows["signals"].tolist() == signals[:count]
    assert rows["next_signals"].tolist() == signals[1 : count + 1]
    assert rows["applied"].tolist() == commands[:count]


@pytest.mark.parametrize(("storage", "compression"), FORMS)
def test_every_form_gives_the_recorded_steps_and_is_left_as_it_was(
    read, swings, storage, compression
):
    bag = written(swings, storage, compression)
    if bag.is_dir():
        (bag / "metadata.yaml").unlink()
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    rows, said = read(bag)
    assert_steps(rows, swings)
    assert "used 6.0 s, as 120 steps in 1 episode" in said
    assert "cut off" not in said
    assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_a_split_bag_is_read_in_the_order_of_its_numbers(read, swings):
    Path("whole #1?").mkdir()
    for number, part in enumerate(np.array_split(np.arange(len(swings)), 3), 9):
        bag = write_bag(f"part{number}", [swings[i] for i in part], "sqlite3")
        shutil.move(storage_file(bag), f"whole #1?/whole_{number}.db3")
    Path("whole #1?/whole_12.db3").touch()
    Path("whole #1?/metadata.yaml").write_text("not: [even, yaml")
    rows, said = read("whole #1?/metadata.yaml")
    assert_steps(rows, swings)
    assert "whole_12.db3 was cut off" in said


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_a_recording_that_was_cut_off_is_used_up_to_there(read, swings, storage):
    file = storage_file(written(swings, storage))
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    rows, said = read(file)
    assert 40 < len(rows) < 110
    assert_steps(rows, swings, len(rows))
    assert f"{file.name} was cut off" in said


def test_what_a_killed_recorder_left_in_its_log_is_read(read, swings):
    file = storage_file(written(swings, "sqlite3"))
    database = sqlite3.connect(file, isolation_level=None)
    late = database.execute("SELECT * FROM messages WHERE id > 100").fetchall()
    database.executescript("DELETE FROM messages WHERE id > 100; PRAGMA journal_mode = WAL; BEGIN")
    database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", late)
    database.commit()
    shutil.copytree(file.parent, "killed")
    database.close()
    before = {path: path.read_bytes() for path in Path("killed").iterdir()}
    assert_steps(read("killed")[0], swings)
    assert before == {path: path.read_bytes() for path in Path("killed").iterdir()}


@pytest.mark.parametrize(("storage", "compression"), [FORMS[i] for i in (0, 1, 3, 4, 7, 8, 9)])
def test_any_damage_gives_one_line_or_some_steps(read, swings, storage, compression):
    file = storage_file(written(swings[:60], storage, compression))
    whole = file.read_bytes()

    @settings(max_examples=15)
    @given(st.randoms(use_true_random=True), st.booleans())
    def check(random, is_cut):
        at = random.randrange(len(whole))
        file.write_bytes(whole[:at] + (b"" if is_cut else random.randbytes(24) + whole[at + 24 :]))
        try:
            assert np.isfinite(read(file)[0]["next_state"]).all()
        except NslError as error:
            assert str(file) in str(error)  # noqa: PT017

    check()


def test_a_damaged_bag_is_one_line_and_leaves_no_folder(nsl, swings):
    file = storage_file(written(swings, "mcap", "storage"))
    data = file.read_bytes()
    file.write_bytes(data[:2000] + bytes(500) + data[2500:])
    code, said = nsl("import", "pendulum_robot", "a", "--out", "run")
    assert code == 1
    assert said.startswith(f"nsl: {file} is damaged: ")
    assert said.count("\n") == 1
    assert not Path("run").exists()


@pytest.mark.parametrize("storage", ["mcap", "ros1"])
def test_camera_frames_are_not_even_read(read, swings, storage):
    frame = {"data": np.zeros(10**6, np.uint8)}
    frames = [Message(0.3 * i, "/camera", "sensor_msgs/msg/Image", frame) for i in range(20)]
    bag = written(sorted([*swings, *frames], key=lambda message: message.time), storage)

    def bytes_read():
        return int(Path("/proc/self/io").read_text().split()[1])

    read(bag)  # so that nothing is left to import
    before = bytes_read()
    rows, said = read(bag)
    assert bytes_read() - before < 2 * 10**6
    assert_steps(rows, swings)
    assert "skipped 1 other topic" in said


def test_a_type_of_the_lab_s_own_is_read_by_the_bag_s_definition(read, swings):
    store = get_typestore(Stores.ROS2_HUMBLE)
    store.register(get_types_from_msg("float32 volts\nfloat64[2] shaft", "lab/msg/Rig"))
    own = [
        Message(
            m.time, "/rig", "lab/msg/Rig", {"shaft": m.fields["position"] + m.fields["velocity"]}
        )
        if "name" in m.fields
        else m
        for m in swings
    ]
    signals = {
        f"signals.{name}.{key}": value
        for name, field in (("theta", "shaft[0]"), ("omega", "shaft[1]"))
        for key, value in (("topic", "/rig"), ("joint", ""), ("type", "lab/Rig"), ("field", field))
    }
    assert_steps(read(write_bag("a", own, store=store), settings=signals)[0], swings)


def test_a_message_recorded_at_time_zero_is_only_a_pause(read, swings):
    stray = joint_state(0.0, ["pendulum"], [0.0], [0.0])._replace(time=-EPOCH)
    assert len(read(written([stray, *swings]))[0]) == 120
