"""The verdict on a run, from its episodes and its record. Every view shows this one."""

import collections
import dataclasses
import enum
import functools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from nsl_ros.robot.meaning import Meaning
from nsl_ros.runs.episode_table import Episode, whole
from nsl_ros.runs.folder import SavedRun
from nsl_ros.runs.records import Rows
from nsl_ros.runs.statistics import difference_interval
from nsl_ros.runs.verdict.drivers import baseline_steps, imported_steps
from nsl_ros.runs.verdict.formulas import cause_of_failure, meaning_of
from nsl_ros.runs.verdict.scores import Mask, Scores, score
from nsl_ros.task import Array, Outcome

# A streak counts its successes less this many for each miss, so it needs over 3 successes in 4.
_MISS = 3
_SHORTEST_STREAK = 3
# A short streak must be unlikely at the rate of the episodes before it, unless that is high too.
_LOOK_BACK, _LUCK, _USUALLY = 10, 0.01, 0.85
# No run is called stuck before this many episodes, or this many steps for each state variable.
_PATIENT_EPISODES = 6
_PATIENCE_WITH_A_MODEL, _PATIENCE = 250, 5000
_LEAST_GAIN = 0.05  # of the range of a run's returns
_TOO_LATE = "plan.history.excess"  # the saved delay, if it is beyond the planner's limit
_LONGEST_WAIT = 300.0  # s


class State(enum.Enum):
    LEARNED = "learned"
    IMPROVING = "still improving"
    TOO_EARLY = "too early to tell"
    STUCK = "stuck"
    # With these, there is no learning to judge.
    IMPORTED = "imported"
    BASELINE = "driven by the baseline alone"
    DEPLOYED = "deployed"


@dataclasses.dataclass(frozen=True)
class Verdict:
    state: State
    episodes: Sequence[Episode]  # the whole ones
    scores: Scores
    causes: Mapping[int, str]  # why each failed episode failed, by its number
    seconds: float  # of plant time, in all
    clock_seconds: float  # from the first step to the last, with resets and replans
    frozen: bool
    streak: int  # how many of the last episodes show what was learned
    learned_after: float  # plant time at the end of the streak's first episode, or NaN
    rising: bool  # whether the return is

    @functools.cached_property
    def failures(self) -> collections.Counter[str]:
        return collections.Counter(self.causes.values())


def judge(saved: SavedRun) -> Verdict:
    """Judge a run as it was last saved. This fits no model, so it is quick."""
    task, settings, rows = saved.task, saved.settings, saved.transitions()
    episodes, meaning, frozen = whole(saved.episodes()), meaning_of(saved), settings.frozen
    scores = score(episodes, rows, meaning, bool(settings.from_ or settings.baseline.command))
    episodes, successes = episodes[: len(scores.successes)], scores.successes
    steps = max(len(rows), saved.checkpoint.latest.progress.steps)
    imported = imported_steps(saved, rows)
    others = imported + baseline_steps(saved)
    live = [episode for episode in episodes if episode.total_steps > imported]
    own = [episode for episode in episodes if episode.total_steps - episode.steps >= others]
    own_successes = successes[len(episodes) - len(own) :]
    streak = _streak_if_frozen(own_successes) if frozen else final_streak(own_successes)
    rising = not frozen and _is_rising(own[-streak:])
    patience = _PATIENCE_WITH_A_MODEL if settings.learner == "planner" else _PATIENCE
    is_short = len(own) < _PATIENT_EPISODES or steps - others < patience * len(task.state)
    if not settings.robot.episodic:
        state = State.DEPLOYED
    elif streak:
        state = State.LEARNED
    elif imported and not live:
        state = State.IMPORTED
    elif others > imported and not own:
        state = State.BASELINE
    elif frozen:
        state = State.STUCK if len(own) >= _SHORTEST_STREAK else State.TOO_EARLY
    elif not is_short and saved.checkpoint.latest.arrays.get(_TOO_LATE):
        state = State.STUCK  # whatever it still gains
    elif rising or _succeeds_more_often(own, own_successes):
        state = State.IMPROVING
    elif is_short or successes[-_SHORTEST_STREAK:].all():
        state = State.TOO_EARLY
    else:
        state = State.STUCK
    return Verdict(
        state=state,
        episodes=episodes,
        scores=scores,
        causes=_causes(live, rows, meaning),
        seconds=steps * task.period,
        clock_seconds=_clock_seconds([e.total_steps - imported for e in live], rows[imported:]),
        frozen=frozen,
        streak=streak,
        learned_after=task.period * episodes[-streak].total_steps if streak else math.nan,
        rising=rising,
    )


