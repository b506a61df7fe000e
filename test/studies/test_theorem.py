import numpy as np
import pytest

from nsl_ros.learning.sarsa.rbf import HALF_HEIGHT_WIDTH
from nsl_ros.learning.sarsa.sarsa import Sarsa
from nsl_ros.studies import theorem
from nsl_ros.studies.theorem import Corridor, check_theorem


@pytest.fixture(scope="module")
def corridor():
    return Corridor()


def test_phi_is_the_papers_normalised_network_and_has_full_rank(corridor):
    centres = np.array([(cell, move) for move in (-1, 0, 1) for cell in (0, 3, 6)])
    sigma = HALF_HEIGHT_WIDTH * np.array([3, 1])
    heights = np.exp(-(((np.array(corridor.pairs)[:, None] - centres) / sigma) ** 2).sum(axis=2))
    assert corridor.features == pytest.approx(heights / heights.sum(axis=1, keepdims=True))
    assert corridor.features.shape == (21, 9)
    assert np.linalg.matrix_rank(corridor.features) == 9


def test_the_chain_is_irreducible_and_aperiodic_with_this_stationary_distribution(corridor):
    steps, visits = corridor.chain(corridor.fixed_point())
    assert steps.min() > 0
    assert np.linalg.matrix_power(steps, 200) == pytest.approx(np.tile(visits, (21, 1)))


def test_the_fixed_point_is_not_the_true_values_so_the_projection_matters(corridor):
    fixed = corridor.fixed_point()
    steps, _ = corridor.chain(fixed)
    true = np.linalg.solve(np.eye(21) - theorem.DISCOUNT * steps, corridor.rewards)
    assert corridor.iterate(fixed) == pytest.approx(fixed, abs=1e-11)
    assert np.abs(corridor.features @ fixed - true).max() > 0.05


def test_the_expected_update_vanishes_at_the_fixed_point_and_nowhere_near(corridor):
    fixed = corridor.fixed_point()
    assert np.abs(corridor.expected_update(fixed)).max() < 1e-12
    for nudge in 0.1 * np.vstack([np.eye(9), -np.eye(9)]):
        assert np.linalg.norm(corridor.expected_update(fixed + nudge)) > 1e-4


def test_online_learning_approaches_the_fixed_point():
    check = check_theorem(seed=7)
    assert check.online_errors[-1] < min(0.02, check.online_errors[0] / 2)
    assert check.holds


def test_the_check_fails_for_a_learner_that_is_not_sarsa(monkeypatch):
    observe = Sarsa.observe

    def q_learning(self, step, _):
        observe(self, step, self.greedy(step.next_state, step.action))

    monkeypatch.setattr(Sarsa, "observe", q_learning)
    monkeypatch.setattr(theorem, "ONLINE_STEPS", (10, 100))
    check = check_theorem(seed=7)
    assert check.update_at_fixed_point > 1e-3
    assert not check.holds


def test_more_centres_than_actions_make_the_columns_dependent():
    features = Corridor(action_centres=4).features
    assert (np.linalg.matrix_rank(features), features.shape[1]) == (9, 12)
