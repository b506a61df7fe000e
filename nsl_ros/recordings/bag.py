"""A ROS 2 or ROS 1 bag as a `Recording`. It is read twice: for commands, and then for signals."""

import array
import collections
import contextlib
import functools
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from nsl_ros.errors import NslError, suggest
from nsl_ros.recordings.commands import COMMAND_TYPES, Commands
from nsl_ros.recordings.decoding import decoder, full_name
from nsl_ros.recordings.recording import Recording, Series, Timeline
from nsl_ros.recordings.sampler import Sampler, stride_for
from nsl_ros.recordings.stamps import Clock, held_up
from nsl_ros.recordings.storage.files import Files
from nsl_ros.recordings.storage.records import Channel
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.signals import Signal, Signals
from nsl_ros.task import Array

# Where a message that begins with a header has its stamp, in ROS 1 and in little-endian CDR.
_STAMP = struct.Struct("<4xiI")
_MOST_LISTED = 40


@contextlib.contextmanager
def open_bag(
    path: Path, meaning: Meaning, namespace: str, renamed: Mapping[str, str]
) -> Iterator[Recording]:
    """`renamed` gives the bag's name for any of the file's topics."""
    with contextlib.ExitStack() as cleanup:
        yield _Bag(Files(path, cleanup), meaning, namespace, renamed).recording()


