"""Which of a run's episodes succeeded, whatever kind of task it has."""

import enum
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nsl_ros.robot.meaning import Meaning
from nsl_ros.runs.episode_table import Episode
from nsl_ros.runs.records import Rows
from nsl_ros.runs.verdict.formulas import best_pay, pays_only_to_last
from nsl_ros.task import Array, Outcome

Mask = NDArray[np.bool_]

# With no goal, an episode succeeds if its last third pays this share of the way from poor to best.
NEAR_BEST = 0.85
_FIRST_EPISODES = 3
_SAMPLED_STEPS, _SAMPLED_EPISODES = 32, 300
# Pay is flat if the state changes it by less than this share of its size.
_FLAT = 0.02
_ROUNDING = 1e-5
_LARGEST = 1e30


class Aim(enum.Enum):
    """What a successful episode does, in words."""

    REACH = "reached the goal"
    HOLD = "kept the reward near its best"
    SURVIVE = "lasted to the end"
    UNKNOWN = ""  # no state has paid more than another, and to last shows nothing


class Scores(NamedTuple):
    aim: Aim
    successes: Mask
    # Under HOLD, how far each episode's last third came from poor pay (0) to the best (1).
    closeness: Array
    best_pay: float = math.nan


def score(
    episodes: Sequence[Episode], rows: Rows, meaning: Meaning | None, has_head_start: bool
) -> Scores:
    """Score whole episodes. With no goal to go by, that stops where `rows` were cut short.

    A run `has_head_start` if it began with a policy, which may have known how not to fail.
    """
    outcomes = np.array([episode.outcome for episode in episodes])
    unmeasured = np.full(len(episodes), math.nan)
    goals = outcomes == Outcome.GOAL
    if goals.any() or (meaning and meaning.goal):
        # An end of unknown kind is as good as a goal if it paid like one.
        returns = np.array([episode.total_reward for episode in episodes])
        usual = np.quantile(returns[goals], 0.25) if goals.any() else math.inf
        reached = goals | ((outcomes == Outcome.ENDED) & (returns >= usual))
        return Scores(Aim.REACH, reached, unmeasured)

    recorded = [e for e in episodes if e.steps <= e.total_steps <= len(rows)]
    outcomes, unmeasured = outcomes[: len(recorded)], unmeasured[: len(recorded)]
    lasted = outcomes == Outcome.TIMEOUT
    some = recorded[:: math.ceil(len(recorded) / _SAMPLED_EPISODES) or 1]
    sample = _ordinary(rows[_places(some, 0).ravel()])
    if not len(sample):
        return Scores(Aim.UNKNOWN, np.zeros_like(lasted), unmeasured)
    best = max(sample["reward"].max(), best_pay(meaning, sample) if meaning else -math.inf)
    spread, size = _spread_by_state(sample, best), np.abs(sample["reward"]).mean()
    if spread <= _FLAT * size:
        has_failed, pays = (outcomes == Outcome.FAILURE).any(), sample["reward"].mean() > 0
        # Where every step costs, the aim is some end that has not been found.
        charges_for_time = best < -np.ptp(sample["reward"])
        is_known_feat = has_head_start or (meaning and pays_only_to_last(meaning))
        if (has_failed and not charges_for_time) or (pays and is_known_feat):
            return Scores(Aim.SURVIVE, lasted, unmeasured)
        if not pays or spread <= _ROUNDING * size:
            return Scores(Aim.UNKNOWN, np.zeros_like(lasted), unmeasured)
    poor = _poor_pay(recorded, rows)
    late = _rewards(rows, _places(recorded, 2 / 3)).mean(axis=1)
    gap = max(best - poor, _FLAT * abs(best), 1 / _LARGEST)
    closeness = np.where(lasted, 1 - (best - late) / gap, math.nan)
    return Scores(Aim.HOLD, closeness >= NEAR_BEST, closeness, float(best))


def _places(episodes: Sequence[Episode], start: float) -> NDArray[np.intp]:
    """Return evenly spaced rows of each episode, from this share of its length on."""
    ends, lengths = np.array([(e.total_steps, e.steps) for e in episodes]).reshape(-1, 2).T
    shares = np.linspace(start, 1, _SAMPLED_STEPS)
    places = (ends - lengths)[:, None] + np.round(shares * (lengths - 1)[:, None])
    return np.asarray(places, np.intp)


def _rewards(rows: Rows, places: NDArray[np.intp]) -> Array:
    rewards: Array = np.clip(rows["reward"][places], -_LARGEST, _LARGEST)
    return rewards


def _ordinary(rows: Rows) -> Rows:
    """Leave out the ends, which have pay of their own."""
    kept = np.isin(rows["outcome"], (Outcome.RUNNING, Outcome.TIMEOUT))
    return np.array(rows[kept & (np.abs(rows["reward"]) < _LARGEST)])


def _poor_pay(episodes: Sequence[Episode], rows: Rows) -> float:
    """The pay of the first episodes, or of the starts if the run began with a good policy."""
    first = _ordinary(rows[_places(episodes[:_FIRST_EPISODES], 0).ravel()])["reward"]
    starts = _rewards(rows, _places(episodes, 0)[:, 0])
    return float(min(first.mean() if len(first) else math.inf, np.median(starts)))


def _spread_by_state(sample: Rows, best: float) -> float:
    """Return how much the pay differs between states, apart from any charge for the actions."""
    rewards, actions = sample["reward"], sample["applied"]
    charges = np.column_stack([np.ones(len(sample)), actions**2, np.abs(actions)])
    unexplained = rewards - charges @ np.linalg.lstsq(charges, rewards, rcond=None)[0]
    return float(np.std(unexplained) + best - rewards.max())
