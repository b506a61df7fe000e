"""The grid solver's Markov decision process by itself, on a corridor whose values are known."""

import numpy as np
import pytest

from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.model.gaussian import GaussianDynamics
from nsl_ros.learning.planner.model.walls import Walls
from nsl_ros.learning.planner.objective.objective import Objective
from nsl_ros.learning.planner.regression.polynomial import Polynomial
from nsl_ros.learning.planner.regression.rbf import RbfNetwork
from nsl_ros.learning.planner.solvers.grid.grid import Grid
from nsl_ros.learning.planner.solvers.grid.mdp import Mdp
from nsl_ros.learning.planner.solvers.grid.transitions import Transitions

NO = np.array([False])
LEFT, STAY, RIGHT = range(3)


def linear(by_place, by_action):
    none = np.zeros((0, 2))
    return RbfNetwork(
        none, none, np.zeros((0, 1)), np.array([[by_place], [by_action]]), np.zeros(1)
    )


def corridor(reward, stride=1.0, doublings=0):
    """Places 0 to 3 between two walls, with a discount of a half."""
    coordinates = Coordinates(np.array([0]), np.array([-1]), NO, *np.array([[1.0], [0], [1]]), NO)
    walls = Walls(np.array([[0.0], [3.0]]), np.zeros((2, 1, 1), dtype=bool))
    dynamics = GaussianDynamics(coordinates, walls, np.zeros(1), np.zeros(2), linear(0, stride))
    nothing = Polynomial(2, np.zeros((0, 2), dtype=int), np.zeros((0, 1)))
    never = RbfNetwork.constant(1, 0.0)
    objective = Objective(coordinates, reward, nothing, False, np.array([-9.0, 9]), never, never)
    grid, actions = Grid(np.arange(4.0), np.array([4]), NO), np.array([[-1.0], [0], [1]])
    return Mdp(Transitions(dynamics, objective), grid, actions, 0.5, doublings)


def solved(mdp, bonus=(0, 0, 0, 0)):
    values, best = mdp.solve(np.zeros(4, np.float32), np.float32(bonus), 60)
    return pytest.approx(values.tolist(), abs=1e-4), best.tolist()


def test_it_walks_to_the_place_that_pays_most():
    # V(3) = 3 / (1 - 1/2), and V(x) = x + V(x + 1) / 2.
    values, best = solved(corridor(linear(1, 0)))
    assert values == [1.75, 3.5, 5, 6]
    assert best[:3] == [RIGHT] * 3


def test_a_move_of_half_a_cell_arrives_half_the_time():
    # V(x) = x + (V(x) + V(x + 1)) / 4.
    assert solved(corridor(linear(1, 0), stride=0.5))[0] == [26 / 27, 26 / 9, 14 / 3, 6]


def test_a_bonus_can_turn_it_round():
    # V(0) = 10 / (1 - 1/2), and V(x) = x + V(x - 1) / 2.
    values, best = solved(corridor(linear(1, 0)), bonus=(10, 0, 0, 0))
    assert values == [20, 11, 7.5, 6.75]
    assert best[1:] == [LEFT] * 3


def test_an_action_held_for_two_steps_earns_what_two_steps_do():
    assert solved(corridor(linear(1, 0), doublings=1))[0] == [1.75, 3.5, 5, 6]


def test_visits_are_the_discounted_time_spent_at_each_place():
    visits = corridor(linear(1, 0)).visits(np.full(4, RIGHT), np.float32([1, 0, 0, 0]), 40)
    assert visits == pytest.approx([1, 0.5, 0.25, 0.25], abs=1e-4)
