"""How gently the planner learns on a rig, and how it copes with delay, hidden speeds and change."""

import math
import statistics
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from benchmarks.learning.scoring import score
from benchmarks.learning.simulations import Simulation, name_of
from benchmarks.learning.training import at_counts, watch
from nsl_ros.plants.rigs.carried_pole import CartPoleRig
from nsl_ros.runs.run import Run
from nsl_ros.task import Array, Outcome, Task, Transition, wrap

_UPRIGHT, _HOLD, _SETTLING = 0.3, 3.0, 1.0  # rad, s, s
# The seconds for which each rig learns, and its longest delay.
_RIGS = {"cartpole_robot": (12, 0.04), "furuta_robot": (12, 0.016), "pendulum_robot": (16, 0.04)}
TASKS = (*_RIGS, "mc_pilco", "delay", "hidden_speed")


class Manners(NamedTuple):
    """What a run on a rig looked like."""

    failures: int
    first_second: float  # the largest command, as a share of full power
    seconds_to_hold: float  # to the end of the first hold
    chatter: float  # the mean change of command in a step of a hold, as a share of its range
    upright: float  # the share of the last 16 s


def manners(task: Task, steps: Sequence[Transition]) -> Manners:
    action, column = task.action[0], task.state_names.index("theta")
    held, changes, first_hold, upright = -task.period, [], math.inf, []
    for number, step in enumerate(steps, 1):
        upright.append(abs(wrap(step.next_state[column] - math.pi)) <= _UPRIGHT)
        held = held + task.period if upright[-1] else -task.period
        if held > _SETTLING:
            changes.append(abs(step.action[0] - step.previous[0]) / (action.high - action.low))
        if held > _HOLD - 1e-9:
            first_hold = min(first_hold, number * task.period)
    return Manners(
        sum(step.outcome == Outcome.FAILURE for step in steps),
        max(abs(step.action[0]) for step in steps[: round(1 / task.period)]) / action.high,
        first_hold,
        statistics.mean(changes) if changes else math.inf,
        statistics.mean(upright[-round(16 / task.period) :]),
    )


def varied_mock(rig: str, seed: int) -> dict[str, float]:
    random = np.random.default_rng([7, seed])
    ranges = {"mass": (0.8, 1.2), "friction": (0.5, 2), "delay": (0, _RIGS[rig][1])}
    return {f"mock.{name}": round(random.uniform(*ends), 4) for name, ends in ranges.items()}


class McPilcoCartPole(Simulation):
    """The cart-pole of MC-PILCO's example: no end stops, noise of 0.01, and trials of 3 s."""

    dt, observed, steps = 0.05, 4, 60
    action_space = Box(-10.0, 10.0, (1,), np.float64)

    def start(self) -> Any:
        self._rig = CartPoleRig(self.np_random, delay=0)
        self._rig.end_stop, self._rig.pole_drag = math.inf, 0.0
        self._rig.state = self.np_random.normal(0, 0.01, 4).tolist()
        return self._rig.state

    def observe(self) -> Array:
        x, angle, v, spin = self.x + self.np_random.normal(0, 0.01, 4)
        return np.array([x, v, wrap(angle), spin])

    def advance(self, action: Any) -> tuple[float, bool, bool]:
        self._rig.input = (float(action[0]),)
        self._rig.integrate(self.dt)
        self.x = np.array(self._rig.state)
        tilt = wrap(self.x[1] - math.pi)
        return math.exp(-((tilt / 3) ** 2) - self.x[0] ** 2), False, abs(tilt) < _UPRIGHT


class BlindPendulum(gymnasium.ObservationWrapper[Any, Any, Any]):
    """Pendulum-v1 without its speed."""

    def __init__(self) -> None:
        super().__init__(gymnasium.make("Pendulum-v1"))
        self.observation_space = Box(-1, 1, (2,), np.float32)

    def observation(self, observation: Any) -> Any:
        return observation[:2]


gymnasium.register("McPilcoCartPole-v0", McPilcoCartPole, max_episode_steps=60)
gymnasium.register("BlindPendulum-v0", lambda: BlindPendulum(), max_episode_steps=200)


def report(tasks: Sequence[str], seeds: Sequence[int]) -> None:
    print("| Task | Measure | Median | By seed |")
    for task in tasks:
        if task in _RIGS:
            runs = [
                _learn(task, _RIGS[task][0], {"seed": s, **varied_mock(task, s)}) for s in seeds
            ]
            for measure in Manners._fields[:-1]:
                _row(task, measure, [getattr(run, measure) for run in runs])
        elif task == "delay":
            runs = [_learn("pendulum_robot", 48, {"seed": s, "mock.delay": 0.175}) for s in seeds]
            _row("pendulum_robot, 175 ms late", "upright", [run.upright for run in runs])
        elif task == "mc_pilco":
            _returns(name_of(McPilcoCartPole), seeds, (60, 120), 10)
        else:
            _returns(name_of(BlindPendulum), seeds, (1500,), 20)


def _learn(rig: str, seconds: float, options: Mapping[str, object]) -> Manners:
    steps, tasks = list[Transition](), list[Task]()

    def enough(run: Run) -> bool:
        tasks[:] = [run.task]
        if run.latest_step and run.progress.steps > len(steps):
            steps.append(run.latest_step.transition)
        return len(steps) * run.task.period >= seconds

    watch(rig, {**options, "steps": 10**6}, enough)
    return manners(tasks[0], steps)


def _returns(name: str, seeds: Sequence[int], counts: Sequence[int], starts: int) -> None:
    returns: dict[int, list[float]] = {count: [] for count in counts}
    for seed in seeds:
        at_counts(
            name,
            {"seed": seed},
            counts,
            lambda n, _, policy: bool(returns[n].append(score(policy, name, starts).mean_return)),
        )
    for count, figures in returns.items():
        _row(name.rpartition(":")[2], f"return after {count:,} steps", figures)


def _row(task: str, measure: str, figures: Sequence[float]) -> None:
    listed = ", ".join(f"{figure:.3g}" for figure in figures)
    print(f"| {task} | {measure} | {statistics.median(figures):.3g} | {listed} |")
