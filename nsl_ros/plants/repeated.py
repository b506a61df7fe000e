"""A plant that holds each action for several steps of another."""

import dataclasses

import numpy as np

from nsl_ros.plants.plant import Plant
from nsl_ros.task import Outcome, Vector


class Repeated(Plant):
    """A step pays the sum of the rewards. An episode lasts as long as before, in plant time."""

    def __init__(self, plant: Plant, repeat: int) -> None:
        self._plant = plant
        self._repeat = repeat
        self._steps = 0
        # A sum of rewards cannot be recomputed from the signals at its two ends, so none are given.
        self.task = dataclasses.replace(plant.task, period=repeat * plant.task.period, signals=())
        self.episode_steps = -(-plant.episode_steps // repeat)

    def reset(self, random: np.random.Generator) -> Vector:
        self._steps = 0
        return self._plant.reset(random)

    def step(self, action: Vector) -> tuple[Vector, float, Outcome]:
        plant, total = self._plant, 0.0
        for _ in range(self._repeat):
            state, reward, outcome = plant.step(action)
            total += reward
            self._steps += 1
            if not outcome and self._steps >= plant.episode_steps:
                outcome = Outcome.TIMEOUT
            if outcome:
                break
        self.applied = plant.applied
        return state, total, outcome

    def close(self) -> None:
        self._plant.close()
