"""The planner with its defaults on tasks of our own, beside random actions."""

import resource
from collections.abc import Sequence

import gymnasium

from benchmarks.learning.scoring import Score, score
from benchmarks.learning.simulations import name_of
from benchmarks.learning.training import at_counts
from nsl_ros.runs.policy import Policy

_STARTS = 50
_COUNTS = (1000, 5000)


def report(kinds: Sequence[type], seeds: Sequence[int]) -> None:
    print("| Task | Seed | Steps | Return | Successes | CPU s |")
    for kind in kinds:
        _print_row(kind, "random", 0, _at_random(name_of(kind)), 0)
        for seed in seeds:
            _learn(kind, seed)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"Peak memory of this process: {peak:.0f} MB")


def _at_random(name: str) -> Score:
    actions = gymnasium.make(name).action_space
    actions.seed(0)
    return score(lambda _: actions.sample(), name, _STARTS)


def _learn(kind: type, seed: int) -> None:
    def judge(steps: int, cpu_seconds: float, policy: Policy) -> bool:
        _print_row(kind, seed, steps, score(policy, name_of(kind), _STARTS), cpu_seconds)
        return False

    at_counts(name_of(kind), {"seed": seed}, _COUNTS, judge)


def _print_row(kind: type, seed: object, steps: int, result: Score, cpu_seconds: float) -> None:
    print(
        f"| {kind.__name__} | {seed} | {steps:,} | {result.mean_return:.4g} "
        f"| {result.successes:.0%} | {cpu_seconds:.0f} |"
    )
