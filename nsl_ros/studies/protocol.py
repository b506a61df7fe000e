"""The paper's experiments, on the loop and the learner that the controller node runs."""

import collections
import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from nsl_ros.loop.controller_side import Step
from nsl_ros.runs.episode_table import Episode
from nsl_ros.runs.request import resolve
from nsl_ros.runs.run import Run
from nsl_ros.runs.train import simulation, train
from nsl_ros.task import Outcome, Vector

METHODS = {"nsl": "NSL", "framling": "Främling"}
PAPER_RUNS = 30
MAX_RUNS = 10_000
TEST_EPISODES = 40
ACROBOT_EPISODES = 50
FINAL_EPISODES = 5
SETTLED_GOALS = 5  # in a row: what counts as convergence on the acrobot

# Spelled out here, so that editing a file in config/ cannot change the reproduction.
_PLANT_SETTINGS: Mapping[str, Mapping[str, object]] = {
    "mountain_car": {
        "episode_steps": 700,
        "episodes": 200,
        "successes": 40,
        "sarsa.restart_after": 70,
    },
    "acrobot": {"episode_steps": 200, "episodes": ACROBOT_EPISODES},
}


class Experiment(NamedTuple):
    plant: str
    method: str
    t0: float
    eta0: float
    discount: float

    def options(self, seed: int) -> dict[str, object]:
        return {
            **_PLANT_SETTINGS[self.plant],
            "plant": self.plant,
            "learner": self.method,
            "sarsa.temperature": self.t0,
            "sarsa.step_size": self.eta0,
            "discount": self.discount,
            "seed": seed,
        }


def car(method: str, t0: float, eta0: float) -> Experiment:
    return Experiment("mountain_car", method, t0, eta0, 0.99)


def acrobot(method: str, discount: float) -> Experiment:
    return Experiment("acrobot", method, 0.1, 0.2, discount)


class Trial(NamedTuple):
    """One run of an experiment. The acrobot has no test."""

    seed: int
    training: Sequence[Episode]
    test: Sequence[Episode]

    @property
    def measures(self) -> dict[str, float]:
        if self.test:
            return {
                "ldi": len(self.training),
                "success": success_rate(self.training),
                "length": mean_length(self.training),
                "test_success": success_rate(self.test),
                "test_length": mean_length(self.test),
            }
        return {
            "settled": _settled(self.training),
            "success": success_rate(self.training),
            "final_length": mean_length(self.training[-FINAL_EPISODES:]),
        }


# Every experiment has the same seeds in the same order, so its runs pair with any other's.
Results = Mapping[Experiment, Sequence[Trial]]


def samples(trials: Sequence[Trial]) -> dict[str, list[float]]:
    """Return each measure's value in every run."""
    measures = [trial.measures for trial in trials]
    return {name: [run[name] for run in measures] for name in measures[0]}


def success_rate(episodes: Sequence[Episode]) -> float:
    return 100 * fmean(episode.outcome is Outcome.GOAL for episode in episodes)


def mean_length(episodes: Sequence[Episode]) -> float:
    return fmean(episode.steps for episode in episodes)


def _settled(episodes: Sequence[Episode]) -> int:
    """The episode that starts the first streak of goals; one past the last if there is none."""
    for outcome, group in itertools.groupby(episodes, lambda episode: episode.outcome):
        streak = list(group)
        if outcome is Outcome.GOAL and len(streak) >= SETTLED_GOALS:
            return streak[0].number
    return len(episodes) + 1


def run_trial(job: tuple[Experiment, int]) -> Trial:
    """Train by the paper's stopping rules, then on the car, test without learning."""
    experiment, seed = job
    request = resolve([], experiment.options(seed))
    news: collections.deque[Episode] = collections.deque()
    with simulation(request.settings) as plant, Run(request, plant.task, recording=False) as run:
        run.news = news
        train(run, plant)
        trained = len(news)
        if experiment.plant == "mountain_car":
            total = trained + TEST_EPISODES
            run.settings = dataclasses.replace(run.settings, episodes=total, successes=None)
            run.learning = run.finished = False
            train(run, plant)
    episodes = list(news)
    return Trial(seed, episodes[:trained], episodes[trained:])


class TracedRun(Run):
    """A run that keeps the states of its latest episode."""

    states: list[Vector]

    def record(self, step: Step, next_action: Vector) -> None:
        if step.number == 1:
            self.states = [step.transition.state]
        self.states.append(step.transition.next_state)
        super().record(step, next_action)


def replay(experiment: Experiment, seed: int) -> TracedRun:
    """Repeat a trial's training, to draw what it learned."""
    request = resolve([], experiment.options(seed))
    with simulation(request.settings) as plant:
        run = TracedRun(request, plant.task, recording=False)
        with run:
            train(run, plant)
    return run
