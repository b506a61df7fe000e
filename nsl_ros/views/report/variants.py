"""Find the runs in the folders that a user names, and group the seeds of a sweep."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from nsl_ros.errors import NslError
from nsl_ros.runs.checkpoint import CHECKPOINT, Progress
from nsl_ros.runs.episode_table import final_episodes
from nsl_ros.runs.folder import SavedRun
from nsl_ros.runs.verdict import words
from nsl_ros.runs.verdict.judge import State, judge
from nsl_ros.runs.verdict.ranking import ranked
from nsl_ros.settings import schema
from nsl_ros.settings.declared import STOPPING_RULES, Settings
from nsl_ros.views.curve import Curve


class Standing(NamedTuple):
    """What a comparison keeps of one run's verdict."""

    state: State
    outcome: str
    learned_after: float
    failures: int
    final_returns: list[float]  # of its last episodes


class Variant(NamedTuple):
    """One run, or runs that differ only in their seeds."""

    name: str
    folders: list[Path]
    curves: list[Curve]
    standings: list[Standing]
    first: SavedRun
    counts: list[tuple[int, int]]  # of each seed's episodes, the aborted too, and steps
    finished: bool
    left_out: list[Path]  # seeds that are damaged, or unfinished beside finished ones

    @property
    def final_returns(self) -> list[float]:
        """Samples of its final return: each seed's mean, or a single run's last episodes."""
        tails = [standing.final_returns for standing in self.standings]
        return tails[0] if len(tails) == 1 else [fmean(tail) for tail in tails if tail]


class Found(NamedTuple):
    variants: list[Variant]
    damaged: dict[Path, NslError]  # seeds that cannot be read


class _Seed(NamedTuple):
    folder: Path
    curve: Curve
    standing: Standing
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
        verdict = judge(saved)
        standing = Standing(
            verdict.state,
            words.outcome(verdict),
            verdict.learned_after,
            len(verdict.causes),
            [episode.total_reward for episode in final_episodes(episodes, settings.frozen)],
        )
        curve = Curve.of(episodes, verdict.scores.successes)
        return cls(folder, curve, standing, counts, settings, progress, finished)


def leading(variants: Sequence[Variant], most: int) -> list[Variant]:
    """Return at most this many, from the highest final return down."""
    named = {variant.name: variant for variant in variants}
    order = ranked({name: variant.final_returns for name, variant in named.items()})
    return [named[name] for name in order[:most]]


def settings_of(saved: SavedRun) -> dict[str, str]:
    values = schema.plain(saved.checkpoint.values)
    values.pop("mock.description", None)  # a whole URDF
    return {name: str(value) for name, value in values.items() if value not in ("", [])}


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
    kept, curves, standings, counts, *_ = map(list, zip(*(finished or seeds), strict=True))
    left_out = sorted(set(folders).difference(kept))
    first = SavedRun(kept[0])
    return Variant(name, kept, curves, standings, first, counts, bool(finished), left_out)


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
