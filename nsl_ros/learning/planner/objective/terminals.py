"""Where episodes end or fines fall, and what each pays."""

import copy
from typing import NamedTuple

import numpy as np

from nsl_ros.learning.planner.experience import OWN_RUN, Indices, Mask
from nsl_ros.learning.planner.model.dataset import Dataset
from nsl_ros.learning.planner.model.dynamics import Hindsight
from nsl_ros.learning.planner.objective.known import NEVER
from nsl_ros.learning.planner.objective.objective import Objective, chances_and_pay, event_inputs
from nsl_ros.learning.planner.regression.basis import some
from nsl_ros.learning.planner.regression.classifier import Examples, choose_prior, fit_classifier
from nsl_ros.learning.planner.regression.gaussian_process import GaussianProcess
from nsl_ros.learning.planner.regression.rbf import RbfNetwork, gaussians
from nsl_ros.task import Array

# Each failure is counted this many more times, displaced by this many of the model's errors, so
# that plans keep a margin from it.
_ECHOES, _MARGIN = 4, 2.0
# This many states, out to this multiple of the data's range, are taken to be no goal unless they
# resemble one in the variables that matter.
_DECOYS, _REACH = 1000, 1.3
_DECOY_INVERSE_WIDTH, _UNRELATED = 3.0, 0.1
_NEIGHBOURS, _CLEARLY = 400, 0.03  # the second as a share of the rewards' range
_PAY_SAMPLE = 100
# Pay that varies by less than this share of the largest reward is taken as fixed.
_FIXED_PAY = 0.1
_POOR_FIT = 0.3


class Events(NamedTuple):
    """What is known of each row. A fine is learned as a failure is."""

    data: Dataset
    goal: Mask
    failure: Mask
    hindsight: Hindsight  # learning from where steps were expected to arrive allows for noise
    actions: Array  # features
    surplus: Array  # the reward, less what an uneventful step would have paid


def fit_events(events: Events, objective: Objective, random: np.random.Generator) -> RbfNetwork:
    """Return `Objective.ends` or `Objective.fines`.

    The action is blamed only where the state cannot explain what happened and the action can.
    """
    by_state = _fit(events._replace(actions=events.actions[:, :0]), objective, random)
    misfit = _misfit(by_state, events, objective)
    if misfit < _POOR_FIT:
        return by_state
    by_action = _fit(events, objective, copy.deepcopy(random))
    return by_action if _misfit(by_action, events, objective) < misfit / 3 else by_state


def _misfit(network: RbfNetwork, events: Events, objective: Objective) -> float:
    """Return the squared error of the chances, for each event."""
    happened = np.array([rows for rows in (events.goal, events.failure) if rows.any()])
    if not happened.any():
        return 0.0
    features = objective.coordinates.features(events.hindsight.arrivals)
    chances, _ = chances_and_pay(network(event_inputs(network, features, events.actions)))
    return float(np.sum((chances - happened) ** 2) / happened.sum())


def _fit(events: Events, objective: Objective, random: np.random.Generator) -> RbfNetwork:
    data, goal, failure, (arrivals, error), actions, surplus = events
    seen, coordinates = data.seen, data.coordinates

    def inputs(points: Array, rows: Indices | None = None) -> Array:
        """A made-up point, of no row, belongs to this run and borrows some row's action."""
        if rows is None:
            rest = np.resize(actions, (len(points), actions.shape[1])), np.zeros(len(points))
        else:
            rest = actions[rows], seen.inherited[rows]
        return np.column_stack([coordinates.features(points), *rest])

    every = np.arange(len(arrivals))
    end = inputs(arrivals, every)
    # The action that caused an end did not lead to the state before it.
    start = inputs(data.start, np.maximum(every - 1, 0))
    start[:, -1] = seen.inherited
    derived = np.arange(coordinates.width - len(coordinates.owner))
    owner = np.r_[coordinates.owner, len(coordinates) + derived]
    owner = np.r_[owner, np.full(actions.shape[1], owner.max() + 1, dtype=int)]
    # With one run the last input is constant, and needs no width of its own.
    owner = np.r_[owner, owner.max() + 1 if np.ptp(seen.inherited) else 0]
    odds = []
    if goal.any():
        # A failure overrides a goal, so it says nothing about where goals are.
        poorer = inputs(_poorer_neighbours(events, objective, random))
        examples = Examples(end[goal], start[goal], np.vstack([end[~seen.ended], poorer]))
        inverse_widths, amplitude = choose_prior(examples, owner, False, random)
        # Where there are no data the fit is free to invent a goal, and plans would run to it.
        offsets = random.uniform(-_REACH, _REACH, (_DECOYS, len(coordinates)))
        decoys = inputs(coordinates.centre + coordinates.radius * offsets)
        kinship = gaussians(
            decoys, examples.ends, np.where(inverse_widths, _DECOY_INVERSE_WIDTH, 0.0)
        )
        others = np.vstack([examples.others, decoys[kinship.max(axis=1) < _UNRELATED]])
        odds.append(fit_classifier(examples._replace(others=others), inverse_widths, amplitude))
    if failure.any():
        # A flat cost for each step implies a goal. Until it is found, failures are not assumed to
        # reach beyond where they were seen, for that might hide it.
        local = not goal.any() and np.median(seen.reward) == seen.reward.max() < 0
        examples = Examples(end[failure], start[failure], end[~failure])
        prior = choose_prior(examples, owner, local, random)
        rows = np.flatnonzero(failure).repeat(_ECHOES)
        echoes = arrivals[rows] + _MARGIN * error * random.normal(size=(len(rows), len(error)))
        ends = np.vstack([examples.ends, inputs(echoes, rows)])
        odds.append(fit_classifier(examples._replace(ends=ends), *prior))
    fixed = _FIXED_PAY * np.abs(seen.reward).max()
    pay = [_pay(end[rows], surplus[rows], fixed, random) for rows in (goal, failure) if rows.any()]
    never = [RbfNetwork.constant(len(owner), value) for value in (NEVER, 0.0)]
    return RbfNetwork.side_by_side([*odds, *pay] or never).given(OWN_RUN)


def _poorer_neighbours(events: Events, objective: Objective, random: np.random.Generator) -> Array:
    """If the reward points to the goals, return states around them that pay clearly less."""
    arrivals, goal = events.hindsight.arrivals, events.goal
    near = random.choice(arrivals[goal], _NEIGHBOURS)
    sizes = objective.coordinates.radius * 10 ** random.uniform(-1.5, 0, (len(near), 1))
    points = events.data.walls.confine(near + sizes * random.normal(size=near.shape))
    paid = objective.state_rewards(arrivals)
    least = paid[goal].min() - _CLEARLY * np.ptp(objective.reward_range)
    points_to_goals = np.median(paid[goal]) > np.median(paid)
    poorer: Array = points[points_to_goals & (objective.state_rewards(points) < least)]
    return poorer


def _pay(inputs: Array, surplus: Array, fixed: float, random: np.random.Generator) -> RbfNetwork:
    if np.ptp(surplus) <= fixed:
        return RbfNetwork.constant(inputs.shape[1], float(surplus.mean()))
    sample = some(np.arange(len(inputs)), _PAY_SAMPLE, random)
    return GaussianProcess(inputs, surplus, sample).fit(inputs, random)
