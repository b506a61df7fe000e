"""Find the runs in the folders that a user names, and group the seeds of a sweep."""

import collections
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.runs.checkpoint import CHECKPOINT
from nsl_ros.runs.folder import EPISODES, SavedRun
from nsl_ros.runs.records import read_episodes
from nsl_ros.runs.run import RECENT_EPISODES
from nsl_ros.runs.statistics import mean_interval
from nsl_ros.task import Outcome
from nsl_ros.views.curve import Curve


class Variant(NamedTuple):
    """One run, or runs that differ only in their seeds."""

    name: str
    folders: list[Path]
    curves: list[Curve]
    first: SavedRun

    @property
    def final_return(self) -> tuple[float, float]:
        """The mean of the last episodes, and its 95% interval: over seeds, if there are several."""
        tails = [c.returns[-RECENT_EPISODES:] for c in self.curves if len(c.returns)]
        if len(tails) == 1:
            return mean_interval(tails[0].tolist())
        return mean_interval([tail.mean() for tail in tails])

    @property
    def final_endings(self) -> collections.Counter[Outcome]:
        tails = (curve.outcomes[-RECENT_EPISODES:] for curve in self.curves)
        return collections.Counter(Outcome(int(code)) for tail in tails for code in tail)


def leading(variants: Sequence[Variant], most: int) -> Sequence[Variant]:
    """If there are too many, keep those with the highest final return."""
    if len(variants) <= most:
        return variants
    scores = np.nan_to_num([variant.final_return[0] for variant in variants], nan=-math.inf)
    return [variants[i] for i in np.argsort(-scores, kind="stable")[:most]]


def find_variants(paths: Sequence[Path]) -> list[Variant]:
    groups: dict[Path, list[Path]] = {}
    for path in paths:
        groups |= _groups(path.expanduser().resolve(), path)
    # The shortest names that tell them apart.
    root = os.path.commonpath([path.parent for path in groups])
    return [
        Variant(str(path.relative_to(root)), runs, list(map(_curve, runs)), SavedRun(runs[0]))
        for path, runs in groups.items()
    ]


def _groups(path: Path, as_typed: Path) -> dict[Path, list[Path]]:
    if not path.is_dir():
        raise NslError(f"{as_typed} is not a folder")
    if (path / CHECKPOINT).is_file():
        return {path: [path]}
    groups: dict[Path, list[Path]] = {}
    seeds = [file.parent for up in ("", "*/") for file in path.glob(f"{up}seed-*/{CHECKPOINT}")]
    for run in sorted(seeds, key=lambda run: (run.parent, len(run.name), run.name)):
        groups.setdefault(run.parent, []).append(run)
    if not groups:
        raise NslError(
            f"{as_typed} holds neither a run nor a sweep: there is no {CHECKPOINT} in it "
            "or in VARIANT/seed-N"
        )
    return groups


def _curve(folder: Path) -> Curve:
    path = folder / EPISODES
    return Curve.of(read_episodes(path) if path.exists() else ())
