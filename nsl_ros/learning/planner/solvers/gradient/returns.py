"""What imagined episodes are worth, and how that changes with their states and actions.

The return is the λ-return: a mix of the sums of rewards up to each step, each completed by the
critic's value there. Like the critic's, it is a mean per step, in the units of `Payoff`.
"""

import numpy as np

from nsl_ros.learning.planner.regression.perceptron import Pass, Perceptron, Singles
from nsl_ros.learning.planner.solvers.gradient.policy import logistic, network_inputs
from nsl_ros.learning.planner.solvers.gradient.rollout import STEPS, Rollout, Sensitivity
from nsl_ros.learning.planner.solvers.gradient.world import World
from nsl_ros.task import Array

_LAMBDA = 0.95
# The price of doubt, in units of the rewards' scale, and the share that a curious episode pays.
_CAUTION, _BOLD = 0.6, 0.25
# Doubt up to the first of these is free, or a policy would stop short of its goal to stay among
# more data. Its price then grows in step with it up to about the second, and ever more slowly.
_HARMLESS, _LOST = 0.3, 5.0
# No value is believed to be this many times the scale below the usual reward.
_WORST = 30.0


class Returns:
    """`inputs`, `targets` and `alive` are the critic's lesson."""

    def __init__(self, world: World, critic: Perceptron, rollout: Rollout) -> None:
        self._world, self._rollout, payoff = world, rollout, world.payoff
        features, actions, doubt = rollout.features, rollout.actions, rollout.doubts
        curious, shape = rollout.end.curious, doubt.shape
        self._carry = world.discount**world.stride
        flags = np.tile(curious, STEPS + 1)
        inputs = network_inputs(_flat(features), _flat(rollout.leads), flags, world.remembers)
        self.inputs, self._critic = inputs[: -len(curious)], Pass(critic, inputs[len(curious) :])

        rewards, self._reward_slopes = payoff.rewards(
            _flat(np.dstack([features[:-1], actions[1:]]))
        )
        # Curiosity levels off and caution does not, so a curious episode goes just past the known.
        lure, fear = curious * world.curiosity, np.where(curious, _BOLD, 1) * _CAUTION
        novelty, unknown = doubt / (doubt + world.novel), doubt / (1 + doubt)
        excess = np.maximum(doubt - _HARMLESS, 0)
        self._doubt_slopes = lure * (1 - novelty) / (doubt + world.novel)
        self._doubt_slopes -= fear * (excess > 0) / (_LOST + excess)
        paid = rewards.reshape(shape) + lure * novelty - fear * np.log1p(excess / _LOST)
        self._changes = np.diff(actions, axis=0)
        paid -= self._changes**2 @ world.roughness
        paid *= 1 - self._carry
        self._events, self._ending = None, np.zeros(shape)
        if payoff.has_events:
            self._events = payoff.events(_flat(features[1:]), _flat(actions[1:]))
            self._ending = self._events.chance.reshape(shape)
            paid += (1 - world.discount) * self._events.pay.reshape(shape)

        hoped, odds = self._critic.outputs.T.reshape(2, *shape)
        (hoped, belief), risk = _believed(hoped, unknown, payoff.best + lure), logistic(odds)
        self._critic_slopes = np.dstack([belief, payoff.stake * risk * (1 - risk)])
        # The last axis of these holds the critic's two parts: the reward, and the chance of an end.
        going_on = self._carry * (1 - self._ending[..., None])
        self.targets, onward = _lambda_returns(
            np.dstack([paid, self._ending]), np.dstack([hoped, risk]), going_on
        )
        self._gain_by_ending = payoff.stake - self._carry * (onward @ [1, payoff.stake])
        survived = np.cumprod(1 - self._ending, axis=0)
        self.alive = np.vstack([np.ones(len(curious)), survived[:-1]])
        # What each episode earns in these steps alone, each step after an end at its stake.
        self.earned = np.sum(
            self.alive * paid + (1 - self._carry) * payoff.stake * (1 - survived), axis=0
        )
        self.survived = survived[-1]
        # The chance that each episode is still going, and where the model knows its way.
        self.credible = survived[-1] * (1 - unknown[-1])

    def sensitivity(self) -> Sensitivity:
        """Return the gradient of minus the mean return from the first step, as a sum of rewards."""
        features, actions, carry = self._rollout.features, self._rollout.actions, self._carry
        _, count, width = features.shape
        shape = STEPS, count, -1
        weights = (carry * _LAMBDA) ** np.arange(STEPS)[:, None] * self.alive / count
        at_returns = -weights / (1 - carry)
        at_values = at_returns * carry * (1 - self._ending)
        at_values[:-1] *= 1 - _LAMBDA
        at_outputs = _flat(at_values[..., None] * self._critic_slopes)
        at_inputs = self._critic.pull_back(at_outputs).reshape(shape)
        at_features, at_actions = np.zeros_like(features), np.zeros_like(actions)
        at_features[1:] = at_inputs[..., :width]
        at_leads = np.zeros_like(actions)
        if self._world.remembers:
            at_leads[1:] = at_inputs[..., width:-1]
        at_changes = 2 * weights[..., None] * self._changes * self._world.roughness
        at_actions[1:] += at_changes
        at_actions[:-1] -= at_changes
        at_paid = -weights[..., None] * self._reward_slopes.reshape(shape)
        at_features[:-1] += at_paid[..., :width]
        at_actions[1:] += at_paid[..., width:]
        if self._events:
            at_chance = at_returns * self._gain_by_ending
            at_pay = at_returns * (1 - self._world.discount)
            at_arrivals = self._events.pull_back(at_chance.ravel(), at_pay.ravel()).reshape(shape)
            at_features[1:] += at_arrivals[..., :width]
            at_actions[1:] += at_arrivals[..., width:]
        return Sensitivity(
            at_features, at_actions, at_leads, -weights * self._doubt_slopes, weights
        )


def _lambda_returns(paid: Array, values: Array, going_on: Array) -> tuple[Array, Array]:
    """Return the return from each step, and that from the state that it arrives at."""
    returns, onward = np.empty_like(paid), np.empty_like(paid)
    later = values[-1]
    for t in reversed(range(len(paid))):
        onward[t] = (1 - _LAMBDA) * values[t] + _LAMBDA * later
        later = returns[t] = paid[t] + going_on[t] * onward[t]
    return returns, onward


def _believed(values: Singles, unknown: Array, best: Array) -> tuple[Array, Array]:
    """Return the critic's values as far as they can be believed, and the slope of that.

    None is above the best possible, and the less is known of a state, the less it may beat the
    usual one. The actor would otherwise chase the critic's guesses, and so confirm them.
    """
    possible = np.clip(values, -_WORST, best)
    usual = np.sum(possible * (1 - unknown)) / (np.sum(1 - unknown) + 1e-9)
    doubted = unknown**2 * (possible > usual)
    return possible - doubted * (possible - usual), (1 - doubted) * (possible == values)


def _flat(array: Array) -> Array:
    return array.reshape(-1, array.shape[-1])
