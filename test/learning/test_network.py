import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nsl_ros.learning.sarsa import softmax
from nsl_ros.learning.sarsa.rbf import HALF_HEIGHT_WIDTH, Axis, ExpandedGrid
from nsl_ros.learning.sarsa.schedule import Schedule
from nsl_ros.learning.sarsa.settings import SarsaSettings


def probabilities(values, temperature):
    odds = np.diff(softmax.running_odds(values, temperature), prepend=0)
    return odds / odds.sum()


@pytest.mark.parametrize("values", [[1000, 1001, 999], [-1000, -999, -1001]])
def test_softmax_does_not_overflow(values):
    assert probabilities(values, 1.0) == pytest.approx([0.245, 0.665, 0.090], abs=5e-4)


@pytest.mark.parametrize("temperature", [1e-9, 5e-324, 0.0])
def test_a_cold_softmax_is_greedy(temperature):
    draws = {softmax.draw([1000, 1001, 999], temperature, u) for u in (0.0, 0.5, 1 - 2**-53)}
    assert draws == {1}


def test_draws_follow_the_probabilities():
    draws = [softmax.draw([1, 2, 0], 1.0, u) for u in np.arange(1000) / 1000]
    assert np.bincount(draws) / 1000 == pytest.approx([0.245, 0.665, 0.090], abs=2e-3)


@pytest.mark.parametrize(
    ("sigma", "x", "expected"),
    [
        (0.05, 1.5, [0, 0, 1]),
        (0.05, 10, [0, 0, 1]),
        (0.05, -10, [1, 0, 0]),
        (0.05, 1e300, [0, 0, 1]),
        (1e-4, 0.25, [0.5, 0.5, 0]),
    ],
)
def test_far_from_all_centres_the_nearest_takes_all(sigma, x, expected):
    axis = Axis(0, 1, 3, width=sigma / 0.5)
    assert axis.activations(np.array([x]))[0] == pytest.approx(expected)


def test_neighbours_cross_at_half_height():
    assert ExpandedGrid([Axis(0, 2, 3, HALF_HEIGHT_WIDTH)]).heights([0.5])[:2] == pytest.approx(
        [0.5, 0.5]
    )


@given(st.floats(-2, 3), st.floats(9e5, 11e5))
def test_both_forms_equal_the_papers_equations(x, y):
    axes = [Axis(0, 1, 3, 0.6), Axis(9e5, 11e5, 4, 0.6)]
    centres = np.array(list(itertools.product(*(axis.centres for axis in axes))))
    units = np.exp(-(((centres - (x, y)) / [axis.sigma for axis in axes]) ** 2).sum(axis=1))
    assert ExpandedGrid(axes).heights([x, y]) == pytest.approx(units)
    assert ExpandedGrid(axes).features(np.array([[x, y]]))[0] == pytest.approx(units / units.sum())


def test_the_schedules_follow_equations_29_and_30():
    settings = SarsaSettings(temperature=2.0, step_size=0.2, restart_after=70)
    at = {episode: Schedule(settings, episode) for episode in (3, 4, 27, 28, 70, 71)}
    assert (at[3].step_size, at[3].temperature) == (0.2, 2.0)
    assert at[4].step_size == pytest.approx(0.2 / 1.001)
    assert at[4].temperature == pytest.approx(2 * (1 - 0.4 * 0.99**4))
    assert at[28].temperature == pytest.approx(at[27].temperature * (1 - 0.2 * 0.99**28))
    assert at[70].step_size == pytest.approx(0.2 / 1.001**17)
    assert (at[71].step_size, at[71].temperature) == (0.2, 0.5)
