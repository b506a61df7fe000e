"""The planner's targets on tasks of many variables, or that need precise continuous actions."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.learning import machines, unseen
from benchmarks.learning.scoring import score
from benchmarks.learning.simulations import name_of
from benchmarks.learning.training import at_counts
from nsl_ros.runs.policy import Policy


class Target(NamedTuple):
    task: str
    level: float | None  # None for a task that has no target
    steps: int  # the environment's own, whatever `repeat` is
    starts: int
    repeat: int = 1
    multiples: tuple[int, ...] = (1, 2)  # of the steps, at which it is scored


def _tasks() -> dict[str, Target]:
    quadrotor = name_of(machines.Quadrotor)
    regulated = score(machines.Quadrotor.regulator(), quadrotor, 20).mean_return
    return {
        "reacher": Target("Reacher-v5", -5, 1000, 100),
        "double_pendulum": Target("InvertedDoublePendulum-v5", 9000, 4000, 10),
        "pusher": Target("Pusher-v5", -30, 10_000, 20),
        "cartpole_swingup": Target("dm_control/cartpole-swingup-v0", 800, 3000, 5, repeat=4),
        "reacher_easy": Target("dm_control/reacher-easy-v0", 800, 15_000, 20, repeat=4),
        "quadrotor": Target(quadrotor, 0.9 * regulated, 600, 20),
        "pendubot": Target(name_of(machines.Pendubot), None, 6000, 5),
        "acrobot": Target(name_of(machines.ElbowAcrobot), None, 6000, 5),
        "lander": Target("LunarLanderContinuous-v3", 200, 20_000, 20, 2, (1,)),
        "cup_catch": Target("dm_control/ball_in_cup-catch-v0", 800, 20_000, 10, 4, (1,)),
        "finger_spin": Target("dm_control/finger-spin-v0", 800, 20_000, 5, 4, (1,)),
        "cheetah": Target("HalfCheetah-v5", 5000, 12_500, 3, 1, (1,)),
        **{k.__name__: Target(name_of(k), None, 1000, 20, 1, (1, 3)) for k in unseen.KINDS},
    }


TASKS = _tasks()


def report(names: Sequence[str], seeds: Sequence[int], most_steps: int) -> None:
    print("| Task | Seed | Steps | Return | Successes | CPU s |")
    for name in names:
        target = TASKS[name]
        counts = [n * target.steps for n in target.multiples if n * target.steps <= most_steps]
        if not counts:
            continue
        curves = [_measure(name, seed, counts) for seed in seeds]
        for count, returns in zip(counts, zip(*curves, strict=True), strict=True):
            median = statistics.median(returns)
            verdict = ""
            if target.level is not None:
                verdict = f"; {'meets' if median >= target.level else 'MISSES'} {target.level:.4g}"
            print(f"{name} after {count:,}: median {median:.4g}, worst {min(returns):.4g}{verdict}")


def _measure(name: str, seed: int, counts: Sequence[int]) -> list[float]:
    target, returns = TASKS[name], []

    def judge(decisions: int, cpu_seconds: float, policy: Policy) -> bool:
        result = score(policy, target.task, target.starts, target.repeat)
        returns.append(result.mean_return)
        print(
            f"| {name} | {seed} | {decisions * target.repeat:,} | {result.mean_return:.4g} "
            f"| {result.successes:.0%} | {cpu_seconds:.0f} |"
        )
        return False

    options = {"seed": seed, "repeat": target.repeat}
    at_counts(target.task, options, [count // target.repeat for count in counts], judge)
    return returns
