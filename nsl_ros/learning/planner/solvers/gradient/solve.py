"""The gradient solver: it goes on training the last actor and critic, in the new model."""

import numpy as np

from nsl_ros.learning.planner.job import Job
from nsl_ros.learning.planner.model.dataset import Dataset
from nsl_ros.learning.planner.model.neural import NeuralDynamics
from nsl_ros.learning.planner.objective.objective import Objective
from nsl_ros.learning.planner.regression.optimiser import Optimiser
from nsl_ros.learning.planner.regression.perceptron import (
    Pass,
    Perceptron,
    weight_gradients,
    whitening,
)
from nsl_ros.learning.planner.solvers.gradient.payoff import Payoff
from nsl_ros.learning.planner.solvers.gradient.policy import NetworkPolicy, Networks, network_inputs
from nsl_ros.learning.planner.solvers.gradient.rollout import Rollout, Starts, World
from nsl_ros.learning.planner.solvers.gradient.squash import Squash
from nsl_ros.learning.planner.solvers.policy import Outlook
from nsl_ros.task import Array

_WIDTH, _EPISODES = 64, 64
_ACTOR_RATE, _CRITIC_RATE = 0.004, 0.006
# A replan makes this many updates for each new step, within these bounds.
_UPDATES_PER_STEP, _FEWEST_UPDATES, _MOST_UPDATES = 1.0, 60, 600
_FINAL_UPDATES = 250
# In units of the rewards' scale.
_CAUTION, _CURIOSITY = 0.1, 0.5
# A state is novel if its doubt is this many times that of the remembered ones.
_NOVEL = 4.0
_MIXED = 0.25
# Shares of the imagined episodes: curious ones, those that begin where a real one did, and those
# that go on from the last update's.
_CURIOUS, _FROM_THE_START, _CONTINUED = 0.25, 0.2, 0.5
# Imagined points stay within this many times the data's half range of its centre.
_REACH = 2.0
# An imagined step holds its action until the quickest variable has moved by about this share of
# its deviation.
_STRIDE_MOVE, _LONGEST_STRIDE = 0.1, 50
_CRITIC_ROWS = 384
# A model on few rows is not believed far ahead, whatever the discount. In imagined steps:
_FIRST_HORIZON, _ROWS_PER_STEP_AHEAD = 25, 50


def updates_for(job: Job) -> int:
    updates = np.clip(_UPDATES_PER_STEP * len(job.backlog), _FEWEST_UPDATES, _MOST_UPDATES)
    if job.final or not job.steps:
        updates = max(updates, _FINAL_UPDATES)
    return int(job.settings.effort * updates) + 1


def improve(
    job: Job,
    data: Dataset,
    dynamics: NeuralDynamics,
    objective: Objective,
    last: NetworkPolicy | None,
    random: np.random.Generator,
) -> tuple[Networks, Outlook]:
    world = _world(job, data, dynamics, objective)
    networks = _starting_networks(data, world, last, random)
    updates = updates_for(job)
    actor = Optimiser(networks.actor.layers, _ACTOR_RATE, updates)
    critic = Optimiser(networks.critic.layers, _CRITIC_RATE, updates)
    rollout = None
    for _ in range(updates):
        rollout = Rollout(world, networks, _starts(data, rollout, random), random)
        actor.descend(rollout.actor_gradients())
        rows = random.integers(len(rollout.inputs), size=_CRITIC_ROWS)
        guess = Pass(networks.critic, rollout.inputs[rows])
        errors = guess.outputs[:, 0] - rollout.returns.ravel()[rows]
        guess.pull_back((errors * rollout.alive.ravel()[rows])[:, None])
        critic.descend(weight_gradients([guess]))
    return networks, Outlook.after(
        job.steps * 4 // max(len(data.coordinates), 4), world.discount, world.payoff.flat
    )


