"""A simulated plant's side of the protocol."""

import dataclasses
import math

from nsl_ros.loop.randomness import PLANT, episode_random
from nsl_ros.plants.plant import Plant
from nsl_ros.task import Outcome, Task, Vector

# A plant that does not wait sends an episode's last pair this often, in case one is lost.
LAST_PAIR_COPIES = 3


def read_answer(message: Vector, episode: int, step: int, task: Task) -> Vector | None:
    """Return the nearest allowed action, if the message is a sound answer to this step."""
    if len(message) != 2 + len(task.action) or message[0] != episode or message[1] != step:
        return None
    values = message[2:]
    if not all(map(math.isfinite, values)):
        return None
    return tuple([a.nearest(x) for a, x in zip(task.action, values)])  # noqa: B905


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
        self.task = dataclasses.replace(plant.task, lock_step=lock_step, replayable=lock_step)
        self._plant = plant
        self._seed = seed
        self._episode_steps = episode_steps or plant.episode_steps
        self.start(1)

    def start(self, episode: int) -> None:
        """Go to the first step of any episode."""
        self.episode, self.step = episode, 0
        self.answered = self.ended = False
        self._in_force = self.task.rest
        self._copies = 1
        self.reward = None
        self.state = (episode, 0, *self._plant.reset(episode_random(self._seed, episode, PLANT)))

    def hear_action(self, message: Vector) -> bool:
        """Take the first sound answer to the current step, and say whether this was it."""
        action = None if self.answered else read_answer(message, self.episode, self.step, self.task)
        if action is None:
            return False
        self._in_force = action
        self.answered = True
        return True

    @property
    def signals(self) -> Vector:
        """The message for the `signals` topic, if the plant has raw signals."""
        return (self.episode, self.step, *self._plant.signals) if self.task.signals else ()

    def advance(self) -> None:
        """Apply the action in force for one period, or after a last step, start a new episode."""
        if self.ended:
            self._copies += 1
            if self.task.lock_step or self._copies > LAST_PAIR_COPIES:
                self.start(self.episode + 1)
            return
        state, reward, outcome = self._plant.step(self._in_force)
        self.step += 1
        if not outcome and self.step >= self._episode_steps:
            outcome = Outcome.TIMEOUT
        self.answered = False
        self.ended = bool(outcome)
        self.state = (self.episode, self.step, *state)
        applied = self._plant.applied or self._in_force
        self.reward = (self.episode, self.step, reward, outcome, *applied)
