"""Make the plant and the learner that the settings name."""

import dataclasses
from typing import Any

from nsl_ros.errors import NslError, shown, suggest
from nsl_ros.learning.baseline.learner import WithBaseline
from nsl_ros.learning.learner import Learner
from nsl_ros.learning.registry import LEARNERS
from nsl_ros.plants.acrobot import Acrobot
from nsl_ros.plants.gym_plant import PREFIX, GymPlant
from nsl_ros.plants.gym_settings import GymSettings
from nsl_ros.plants.mountain_car import MountainCar
from nsl_ros.plants.plant import Plant
from nsl_ros.plants.repeated import Repeated
from nsl_ros.robot.rehearsal import Rehearsal
from nsl_ros.settings.declared import Settings
from nsl_ros.task import Task

_PLANTS = {"mountain_car": MountainCar, "acrobot": Acrobot}


def make_plant(settings: Settings, env: Any = None) -> Plant:
    """The caller closes it. `env` is a Gymnasium environment that has been made already."""
    plant = _named_plant(settings, env)
    plant.episode_steps = settings.robot.episode_steps or plant.episode_steps
    return Repeated(plant, settings.repeat) if settings.repeat > 1 else plant


def _named_plant(settings: Settings, env: Any) -> Plant:
    if settings.plant.startswith(PREFIX):
        return GymPlant(settings.plant, settings.robot.episode_steps, settings.gym, env)
    if settings.gym != GymSettings():
        raise NslError(f"the gym settings do nothing to {settings.plant or 'a robot'}")
    if settings.plant in _PLANTS:
        return _PLANTS[settings.plant]()
    if settings.plant:
        raise NslError(
            f"there is no plant {shown(settings.plant)}; {suggest(settings.plant, _PLANTS)}"
        )
    if not settings.robot.signals:
        raise NslError("nothing says what to simulate: give a task, such as mountain_car")
    return Rehearsal(settings.robot)


def make_learner(task: Task, settings: Settings) -> Learner:
    learner = LEARNERS[settings.learner](with_bounds(task, settings), settings)
    if settings.baseline.command:
        return WithBaseline(learner, task, settings.baseline)
    if settings.baseline.limit or settings.baseline.authority < 1:
        raise NslError("the baseline settings need baseline.command, your controller's formulas")
    return learner


def with_bounds(task: Task, settings: Settings) -> Task:
    """Return the task with the user's `bounds` in place of the plant's."""
    state = {variable.name: variable for variable in task.state}
    for name, (low, high) in settings.bounds.items():
        if name not in state:
            raise NslError(f"bounds.{name} names no state variable; {suggest(name, state)}")
        if not low < high:
            raise NslError(f"bounds.{name} must go from low to high, not {low:g} to {high:g}")
        state[name] = dataclasses.replace(state[name], low=low, high=high)
    return dataclasses.replace(task, state=tuple(state.values()))
