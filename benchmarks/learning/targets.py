"""The planner's targets on Gymnasium's tasks, at fixed counts of steps."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.learning.optimum import optimum
from benchmarks.learning.scoring import Point, score
from benchmarks.learning.training import at_counts
from nsl_ros.runs.policy import Policy

STARTS = 100
# A level must still hold after this many times the steps.
_LATER = 5


class Target(NamedTuple):
    task: str
    median_by: int | None
    every_by: int | None
    level: float = 0.0
    within: float = 0.0  # of the optimum, in place of a level

    def needed(self, starts: int) -> float:
        return optimum(self.task, starts) * (1 + self.within) if self.within else self.level


TARGETS = (
    Target("MountainCar-v0", 500, 1000, level=-110),
    Target("MountainCar-v0", 2000, None, within=0.01),
    Target("Acrobot-v1", 500, 1000, level=-100),
    Target("Acrobot-v1", 10_000, None, level=-70),
    Target("Pendulum-v1", 400, 1000, within=0.1),
    Target("Pendulum-v1", 1000, None, within=0.02),
    Target("CartPole-v1", None, 1000, level=475),
    Target("MountainCarContinuous-v0", None, 1000, level=90),
)
TASKS = tuple(dict.fromkeys(target.task for target in TARGETS))


def report(tasks: Sequence[str], seeds: Sequence[int], most_steps: int) -> None:
    print("| Task | Needed | Of | Steps | Median | Worst | Met | CPU s |")
    for task in tasks:
        checks = [
            (target.needed(STARTS), rule, factor * count)
            for target in TARGETS
            for rule, count in (("median", target.median_by), ("every", target.every_by))
            for factor in (1, _LATER)
            if target.task == task and count and factor * count <= most_steps
        ]
        curves = [_measure(task, seed, {count for *_, count in checks}) for seed in seeds]
        for needed, rule, count in checks:
            returns = [curve[count].mean_return for curve in curves]
            median, worst = statistics.median(returns), min(returns)
            met = (median if rule == "median" else worst) >= needed
            cpu = statistics.median(curve[count].cpu_seconds for curve in curves)
            print(
                f"| {task} | {needed:.1f} | {rule} | {count:,} | {median:.1f} | {worst:.1f} "
                f"| {'yes' if met else 'NO'} | {cpu:.1f} |"
            )


def _measure(task: str, seed: int, counts: set[int]) -> dict[int, Point]:
    points = {}

    def judge(steps: int, cpu_seconds: float, policy: Policy) -> bool:
        points[steps] = Point(steps, cpu_seconds, score(policy, task, STARTS).mean_return)
        return False

    at_counts(task, {"seed": seed}, sorted(counts), judge)
    return points
