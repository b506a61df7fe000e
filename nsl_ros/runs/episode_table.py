"""episodes.csv, which a kill may cut short and a spreadsheet may save again."""

import csv
import heapq
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from nsl_ros.errors import NslError
from nsl_ros.task import Outcome

HEADER = "episode,steps,return,outcome,ending,total_steps\n"
RECENT_EPISODES = 20
FINAL_EPISODES = 10


class Episode(NamedTuple):
    number: int
    steps: int
    total_reward: float
    outcome: Outcome
    total_steps: int

    def line(self) -> str:
        return (
            f"{self.number},{self.steps},{float(self.total_reward)!r},{self.outcome.value},"
            f"{self.outcome.name.lower()},{self.total_steps}\n"
        )


def read_episodes(path: Path) -> Iterator[Episode]:
    """Yield the rows in the file's order, without a last one that is still being written."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        written = (line.replace("\0", "") for line in file)  # a power cut can leave zeros
        lines, parsed = itertools.tee(line for line in written if line.strip())
        next(lines, None)
        number = total_steps = 0
        try:
            for row, line in zip(csv.DictReader(parsed), lines, strict=False):
                if "episode" in row and not (row["episode"] or "").strip()[:1].isdigit():
                    continue  # a person's own row, such as an average
                episode, may_be_cut = _episode(row), not line.endswith("\n")
                if episode is None and not may_be_cut:
                    raise csv.Error(f"the row {line.strip()[:80]!r} is not an episode's")
                if episode is None or (may_be_cut and _falls_short(episode, number, total_steps)):
                    return
                number, total_steps = episode.number, episode.total_steps
                yield episode
        except csv.Error as error:
            raise NslError(f"{path}: {error}; it needs the columns {HEADER.strip()}") from None


def recent_episodes(path: Path) -> list[Episode]:
    return heapq.nlargest(RECENT_EPISODES, read_episodes(path))[::-1]


def whole(episodes: Iterable[Episode]) -> list[Episode]:
    """Leave out the aborted, whose returns mean nothing."""
    return [episode for episode in episodes if episode.outcome is not Outcome.ABORTED]


def final_episodes(episodes: Sequence[Episode], frozen: bool) -> list[Episode]:
    """Return those that a run's final return is taken over: all, if its policy never changed."""
    return whole(episodes)[0 if frozen else -FINAL_EPISODES :]


def size_as_written(path: Path, episodes: int) -> int | None:
    """Return how many bytes hold the first episodes, or None if they are not as a run left them."""
    starts = itertools.chain([HEADER], (f"{number}," for number in range(1, episodes + 1)))
    with path.open("rb") as file:
        for start in starts:
            line = file.readline()
            if not (line.startswith(start.encode()) and line.endswith(b"\n")):
                return None
        size = file.tell()
        return size if all(line[:1].isdigit() for line in file) else None


def rewritten(path: Path, episodes: int) -> bytes:
    """Return the first episodes as a run writes them."""
    kept = sorted(row for row in read_episodes(path) if row.number <= episodes)
    if [row.number for row in kept] != list(range(1, episodes + 1)):
        raise NslError(f"{path} has lost or doubled rows: the checkpoint counts {episodes}")
    return "".join([HEADER, *(row.line() for row in kept)]).encode()


def _episode(row: dict[str, str]) -> Episode | None:
    try:
        return Episode(
            int(row["episode"]),
            int(row["steps"]),
            float(row["return"]),
            Outcome(int(row["outcome"])),
            int(row["total_steps"]),
        )
    except (KeyError, TypeError, ValueError):
        return None


def _falls_short(episode: Episode, number_before: int, total_before: int) -> bool:
    """Say whether the row's last number has lost digits."""
    follows = episode.number == number_before + 1
    return follows and episode.total_steps < total_before + episode.steps
