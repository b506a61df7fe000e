"""Learning curves of the three learners and the peers, each until it first solves the task."""

import json
import math
import subprocess
from collections.abc import Sequence
from pathlib import Path

import gymnasium

from benchmarks.learning.environment import ROOT, peers_python
from benchmarks.learning.scoring import CURVE_STARTS, Point, curve_steps, score
from benchmarks.learning.targets import TARGETS
from benchmarks.learning.training import at_counts
from nsl_ros.runs.policy import Policy

OURS = ("planner", "nsl", "framling")
LEARNERS = (*OURS, "Stable-Baselines3", "MushroomRL")
_MOST_STEPS = 200_000


def report(
    tasks: Sequence[str], learners: Sequence[str], seeds: Sequence[int], cpu_cap: float, out: Path
) -> None:
    """Each curve is saved in `out`, and the picture shows all that are there."""
    print("| Task | Learner | Seed | Solved | Steps | CPU s | Return |")
    for task in tasks:
        needed = _needed(task)
        is_discrete = isinstance(gymnasium.make(task).action_space, gymnasium.spaces.Discrete)
        for learner in (name for name in learners if is_discrete or name != "MushroomRL"):
            for seed in seeds:
                curve = (_ours if learner in OURS else _peer)(learner, task, seed, needed, cpu_cap)
                (out / f"{task} {learner} {seed}.json").write_text(json.dumps(curve))
                steps, cpu, reached = curve[-1]
                solved = "yes" if reached >= needed else "no"
                print(
                    f"| {task} | {learner} | {seed} | {solved} | {steps:,} | {cpu:.1f} "
                    f"| {reached:.1f} |"
                )
    _draw(out)


def _needed(task: str) -> float:
    return next(target for target in TARGETS if target.task == task).needed(CURVE_STARTS)


def _ours(learner: str, task: str, seed: int, needed: float, cpu_cap: float) -> list[Point]:
    points = []

    def judge(steps: int, cpu_seconds: float, policy: Policy) -> bool:
        points.append(Point(steps, cpu_seconds, score(policy, task, CURVE_STARTS).mean_return))
        return points[-1].mean_return >= needed or cpu_seconds > cpu_cap

    is_planner = learner == "planner"
    options = {"learner": learner, "seed": seed}
    at_counts(task, options, curve_steps(100 if is_planner else 1000, _MOST_STEPS), judge)
    return points


def _peer(learner: str, task: str, seed: int, needed: float, cpu_cap: float) -> list[Point]:
    words = map(str, (peers_python(), "-m", "benchmarks.learning.peers", learner, task, seed))
    printed = subprocess.check_output([*words, str(needed), str(cpu_cap)], cwd=ROOT, text=True)
    return [Point(*point) for point in json.loads(printed.splitlines()[-1])]


def _draw(out: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    files = sorted(out.glob("* * *.json"))
    tasks = list(dict.fromkeys(file.name.split()[0] for file in files))
    rows = math.ceil((len(tasks) + 1) / 3)
    figure = Figure(figsize=(11, 3.1 * rows), layout="constrained")
    panels = {task: figure.add_subplot(rows, 3, i + 1) for i, task in enumerate(tasks)}
    colours = {learner: f"C{i}" for i, learner in enumerate(LEARNERS)}
    for file in files:
        task, learner, _ = file.name.split()
        steps, _, returns = zip(*json.loads(file.read_text()), strict=True)
        panels[task].plot(steps, returns, "o-", color=colours[learner], markevery=[-1], alpha=0.8)
    for task, panel in panels.items():
        panel.axhline(_needed(task), color="grey", linestyle=":")
        panel.set(title=task, xscale="log", xlabel="steps taken", ylabel="greedy return")
    key = figure.add_subplot(rows, 3, len(tasks) + 1)
    lines = [Line2D([], [], color=colour) for colour in colours.values()]
    lines.append(Line2D([], [], color="grey", linestyle=":"))
    key.legend(lines, [*LEARNERS, "solved"], loc="center", frameon=False)
    key.set_axis_off()
    figure.savefig(out / "learning_curves.png", dpi=90)
    print(f"Drew {out / 'learning_curves.png'}")
