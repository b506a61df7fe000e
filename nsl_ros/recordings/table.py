"""A table of time, signals and commands as a `Recording`. A row's command holds until the next."""

import array
import csv
import itertools
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

import numpy as np

from nsl_ros.errors import NslError, shown, suggest
from nsl_ros.formula import TIME
from nsl_ros.recordings.cells import Heading, Numbers, clock_seconds
from nsl_ros.recordings.recording import Recording, Series, Timeline
from nsl_ros.recordings.sampler import Sampler, stride_for
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.settings import RobotSettings
from nsl_ros.task import Array

_DELIMITERS = ",;\t| "
_MOST_LINES_ABOVE, _LONGEST_LINE = 100, 2**20
_TIME_NAMES = ("time", "t", "timestamp", "time_stamp", "stamp", "seconds", "elapsed")
_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "μs", "usec", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nsec", "nanoseconds"), 1e-9),
    **dict.fromkeys(("min", "minutes"), 60.0),
}
# A joint counts in radians or metres.
_JOINT_UNITS = {
    **dict.fromkeys(("deg", "degs", "degree", "degrees", "°", "º"), math.pi / 180),
    **dict.fromkeys(("rev", "revs", "turn", "turns"), math.tau),
    **dict.fromkeys(("mm", "mrad"), 1e-3),
    "cm": 1e-2,
    "rpm": math.tau / 60,
}
_PER_SECOND = re.compile(r"\s*/\s*(s|sec|second)$")
_PLAIN_UNITS = re.compile(r"|-|rad(ians?)?|m|n|n[ .*·]?m")
_UNDECODED = re.compile("[\udc80-\udcff]")
_RECENT_EPOCH = (1e9, 4e9)  # s since 1970


def read_table(path: Path, meaning: Meaning, renamed: Mapping[str, str]) -> Recording:
    """`renamed` gives the column for the time, or for any signal or action."""
    settings = meaning.settings
    names = [TIME, *settings.signals, *settings.actions]
    notes: list[str] = []
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        line, header, rows = _open(_lines(file), names, renamed)
        headings = [Heading.read(cell) for cell in header]
        columns = [_column(name, header, renamed) for name in names]
        numbers, units = _numbers(rows, line, header, columns, notes)
    units = [headings[i].unit or unit for i, unit in zip(columns, units, strict=True)]
    if units[0] and units[0] not in _SECONDS:
        notes.append(f"The time's unit, {shown(units[0])}, is not known, and was passed over.")
    # A column may end in its unit, as time_ms does. A name of the file's own says nothing.
    for index, (name, column) in enumerate(zip(names, columns, strict=True)):
        stem, _, ending = headings[column].name.rpartition("_")
        is_unit = ending in _SECONDS if name == TIME else stem and ending in _JOINT_UNITS
        if is_unit and headings[column].name != name.casefold():
            units[index] = units[index] or ending
    numbers = numbers[::-1] if np.median(np.diff(numbers[:, 0])) < 0 else numbers
    timeline = Timeline()
    seconds = (numbers[:, 0] - numbers[0, 0]) * _time_scale(numbers[0, 0], units[0])
    times = np.fromiter((timeline.place("", time) for time in seconds), float, len(seconds))
    for index, (name, unit) in enumerate(zip(names, units, strict=True)):
        if np.isnan(numbers[:, index]).all():
            raise NslError(f"the column {shown(header[columns[index]])} is empty")
        if not _is_in_joint_units(name, settings):
            continue
        if factor := _JOINT_UNITS.get(amount := _PER_SECOND.sub("", unit)):
            numbers[:, index] *= factor
            notes.append(f"Converted {name} from {unit}.")
        elif not _PLAIN_UNITS.fullmatch(amount):
            notes.append(f"Took {name} as it stands: its unit, {shown(unit)}, is not known.")
    signals, actions = np.split(numbers[:, 1:], [len(settings.signals)], axis=1)

    def sample(steps: Array) -> list[Series]:
        def read(row: int) -> list[float | None]:
            return [None if math.isnan(x) else x for x in signals[row].tolist()]

        sampler = Sampler(steps, stride_for(meaning.task.period), read, signals.shape[1])
        for row, time in enumerate(times):
            sampler.hear(time, row)
        return sampler.finish()

    return Recording(
        commands=_commands(times, actions),
        heard=times[~np.isnan(signals).all(axis=1)],
        sample=sample,
        notes=[f"Read {len(times):,} rows.", *notes, *timeline.notes],
    )


def _lines(file: IO[str]) -> Iterator[str]:
    """What is not UTF-8 is taken for a Windows spreadsheet's, where ° and µ are single bytes."""
    while line := file.readline(_LONGEST_LINE):
        if _UNDECODED.search(line):
            line = line.encode(errors="surrogateescape").decode("cp1252", "replace")
        yield line


