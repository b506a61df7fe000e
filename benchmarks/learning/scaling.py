"""What the gradient solver costs as the variables and the experience grow."""

import resource
import time

import numpy as np

from nsl_ros.learning.planner.experience import RowWriter
from nsl_ros.learning.planner.planner import Planner
from nsl_ros.learning.planner.settings import PlannerSettings
from nsl_ros.task import Action, Array, Outcome, Task, Transition, Variable

_SIZES = ((8, 2), (16, 4), (32, 8))  # variables and actions
_COUNTS = (10_000, 100_000)
_EPISODE, _PERIOD = 100, 0.05
# The most steps that wait for one replan.
_BACKLOG = 5000


def report(seed: int) -> None:
    print(
        "| Variables | Actions | Transitions | Replan, CPU s | Saved, MB | Action, ms | Peak, MB |"
    )
    for variables, actions in _SIZES:
        state = tuple(Variable(f"x{i}") for i in range(variables))
        task = Task(_PERIOD, state, tuple(Action(f"u{i}", -1, 1) for i in range(actions)))
        for count in _COUNTS:
            rows = _rows(variables, actions, count, np.random.default_rng(seed))
            planner = Planner(task, PlannerSettings(), None)
            # Every transition is handed over unthinned, which is more than a run would have kept.
            experience = {"memory": rows[:-_BACKLOG], "backlog": rows[-_BACKLOG:]}
            planner.restore({**experience, "steps": np.array(count), "urgent": np.array(False)})
            started = time.process_time()
            planner.finish()
            replan = time.process_time() - started
            size = sum(array.nbytes for array in planner.save().values()) / 1e6
            times = [_action_seconds(planner, row[:variables], task) for row in rows[:1000]]
            median, slow = np.percentile(times, [50, 99]) * 1e3
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(
                f"| {variables} | {actions} | {count:,} | {replan:.1f} | {size:.1f} "
                f"| {median:.2f}, {slow:.2f} | {peak:.0f} |"
            )


def _action_seconds(planner: Planner, state: Array, task: Task) -> float:
    given, rest = tuple(state.tolist()), task.rest
    started = time.thread_time()
    planner.greedy(given, rest)
    return time.thread_time() - started


def _rows(variables: int, actions: int, count: int, random: np.random.Generator) -> Array:
    """Shake a chain of pendulums joined by springs. A swing of over 1.5 rad is a failure."""
    rows = np.empty((count, 2 * variables + 2 * actions + 4))
    writer, age = RowWriter(), 0
    for row in rows:
        if not age:
            state, action = random.uniform(-0.5, 0.5, variables), np.zeros(actions)
        previous, action = action, random.uniform(-1, 1, actions)
        angles, speeds = np.split(state.copy(), 2)
        speeds += _PERIOD * (np.diff(angles, 2, prepend=0, append=0) - 3 * np.sin(angles))
        speeds[::2] += _PERIOD * 6 * action
        angles += _PERIOD * speeds
        after = np.r_[angles, speeds] + random.normal(0, 0.003, variables)
        outcome = Outcome.TIMEOUT if age == _EPISODE - 1 else Outcome.RUNNING
        outcome = Outcome.FAILURE if np.abs(angles).max() > 1.5 else outcome
        before, asked, arrived, in_force = map(tuple, (state, action, after, previous))
        reward = float(np.cos(angles - 0.3).mean())
        row[:] = writer.row(Transition(before, asked, reward, arrived, outcome, in_force), asked)
        state, age = after, 0 if outcome else age + 1
    return rows
