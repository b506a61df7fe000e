"""What is shown of one run, read from its folder a little at a time."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nsl_ros.runs.catalog import with_bounds
from nsl_ros.runs.episode_table import FINAL_EPISODES
from nsl_ros.runs.health import Health, examine
from nsl_ros.runs.policy import Policy
from nsl_ros.runs.records import Rows
from nsl_ros.runs.verdict.judge import judge
from nsl_ros.task import Array, Outcome
from nsl_ros.views.body import body_of
from nsl_ros.views.curve import Curve, spread
from nsl_ros.views.plane import tame
from nsl_ros.views.report.variants import Variant
from nsl_ros.views.scenes import scene_for

MOST_STEPS = 3000  # of one episode
# A long run is sampled in blocks, since each scattered row would cost a read from the disk.
_BLOCKS, _BLOCK_ROWS = 100, 1000
_MAP_POINTS = 101
_ALIKE = 0.1  # of a variable's range
_ENDINGS = {Outcome.FAILURE: "failed", Outcome.TIMEOUT: "ran out of time"}


class Clip(NamedTuple):
    """An episode, or the start of a long one."""

    title: str
    caption: str
    rows: Rows

    @property
    def poses(self) -> Array:
        """The pose before the first step, if that is known, and after each."""
        rows, first = self.rows, self.rows[:1]
        after = np.hstack([rows["next_state"], rows["applied"], rows["next_signals"]])
        before = np.hstack([first["state"], first["applied"], first["signals"]])
        return tame(np.vstack([after[:1] if np.isnan(before[0, 0]) else before, after]))


class Closeup:
    def __init__(self, variant: Variant, axes: Sequence[str] = ()) -> None:
        self.saved = saved = variant.first
        self.task = with_bounds(saved.task, saved.settings)
        rows = saved.transitions()
        self.steps, self.episodes = len(rows), variant.counts[0][0]
        self.verdict = judge(saved)
        starts = _BLOCK_ROWS * spread(-(-len(rows) // _BLOCK_ROWS), _BLOCKS)
        self.sample: Rows = np.concatenate([rows[:0], *(rows[i : i + _BLOCK_ROWS] for i in starts)])
        body = body_of(saved.settings.robot)
        self.scene = scene_for(self.task, self.sample["next_state"], axes, body)
        learner = Policy(saved.checkpoint, saved.path).learner
        self.values = self.scene.plane.sample(learner, _MAP_POINTS)
        # The rows of a run that is cut back for a resume may not reach its last episodes.
        whole = variant.curves[0]
        curve = Curve(*(column[whole.total_steps <= len(rows)] for column in whole))
        self.clips, self.passes_over_luck = _unfinished(rows), False
        if len(curve.steps):
            highest = best_episode(curve, may_be_luck=False)
            best = best_episode(curve, self._starts_vary())
            last = "latest" if len(curve.steps) == len(whole.steps) else "last recorded"
            chosen = {"first": 0, "best": best, last: len(curve.steps) - 1}
            self.clips = _clips(curve, chosen, rows, self.verdict.causes)
            self.passes_over_luck = best != highest

    @functools.cached_property
    def health(self) -> Health | None:
        return examine(self.saved)

    def _starts_vary(self) -> bool:
        """Where every episode starts alike, a quick one is skill and not luck."""
        starts, plane = self.sample["state"][self.sample["step"] == 1], self.scene.plane
        starts = tame(starts[np.isfinite(starts).all(axis=1)])
        moving = (axis for axis in (*plane.axes, *plane.held) if axis.high > axis.low)
        return len(starts) < 2 or any(np.ptp(axis.share(starts)) > _ALIKE for axis in moving)

    @property
    def best(self) -> Clip | None:
        return next((clip for clip in self.clips if "best" in clip.title.lower()), None)

    @property
    def latencies(self) -> Array:
        """The seconds from hearing a state to sending its answer."""
        latencies: Array = self.sample["latency"]
        return latencies[latencies > 0]

    @property
    def intervals(self) -> Array:
        """The seconds between one step and the next of the same episode."""
        episodes, steps, times = (np.diff(self.sample[f]) for f in ("episode", "step", "time"))
        intervals: Array = times[(episodes == 0) & (steps == 1) & (times > 0)]
        return intervals


def best_episode(curve: Curve, may_be_luck: bool) -> int:
    """Return the index of the highest of the latest returns, a success if there is one.

    Where it `may_be_luck`, a goal that came sooner than usual is passed over.
    """
    latest = np.arange(len(curve.steps))[-FINAL_EPISODES:]
    steps, goals = curve.steps[latest], curve.outcomes[latest] == Outcome.GOAL
    usual = np.median(steps[goals]) if goals.any() and may_be_luck else 0
    lucky = goals & (steps < usual)
    return int(latest[np.lexsort((curve.returns[latest], curve.successes[latest], ~lucky))[-1]])


def _unfinished(rows: Rows) -> list[Clip]:
    start = rows[:MOST_STEPS]
    start = np.array(start[start["episode"] == start["episode"][:1]])
    return [Clip("First", "An episode that did not finish.", start)] if len(start) else []


def _clips(
    curve: Curve, chosen: Mapping[str, int], rows: Rows, causes: Mapping[int, str]
) -> list[Clip]:
    titles: dict[int, list[str]] = {}
    for title, index in chosen.items():
        titles.setdefault(index, []).append(title)
    return [
        _clip(_listed(words).capitalize(), curve, index, rows, causes)
        for index, words in titles.items()
    ]


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def _clip(title: str, curve: Curve, index: int, rows: Rows, causes: Mapping[int, str]) -> Clip:
    number, steps, total, outcome, end, success = (column[index] for column in curve)
    ending = "succeeded" if success else _ENDINGS.get(Outcome(int(outcome)), "ended")
    cause = f", ended by {causes[int(number)]}" if causes.get(int(number)) else ""
    caption = f"Episode {number:,.0f} {ending} in {steps:,.0f} steps{cause}. Return {total:.4g}."
    start = int(end - steps)
    return Clip(title, caption, np.array(rows[start : start + min(int(steps), MOST_STEPS)]))
