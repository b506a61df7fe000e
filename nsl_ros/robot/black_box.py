"""The last seconds before a fault."""

import collections
import csv
import itertools
import time
from collections.abc import Sequence
from pathlib import Path

from nsl_ros.task import Vector

SECONDS = 5.0


class BlackBox:
    def __init__(self, signals: Sequence[str], actions: Sequence[str]) -> None:
        self._header = ["time", "phase", *signals, *actions, "cause"]
        self._rows: collections.deque[tuple[float, str, Vector]] = collections.deque()

    def note(self, steady: float, phase: str, signals_and_command: Vector) -> None:
        self._rows.append((steady, phase, signals_and_command))
        # Cut before the newest row but one, so that a long freeze does not erase what led to it.
        while len(self._rows) > 2 and self._rows[-2][0] - self._rows[1][0] >= SECONDS:
            self._rows.popleft()

    def table(self, cause: str) -> list[list[object]]:
        """Return the rows as they are now, timed from the last, which names the cause."""
        end = self._rows[-1][0]
        rows = [[round(at - end, 4), phase, *values, ""] for at, phase, values in self._rows]
        rows[-1][-1] = cause
        return [list(self._header), *rows]


def save(table: list[list[object]], folder: Path) -> Path:
    """Write a table under a name that no other has."""
    folder.mkdir(parents=True, exist_ok=True)
    stamp = time.strftime("%Y%m%d-%H%M%S")
    paths = (folder / f"fault-{stamp}-{number}.csv" for number in itertools.count(1))
    path = next(path for path in paths if not path.exists())
    with path.open("x", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(table)
    return path