def final_streak(successes: Mask) -> int:
    """Return how many of the last episodes succeed too steadily for luck, or 0."""
    points = np.cumsum(np.where(successes, 1, -_MISS)[::-1])
    if not len(points) or (strength := points.max()) < _SHORTEST_STREAK:
        return 0
    length = int(points.argmax()) + 1
    earlier = successes[:-length][-_LOOK_BACK:]
    rate = earlier.sum() / (len(earlier) + 1)
    is_usual = successes[-length - _LOOK_BACK :].mean() >= _USUALLY
    is_sure = strength >= _LOOK_BACK or rate**strength < _LUCK or is_usual
    # However long a streak was, it is over once its latest episodes miss.
    latest = successes[-min(length, _LOOK_BACK) :]
    is_current = latest.mean() >= 1 - 1 / _MISS and successes[-_SHORTEST_STREAK:].any()
    return length if is_sure and is_current else 0


def _streak_if_frozen(successes: Mask) -> int:
    """The policy never changes, so every episode counts."""
    points = np.where(successes, 1, -_MISS).sum()
    return len(successes) if points >= _SHORTEST_STREAK else 0


def _thirds(episodes: Sequence[Episode]) -> Array:
    """Return the third of the steps that each episode ends in: 1, 2 or 3."""
    ends = np.cumsum([episode.steps for episode in episodes])
    thirds: Array = np.ceil(3 * ends / ends.max(initial=1))
    return thirds


def _is_rising(episodes: Sequence[Episode]) -> bool:
    """Say whether the last third paid clearly more than the third before."""
    returns, thirds = np.array([episode.total_reward for episode in episodes]), _thirds(episodes)
    if not (thirds == 2).any():
        return False
    gain, margin = difference_interval(returns[thirds == 3], returns[thirds == 2])
    return bool(gain > margin and gain > _LEAST_GAIN * np.ptp(returns))


def _succeeds_more_often(episodes: Sequence[Episode], successes: Mask) -> bool:
    """Say whether the last third has the first successes, or many more of them."""
    is_late = _thirds(episodes) == 3
    late, before = successes[is_late], successes[~is_late]
    if not (late.any() and len(before)):
        return False
    return not before.any() or late.mean() > before.mean() + 1 / 3


def _clock_seconds(episode_ends: Sequence[int], rows: Rows) -> float:
    """A long wait between two episodes, as before a resume, does not count."""
    if not len(rows):
        return 0.0
    ends = np.array([end for end in episode_ends if 0 < end < len(rows)], int)
    times = rows["time"]
    waits = times[ends] - times[ends - 1]
    return max(float(times[-1] - times[0] - waits[np.abs(waits) > _LONGEST_WAIT].sum()), 0.0)


def _causes(episodes: Sequence[Episode], rows: Rows, meaning: Meaning | None) -> dict[int, str]:
    """A cause is "" where only the plant knows it."""
    return {
        episode.number: (
            cause_of_failure(meaning, rows[episode.total_steps - 1])
            if meaning and 0 < episode.total_steps <= len(rows)
            else ""
        )
        for episode in episodes
        if episode.outcome is Outcome.FAILURE
    }
