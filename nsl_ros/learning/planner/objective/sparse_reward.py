"""A second look at a reward that is paid in only a small patch of the states explored.

A sample spread over all the data holds too little of the patch to tell it from noise, and the
narrowest units allowed may be wider than it is.
"""

import copy

import numpy as np

from nsl_ros.learning.planner.regression.basis import spread_out
from nsl_ros.learning.planner.regression.gaussian_process import GaussianProcess
from nsl_ros.learning.planner.regression.rbf import RbfNetwork
from nsl_ros.task import Array

# Fewer well-paid rows than this may be glitches.
_FEWEST_ROWS = 3
# The sample takes this many rows inside the patch, and this many of the nearest outside it.
_INSIDE, _OUTSIDE, _NEAREST = 70, 130, 400
_MOST_ZOOM = 100
# The closer fit is taken if it leaves at most this share of the squared error.
_CLEARLY_LESS = 0.5


def refit_sparse_reward(
    network: RbfNetwork, inputs: Array, rewards: Array, features: int, random: np.random.Generator
) -> RbfNetwork:
    """Return `network`, unless it misses the best rewards and a fit around them does better.

    The first `features` inputs describe the state, and only they are magnified.
    """
    usual = np.median(rewards)
    paid = rewards > (usual + rewards.max()) / 2
    misses = rewards - network(inputs)[:, 0]
    if paid.sum() < _FEWEST_ROWS or misses[paid].mean() < (rewards[paid].mean() - usual) / 4:
        return network
    # A fit that is turned down leaves the rest of the replan as it would have been.
    random = copy.deepcopy(random)
    centre = (inputs[paid].min(axis=0) + inputs[paid].max(axis=0)) / 2
    zoom = 1 / np.clip(np.ptp(inputs[paid], axis=0), 1 / _MOST_ZOOM, 1)
    zoom[features:] = 1
    zoomed = (inputs - centre) * zoom
    inside, others = np.flatnonzero(paid), np.flatnonzero(~paid)
    outside = others[np.argsort(np.sum(zoomed[others] ** 2, axis=1), kind="stable")[:_NEAREST]]
    parts = (inside, _INSIDE), (outside, _OUTSIDE)
    sample = np.concatenate([rows[spread_out(zoomed[rows], most, random)] for rows, most in parts])
    fit = GaussianProcess(zoomed, rewards, sample, local=True).fit(zoomed, random)
    if np.sum((rewards - fit(zoomed)[:, 0]) ** 2) > _CLEARLY_LESS * np.sum(misses**2):
        return network
    trend = fit.trend * zoom[:, None]
    centres, bias = centre + fit.centres / zoom, fit.bias - centre @ trend
    return RbfNetwork(centres, fit.inverse_widths * zoom, fit.weights, trend, bias)
