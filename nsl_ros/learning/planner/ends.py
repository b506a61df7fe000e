"""Where episodes end, and what each end pays."""

import numpy as np

from nsl_ros.learning.planner.basis import some
from nsl_ros.learning.planner.classifier import Examples, choose_prior, fit_classifier
from nsl_ros.learning.planner.memory import Experience, Mask
from nsl_ros.learning.planner.model import Model
from nsl_ros.learning.planner.network import Network, gaussians
from nsl_ros.learning.planner.regression import Regression
from nsl_ros.task import Array, Outcome

# Each failure is counted this many more times, displaced by this many of the model's errors, so
# that plans keep a margin from it.
_ECHOES, _MARGIN = 4, 2.0
# This many states, out to this multiple of the data's range, are taken to be no goal unless they
# resemble one in the variables that matter.
_DECOYS, _REACH = 1000, 1.3
_DECOY_SHARPNESS, _UNRELATED = 3.0, 0.1
_NEIGHBOURS, _CLEARLY = 400, 0.03  # the second as a share of the rewards' range
_PAY_SAMPLE = 100
# Pay that varies by less than this share of the largest reward is taken as fixed.
_FIXED_PAY = 0.1
_NEVER = -100.0


def fit_ends(
    seen: Experience,
    model: Model,
    arrivals: Array,
    error: Array,
    surplus: Array,
    random: np.random.Generator,
) -> Network:
    """Return `Model.ends`, with one more input that says whether a row is inherited.

    Ends are learned from where the model expected each step to arrive, so that their chances allow
    for noise. `error` is the usual miss in each variable, and `surplus` each row's reward less what
    a step that ends nothing would have paid.
    """
    coordinates = model.coordinates

    def inputs(points: Array, inherited: Array | float = 0.0) -> Array:
        run = np.broadcast_to(inherited, len(points))
        return np.column_stack([coordinates.features(points), run])

    start, end = (inputs(at, seen.inherited) for at in (coordinates.of(seen.state), arrivals))
    # With one run the last input is constant, and needs no width of its own.
    owner = np.r_[coordinates.owner, len(coordinates) if np.ptp(seen.inherited) else 0]
    goal, failure = seen.outcome == Outcome.GOAL, seen.outcome == Outcome.FAILURE
    odds = []
    if goal.any():
        # A failure overrides a goal, so it says nothing about where goals are.
        poorer = inputs(_poorer_neighbours(model, arrivals, goal, random))
        examples = Examples(end[goal], start[goal], np.vstack([end[~seen.ended], poorer]))
        sharpness, amplitude = choose_prior(examples, owner, False, random)
        # Where there are no data the fit is free to invent a goal, and plans would run to it.
        offsets = random.uniform(-_REACH, _REACH, (_DECOYS, len(coordinates)))
        decoys = inputs(coordinates.centre + coordinates.radius * offsets)
        kinship = gaussians(decoys, examples.ends, np.where(sharpness, _DECOY_SHARPNESS, 0.0))
        others = np.vstack([examples.others, decoys[kinship.max(axis=1) < _UNRELATED]])
        odds.append(fit_classifier(examples._replace(others=others), sharpness, amplitude))
    if failure.any():
        # A flat cost for each step implies a goal. Until it is found, failures are not assumed to
        # reach beyond where they were seen, for that might hide it.
        local = not goal.any() and np.median(seen.reward) == seen.reward.max() < 0
        examples = Examples(end[failure], start[failure], end[~failure])
        prior = choose_prior(examples, owner, local, random)
        rows = np.flatnonzero(failure).repeat(_ECHOES)
        echoes = arrivals[rows] + _MARGIN * error * random.normal(size=(len(rows), len(error)))
        ends = np.vstack([examples.ends, inputs(echoes, seen.inherited[rows])])
        odds.append(fit_classifier(examples._replace(ends=ends), *prior))
    fixed = _FIXED_PAY * np.abs(seen.reward).max()
    pay = [_pay(end[rows], surplus[rows], fixed, random) for rows in (goal, failure) if rows.any()]
    never = [Network.constant(len(owner), value) for value in (_NEVER, 0.0)]
    return Network.side_by_side([*odds, *pay] or never)


def _poorer_neighbours(
    model: Model, arrivals: Array, goal: Mask, random: np.random.Generator
) -> Array:
    """If the reward points to the goals, return states around them that pay clearly less."""
    near = random.choice(arrivals[goal], _NEIGHBOURS)
    sizes = model.coordinates.radius * 10 ** random.uniform(-1.5, 0, (len(near), 1))
    points = model.confine(near + sizes * random.normal(size=near.shape))
    paid = model.state_rewards(arrivals)
    least = paid[goal].min() - _CLEARLY * np.ptp(model.reward_range)
    points_to_goals = np.median(paid[goal]) > np.median(paid)
    poorer: Array = points[points_to_goals & (model.state_rewards(points) < least)]
    return poorer


def _pay(inputs: Array, surplus: Array, fixed: float, random: np.random.Generator) -> Network:
    if np.ptp(surplus) <= fixed:
        return Network.constant(inputs.shape[1], float(surplus.mean()))
    sample = some(np.arange(len(inputs)), _PAY_SAMPLE, random)
    return Regression(inputs, surplus, sample).fit(inputs, random)
