"""Measure how fast the learners learn, and what the planner costs."""

import argparse
import os
import sys
from pathlib import Path

# Set before numpy loads: every figure is for one core.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

from benchmarks.learning import (
    comparison,
    cost,
    gentle,
    large,
    own_tasks,
    recordings,
    rigs,
    scaling,
    simulations,
    targets,
)

# The number of seeds that each part takes by default.
_SEEDS = {
    "targets": 10,
    "peers": 2,
    "rigs": 5,
    "gentle": 10,
    "fresh": 3,
    "six": 3,
    "large": 5,
    "scaling": 1,
    "growth": 1,
    "realtime": 1,
    "recordings": 1,
}


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.learning", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", help=f"any of {', '.join(_SEEDS)}; all by default")
    every = (*targets.TASKS, *rigs.RIGS, *gentle.TASKS, *large.TASKS)
    add("--tasks", nargs="+", choices=every, metavar="TASK", help="only these")
    add("--learners", nargs="+", choices=comparison.LEARNERS, default=comparison.LEARNERS)
    add("--seeds", type=int, help="how many; each part has its own default")
    add("--first-seed", type=int, default=100, help="the defaults were chosen on seeds below 100")
    add("--most-steps", type=int, default=50_000, help="leave out targets at higher counts")
    add("--cpu-cap", type=float, default=150, help="seconds after which a curve is given up")
    add("--recordings", type=Path, default=os.environ.get("NSL_RECORDINGS"), help="their folder")
    add("--out", type=Path, default=Path("runs", "benchmarks"), help="for the learning curves")
    options = parser.parse_args()
    for part in set(options.parts) - set(_SEEDS):
        parser.error(f"there is no part {part}; choose from {', '.join(_SEEDS)}")
    return options


def _run(part: str, options: argparse.Namespace) -> None:
    seeds = range(options.first_seed, options.first_seed + (options.seeds or _SEEDS[part]))
    by_part = {"rigs": rigs.RIGS, "gentle": gentle.TASKS, "large": tuple(large.TASKS)}
    names = by_part.get(part, targets.TASKS)
    tasks = [name for name in names if not options.tasks or name in options.tasks]
    match part:
        case "targets":
            targets.report(tasks, seeds, options.most_steps)
        case "peers":
            options.out.mkdir(parents=True, exist_ok=True)
            comparison.report(tasks, options.learners, seeds, options.cpu_cap, options.out)
        case "rigs":
            rigs.report(tasks, seeds)
        case "gentle":
            gentle.report(tasks, seeds)
        case "fresh":
            own_tasks.report(simulations.FRESH, seeds)
        case "six":
            own_tasks.report([simulations.PointMass], seeds)
        case "large":
            large.report(tasks, seeds, options.most_steps)
        case "scaling":
            scaling.report(seeds[0])
        case "growth":
            cost.report_growth(seeds[0])
        case "realtime":
            cost.report_real_time(seeds[0])
        case "recordings":
            recordings.report(options.recordings)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    given = _parse()
    for chosen in given.parts or _SEEDS:
        print(f"\n## {chosen}")
        _run(chosen, given)
