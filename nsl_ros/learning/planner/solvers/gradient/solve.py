"""The gradient solver: it goes on training the last actor and critic, in the new model."""

import copy

import numpy as np

from nsl_ros.learning.planner.actions import action_features
from nsl_ros.learning.planner.experience import Indices
from nsl_ros.learning.planner.job import Job
from nsl_ros.learning.planner.model.dataset import Dataset
from nsl_ros.learning.planner.model.neural import NeuralDynamics
from nsl_ros.learning.planner.objective.objective import Objective
from nsl_ros.learning.planner.regression.optimiser import Optimiser
from nsl_ros.learning.planner.regression.perceptron import (
    Pass,
    Perceptron,
    Singles,
    weight_gradients,
)
from nsl_ros.learning.planner.solvers.gradient.policy import (
    NetworkPolicy,
    Networks,
    logistic,
    network_inputs,
)
from nsl_ros.learning.planner.solvers.gradient.returns import Returns
from nsl_ros.learning.planner.solvers.gradient.rollout import Rollout
from nsl_ros.learning.planner.solvers.gradient.squash import position_steps
from nsl_ros.learning.planner.solvers.gradient.starts import Starter
from nsl_ros.learning.planner.solvers.gradient.trial import best_actor
from nsl_ros.learning.planner.solvers.gradient.world import World
from nsl_ros.learning.planner.solvers.policy import Outlook
from nsl_ros.task import Task

_WIDTH = 64
_ACTOR_RATE, _CRITIC_RATE, _LASSO = 0.007, 0.01, 0.03
# A replan makes an update for each new beat, within these bounds. The last of a run makes more,
# and so does the first on another run's rows.
_FEWEST_UPDATES, _MOST_UPDATES, _FINAL_UPDATES = 60, 500, 250
# The actors after these shares of the updates compete with the last one; one for each so many.
_ON_TRIAL, _UPDATES_PER_RIVAL = (0, 0.7, 0.85, 0.5), 60
_CRITIC_ROWS = 384
# An error of more than this many times the usual one pulls the critic no harder.
_HUBER = 3.0
# Exploration lasts as many times longer than a grid's as there are times this many variables.
_FEW_VARIABLES = 4


def updates_for(job: Job, last: NetworkPolicy | None) -> int:
    """With no networks to go on from, as after a grid, every row is new."""
    new = len(job.backlog) + (0 if last and _fits(last, job.task) else len(job.memory))
    fewest = _FINAL_UPDATES if job.final or not job.steps else _FEWEST_UPDATES
    updates = min(max(new / job.beat, fewest), _MOST_UPDATES)
    return int(job.settings.effort * updates) + 1


def improve(
    job: Job,
    data: Dataset,
    dynamics: NeuralDynamics,
    objective: Objective,
    last: NetworkPolicy | None,
    random: np.random.Generator,
) -> tuple[Networks, Outlook]:
    world = World.of(job, data, dynamics, objective)
    starter = Starter(data, dynamics.servos, random)
    networks = _starting_networks(job.task, data, starter.favoured, world, last, random)
    updates = updates_for(job, last)
    # A longer descent gets as far with smaller steps, and ends more precisely.
    care = min(_FEWEST_UPDATES / updates, 1) ** 0.5
    actor = Optimiser(networks.actor.layers, care * _ACTOR_RATE, updates, _LASSO)
    critic = Optimiser(networks.critic.layers, care * _CRITIC_RATE, updates, _LASSO)
    starts, actors = starter.draw(), []
    rivals = [int(share * updates) for share in _ON_TRIAL[: updates // _UPDATES_PER_RIVAL or 1]]
    for update in range(updates):
        if update in rivals:
            actors.append(copy.deepcopy(networks.actor))
        rollout = Rollout(world, networks.actor, starts, random)
        returns = Returns(world, networks.critic, rollout)
        actor.descend(rollout.actor_gradients(returns.sensitivity()))
        critic.descend(_critic_gradients(networks, returns, random))
        starts = starter.draw(rollout.end, returns.credible)
    actors.append(networks.actor)
    age = job.steps / job.beat / max(len(data.coordinates) / _FEW_VARIABLES, 1)
    outlook = Outlook.after(int(age), world.discount, world.payoff.flat)
    # Judged as a greedy policy alone, an old actor could keep exploring what is known by now.
    starts = starter.for_a_trial(0 if job.final else outlook.curious_share / 2)
    return networks._replace(actor=best_actor(world, actors, starts, random)), outlook


def _critic_gradients(
    networks: Networks, returns: Returns, random: np.random.Generator
) -> list[Singles]:
    """The loss is Huber's on the reward, and cross entropy on the chance of each end."""
    rows = random.integers(len(returns.inputs), size=_CRITIC_ROWS)
    guess = Pass(networks.critic, returns.inputs[rows])
    wanted = returns.targets.reshape(len(returns.inputs), -1)[rows]
    errors = guess.outputs[:, 0] - wanted[:, 0]
    limit = _HUBER * np.abs(errors).mean()
    slopes = np.clip(errors, -limit, limit), logistic(guess.outputs[:, 1:]) - wanted[:, 1:]
    guess.pull_back(np.column_stack(slopes) * returns.alive.reshape(-1, 1)[rows])
    return weight_gradients([guess])


def _starting_networks(
    task: Task,
    data: Dataset,
    favoured: Indices,
    world: World,
    last: NetworkPolicy | None,
    random: np.random.Generator,
) -> Networks:
    """Return the last networks in today's scales, or else untrained ones."""
    rows, curious = np.tile(favoured, 2), np.repeat([0.0, 1.0], len(favoured))
    points, payoff, steps = data.start[rows], world.payoff, position_steps(task)
    leads = world.dynamics.servos.leads(points, data.previous[rows])
    inputs = network_inputs(data.coordinates.features(points), leads, curious, world.remembers)
    if last is None or not _fits(last, task):
        actor = Perceptron.untrained(inputs, _WIDTH, world.squash.width, random)
        critic = Perceptron.untrained(inputs, _WIDTH, 1 + len(payoff.stakes), random)
        if task.is_robot:
            # A robot starts from its safe command, but not so near a bound that tanh is flat.
            rest = action_features(task, np.array([task.rest]))[0] * (steps == 0)
            actor.layers[-1][-1] = np.arctanh(np.clip(rest, -np.tanh(1), np.tanh(1)))
    else:
        old = last.inputs(data.seen.state[rows], data.seen.previous[rows], curious)
        actor, critic, offset, scale, stakes, _ = last.networks
        # A scale or an offset that has moved further than this was that of a reward not yet found.
        gain, shift = np.clip(np.array([scale, offset - payoff.offset]) / payoff.scale, -2, 2)
        actor = actor.carried_over(old, inputs, np.eye(len(steps)))
        # Once a new kind of end is known, the chances of all are learned anew.
        mixing = np.eye(1 + len(stakes), 1 + len(payoff.stakes))
        mixing *= len(stakes) == len(payoff.stakes)
        mixing[0, 0] = gain
        critic = critic.carried_over(old, inputs, mixing)
        critic.layers[-1][-1, 0] += shift
    return Networks(actor, critic, payoff.offset, payoff.scale, payoff.stakes, steps)


def _fits(last: NetworkPolicy, task: Task) -> bool:
    """An actor of format 2 gave position targets themselves, and is no start for their steps."""
    return np.array_equal(last.networks.steps > 0, position_steps(task) > 0)
