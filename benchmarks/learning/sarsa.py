"""NSL with its defaults: its targets, what each addition gains, and tasks that shaped none of it.

Run as `python -m benchmarks.learning.sarsa [PART ...]`.
"""

import argparse
import math
import statistics
from collections.abc import Mapping, Sequence

import gymnasium
import numpy as np

from benchmarks.learning import sarsa_tasks, simulations
from benchmarks.learning.scoring import score
from benchmarks.learning.training import at_counts, export, watch
from nsl_ros.robot.rehearsal import Rehearsal
from nsl_ros.runs.run import Run
from nsl_ros.task import Outcome, wrap

# The return that the median seed must have, and by which step.
TARGETS = {
    "MountainCar-v0": (-115, 5000),
    "Acrobot-v1": (-100, 3000),
    "Pendulum-v1": (-200, 6000),
    "CartPole-v1": (475, 15_000),
}
_ROBOT, _ROBOT_STEPS, _UPRIGHT, _HOLD = "pendulum_robot", 6000, 0.3, 3.0  # rad, s
_LATER = 5  # a level must still hold after this many times the steps
_STARTS = 20
_WITHOUT = (
    "replay=1",
    "trace_decay=0",
    "smoothing=0",
    "optimism=0",
    "persistence=0",
    "averaging=1",
    "fit_inputs=false",
)
_GAIN_STEPS, _FRESH_STEPS = 5000, 10_000


def returns(name: str, seed: int, counts: Sequence[int], **settings: object) -> list[float]:
    found = []
    options = {"learner": "nsl", "seed": seed, **settings}
    at_counts(name, options, counts, lambda *at: found.append(score(at[2], name, _STARTS)[0]))
    return found


def targets(seeds: Sequence[int]) -> None:
    for name, (level, count) in TARGETS.items():
        counts = (count, _LATER * count)
        curves = [returns(name, seed, counts) for seed in seeds]
        for steps, figures in zip(counts, zip(*curves, strict=True), strict=True):
            _print_row(name, steps, level, figures)


def robot(seeds: Sequence[int]) -> None:
    counts = (_ROBOT_STEPS, _LATER * _ROBOT_STEPS)
    holds = [_holds(seed, counts) for seed in seeds]
    for steps, figures in zip(counts, zip(*holds, strict=True), strict=True):
        _print_row(_ROBOT, steps, _HOLD, figures)


def gains(seeds: Sequence[int]) -> None:
    print(f"| After {_GAIN_STEPS:,} steps | {' | '.join(TARGETS)} |")
    for change in ("replay=16", *_WITHOUT):
        setting: Mapping[str, object] = dict([f"sarsa.{change}".split("=")])
        medians = (
            statistics.median(returns(name, seed, [_GAIN_STEPS], **setting)[0] for seed in seeds)
            for name in TARGETS
        )
        print(f"| {change} | {' | '.join(f'{median:.0f}' for median in medians)} |")


def fresh(seeds: Sequence[int]) -> None:
    for kind in (*sarsa_tasks.TASKS, *simulations.FRESH):
        name = simulations.name_of(kind)
        actions = gymnasium.make(name).action_space
        actions.seed(0)
        at_random = score(lambda _, actions=actions: actions.sample(), name, _STARTS).mean_return
        by_hand = score(kind.by_hand, name, _STARTS)[0] if hasattr(kind, "by_hand") else math.nan
        figures = ", ".join(f"{returns(name, seed, [_FRESH_STEPS])[0]:.3g}" for seed in seeds)
        print(f"| {kind.__name__} | random {at_random:.3g} | rule {by_hand:.3g} | {figures} |")


def _holds(seed: int, counts: Sequence[int]) -> list[float]:
    holds = []

    def enough(run: Run) -> bool:
        if len(holds) < len(counts) and run.progress.steps == counts[len(holds)]:
            holds.append(_longest_hold(run))
        return False

    watch(_ROBOT, {"learner": "nsl", "seed": seed, "steps": counts[-1]}, enough)
    return holds


def _longest_hold(run: Run) -> float:
    """In seconds, in one greedy episode from hanging."""
    act, plant = export(run).start(), Rehearsal(run.settings.robot)
    state, outcome = plant.reset(np.random.default_rng(run.settings.seed)), Outcome.RUNNING
    held = longest = 0
    while not outcome:
        state, _, outcome = plant.step(tuple(act(state).tolist()))
        held = held + 1 if abs(wrap(state[0] - math.pi)) < _UPRIGHT else 0
        longest = max(longest, held)
    return longest * run.task.period


def _print_row(name: str, steps: int, level: float, figures: Sequence[float]) -> None:
    reached = sum(figure >= level for figure in figures)
    print(
        f"| {name} | {steps:,} | needs {level} | median {statistics.median(figures):.1f} "
        f"| worst {min(figures):.1f} | {reached} of {len(figures)} seeds |"
    )


_PARTS = {"targets": (targets, 10), "robot": (robot, 10), "gains": (gains, 5), "fresh": (fresh, 3)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(_PARTS)}; all by default")
    parser.add_argument("--seeds", type=int, help="how many; each part has its own default")
    parser.add_argument("--first-seed", type=int, default=100, help="defaults were chosen below it")
    given = parser.parse_args()
    for part in given.parts or _PARTS:
        measure, count = _PARTS[part]
        print(f"\n## {part}", flush=True)
        measure(range(given.first_seed, given.first_seed + (given.seeds or count)))
