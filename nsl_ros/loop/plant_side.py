"""A simulated plant's side of the protocol."""

import dataclasses

from nsl_ros.loop.randomness import PLANT, episode_random
from nsl_ros.loop.steps import LAST_PAIR_COPIES, StepCount
from nsl_ros.plants.plant import Plant
from nsl_ros.task import Vector


class PlantSide:
    """Numbers a plant's steps and holds the messages for the current one.

    Send `reward` (if any) and `state`, pass answers to `hear_action`, and call `advance` when the
    period is over: in lock-step, only once `answered`.
    """

    state: Vector
    reward: Vector | None

    def __init__(
        self, plant: Plant, seed: int, episode_steps: int | None = None, lock_step: bool = True
    ) -> None:
        self.task = dataclasses.replace(
            plant.task, lock_step=lock_step, replayable=lock_step, simulated=True
        )
        self._plant = plant
        self._seed = seed
        self.count = StepCount(episode_steps or plant.episode_steps)
        self.start(1)

    def start(self, episode: int) -> None:
        """Go to the first step of any episode."""
        self.count.start(episode)
        self.answered = False
        self._in_force = self.task.rest
        self._copies = 1
        self.reward = None
        self.state = (episode, 0, *self._plant.reset(episode_random(self._seed, episode, PLANT)))

    def hear_action(self, message: Vector) -> bool:
        """Take the first sound answer to the current step, and say whether this was it."""
        action = None if self.answered else self.count.read_answer(message, self.task)
        if action is None:
            return False
        self._in_force = action
        self.answered = True
        return True

    @property
    def signals(self) -> Vector:
        """The message for the `signals` topic, if the plant has raw signals."""
        return self.count.key + self._plant.signals if self.task.signals else ()

    def advance(self) -> None:
        """Apply the action in force for one period, or after a last step, start a new episode."""
        count = self.count
        if count.ended:
            self._copies += 1
            if self.task.lock_step or self._copies > LAST_PAIR_COPIES:
                self.start(count.episode + 1)
            return
        state, reward, outcome = self._plant.step(self._in_force)
        outcome = count.advance(outcome)
        self.answered = False
        self.state = (count.episode, count.step, *state)
        applied = self._plant.applied or self._in_force
        self.reward = (count.episode, count.step, reward, outcome, *applied)
