"""Theorem 1 on a problem small enough to solve: NSL rests where Φw = Π_w T_w Φw.

The fixed point comes from matrices alone, and the updates from the learner itself.
"""

import itertools
from typing import NamedTuple

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.learning.sarsa.sarsa import Sarsa
from nsl_ros.learning.sarsa.settings import SarsaSettings
from nsl_ros.learning.sarsa.softmax import running_odds
from nsl_ros.task import Action, Array, Outcome, Task, Transition, Variable

CELLS = 7
MOVES = (-1.0, 0.0, 1.0)
SLIP = 0.3  # the chance of landing in any cell, which makes the chain irreducible and aperiodic
DISCOUNT = 0.7
TEMPERATURE = 0.5
# The noise in w goes as √η. The last walk is long enough to bring it well under the limit of 2%.
ONLINE_STEPS = (1000, 20_000, 400_000)
_HALVING_STEPS = 500  # η = 1 / (1 + t / this), so that Σ η = ∞ and Σ η² < ∞
_ELSEWHERE = 20  # points
_MOST_ITERATIONS = 1000


class Corridor:
    """A walk along a row of cells that never ends. It pays near the right end; moving costs."""

    def __init__(self, action_centres: int = 3) -> None:
        task = Task(1.0, (Variable("cell", 0, CELLS - 1),), (Action.among("move", MOVES),))
        settings = SarsaSettings(
            temperature=TEMPERATURE, step_size=1.0, centres=(3, action_centres)
        )
        self.learner = Sarsa(task, settings, DISCOUNT)
        self.pairs = list(itertools.product(map(float, range(CELLS)), MOVES))
        cell, move = np.array(self.pairs).T
        self.rewards = np.exp(-((cell - (CELLS - 2)) ** 2) / 4) - 0.1 * np.abs(move)
        aim = np.clip(cell + move, 0, CELLS - 1).astype(int)
        self.landings = (1 - SLIP) * np.eye(CELLS)[aim] + SLIP / CELLS
        units = np.eye(self.learner.weights.size)
        self.features = np.column_stack([self._learner_values(unit) for unit in units])  # Φ

    def chain(self, weights: Array) -> tuple[Array, Array]:
        """Return the matrix from pair to pair under w's policy, and its stationary distribution."""
        values = (self.features @ weights).reshape(CELLS, -1)
        policy = np.diff([running_odds(row, TEMPERATURE) for row in values.tolist()], prepend=0)
        policy /= policy.sum(axis=1, keepdims=True)
        steps = (self.landings[:, :, None] * policy).reshape(len(self.pairs), -1)
        # d (I − P) = 0 and Σ d = 1, in one system.
        system = np.eye(len(steps)) - steps + 1
        return steps, np.asarray(np.linalg.solve(system.T, np.ones(len(steps))), float)

    def iterate(self, weights: Array) -> Array:
        """Return the weights of Π_w T_w Φw: a step of approximate action-value iteration."""
        steps, visits = self.chain(weights)
        backed_up = self.rewards + DISCOUNT * steps @ self.features @ weights
        root = np.sqrt(visits)
        fit = np.linalg.lstsq(root[:, None] * self.features, root * backed_up, rcond=None)
        return np.asarray(fit[0], float)

    def fixed_point(self) -> Array:
        weights: Array = np.zeros(self.features.shape[1])
        for _ in range(_MOST_ITERATIONS):
            before, weights = weights, self.iterate(weights)
            if np.abs(weights - before).max() < 1e-13:
                return weights
        raise NslError("approximate action-value iteration did not converge")

    def expected_update(self, weights: Array) -> Array:
        """Average the learner's own update, at η = 1, over every step that w's policy takes."""
        steps, visits = self.chain(weights)
        mean = np.zeros_like(weights)
        for pair, next_pair in np.ndindex(*steps.shape):
            self._load(weights)
            self._teach(pair, next_pair)
            mean += visits[pair] * steps[pair, next_pair] * (self.learner.weights.ravel() - weights)
        return mean

    def learn_online(self, steps: int, random: np.random.Generator) -> Array:
        """Return the weights after NSL has walked this many steps from w = 0."""
        learner = self.learner
        self._load(np.zeros(learner.weights.size))
        learner.begin_episode(random, learning=False)  # which leaves T where it is
        # Each pair's landings are drawn ahead, as one draw at a time would take most of the time.
        landings = [iter(random.choice(CELLS, steps, p=row).tolist()) for row in self.landings]
        pair = self._choose(0)
        for step in range(steps):
            learner.schedule.step_size = 1 / (1 + step / _HALVING_STEPS)
            next_pair = self._choose(next(landings[pair]))
            self._teach(pair, next_pair)
            pair = next_pair
        return learner.weights.flatten()

    def _choose(self, cell: int) -> int:
        (move,) = self.learner.act((float(cell),), (0.0,))
        return cell * len(MOVES) + MOVES.index(move)

    def _teach(self, pair: int, next_pair: int) -> None:
        (cell, move), (next_cell, next_move) = self.pairs[pair], self.pairs[next_pair]
        reward = float(self.rewards[pair])
        step = Transition((cell,), (move,), reward, (next_cell,), Outcome.RUNNING, (0.0,))
        self.learner.observe(step, (next_move,))

    def _load(self, weights: Array) -> None:
        shaped = weights.reshape(self.learner.weights.shape)
        self.learner.restore({"weights": shaped, "episode": np.array(0)})

    def _learner_values(self, weights: Array) -> Array:
        self._load(weights)
        return self.learner.action_values(np.arange(float(CELLS))[:, None]).ravel()


class TheoremCheck(NamedTuple):
    columns: int
    rank: int
    update_at_fixed_point: float
    least_update_elsewhere: float  # at a distance of 1
    online_errors: tuple[float, ...]  # |Φw − Φw*| / |Φw*| after each of ONLINE_STEPS

    @property
    def holds(self) -> bool:
        return (
            self.rank == self.columns
            and self.update_at_fixed_point < 1e-10
            and self.least_update_elsewhere > 1e-4
            and self.online_errors[-1] < min(self.online_errors[0], 0.02)
        )


def check_theorem(seed: int, corridor: Corridor | None = None) -> TheoremCheck:
    corridor = corridor or Corridor()
    random = np.random.default_rng(seed)
    features, fixed = corridor.features, corridor.fixed_point()
    directions = random.normal(size=(_ELSEWHERE, len(fixed)))
    elsewhere = fixed + directions / np.linalg.norm(directions, axis=1, keepdims=True)
    learned = [corridor.learn_online(steps, random) for steps in ONLINE_STEPS]
    return TheoremCheck(
        len(fixed),
        int(np.linalg.matrix_rank(features)),
        _norm(corridor.expected_update(fixed)),
        min(_norm(corridor.expected_update(point)) for point in elsewhere),
        tuple(_norm(features @ (weights - fixed)) / _norm(features @ fixed) for weights in learned),
    )


def _norm(vector: Array) -> float:
    return float(np.linalg.norm(vector))
