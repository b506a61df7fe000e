import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("rclpy")

from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState

from nsl_ros.nodes.cdr import JointStateReader

FIELDS = ("position", "velocity", "effort")
texts = st.text("abé", max_size=6)
shapes = st.tuples(texts, st.lists(texts, max_size=3), st.tuples(*[st.integers(0, 3)] * 3))


def joint_state(draw, frame, names, lengths):
    numbers = (draw(st.lists(st.floats(), min_size=n, max_size=n)) for n in lengths)
    message = JointState(name=names, **dict(zip(FIELDS, numbers, strict=True)))
    message.header.frame_id = frame
    message.header.stamp.sec = draw(st.integers(-(2**31), 2**31 - 1))
    message.header.stamp.nanosec = draw(st.integers(0, 10**9))
    return message


def everything(message):
    return message.header, message.name, [getattr(message, name).tobytes() for name in FIELDS]


@given(st.lists(shapes, min_size=1, max_size=3), st.data())
def test_any_stream_of_joint_states_reads_as_it_was_sent(shapes, data):
    read = JointStateReader()
    for _ in range(6):
        sent = joint_state(data.draw, *data.draw(st.sampled_from(shapes)))
        assert everything(read(serialize_message(sent))) == everything(sent)


@pytest.mark.parametrize(
    "other",
    [
        {"name": ["b", "a"], "position": [1.0, 2.0]},
        {"name": ["a", "b"], "velocity": [1.0, 2.0]},
        {"name": ["a", "b"], "position": [1.0], "effort": [2.0]},
    ],
)
def test_a_change_of_layout_is_noticed_though_the_length_stays(other):
    read = JointStateReader()
    first = serialize_message(JointState(name=["a", "b"], position=[3.0, 4.0])).ljust(96, b"\0")
    assert read(first) is read(first)
    second = serialize_message(JointState(**other)).ljust(96, b"\0")
    assert read(second) == JointState(**other)


def test_a_big_endian_sender_is_understood():
    read = JointStateReader()
    for position in (1.5, -2.0):
        data = struct.pack(">4xiII4xII4sIdII", 7, 8, 1, 1, 2, b"a", 1, position, 0, 0)
        message = read(data)
        assert (message.header.stamp.sec, list(message.position)) == (7, [position])