def _open(
    lines: Iterator[str], names: list[str], renamed: Mapping[str, str]
) -> tuple[int, list[str], Iterator[list[str]]]:
    """Find the header: the line that names most of the columns. Return the rows below it too."""
    top = list(itertools.islice(lines, _MOST_LINES_ABOVE))
    if not "".join(top).strip():
        raise NslError("it is empty")
    if "\0" in top[0] or len(top[0]) == _LONGEST_LINE:
        raise NslError("it is no bag, and no table of text; save a spreadsheet as CSV in UTF-8")

    def split(lines: Iterator[str], delimiter: str) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)

    def merit(choice: tuple[int, str]) -> tuple[int, bool, bool]:
        cells = next(split(iter([top[choice[0]].replace("\0", "")[:100_000]]), choice[1]), [])
        found = sum(bool(_matches(name, cells, renamed)) for name in names)
        return found if len(cells) > 1 else 0, len(cells) > 1, choice[1] != " "

    line, delimiter = max(itertools.product(range(len(top)), _DELIMITERS), key=merit)
    rest = itertools.chain(top[line:], lines)
    try:
        header = next(split(rest, delimiter))
    except csv.Error as error:
        raise NslError(f"in line {line + 1}, {error}") from None
    header = header[header[:1] in (["#"], ["%"]) and delimiter == " " :]

    def is_whole(text: str) -> bool:
        """A logger that is killed stops within a line, and maybe within a number."""
        return text.endswith("\n") or len(next(split(iter([text]), delimiter))) >= len(header)

    return line + 1, header, split(filter(is_whole, rest), delimiter)


def _matches(name: str, header: list[str], renamed: Mapping[str, str]) -> list[int]:
    wanted = renamed.get(name, name)
    if exact := [index for index, cell in enumerate(header) if cell.strip() == wanted]:
        return exact
    spellings = [Heading.read(wanted).name]
    if wanted == TIME:
        spellings = [
            own + unit for own in _TIME_NAMES for unit in ("", *map("_".__add__, _SECONDS))
        ]
    names = [Heading.read(cell).name for cell in header]
    spelling = next((own for own in spellings if own in names), None)
    return [index for index, own in enumerate(names) if own == spelling]


def _column(name: str, header: list[str], renamed: Mapping[str, str]) -> int:
    matches, wanted = _matches(name, header, renamed), renamed.get(name, name)
    if len(matches) > 1:
        raise NslError(f"it has {len(matches)} columns called {shown(wanted)}; rename all but one")
    if not matches:
        there = [cell.strip()[:60] for cell in header[:60] if cell.strip()]
        raise NslError(
            f"it has no column {shown(wanted)}, only {', '.join(there)}; if that has another name, "
            f"give it as --column {name}=NAME: {suggest(wanted, there)}"
        )
    return matches[0]


def _numbers(
    rows: Iterator[list[str]], line: int, header: list[str], columns: list[int], notes: list[str]
) -> tuple[Array, list[str]]:
    """Return the columns with NaN for blanks, and their units if a row under the header has any."""
    read, numbers, units = Numbers(), array.array("d"), [""] * len(columns)
    timeless = []
    try:
        for line, row in enumerate(rows, line + 1):  # noqa: B020
            if any(map(str.strip, row[len(header) :])):
                raise NslError(f"line {line} has {len(row)} cells, and the header {len(header)}")
            cells = [row[index].strip("\0") if index < len(row) else "" for index in columns]
            time = _time(cells[0], read)
            if time is None:
                if not numbers and cells[0].strip("()[] ").casefold() in _SECONDS:
                    units = [cell.strip("()[] ").casefold() for cell in cells]
                elif any(map(str.strip, row)):
                    timeless.append((line, cells[0]))
                continue
            numbers.append(time)
            for index, cell in zip(columns[1:], cells[1:], strict=True):
                try:
                    value = read(cell)
                except ValueError as error:
                    place = f"in line {line}, column {shown(header[index])}"
                    raise NslError(f"{place}, {shown(cell)} {error}") from None
                numbers.append(math.nan if value is None else value)
    except csv.Error as error:
        raise NslError(f"after line {line}, {error}") from None
    first = timeless and f"line {timeless[0][0]} has {shown(timeless[0][1])}"
    if len(numbers) < 2 * len(columns):
        hint = f"; {first}, which is not in seconds, nor like 12:30:05.25" if first else ""
        raise NslError(f"it has fewer than two rows with a time{hint}")
    if first:
        notes.append(f"Skipped {len(timeless):,} rows with no time; {first}.")
    return np.frombuffer(numbers).reshape(-1, len(columns)), units


def _time(cell: str, read: Numbers) -> float | None:
    try:
        time = clock_seconds(cell) if ":" in cell else read(cell)
    except ValueError:
        return None
    return time if time is not None and math.isfinite(time) else None


def _time_scale(first: float, unit: str) -> float:
    """With no unit it is seconds, unless it is plainly the time since 1970 in a smaller one."""
    low, high = _RECENT_EPOCH
    since_1970 = (scale for scale in (1e-3, 1e-6, 1e-9) if low < first * scale < high)
    return _SECONDS.get(unit) or next(since_1970, 1.0)


def _is_in_joint_units(name: str, settings: RobotSettings) -> bool:
    if signal := settings.signals.get(name):
        return bool(signal.joint) and signal.turn is None
    return name in settings.actions


def _commands(times: Array, actions: Array) -> Series:
    """A blank leaves that action as it was."""
    is_given = ~np.isnan(actions)
    latest = np.maximum.accumulate(is_given * np.arange(len(actions))[:, None])
    rows = is_given.any(axis=1)
    return Series(times[rows], np.take_along_axis(actions, latest, axis=0)[rows])