class _Bag:
    def __init__(
        self, files: Files, meaning: Meaning, namespace: str, renamed: Mapping[str, str]
    ) -> None:
        self._files = files
        self._period = meaning.task.period
        self._settings = settings = meaning.settings
        self._signals = Signals(settings, self._period)
        self._names = {
            topic: _possible_names(topic, namespace, renamed)
            for topic in (*self._signals.by_topic, settings.command.topic)
        }
        self._channels: dict[str, Channel] = {}
        self._timeline = Timeline()
        self._joints_seen: dict[str, None] = {}

    def recording(self) -> Recording:
        command_topic = self._settings.command.topic
        senders = {
            name: Commands(self._settings, self._period) for name in self._names[command_topic]
        }
        heard, stamps = self._survey(senders)
        # A rehearsal's bag may hold the robot's own signals too, which its commands never moved.
        *real, mock = self._names[command_topic]
        is_rehearsal = mock in heard and heard.keys().isdisjoint(real)
        found = {
            topic: self._find(topic, names[-1:] if is_rehearsal else names[:-1], heard)
            for topic, names in self._names.items()
        }
        for topic, group in self._signals.by_topic.items():
            _check_type(self._channels[found[topic]], group[0])
        commands = senders[found[command_topic]]
        times, values = commands.series
        if np.isnan(values).any(axis=1).all():
            cause = commands.flaw or "it is not finite"
            raise NslError(f"no message on {found[command_topic]} is a command: {cause}")
        sources = [found[topic] for topic in self._signals.by_topic]
        stamped = [found[s.settings.topic] for s in self._signals.all if s.settings.use_stamp]
        timer = max(stamped or [""], key=lambda name: len(stamps.get(name, ())))
        clock = Clock(heard.get(timer, np.empty(0)), stamps.get(timer, np.empty(0)))
        late = {
            name: held_up(clock.robot_time(heard[name]), stamps[name], self._period)
            for name in stamps.keys() & stamped
        }
        return Recording(
            commands=Series(clock.robot_time(times), values),
            heard=clock.robot_time(np.sort(np.concatenate([heard[name] for name in sources]))),
            sample=functools.partial(self._sample, found, clock, late),
            notes=self._notes(found, heard, clock, commands),
            commands_last=commands.are_trajectories,
        )

    def _messages(self) -> Iterator[tuple[Channel, float, int, bytes]]:
        """Add each message's time in seconds. It counts from the first, which keeps it exact."""
        names = {name for own in self._names.values() for name in own}

        def wanted(channel: Channel) -> bool:
            self._channels[_absolute(channel.topic)] = channel
            return _absolute(channel.topic) in names

        self._timeline = timeline = Timeline()
        first = None
        for channel, nanoseconds, data in self._files.messages(wanted):
            if first is None:
                first = nanoseconds
            time = timeline.place(channel.topic, (nanoseconds - first) / 1e9)
            yield channel, time, nanoseconds, data

    def _survey(self, senders: dict[str, Commands]) -> tuple[dict[str, Array], dict[str, Array]]:
        """Read the commands. Return when each topic was heard, and the stamps that it has."""
        heard: dict[str, Any] = collections.defaultdict(lambda: array.array("d"))
        stamps: dict[str, Any] = {}
        for channel, time, nanoseconds, data in self._messages():
            topic = _absolute(channel.topic)
            if topic not in heard and _begins_with_header(decoder(channel)(data)):
                stamps[topic] = array.array("d")
            heard[topic].append(time)
            if topic in stamps:
                seconds, fraction = _STAMP.unpack_from(data.ljust(_STAMP.size))
                stamps[topic].append(seconds + 1e-9 * fraction)
            if topic in senders:
                senders[topic].hear(decoder(channel)(data), time, nanoseconds / 1e9)
        return _arrays(heard), _arrays(stamps)

    def _find(self, topic: str, names: list[str], heard: Mapping[str, Array]) -> str:
        if found := next((name for name in names if name in heard), None):
            return found
        cut = " (it was cut off)" * bool(self._files.cut_off)
        there = [f"{name} ({own.type})" for name, own in sorted(self._channels.items())]
        if len(there) > _MOST_LISTED:
            there[_MOST_LISTED:] = [f"{len(there) - _MOST_LISTED} more"]
        if not there:
            raise NslError(f"it is empty{cut}")
        if names[0] in self._channels:
            raise NslError(f"it has no message on {names[0]}{cut}; it lists {', '.join(there)}")
        group = self._signals.by_topic.get(topic)
        kinds = (full_name(group[0].message_type),) if group else COMMAND_TYPES
        alike = [name for name, own in self._channels.items() if full_name(own.type) in kinds]
        remedy = f"; give its name as --topic {topic}=NAME: {suggest(names[0], alike)}"
        raise NslError(
            f"it has no topic {names[0]}{cut}, only {', '.join(there)}{remedy * bool(alike)}"
        )

    def _sample(
        self, found: Mapping[str, str], clock: Clock, late: Mapping[str, Array], steps: Array
    ) -> list[Series]:
        groups: dict[str, list[Signal]] = collections.defaultdict(list)
        for signal in self._signals.all:
            groups[found[signal.settings.topic]].append(signal)
        steps, stride = clock.recorder_time(steps), stride_for(self._period) / clock.pace
        samplers = {
            name: Sampler(steps, stride, functools.partial(self._read, group), len(group))
            for name, group in groups.items()
        }
        for message in self._messages():
            if sampler := samplers.get(_absolute(message[0].topic)):
                sampler.hear(message[1], message)
        series = {}
        for name, group in groups.items():
            for signal, (times, values) in zip(group, samplers[name].finish(), strict=True):
                if not len(times):
                    raise NslError(self._never_heard(signal, name))
                times = clock.robot_time(times)
                values[np.isin(times, late.get(name, ()))] = np.nan
                series[signal.name] = Series(times, values)
        return [series[signal.name] for signal in self._signals.all]

    def _read(self, group: list[Signal], stored: tuple[Any, ...]) -> list[float | None]:
        channel, _, _, data = stored
        message = decoder(channel)(data)
        try:
            values = [signal.read(message) for signal in group]
        except (AttributeError, TypeError, ValueError):
            names = ", ".join(signal.source for signal in group)
            raise NslError(f"not all of {names} are numbers in a {channel.type}") from None
        if None in values and group[0].settings.joint:
            self._joints_seen.update(dict.fromkeys(message.name))
        return values

    def _never_heard(self, signal: Signal, topic: str) -> str:
        joint, cause = signal.settings.joint, f"signal {signal.name} is in no message on {topic}"
        if joint and joint not in self._joints_seen:
            return f"{cause}: the joints there are {', '.join(self._joints_seen)}, not {joint}"
        remedy = "; use field: position with differentiate: true" * bool(joint and signal.is_speed)
        return f"{cause}: none has its {signal.settings.field}{remedy}"

    def _notes(
        self, found: Mapping[str, str], heard: Mapping[str, Array], clock: Clock, sent: Commands
    ) -> list[str]:
        read = [f"{name} ({len(heard[name]):,} messages)" for name in dict.fromkeys(found.values())]
        others = len(self._channels) - len(read)
        skipped = f"; skipped {others} other topic{'s' * (others > 1)}" * bool(others)
        notes = [f"Read {', '.join(read)}{skipped}.", *self._timeline.notes]
        notes += [f"{name} was cut off; it is used up to there." for name in self._files.cut_off]
        if clock.pace != 1:
            notes.append(
                f"Its stamps advance {clock.pace:.3g} s in each of the recorder's seconds, as a "
                "simulator's do, so time goes by them; if they are wrong, set use_stamp: false."
            )
        if sent.flaw:
            notes.append(f"Some commands cannot be used. Of the last, {sent.flaw}.")
        return notes


def _possible_names(topic: str, namespace: str, renamed: Mapping[str, str]) -> list[str]:
    """Return where the bridge reads a topic: on the robot, and last, in a rehearsal."""
    if topic in renamed:
        return [_absolute(renamed[topic])] * 2
    inside, bare = namespace.rstrip("/"), topic.lstrip("~/")
    own = [topic] if topic.startswith("/") else [f"{inside}/{bare}", f"/{bare}"]
    return [*own, f"{inside}/mock/{bare}"]


def _arrays(numbers: Mapping[str, Any]) -> dict[str, Array]:
    return {topic: np.frombuffer(own) for topic, own in numbers.items()}


def _absolute(topic: str) -> str:
    """A ROS 1 bag keeps a topic's name as it was typed."""
    return topic if topic.startswith("/") else f"/{topic}"


def _begins_with_header(message: Any) -> bool:
    return next(iter(vars(message)), "") == "header" and hasattr(message.header, "stamp")


def _check_type(channel: Channel, signal: Signal) -> None:
    if full_name(channel.type) != full_name(signal.message_type):
        raise NslError(
            f"{channel.topic} carries {channel.type}, "
            f"and signal {signal.name} needs {signal.message_type}"
        )
