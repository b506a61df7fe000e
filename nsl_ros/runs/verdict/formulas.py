"""What a robot's own formulas say about its record: the best pay, and why an episode failed."""

import math

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.formula import Formula, Scope
from nsl_ros.robot.fault import Fault
from nsl_ros.robot.meaning import Meaning, holds
from nsl_ros.runs.folder import SavedRun
from nsl_ros.runs.records import Rows
from nsl_ros.task import Array, Outcome

_TRIES = 1500
_MOST_STRIDE, _LEAST_STRIDE = 4.0, 0.01  # in units of a signal's recorded range, or of 1


def meaning_of(saved: SavedRun) -> Meaning | None:
    """Return None for a plant that no robot's file describes, or if that file is now refused."""
    if not saved.task.signals:
        return None
    try:
        meaning = Meaning(saved.settings.robot)
    except NslError:
        return None
    return meaning if meaning.task.signals == saved.task.signals else None


def best_pay(meaning: Meaning, rows: Rows) -> float:
    """Return the most that one step can pay, by climbing the formula from the best of these rows.

    It moves the signals and actions freely within the state's bounds, whatever the motors can do.
    """
    random = np.random.default_rng(0)
    seen = np.hstack([rows["next_signals"], rows["applied"]])
    point = seen[rows["reward"].argmax()]
    best = _pay(meaning, point)
    strides = np.maximum(np.ptp(seen, axis=0), 1)
    drawn = range(len(meaning.settings.signals), len(meaning.task.signals))
    columns = np.delete(np.arange(len(point)), drawn)
    sizes = np.exp(random.uniform(math.log(_LEAST_STRIDE), math.log(_MOST_STRIDE), _TRIES))
    for column, size in zip(random.choice(columns, _TRIES), sizes, strict=True):
        tried = point.copy()
        tried[column] += size * strides[column] * random.uniform(-1, 1)
        if (pay := _pay(meaning, tried)) > best:
            point, best = tried, pay
    return best


def pays_only_to_last(meaning: Meaning) -> bool:
    """Say whether an episode can fail, and the reward asks for nothing else of the robot."""
    return bool(meaning.failure or meaning.guard) and not meaning.signals_behind(meaning.reward)


def unseen_signals(meaning: Meaning) -> list[str]:
    """Return the signals that the reward or the goal needs, and that the state does not show.

    The planner works out a joint's speed from its position, so that counts as shown.
    """
    sources = meaning.settings.signals
    formulas = [Formula("state", name, [name]) for name in meaning.settings.state]
    shown = {name for formula in formulas for name in meaning.signals_behind(formula)}
    joints = {sources[name].joint for name in shown if sources[name].field == "position"} - {""}
    paid = filter(None, (meaning.reward, meaning.goal))
    needed = dict.fromkeys(name for formula in paid for name in meaning.signals_behind(formula))
    return [name for name in needed if name not in shown and sources[name].joint not in joints]


def cause_of_failure(meaning: Meaning, row: Rows) -> str:
    """Name the rule that ended an episode, from its last row."""
    scope: Scope = {}
    raw, applied = (tuple(row[field].tolist()) for field in ("next_signals", "applied"))
    time = float(row["step"]) * meaning.task.period
    try:
        meaning.fill(scope, raw, applied, time)
        if limit := meaning.broken_limit(scope):
            return f"the hard limit {limit.setting.removeprefix('stop_when.')}"
        failed = holds(meaning.failure, scope)
    except Fault:
        failed = False
    # The guard trips between two steps, and has often braked the robot clear by the second.
    if meaning.guard and not failed:
        return "the guard"
    return f"the rule {meaning.failure.text}" if meaning.failure else "a hard limit"


def _pay(meaning: Meaning, point: Array) -> float:
    """Return a step's reward at these signals and actions, or -inf where it may not be."""
    task = meaning.task
    scope: Scope = {}
    raw, applied = np.split(point, [len(task.signals)])
    try:
        state = meaning.fill(scope, tuple(raw.tolist()), tuple(applied.tolist()), task.period)
        reward, outcome = meaning.judge(scope, None)
    except Fault:
        return -math.inf
    bounds = [(v.low, v.high) for v in task.state] + [(a.low, a.high) for a in task.action]
    pairs = zip(bounds, (*state, *applied), strict=True)
    is_inside = all(low <= value <= high for (low, high), value in pairs)
    return reward if is_inside and outcome is Outcome.RUNNING else -math.inf
