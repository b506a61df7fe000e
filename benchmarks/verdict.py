"""Is the verdict right on 30 runs whose truth is plain? `python -m benchmarks.verdict [SEED]`

Each run is made to learn, to stop too early, or to be stuck for a known reason. A verdict is right
if its state is, and for a stuck run its reason too. The truth is checked apart from the verdict,
by running the final policy against a test that is written for its task.
"""

import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from nsl_ros.runs.evaluation import frozen_request
from nsl_ros.runs.folder import SavedRun
from nsl_ros.runs.health import examine
from nsl_ros.runs.request import Request, resolve
from nsl_ros.runs.run import Run
from nsl_ros.runs.train import simulation, train
from nsl_ros.runs.verdict import words
from nsl_ros.runs.verdict.diagnosis import diagnose
from nsl_ros.runs.verdict.judge import State, judge
from nsl_ros.settings.parameter_file import shipped_folder
from nsl_ros.task import Outcome

TRIALS = 5
# For each kind of run: the right states, and words of the right reason.
KINDS = {
    "learned": ({State.LEARNED}, ("",)),
    "too early": ({State.TOO_EARLY, State.IMPROVING}, ("",)),
    "out of reach": ({State.STUCK}, ("out of reach", "nothing to aim for")),
    "delay": ({State.STUCK}, (" late",)),
    "lacking": ({State.STUCK}, ("the state lacks",)),
}


class Case(NamedTuple):
    kind: str
    task: str
    steps: int
    options: Mapping[str, Any] = {}
    without: Sequence[str] = ()  # state variables


def _late(seconds: float, **more: Any) -> dict[str, Any]:
    return {"mock.delay": seconds, "safety.response_time": 2.0, **more}


def _weak(action: str, most: float) -> dict[str, Any]:
    return {f"actions.{action}.low": -most, f"actions.{action}.high": most}


_SHORT = {"episode_steps": 100}
_BLIND_BASE = {"define.left": "(goal_y - y) * cos(yaw) - (goal_x - x) * sin(yaw)"}
CASES = (
    Case("learned", "pendulum_robot", 1000, {"mock.mass": 0.85}),
    Case("learned", "pendulum_robot", 1100, {"mock.noise": 5, "mock.delay": 0.06}),
    Case("learned", "cartpole_robot", 1100, {"mock.mass": 1.15}),
    Case("learned", "base_robot", 900),
    Case("learned", "gym:MountainCar-v0", 2200),
    Case("learned", "mountain_car", 9000),
    Case("too early", "pendulum_robot", 100, {"episode_steps": 30}),
    Case("too early", "cartpole_robot", 60),
    Case("too early", "furuta_robot", 150),
    Case("too early", "gym:Acrobot-v1", 120),
    Case("too early", "gym:CartPole-v1", 60),
    Case("too early", "acrobot", 1500),
    Case("out of reach", "pendulum_robot", 1200, {**_weak("torque", 0.25), **_SHORT}),
    Case("out of reach", "pendulum_robot", 1200, {"mock.mass": 3, "mock.friction": 4, **_SHORT}),
    Case("out of reach", "pendulum_robot", 900, {"reward": "cos(theta) < -1.5", **_SHORT}),
    Case("out of reach", "base_robot", 800, {"goal": "ahead > 3", "episode_steps": 40}),
    Case("out of reach", "acrobot_robot", 1200, {"goal": "height > 0.55", **_SHORT}),
    Case("out of reach", "gym:MountainCar-v0", 900, {"episode_steps": 40}),
    Case("delay", "pendulum_robot", 1200, _late(0.4, **_SHORT)),
    Case("delay", "pendulum_robot", 1200, _late(0.5, **_SHORT, **{"mock.mass": 0.9})),
    Case("delay", "pendulum_robot", 1200, _late(0.55, **_SHORT)),
    Case("delay", "pendulum_robot", 1500, _late(0.3, period=0.03, episode_steps=150)),
    Case("delay", "pendulum_robot", 1200, _late(0.36, period=0.04, episode_steps=120)),
    Case("delay", "pendulum_robot", 1200, _late(0.45, **_SHORT, **{"mock.noise": 3})),
    Case("lacking", "pendulum_robot", 1000, _SHORT, ["theta"]),
    Case("lacking", "pendulum_robot", 1000, {"mock.mass": 1.2, **_SHORT}, ["theta"]),
    Case("lacking", "cartpole_robot", 1000, {"episode_steps": 80}, ["theta", "omega"]),
    Case("lacking", "furuta_robot", 1500, {"episode_steps": 150}, ["theta", "omega"]),
    Case("lacking", "base_robot", 800, {"episode_steps": 50, **_BLIND_BASE}, ["left"]),
    Case("lacking", "cartpole_robot", 1200, {"episode_steps": 80}, ["theta"]),
)


