"""Fitting `NeuralDynamics`. The polynomial is found anew; the network goes on from the last."""

import copy
import dataclasses
import functools
import math
import zlib

import numpy as np

from nsl_ros.learning.planner.actions import feature_count, is_unordered
from nsl_ros.learning.planner.experience import Indices, Mask
from nsl_ros.learning.planner.model.dataset import Dataset, unless_too_few
from nsl_ros.learning.planner.model.dynamics import Hindsight
from nsl_ros.learning.planner.model.neural import NeuralDynamics, Servos, pose_columns
from nsl_ros.learning.planner.regression.gaussian_process import spread
from nsl_ros.learning.planner.regression.perceptron import Pass, Perceptron, Singles
from nsl_ros.learning.planner.regression.polynomial import Polynomial
from nsl_ros.learning.planner.regression.stepwise import (
    fit_polynomial,
    least_squares,
    misses,
    products,
    select_terms,
    select_terms_robustly,
)
from nsl_ros.learning.planner.regression.training import train
from nsl_ros.task import Array

_WIDTH = 96
# The network's updates, for each of the solver's.
_UPDATES = 4
# One row in this many is never trained on, and shows how far the network can be trusted.
_HELD_OUT = 10
# A network that earns less trust than this in every output has learned nothing.
_NOISE_ONLY = 0.5
# The prior precision of the last layer's weights, and the same where the polynomial has left
# nothing but noise, so that it will probably hold between the rows too.
_PRIOR, _STRICT_PRIOR = 1.0, 20.0
_DELAY_ROWS = 1000
# Beyond this many rows, products must cut the linear terms' error, in the end to this share.
_FEW_ROWS, _CLEARLY_LESS = 800, 0.5
# Errors not worth a network: as a share of the change, and of the radius.
_EXACT, _ROUNDING = 1e-3, 1e-6


def fit_neural_dynamics(
    data: Dataset,
    delay: Array,
    last: NeuralDynamics | None,
    updates: int,
    random: np.random.Generator,
) -> tuple[NeuralDynamics, Hindsight]:
    """`delay` is the last estimate, from which the new one is sought."""
    rows, radius = unless_too_few(data.sound), data.coordinates.radius
    servos = _find_servos(data)
    led = _with_leads(data, servos)
    polynomial, delay = _fit_polynomial(led, rows, delay)
    inputs = _marked(led.inputs(data.start, delay))
    left = data.change - polynomial(inputs) * radius
    residual = np.maximum(np.abs(left[rows]).mean(axis=0), _ROUNDING * radius)
    targets, held = left / residual, _held_out(data)[rows]
    network = _starting_network(data, delay, inputs, residual, last, random)
    taught = rows[~held] if not held.all() else rows
    if (residual > _EXACT * data.change.std(axis=0) + _ROUNDING * radius).any():
        train(network, inputs[taught], targets[taught], _UPDATES * updates, random)
    result = Pass(network, inputs)
    trust = _trust(result.outputs[rows[held]], targets[rows[held]])
    if trust.max() < _NOISE_ONLY:
        # Units that have bent to fit noise would raise doubts a short way from every row.
        network = Perceptron.untrained(inputs, _WIDTH, len(residual), random)
        result, trust = Pass(network, inputs), np.zeros_like(trust)
    errors = left - result.outputs * residual * trust
    dynamics = NeuralDynamics(
        coordinates=data.coordinates,
        walls=data.walls,
        noise=data.disturbance(errors, rows),
        delay=delay,
        servos=servos,
        polynomial=dataclasses.replace(polynomial, weights=polynomial.weights.astype(np.float32)),
        network=network,
        residual=residual,
        trust=trust,
        doubt_root=_doubt_root(result.hidden, _PRIOR if trust.any() else _STRICT_PRIOR),
        error=spread(errors[rows]),
    )
    arrivals = data.walls.confine(data.start + data.change - errors)
    return dynamics, Hindsight(arrivals, errors[rows].std(axis=0))


def _find_servos(data: Dataset) -> Servos:
    """Pair each position target with the variable that is its pose, if the state has one."""
    task, coordinates = data.task, data.coordinates
    width, feature = feature_count(task), 0
    servos, least = Servos.none(len(coordinates), width), np.ones(width)
    for action, column in zip(task.action, pose_columns(task), strict=True):
        half = (action.high - action.low) / 2
        if column in coordinates.column.tolist() and half and not is_unordered(action):
            variable = coordinates.column.tolist().index(column)
            slope = 1 / (half * coordinates.gain[variable])
            servos.poses[[variable, -1], feature] = slope, -1 - action.low / half
            servos.turns[feature] = math.tau * slope * coordinates.angle[variable]
            least[feature] = min(action.max_rate * task.period / half, 1)
        feature += len(action.values) if is_unordered(action) else 1
    largest = np.abs(servos.leads(data.start, data.action)).max(axis=0)
    return dataclasses.replace(servos, gains=1 / np.maximum(largest * servos.present, least))


