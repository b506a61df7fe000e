"""What an export practises and is measured on. No robot is ever moved for it."""

import collections
from collections.abc import Sequence
from typing import Any

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.exporting.closed_loop import Trace, at_rest
from nsl_ros.exporting.parts import parts_of
from nsl_ros.learning.planner.actions import action_features
from nsl_ros.learning.planner.history import MAX_DELAY
from nsl_ros.learning.planner.objective.objective import Objective
from nsl_ros.learning.planner.predictor import Predictor
from nsl_ros.plants.gym_plant import object_id
from nsl_ros.plants.plant import Plant
from nsl_ros.runs.catalog import make_plant
from nsl_ros.runs.evaluation import frozen_request
from nsl_ros.runs.folder import SavedRun
from nsl_ros.runs.policy import Policy
from nsl_ros.task import Array, Outcome, Vector

_LONGEST_IMAGINED = 300  # steps, over which a model's errors add up
_SPREAD_STARTS = 40
_PAST = MAX_DELAY + 2


class Imagined(Plant):
    """The planner's learned model. Episodes start as recorded ones did, or anywhere they went.

    Most of a record may show one pose being held, so those other starts are spread out.
    """

    def __init__(
        self, policy: Policy, predictor: Predictor, objective: Objective, recorded: Sequence[Trace]
    ) -> None:
        self.task, self._policy = policy.task, policy
        seen = np.concatenate([trace.states for trace in recorded])
        self._starts = np.array([trace.states[0] for trace in recorded]), _spread_out(seen)
        self._predictor, self._objective = predictor, objective
        self.episode_steps = min(max(len(trace.states) for trace in recorded), _LONGEST_IMAGINED)

    def reset(self, random: np.random.Generator) -> Vector:
        starts = self._starts[int(random.integers(2))]
        state = tuple(starts[random.integers(len(starts))].tolist())
        self._random = random
        # The recent past, as far back as a delay reaches. The plant has stood at rest so far.
        self._states = collections.deque([state] * _PAST, maxlen=_PAST)
        self._actions = collections.deque([at_rest(self._policy, state)] * _PAST, maxlen=_PAST)
        return state

    def step(self, action: Vector) -> tuple[Vector, float, Outcome]:
        self._actions.append(action)
        states, actions = np.array(self._states), np.array(self._actions)
        arrival = self._predictor.forecast(states, actions, np.array([_PAST - 1]), 1)[0, 0]
        if not np.isfinite(arrival).all():
            raise NslError("the learned model has left all that it knows")
        self._states.append(tuple(arrival.tolist()))
        reward, chance = self._judge(np.vstack([states[-2:], arrival]), actions[-2:])
        has_ended = self._random.random() < chance
        return self._states[-1], reward, Outcome.ENDED if has_ended else Outcome.RUNNING

    def _judge(self, states: Array, actions: Array) -> tuple[float, float]:
        """Return the last step's reward, and the chance that it ends the episode."""
        objective, coordinates = self._objective, self._objective.coordinates
        both = self._predictor.history.states(states[1:], states[:-1])
        start, end = coordinates.of(both)[:, None]
        previous, action = action_features(self.task, actions)[:, None]
        if objective.known and objective.knows_reward:
            reward = objective.known.rewards(objective.known.inputs(end, action, previous))
        else:
            inputs = np.hstack([coordinates.features(start), action])
            reward = objective.rewards(objective.reward(inputs) + objective.quadratic(inputs))
        chance, pay = objective.ending(end, action)
        return reward.item() + pay.item(), chance.item()


def _spread_out(states: Array) -> Array:
    """Choose states one by one, each as far as can be from those before."""
    scaled = states / np.maximum(np.ptp(states, axis=0), 1e-12)
    chosen, gaps = [0], np.full(len(states), np.inf)
    while len(chosen) < _SPREAD_STARTS:
        gaps = np.minimum(gaps, np.linalg.norm(scaled - scaled[chosen[-1]], axis=1))
        chosen.append(int(gaps.argmax()))
    return states[chosen]


def stand_in(
    saved: SavedRun, policy: Policy, recorded: Sequence[Trace], on: str | None, env: Any
) -> tuple[Plant, str]:
    """Return a plant, which the caller closes, and what to call it.

    A real robot's mock may be nothing like it, so there the learned model comes first.
    """
    plan = parts_of(policy).plan
    changes = {"mock.fault": ""} if saved.settings.robot.mock.fault else {}
    settings = frozen_request(saved.path, 1, 0, changes, env).settings
    is_at_hand = env is not None or not object_id(settings.plant)
    learned_on_it = is_at_hand and (saved.was_simulated or settings.robot.mock.enabled)
    if plan and plan.predictor and (on == "model" or not (on or learned_on_it)):
        model = Imagined(policy, plan.predictor, plan.policy.objective, recorded)
        return model, "the planner's learned model"
    if on == "model":
        raise NslError(f"{saved.path} holds no learned model that an export could be measured on")
    if not (settings.plant or settings.robot.signals):
        raise NslError(f"{saved.path} learned on a plant node of your own, so it has no simulation")
    return make_plant(settings, env), settings.plant or "the mock"
