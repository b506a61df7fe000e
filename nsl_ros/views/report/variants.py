"""Find the runs in the folders that a user names, and group the seeds of a sweep."""

import collections
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.runs.checkpoint import CHECKPOINT, Progress
from nsl_ros.runs.episode_table import RECENT_EPISODES
from nsl_ros.runs.folder import SavedRun
from nsl_ros.runs.statistics import mean_interval
from nsl_ros.settings.declared import STOPPING_RULES, Settings
from nsl_ros.task import Outcome
from nsl_ros.views.curve import Curve


class Variant(NamedTuple):
    """One run, or runs that differ only in their seeds."""

    name: str
    folders: list[Path]
    curves: list[Curve]
    first: SavedRun
    counts: list[tuple[int, int]]  # of each seed's episodes, the aborted too, and steps
    finished: bool
    left_out: list[Path]  # seeds that are damaged, or unfinished beside finished ones

    @property
    def final_return(self) -> tuple[float, float]:
        """The mean of the last episodes, and its 95% interval: over seeds, if there are several."""
        tails = [c.returns[-RECENT_EPISODES:] for c in self.curves if len(c.returns)]
        if len(tails) == len(self.curves) == 1:
            return mean_interval(tails[0].tolist())
        return mean_interval([tail.mean() for tail in tails])

    @property
    def final_endings(self) -> collections.Counter[Outcome]:
        tails = (curve.outcomes[-RECENT_EPISODES:] for curve in self.curves)
        return collections.Counter(Outcome(int(code)) for tail in tails for code in tail)


class Found(NamedTuple):
    variants: list[Variant]
    damaged: dict[Path, NslError]  # seeds that cannot be read


class _Seed(NamedTuple):
    folder: Path
    curve: Curve
    counts: tuple[int, int]
    settings: Settings
    progress: Progress
    finished: bool

    @classmethod
    def read(cls, folder: Path) -> "_Seed":
        saved = SavedRun(folder)
        settings, progress = saved.settings, saved.checkpoint.latest.progress
        spent = progress.exhausts(settings) or not (settings.episodes or settings.steps)
        episodes = saved.episodes()
        counts = len(episodes), max(len(saved.transitions()), progress.steps)
        finished = saved.checkpoint.closed and spent and len(episodes) >= progress.episodes
        return cls(folder, Curve.of(episodes), counts, settings, progress, finished)


def leading(variants: Sequence[Variant], most: int) -> Sequence[Variant]:
    """If there are too many, keep those with the highest final return."""
    if len(variants) <= most:
        return variants
    scores = np.nan_to_num([variant.final_return[0] for variant in variants], nan=-math.inf)
    return [variants[i] for i in np.argsort(-scores, kind="stable")[:most]]


def find_runs(paths: Sequence[Path]) -> Found:
    """A damaged seed is passed over. A run that is named itself must be sound."""
    groups: dict[Path, list[Path]] = {}
    for path in paths:
        if not path.is_dir():
            raise NslError(f"{path} is not a folder")
        groups |= _groups(path.resolve(), path)
    # The shortest names that tell them apart.
    root = os.path.commonpath([path.parent for path in groups])
    found = Found([], {})
    for path, folders in groups.items():
        seeds = []
        for folder in folders:
            try:
                seeds.append(_Seed.read(folder))
            except NslError as error:
                if folder == path:
                    raise
                found.damaged[folder] = error
        if seeds:
            found.variants.append(_variant(str(path.relative_to(root)), seeds, folders))
    if not found.variants:
        raise next(iter(found.damaged.values()))
    return found


def _variant(name: str, seeds: list[_Seed], folders: list[Path]) -> Variant:
    """A seed that failed or has only begun would drag down the mean of the finished ones."""
    finished = [seed for seed in seeds if seed.finished]
    # The seeds that a sweep has not reached since its budget was raised still hold the old one.
    budget = max((seed.settings for seed in finished or seeds), key=_limits)
    finished = [seed for seed in finished if seed.progress.exhausts(budget)] or finished
    kept, curves, counts, *_ = map(list, zip(*(finished or seeds), strict=True))
    left_out = sorted(set(folders).difference(kept))
    return Variant(name, kept, curves, SavedRun(kept[0]), counts, bool(finished), left_out)


def _limits(settings: Settings) -> list[float]:
    return [getattr(settings, rule) or math.inf for rule in STOPPING_RULES]


def _groups(path: Path, as_typed: Path) -> dict[Path, list[Path]]:
    if (path / CHECKPOINT).is_file():
        return {path: [path]}
    groups: dict[Path, list[Path]] = {}
    seeds = [file.parent for up in ("", "*/") for file in path.glob(f"{up}seed-*/{CHECKPOINT}")]
    for run in sorted(seeds, key=lambda run: (run.parent, len(run.name), run.name)):
        groups.setdefault(run.parent, []).append(run)
    if not groups and (path / "sweep.json").exists():
        raise NslError(f"the sweep in {as_typed} has not saved a run yet")
    if not groups:
        raise NslError(
            f"{as_typed} holds neither a run nor a sweep: there is no {CHECKPOINT} in it "
            "or in VARIANT/seed-N"
        )
    return groups