def _with_leads(data: Dataset, servos: Servos) -> Dataset:
    led = copy.copy(data)
    led.action, led.previous = (servos.leads(data.start, x) for x in (data.action, data.previous))
    return led


def _marked(inputs: Array) -> Array:
    """Mark this run's rows with 1, so that one term can correct what another run taught."""
    inherited = inputs[:, -1]
    return np.column_stack([inputs[:, :-1], 1 - inherited * (not inherited.all())])


def _fit_polynomial(data: Dataset, rows: Indices, delay: Array) -> tuple[Polynomial, Array]:
    targets = data.change / data.coordinates.radius
    few = rows[:: len(rows) // _DELAY_ROWS + 1]
    # With every linear term, no variable can have missed its action for being sought too early.
    inputs = _marked(data.inputs(data.start, delay))[rows]
    linear = np.column_stack([np.zeros(inputs.shape[1], np.intp), np.arange(inputs.shape[1])])
    for _ in range(2):
        terms = [_choose_terms(inputs, target) for target in targets[rows].T]
        wider = [np.vstack([linear, own[own[:, 0] > 0]]) for own in terms]
        cost = functools.partial(_misfit, targets[few], wider)
        if len(few) < 2 * max(map(len, wider)):
            break
        before, delay = delay, data.best_delay(few, delay, cost)
        inputs = _marked(data.inputs(data.start, delay))[rows]
        if np.abs(delay - before).max() < 0.25:
            break
    return fit_polynomial(inputs, targets[rows], terms), delay


def _choose_terms(inputs: Array, targets: Array) -> Indices:
    """Where the motion is no polynomial, products mend the rows at hand and go wild between them.

    The more rows the network has to learn from, the more the products must explain.
    """
    curved, share = select_terms_robustly(inputs, targets), (_FEW_ROWS / len(inputs)) ** 0.5
    if share >= 1 or not curved[:, 0].any():
        return curved
    straight = select_terms(inputs, targets, linear=True)
    with_them, without = (misses(inputs, targets, terms).mean() for terms in (curved, straight))
    return curved if with_them < max(share, _CLEARLY_LESS) * without else straight


def _misfit(targets: Array, terms: list[Indices], inputs: Array) -> float:
    """Return minus the log likelihood of the best fit with these terms, up to a constant."""
    inputs, total = _marked(inputs), 0.0
    for target, own in zip(targets.T, terms, strict=True):
        design = products(inputs, own)
        errors = design @ least_squares(design, target) - target
        total += np.log(errors.var() + 1e-6 * target.var() + 1e-20)
    # Neighbouring rows err alike, so only some count as evidence.
    return total * min(len(inputs), 200) / 2


def _held_out(data: Dataset) -> Mask:
    """The choice goes by a row's own numbers, so that it lasts from one replan to the next."""
    rows = np.hstack([data.seen.next_state, data.seen.action])
    return np.array([zlib.crc32(row.tobytes()) % _HELD_OUT == 0 for row in rows])


def _starting_network(
    data: Dataset,
    delay: Array,
    inputs: Array,
    residual: Array,
    last: NeuralDynamics | None,
    random: np.random.Generator,
) -> Perceptron:
    if last is None or not np.array_equal(last.coordinates.column, data.coordinates.column):
        return Perceptron.untrained(inputs, _WIDTH, len(residual), random)
    points = last.coordinates.of(data.seen.state)
    actions = data.inputs(data.start, delay)[:, data.coordinates.width : -1]
    leads = last.servos.leads(points, actions)
    old = np.column_stack([last.coordinates.features(points), leads, inputs[:, -1]])
    return last.network.carried_over(old, inputs, np.diag(np.minimum(last.residual / residual, 1)))


def _trust(outputs: Singles, targets: Array) -> Array:
    """Return the multiple of each output that best fits rows unseen in training."""
    tried = np.linspace(0, 1, 5)
    misses = [np.abs(trust * outputs - targets).sum(axis=0) + trust for trust in tried]
    trust: Array = tried[np.argmin(misses, axis=0)]
    return trust


def _doubt_root(hidden: Singles, prior: float) -> Singles:
    design = np.column_stack([hidden, np.ones(len(hidden))])
    precisions, axes = np.linalg.eigh(design.T @ design)
    return np.asarray(axes / np.sqrt(np.abs(precisions) + prior), dtype=np.float32)