def _world(job: Job, data: Dataset, dynamics: NeuralDynamics, objective: Objective) -> World:
    coordinates = data.coordinates
    reach = np.where(coordinates.angle, np.inf, _REACH * coordinates.radius)
    box = np.clip(coordinates.centre + np.array([[-1], [1]]) * reach, *data.walls.limits)
    # What is left of the error, once the disturbance is taken out, is two readings' noise.
    sensor = np.sqrt(np.maximum(dynamics.error**2 - dynamics.noise**2, 0) / 2)
    sensor /= np.where(coordinates.angle, 1, coordinates.radius)
    stride = _stride(data, job.discount)
    horizon = stride * (_FIRST_HORIZON + len(data.start) / _ROWS_PER_STEP_AHEAD)
    discount = min(job.discount, 1 - 1 / horizon)
    return World(
        dynamics=dynamics,
        payoff=Payoff(objective, data.seen, discount),
        squash=Squash(job.task),
        discount=discount,
        stride=stride,
        box=box,
        sensor_noise=np.pad(
            sensor[coordinates.owner], (0, coordinates.width - len(coordinates.owner))
        ),
        caution=_CAUTION,
        novel=_NOVEL
        * float(dynamics.differentiate(coordinates.features(data.start), data.action).doubt.mean()),
        curiosity=_CURIOSITY * job.settings.curiosity,
    )


def _stride(data: Dataset, discount: float) -> int:
    deviation = data.coordinates.difference(data.start, data.coordinates.centre).std(axis=0)
    quickest = np.max(data.change.std(axis=0) / np.where(deviation > 0, deviation, np.inf))
    longest = min(_LONGEST_STRIDE, _STRIDE_MOVE / (1 - discount))
    return max(int(min(_STRIDE_MOVE / max(quickest, 1e-9), longest)), 1)


def _starting_networks(
    data: Dataset, world: World, last: NetworkPolicy | None, random: np.random.Generator
) -> Networks:
    def both(rows: Array) -> Array:
        return np.vstack([rows, rows])

    curious = np.repeat([0.0, 1.0], len(data.start))
    features, delayed = data.coordinates.features(data.start), bool(world.dynamics.delay[0])
    inputs = network_inputs(both(features), both(data.previous), curious, delayed)
    scaling = whitening(inputs)
    offset, scale = world.payoff.offset, world.payoff.scale
    if last is None:
        actor, critic = (
            Perceptron.untrained(scaling, _WIDTH, outputs, random)
            for outputs in (world.squash.width, 1)
        )
        return Networks(actor, critic, offset, scale)
    old, before = (
        last.inputs(both(data.seen.state), both(data.seen.previous), curious),
        last.networks,
    )
    # A scale that has shrunk a lot was that of another task, or of no reward at all.
    gain = min(before.scale / scale, 2)
    critic = before.critic.carried_over(old, inputs, scaling, gain)
    critic.layers[-1][-1] += np.clip((before.offset - offset) / scale, -2, 2)
    return Networks(before.actor.carried_over(old, inputs, scaling), critic, offset, scale)


def _starts(data: Dataset, last: Rollout | None, random: np.random.Generator) -> Starts:
    """Most are remembered states. Going on from imagined ones reaches where the policy leads."""
    rows, firsts = random.integers(len(data.start), size=_EPISODES), np.flatnonzero(data.seen.first)
    if len(firsts):
        rows = np.where(
            random.random(_EPISODES) < _FROM_THE_START, random.choice(firsts, _EPISODES), rows
        )
    points, previous = data.start[rows], data.previous[rows]
    others = data.start[random.integers(len(data.start), size=_EPISODES)]
    mixed = (random.random((_EPISODES, 1)) < _MIXED) & (random.random(points.shape) < 0.5)
    points[mixed] = others[mixed]
    if last:
        going = random.random(_EPISODES) < _CONTINUED * last.survived * (1 - last.unknown[-1])
        points[going], previous[going] = last.last.points[going], last.last.previous[going]
    return Starts(points, previous, 1.0 * (np.arange(_EPISODES) < _CURIOUS * _EPISODES))