def measure(case: Case, seed: int, folder: Path) -> tuple[bool, bool]:
    """Print a row. Return whether the verdict is right, and whether it flatters a failed run."""
    options = {**case.options, "steps": case.steps, "seed": seed, "out": str(folder / "run")}
    _play(resolve([_task_file(case, folder)], options))
    saved = SavedRun(folder / "run")
    verdict = judge(saved)
    diagnosis = diagnose(saved, verdict, examine(saved))
    reason = diagnosis.reason if diagnosis else ""
    states, reasons = KINDS[case.kind]
    is_right = verdict.state in states and any(words in reason for words in reasons)
    passed = _trials(saved)
    print(
        f"| {case.kind} | {case.task} | {passed} of {TRIALS} | {words.outcome(verdict)} "
        f"| {reason[:60]} | {'yes' if is_right else 'NO'} |",
        flush=True,
    )
    return is_right, verdict.state is State.LEARNED and passed < TRIALS / 2


def _task_file(case: Case, folder: Path) -> str:
    if not case.without:
        return case.task
    content = yaml.safe_load((shipped_folder() / f"{case.task}.yaml").read_text())
    for name in case.without:
        del content["/**"]["ros__parameters"]["state"][name]
    (folder / "task.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
    return str(folder / "task.yaml")


def _play(request: Request, watch: Callable[[Run], bool] = lambda _: False) -> None:
    with (
        simulation(request.settings) as plant,
        Run(request, plant.task, recording=not request.settings.frozen) as run,
    ):
        train(run, plant, lambda: watch(run))


def _trials(saved: SavedRun) -> int:
    """Count the episodes that reach the goal, or else end with a pole held up for a second."""
    steps: dict[int, list[Any]] = {}

    def watch(run: Run) -> bool:
        if run.latest_step:
            steps.setdefault(run.progress.episodes - (not run.progress.episode_steps), []).append(
                run.latest_step
            )
        return run.progress.episodes == TRIALS

    _play(frozen_request(saved.path, TRIALS + 1, 1000, {}), watch)
    signals, second = saved.task.signals, round(1 / saved.task.period)

    def passes(episode: list[Any]) -> bool:
        outcome = episode[-1].transition.outcome
        if outcome is not Outcome.TIMEOUT or "theta" not in signals:
            lasts = outcome is Outcome.TIMEOUT and "CartPole" in saved.task.name
            return outcome is Outcome.GOAL or lasts
        angles = [step.next_signals[signals.index("theta")] for step in episode[-second:]]
        return bool(np.cos(angles).max() < -0.9)

    return sum(map(passes, steps.values()))


def main(seed: int = 0, cases: Sequence[Case] = CASES) -> None:
    print("| Made to be | Task | Trials passed | Verdict | Reason | Right |\n" + "| --- " * 6 + "|")
    results = []
    for number, case in enumerate(cases):
        with tempfile.TemporaryDirectory() as folder:
            results.append(measure(case, seed + number, Path(folder)))
    right, flattered = np.sum(results, axis=0)
    print(f"\nRight in {right} of {len(cases)}; failed runs called learned: {flattered}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
