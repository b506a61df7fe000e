"""What is shown of one run, read from its folder a little at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nsl_ros.runs.catalog import with_bounds
from nsl_ros.runs.episode_table import RECENT_EPISODES
from nsl_ros.runs.policy import Policy
from nsl_ros.runs.records import Rows
from nsl_ros.task import Array, Outcome
from nsl_ros.views.curve import Curve, spread
from nsl_ros.views.plane import tame
from nsl_ros.views.report.variants import Variant
from nsl_ros.views.scenes import scene_for

MOST_STEPS = 3000  # of one episode
# A long run is sampled in blocks, since each scattered row would cost a read from the disk.
_BLOCKS, _BLOCK_ROWS = 100, 1000
_MAP_POINTS = 101
_ALIKE = 0.1  # of a variable's range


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
        self.steps = len(rows)
        starts = _BLOCK_ROWS * spread(-(-len(rows) // _BLOCK_ROWS), _BLOCKS)
        self.sample: Rows = np.concatenate([rows[:0], *(rows[i : i + _BLOCK_ROWS] for i in starts)])
        self.scene = scene_for(self.task, self.sample["next_state"], axes)
        learner = Policy(saved.checkpoint, saved.path).learner
        self.values = self.scene.plane.sample(learner, _MAP_POINTS)
        # The rows of a run that is cut back for a resume may not reach its last episodes.
        whole = variant.curves[0]
        curve = Curve(*(column[whole.total_steps <= len(rows)] for column in whole))
        if len(curve.steps):
            highest = int(curve.returns.argmax())
            best = best_episode(curve) if self._starts_vary() else highest
            self.clips, self.passes_over_luck = _clips(curve, best, rows), best != highest
        else:
            self.clips, self.passes_over_luck = _unfinished(rows), False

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


def best_episode(curve: Curve) -> int:
    """Return the index of the highest return, passing over lucky starts beside the goal."""
    goals = curve.outcomes == Outcome.GOAL
    usual = np.median(curve.steps[goals][-RECENT_EPISODES:]) if goals.any() else 0
    lucky = goals & (curve.steps < usual / 2)
    return int(np.where(lucky, -np.inf, curve.returns).argmax())


def _unfinished(rows: Rows) -> list[Clip]:
    start = rows[:MOST_STEPS]
    start = np.array(start[start["episode"] == start["episode"][:1]])
    return [Clip("First", "an episode that did not finish", start)] if len(start) else []


def _clips(curve: Curve, best: int, rows: Rows) -> list[Clip]:
    titles: dict[int, list[str]] = {}
    for title, index in (("first", 0), ("best", best), ("latest", len(curve.steps) - 1)):
        titles.setdefault(index, []).append(title)
    return [_clip(_listed(words).capitalize(), curve, i, rows) for i, words in titles.items()]


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def _clip(title: str, curve: Curve, index: int, rows: Rows) -> Clip:
    number, steps, total, outcome, end = (column[index] for column in curve)
    caption = (
        f"episode {number:,.0f}: {Outcome(int(outcome)).name.lower()} at step {steps:,.0f}, "
        f"return {total:.4g}"
    )
    start = int(end - steps)
    return Clip(title, caption, np.array(rows[start : start + min(int(steps), MOST_STEPS)]))
