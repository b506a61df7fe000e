"""Small plants for the planner's tests, and the loop that teaches it."""

import dataclasses
import math

import numpy as np

from nsl_ros.learning.planner.actions import random_action
from nsl_ros.learning.planner.experience import RowWriter
from nsl_ros.learning.planner.planner import Planner
from nsl_ros.learning.planner.settings import PlannerSettings
from nsl_ros.task import Action, Outcome, Task, Transition, Variable


class Puck:
    """A mass on a line, paid for being near 0.5. `late` is the delay, in periods."""

    episode_steps = 40

    def __init__(self, gain=1.0, late=0.0, unit=1.0, pay=1.0, bounds=(-math.inf, math.inf)):
        self.gain, self.late, self.unit, self.pay = gain, late, unit, pay
        state = (Variable("x", *bounds), Variable("v", *bounds))
        self.task = Task(0.1, state, (Action("force", -1, 1),))

    def reset(self, random):
        self.x, self.v, self.force = random.uniform(-1, 1), 0.0, 0.0
        return self.x * self.unit, 0.0

    def step(self, action):
        force, self.force = self.late * self.force + (1 - self.late) * action[0], action[0]
        self.v += 0.1 * (3 * self.gain * force - self.v)
        self.x += 0.1 * self.v
        reward = -self.pay * (self.x - 0.5) ** 2
        return (self.x * self.unit, self.v * self.unit), reward, Outcome.RUNNING


def new_planner(plant, lock_step=True, effort=0.15, **settings):
    task = dataclasses.replace(plant.task, lock_step=lock_step)
    return Planner(task, PlannerSettings(effort=effort, **settings), None)


def episode(plant, choose, seed):
    """Yield each transition of one episode, with the action that follows it."""
    task, state = plant.task, plant.reset(np.random.default_rng(seed))

    def send(state, previous):
        action = choose(state, previous)
        limited = any(variable.max_rate < math.inf for variable in task.action)
        return task.reachable(action, previous, task.period) if limited else action

    previous = task.at_rest(dict(zip(task.state_names, state, strict=True)))
    action = send(state, previous)
    for step in range(1, plant.episode_steps + 1):
        next_state, reward, outcome = plant.step(action)
        if not outcome and step == plant.episode_steps:
            outcome = Outcome.TIMEOUT
        next_action = send(next_state, action)
        yield Transition(state, action, reward, next_state, outcome, previous), next_action
        if outcome:
            return
        state, previous, action = next_state, action, next_action


def teach(planner, plant, episodes):
    """Learn from the episodes with these numbers."""
    for number in episodes:
        planner.begin_episode(np.random.default_rng([1, number]), learning=True)
        for transition, next_action in episode(plant, planner.act, number):
            planner.observe(transition, next_action)
    return planner


def trial(planner, plant, seed=1000):
    """Return the transitions of a greedy episode."""
    return [transition for transition, _ in episode(plant, planner.greedy, seed)]


def wander(plant, episodes):
    """Return transitions under random actions."""
    random = np.random.default_rng(0)
    return [
        pair
        for number in range(episodes)
        for pair in episode(plant, lambda *_: random_action(plant.task, random), number)
    ]


class Chain:
    """Four masses on springs, two of them pushed. It pays for the last being near 0.3.

    Readings are in millimetres from a far origin. `late` is the delay, in periods.
    """

    episode_steps = 50

    def __init__(self, late=0.0, action=None):
        state = tuple(Variable(f"{kind}{i}") for kind in "xv" for i in range(4))
        self.task = Task(0.1, state, action or (Action("near", -5, 5), Action("far", -5, 5)))
        self.late = late

    def reset(self, random):
        self.x, self.v, self.force = random.uniform(-0.3, 0.3, 4), np.zeros(4), np.zeros(2)
        return self.readings()

    def readings(self):
        return tuple((1000 * np.r_[self.x + 20, self.v]).tolist())

    def forces(self, action):
        return np.array(action)

    def step(self, action):
        asked = self.forces(action)
        force, self.force = self.late * self.force + (1 - self.late) * asked, asked
        self.v += 0.1 * (4 * np.diff(self.x, 2, prepend=0, append=self.x[-1]) - 1.5 * self.v)
        self.v[::2] += 0.1 * force
        self.x += 0.1 * self.v
        return self.readings(), -float((self.x[-1] - 0.3) ** 2), Outcome.RUNNING


def rows_of(pairs):
    writer = RowWriter()
    return np.array([writer.row(*pair) for pair in pairs])
