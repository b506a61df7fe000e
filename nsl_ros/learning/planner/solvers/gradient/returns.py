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


class Earnings:
    """What each step pays, and its chance of each kind of end."""

    def __init__(self, world: World, rollout: Rollout) -> None:
        features, actions, doubt = rollout.features, rollout.actions, rollout.doubts
        payoff, curious, shape = world.payoff, rollout.end.curious, doubt.shape
        self.changes = np.diff(actions, axis=0)
        # An imagined change is spread over the plant's steps in a stride.
        previous = actions[1:] - self.changes / world.stride
        rewards, slopes = payoff.rewards(*map(_flat, (features[:-1], actions[1:], previous)))
        self.reward_slopes = [slope.reshape(*shape, -1) for slope in slopes]
        # Curiosity levels off and caution does not, so a curious episode goes just past the known.
        self.lure, fear = curious * world.curiosity, np.where(curious, _BOLD, 1) * _CAUTION
        novelty, excess = doubt / (doubt + world.novel), np.maximum(doubt - _HARMLESS, 0)
        self.doubt_slopes = self.lure * (1 - novelty) / (doubt + world.novel)
        self.doubt_slopes -= fear * (excess > 0) / (_LOST + excess)
        paid = rewards.reshape(shape) + self.lure * novelty - fear * np.log1p(excess / _LOST)
        self.paid = (1 - world.carry) * (paid - self.changes**2 @ world.roughness)
        self.events, self.endings = None, np.zeros((*shape, 0))
        if payoff.has_events:
            self.events = payoff.events(_flat(features[1:]), _flat(actions[1:]))
            self.endings = self.events.chances.reshape(*shape, len(payoff.stakes))
            self.paid += (1 - world.discount) * self.events.pay.reshape(shape)
        self.going_on = 1 - self.endings.sum(axis=2)
        # The chance that an episode reaches each step, and the end of the last one.
        self.alive = np.cumprod(np.vstack([np.ones(len(curious)), self.going_on]), axis=0)


class Returns:
    """`inputs`, `targets` and `alive` are the critic's lesson."""

    def __init__(self, world: World, critic: Perceptron, rollout: Rollout) -> None:
        self._world, self._rollout, payoff = world, rollout, world.payoff
        earned = self._earned = Earnings(world, rollout)
        count, unknown = len(rollout.end.curious), rollout.doubts / (1 + rollout.doubts)
        flags = np.tile(rollout.end.curious, STEPS + 1)
        inputs = network_inputs(
            _flat(rollout.features), _flat(rollout.leads), flags, world.remembers
        )
        self.inputs, self._critic = inputs[:-count], Pass(critic, inputs[count:])
        # The last axis of these holds the critic's parts: the reward, then each end's chance.
        outputs = self._critic.outputs.reshape(STEPS, count, -1)
        limits = payoff.worst, payoff.best + earned.lure
        hoped, belief = _believed(outputs[..., 0], unknown, *limits)
        risks = logistic(outputs[..., 1:])
        self._critic_slopes = np.dstack([belief, payoff.stakes * risks * (1 - risks)])
        self.targets, onward = _lambda_returns(
            np.dstack([earned.paid, earned.endings]),
            np.dstack([hoped, risks]),
            world.carry * earned.going_on[..., None],
        )
        forgone = world.carry * (onward @ [1, *payoff.stakes])
        self._gains_by_ending = payoff.stakes - forgone[..., None]
        self.alive = earned.alive[:-1]
        # The chance that each episode is still going, and where the model knows its way.
        self.credible = earned.alive[-1] * (1 - unknown[-1])

    def sensitivity(self) -> Sensitivity:
        """Return the gradient of minus the mean return from the first step, as a sum of rewards."""
        features, actions, carry = self._rollout.features, self._rollout.actions, self._world.carry
        earned = self._earned
        _, count, width = features.shape
        shape = STEPS, count, -1
        weights = (carry * _LAMBDA) ** np.arange(STEPS)[:, None] * self.alive / count
        at_returns = -weights / (1 - carry)
        at_values = at_returns * carry * earned.going_on
        at_values[:-1] *= 1 - _LAMBDA
        at_outputs = _flat(at_values[..., None] * self._critic_slopes)
        at_inputs = self._critic.pull_back(at_outputs).reshape(shape)
        at_features, at_actions = np.zeros_like(features), np.zeros_like(actions)
        at_features[1:] = at_inputs[..., :width]
        at_leads = np.zeros_like(actions)
        if self._world.remembers:
            at_leads[1:] = at_inputs[..., width:-1]
        before, now, earlier = (-weights[..., None] * x for x in earned.reward_slopes)
        at_changes = 2 * weights[..., None] * earned.changes * self._world.roughness
        at_changes -= earlier / self._world.stride
        at_features[:-1] += before
        at_actions[1:] += now + earlier + at_changes
        at_actions[:-1] -= at_changes
        if earned.events:
            at_chances = at_returns[..., None] * self._gains_by_ending
            at_pay = at_returns.ravel() * (1 - self._world.discount)
            at_arrivals = earned.events.pull_back(_flat(at_chances), at_pay).reshape(shape)
            at_features[1:] += at_arrivals[..., :width]
            at_actions[1:] += at_arrivals[..., width:]
        return Sensitivity(
            at_features, at_actions, at_leads, -weights * earned.doubt_slopes, weights
        )


def _lambda_returns(paid: Array, values: Array, going_on: Array) -> tuple[Array, Array]:
    """Return the return from each step, and that from the state that it arrives at."""
    returns, onward = np.empty_like(paid), np.empty_like(paid)
    later = values[-1]
    for t in reversed(range(len(paid))):
        onward[t] = (1 - _LAMBDA) * values[t] + _LAMBDA * later
        later = returns[t] = paid[t] + going_on[t] * onward[t]
    return returns, onward


def _believed(values: Singles, unknown: Array, worst: float, best: Array) -> tuple[Array, Array]:
    """Return the critic's values as far as they can be believed, and the slope of that.

    None is above the best possible, and the less is known of a state, the less it may beat the
    usual one. The actor would otherwise chase the critic's guesses, and so confirm them.
    """
    possible = np.clip(values, worst, best)
    usual = np.sum(possible * (1 - unknown)) / (np.sum(1 - unknown) + 1e-9)
    doubted = unknown**2 * (possible > usual)
    return possible - doubted * (possible - usual), (1 - doubted) * (possible == values)


def _flat(array: Array) -> Array:
    return array.reshape(len(array) * array.shape[1], array.shape[2])
