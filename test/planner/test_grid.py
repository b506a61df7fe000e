"""Interpolation, knot placement, distances and noise on the grid."""

import math

import numpy as np
import pytest

from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.solvers.grid.grid import Grid, product
from nsl_ros.learning.planner.solvers.grid.knots import measure_demand
from nsl_ros.learning.planner.solvers.grid.novelty import remoteness
from nsl_ros.learning.planner.solvers.grid.process_noise import ProcessNoise


def grid_of(*axes, angle=False):
    counts = np.array([len(axis) for axis in axes])
    return Grid(np.concatenate(axes).astype(float), counts, np.full(len(axes), angle))


def uneven(variables, random):
    return grid_of(*(np.cumsum(random.uniform(0.1, 1, 3 + i % 3)) for i in range(variables)))


@pytest.mark.parametrize("variables", range(1, 7))
def test_both_interpolations_are_exact_on_a_plane(variables):
    random = np.random.default_rng(variables)
    grid, slopes = uneven(variables, random), random.normal(size=variables)
    nodes = product(grid.axes)
    points = np.vstack([random.uniform(nodes[0], nodes[-1], (200, variables)), nodes[[0, -1]]])
    table = nodes @ slopes
    corners, weights = grid.simplices(points)
    assert weights.min() >= 0
    assert weights.sum(axis=1) == pytest.approx(1, abs=1e-6)
    assert (table[corners] * weights).sum(axis=1) == pytest.approx(points @ slopes, abs=1e-4)
    assert grid.interpolate(table, points) == pytest.approx(points @ slopes, abs=1e-6)


def test_a_point_outside_takes_the_value_of_the_edge():
    values = grid_of([0, 1, 2]).interpolate(np.array([5.0, 6, 7]), np.array([[-9.0], [1e300]]))
    assert values == pytest.approx([5, 7])


def test_an_angle_outside_its_arc_goes_to_the_nearer_end():
    grid = grid_of([2, 3, 4], angle=True)
    points = np.array([[3.5 - math.tau], [-2.0], [1.0 + 2 * math.tau]])
    assert grid.interpolate(np.array([2.0, 3, 4]), points) == pytest.approx([3.5, 4, 2])


def test_remoteness_is_the_distance_to_the_nearest_visit():
    random = np.random.default_rng(0)
    grid, radius = uneven(3, random), np.array([1.0, 2, 4])
    nodes = product(grid.axes)
    visited = nodes[[3, 40]]
    coordinates = Coordinates(
        np.arange(3), np.full(3, -1), grid.angle, np.ones(3), np.zeros(3), radius, grid.angle
    )
    distances = np.linalg.norm((nodes[:, None] - visited) / radius, axis=2).min(axis=1)
    assert remoteness(grid, coordinates, visited) == pytest.approx(distances, abs=1e-5)


@pytest.mark.parametrize("deviation", [0.05, 0.4])
@pytest.mark.parametrize("axis", [0, 1])
def test_scatter_adds_the_variance_of_the_noise(axis, deviation):
    grid = grid_of(np.linspace(-2, 2, 41), np.linspace(-2, 2, 41))
    squares = np.float32(product(grid.axes)[:, axis] ** 2)
    scattered = ProcessNoise(grid, deviation * np.eye(2)[axis])(squares)
    assert scattered[grid.size // 2] == pytest.approx(deviation**2, rel=0.02)


def test_knots_are_wanted_where_visited_values_bend():
    grid = grid_of(np.linspace(-1, 1, 21), np.linspace(-1, 1, 21))
    x, y = product(grid.axes).T
    demand = measure_demand(grid, 8 * x**2 + y**2, np.where(x > 0, 27.0, 1.0))
    assert demand.density[0, -1] / demand.density[0, 0] == pytest.approx(3)
    assert demand.claim[0] > 2 * demand.claim[1]
