"""The shipped robot files on their simulated rigs, with noise, friction and delay."""

import math
import statistics
from collections.abc import Sequence

import numpy as np

from benchmarks.learning.training import export, watch
from nsl_ros.robot.rehearsal import Rehearsal
from nsl_ros.runs.run import Run
from nsl_ros.task import Outcome, wrap

# The seconds of learning allowed, and for a goal, the number of frozen trials.
_BALANCE = {"pendulum_robot": 20, "cartpole_robot": 30, "furuta_robot": 60}
_REACH = {"acrobot_robot": (120, 10), "base_robot": (120, 20)}
RIGS = (*_BALANCE, *_REACH)
_UPRIGHT, _HOLD = 0.3, 3.0  # rad, s
# A run that has not balanced after this many times its allowance is given up.
_PATIENCE = 3


def report(rigs: Sequence[str], seeds: Sequence[int]) -> None:
    print("| File | Measure | Median | By seed |")
    for rig in rigs:
        if rig in _BALANCE:
            measure = f"Seconds until held for {_HOLD:g} s (allowed {_BALANCE[rig]})"
            figures = [_seconds_to_balance(rig, seed) for seed in seeds]
        else:
            measure = "Goals in {1} frozen trials after {0} s".format(*_REACH[rig])
            figures = [_goals_when_frozen(rig, seed) for seed in seeds]
        listed = ", ".join(f"{figure:.3g}" for figure in figures)
        print(f"| {rig} | {measure} | {statistics.median(figures):.3g} | {listed} |")


def _seconds_to_balance(rig: str, seed: int) -> float:
    """Count to the end of the first hold."""
    seconds, upright_since, result = 0.0, 0.0, math.inf

    def enough(run: Run) -> bool:
        nonlocal seconds, upright_since, result
        seconds = run.progress.steps * run.task.period
        if step := run.latest_step:
            angle = step.transition.next_state[run.task.state_names.index("theta")]
            if abs(wrap(angle - math.pi)) > _UPRIGHT:
                upright_since = seconds + run.task.period
        if seconds - upright_since >= _HOLD:
            result = seconds
        return result < math.inf or seconds >= _PATIENCE * _BALANCE[rig]

    watch(rig, {"seed": seed, "steps": 10**6}, enough)
    return result


def _goals_when_frozen(rig: str, seed: int) -> float:
    seconds, trials = _REACH[rig]
    goals = 0

    def enough(run: Run) -> bool:
        nonlocal goals
        if run.progress.steps < round(seconds / run.task.period):
            return False
        policy, plant = export(run), Rehearsal(run.settings.robot)
        for trial in range(trials):
            state, action = plant.reset(np.random.default_rng([seed, trial])), plant.task.rest
            outcome = Outcome.RUNNING
            while not outcome:
                action = tuple(policy(state, action).tolist())
                state, _, outcome = plant.step(action)
            goals += outcome is Outcome.GOAL
        return True

    watch(rig, {"seed": seed, "steps": 10**6}, enough)
    return goals
