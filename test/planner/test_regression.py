"""Polynomials, neural networks and their optimiser, on functions that are known."""

import numpy as np
import pytest

from nsl_ros.learning.planner.regression.optimiser import Optimiser
from nsl_ros.learning.planner.regression.perceptron import Pass, Perceptron, weight_gradients
from nsl_ros.learning.planner.regression.polynomial import Polynomial
from nsl_ros.learning.planner.regression.rbf import RbfNetwork
from nsl_ros.learning.planner.regression.stepwise import (
    fit_polynomial,
    select_terms,
    select_terms_robustly,
)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def noisy_network(inputs, random):
    network = Perceptron.untrained(inputs, 8, 2, random)
    for layer in network.layers:
        layer += random.normal(0, 0.3, layer.shape)
    return network


def test_the_terms_of_a_polynomial_are_found_among_hundreds(random):
    inputs = random.uniform(-1, 1, (200, 20))
    targets = 1 + 2 * inputs[:, 3] - inputs[:, 0] * inputs[:, 7] + 0.3 * inputs[:, 5] ** 2
    terms = select_terms(inputs, targets + random.normal(0, 0.02, 200))
    assert sorted(terms.tolist()) == [[0, 0], [0, 4], [1, 8], [6, 6]]
    assert fit_polynomial(inputs, targets[:, None], [terms])(inputs)[:, 0] == pytest.approx(targets)


def test_noise_gets_no_terms(random):
    assert select_terms(random.uniform(-1, 1, (200, 8)), random.normal(size=200)).tolist() == [
        [0, 0]
    ]


def test_a_few_impacts_do_not_hide_a_fine_term(random):
    inputs = random.uniform(-1, 1, (300, 5))
    targets = inputs[:, 0] + 0.05 * inputs[:, 1] * inputs[:, 2] + 3 * (np.arange(300) % 60 == 0)
    assert [2, 3] not in select_terms(inputs, targets).tolist()
    assert [2, 3] in select_terms_robustly(inputs, targets).tolist()


@pytest.mark.parametrize("kind", ["polynomial", "rbf", "perceptron"])
def test_gradients_at_the_inputs_match_finite_differences(kind, random):
    inputs, weights = random.normal(size=(4, 3)), random.normal(size=(4, 2))
    if kind == "perceptron":
        function = noisy_network(inputs, random)
        pull_back = Pass(function, inputs).pull_back
    else:
        pairs, shapes = (
            np.array([[0, 0], [0, 2], [1, 3], [2, 2]]),
            [(5, 3), (5, 3), (5, 2), (3, 2), 2],
        )
        function = Polynomial(3, pairs, random.normal(size=(4, 2)))
        if kind == "rbf":
            function = RbfNetwork(*(random.normal(size=shape) for shape in shapes))
        outputs, pull_back = function.differentiate(inputs)
        assert outputs == pytest.approx(function(inputs))
    rises = [(function(inputs + h) - function(inputs - h)) * weights for h in 1e-3 * np.eye(3)]
    assert pull_back(weights) == pytest.approx(np.sum(rises, axis=2).T / 2e-3, rel=0.01, abs=0.003)


def test_a_network_carried_over_to_other_inputs_does_the_same(random):
    old = random.normal(size=(50, 2))
    network = noisy_network(old, random)
    new = np.column_stack([random.normal(size=50), 3 * old[:, ::-1] + 1])
    assert network.carried_over(old, new, 2 * np.eye(network(old).shape[1]))(new) == pytest.approx(
        2 * network(old), abs=1e-3
    )


def test_training_fits_a_curve_and_the_lasso_drops_an_idle_input(random):
    inputs = random.uniform(-1, 1, (200, 2))
    targets = np.sin(3 * inputs[:, :1])
    network = Perceptron.untrained(inputs, 16, 1, random)
    optimiser = Optimiser(network.layers, 0.03, 300, lasso=0.1)
    for _ in range(300):
        result = Pass(network, inputs)
        result.pull_back(result.outputs - targets)
        optimiser.descend(weight_gradients([result]))
    assert network(inputs) == pytest.approx(targets, abs=0.03)
    assert network(inputs * [1, 10]) == pytest.approx(targets, abs=0.1)
