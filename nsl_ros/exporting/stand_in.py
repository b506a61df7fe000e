"""What an export practises and is measured on. No robot is ever moved for it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.exporting.closed_loop import Trace
from nsl_ros.learning.planner.planner import Planner
from nsl_ros.plants.gym_plant import object_id
from nsl_ros.plants.plant import Plant
from nsl_ros.runs.catalog import make_plant
from nsl_ros.runs.evaluation import frozen_request
from nsl_ros.runs.folder import SavedRun
from nsl_ros.runs.policy import Policy
from nsl_ros.task import Outcome, Task, Vector

_LONGEST_IMAGINED = 300  # steps, over which a model's errors add up


class Imagined(Plant):
    """The planner's learned model. Half its episodes start as recorded ones did, half midway."""

    def __init__(self, task: Task, planner: Planner, recorded: Sequence[Trace]) -> None:
        self.task, self._planner, self._recorded = task, planner, recorded
        self.episode_steps = min(max(len(trace.states) for trace in recorded), _LONGEST_IMAGINED)

    def reset(self, random: np.random.Generator) -> Vector:
        states = self._recorded[int(random.integers(len(self._recorded)))].states
        self._state = tuple(states[random.integers(len(states)) * random.integers(2)].tolist())
        self._random, self._predict = random, self._planner.imagine(random)
        return self._state

    def step(self, action: Vector) -> tuple[Vector, float, Outcome]:
        self._state, reward, chance = self._predict(self._state, action)
        has_ended = self._random.random() < chance
        return self._state, reward, Outcome.ENDED if has_ended else Outcome.RUNNING


def stand_in(
    saved: SavedRun, policy: Policy, recorded: Sequence[Trace], on: str | None, env: Any
) -> tuple[Plant, str]:
    """Return a plant, which the caller closes, and what to call it.

    A real robot's mock may be nothing like it, so there the learned model comes first.
    """
    learner = policy.learner
    changes = {"mock.fault": ""} if saved.settings.robot.mock.fault else {}
    settings = frozen_request(saved.path, 1, 0, changes, env).settings
    is_at_hand = env is not None or not object_id(settings.plant)
    learned_on_it = is_at_hand and (saved.task.simulated or settings.robot.mock.enabled)
    if isinstance(learner, Planner) and (on == "model" or not (on or learned_on_it)):
        return Imagined(saved.task, learner, recorded), "the planner's learned model"
    if on == "model":
        raise NslError(f"{settings.learner} learns no model to measure an export on")
    if not (settings.plant or settings.robot.signals):
        raise NslError(f"{saved.path} learned on a plant node of your own, so it has no simulation")
    return make_plant(settings, env), settings.plant or "the mock"
