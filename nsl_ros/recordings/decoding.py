"""A channel's bytes as message objects, with no ROS."""

import functools
import re
from collections.abc import Callable
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import (
    Stores,
    TypesysError,
    get_types_from_idl,
    get_types_from_msg,
    get_typestore,
)

from nsl_ros.errors import NslError
from nsl_ros.recordings.storage.records import Channel

_IDL_HEADING = re.compile(r"^=+\nIDL: .*\n", re.MULTILINE)


def full_name(kind: str) -> str:
    return kind.replace("/", "/msg/") if kind.count("/") == 1 else kind


@functools.cache
def decoder(channel: Channel) -> Callable[[bytes], Any]:
    if channel.encoding not in ("cdr", "ros1"):
        raise NslError(f"{channel.topic} is stored as {channel.encoding}, not as ROS messages")
    store, kind = _standard_types(), full_name(channel.type)
    if channel.encoding == "ros1" or kind not in store.types:
        store = _own_types(channel)
    read = store.deserialize_ros1 if channel.encoding == "ros1" else store.deserialize_cdr

    def decode(data: bytes) -> Any:
        try:
            return read(data, kind)
        except (SerdeError, LookupError, AssertionError, TypesysError):
            cause = f"a message on {channel.topic} is damaged, or is no {channel.type}"
            raise NslError(cause) from None

    return decode


@functools.cache
def _standard_types() -> Any:
    return get_typestore(Stores.ROS2_JAZZY)


def _own_types(channel: Channel) -> Any:
    if not channel.definition:
        raise NslError(
            f"the bag does not define {channel.type}, the type of {channel.topic}; "
            "record it, or convert it with `ros2 bag convert`, as MCAP"
        )
    store = get_typestore(Stores.EMPTY)
    try:
        if _IDL_HEADING.match(channel.definition):
            for part in _IDL_HEADING.split(channel.definition)[1:]:
                store.register(get_types_from_idl(part))
        else:
            store.register(get_types_from_msg(channel.definition, full_name(channel.type)))
    except TypesysError:
        raise NslError(f"the bag's definition of {channel.type} cannot be read") from None
    return store
