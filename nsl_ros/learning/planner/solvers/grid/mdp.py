"""The model on a grid: a finite Markov decision process, and its solution.

Interpolation weights are non-negative and sum to one, so they serve as transition probabilities
and value iteration converges.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from nsl_ros.learning.planner.experience import Indices
from nsl_ros.learning.planner.solvers.grid.grid import Grid, Table, product
from nsl_ros.learning.planner.solvers.grid.process_noise import ProcessNoise
from nsl_ros.learning.planner.solvers.grid.transitions import Transitions
from nsl_ros.task import Array

# Points are handled this many at a time, to stay within the processor's cache.
_BATCH = 8192
# Sweeps under a fixed policy, which are cheap, after each sweep over all actions.
_POLICY_SWEEPS = 7


class Mdp:
    """Each move holds an action for 2^doublings steps. Its rows go by action, then by node."""

    def __init__(
        self,
        model: Transitions,
        grid: Grid,
        actions: Array,
        discount: float,
        doublings: int,
        toll: float = 0.0,
    ) -> None:
        """`actions` holds the features of each action. Each length off the grid costs `toll`."""
        self._toll = toll
        self._model, self._grid, self._size = model, grid, grid.size
        self.steps = 2**doublings
        self._spread = ProcessNoise(grid, model.dynamics.noise * self.steps**0.5)
        self._points = np.asfortranarray(product(grid.axes))  # as the model's outputs are
        rows = len(actions) * grid.size
        self._nodes = np.empty((rows, len(grid.shape) + 1), dtype=np.int32)
        self._weights = np.empty(self._nodes.shape, dtype=np.float32)
        self._rewards = np.empty(rows, dtype=np.float32)
        self.promise = np.full(grid.size, -np.inf)  # each node's best reward, however unlikely
        for i, outputs in enumerate(self._predictions(actions)):
            own = slice(i * grid.size, (i + 1) * grid.size)
            self._nodes[own], self._weights[own], self._rewards[own] = self._move(
                outputs, actions[i : i + 1], discount, doublings
            )
        self._moves = self._matrix(self._nodes, self._weights)

    def solve(self, values: Table, bonus: Table, steps: float) -> tuple[Table, Indices]:
        """Look `steps` further ahead than `values` do; return new values and the best actions.

        `bonus` is added to each node's reward at every step. This is modified policy iteration.
        """
        rewards = self._rewards + np.tile(bonus * self.steps, len(self._rewards) // self._size)
        for _ in range(int(steps / self.steps / (_POLICY_SWEEPS + 1)) + 1):
            values, best = _best((self._moves @ values + rewards).reshape(-1, self._size))
            moves, rows = self._following(best)
            paid = rewards[rows]
            values = self._spread(values)
            for _ in range(_POLICY_SWEEPS):
                values = self._spread(moves @ values + paid)
        return values, best

    def solve_paced(self, values: Table, bonus: Table, steps: float, chances: Array) -> Table:
        """Return values as actions in force × nodes, given the chances of changing that action."""
        size, count = self._size, len(chances)
        rewards = self._rewards.reshape(count, size) + bonus * self.steps
        moves = [self._moves[i * size : (i + 1) * size] for i in range(count)]
        paced = np.tile(values, (count, 1))
        for _ in range(int(steps / self.steps) + 1):
            held = rewards + [own @ self._spread(x) for own, x in zip(moves, paced, strict=True)]
            for i, row in enumerate(chances.astype(np.float32)):
                near = np.flatnonzero(row)
                paced[i] = held[i] + (row[near, None] * (held[near] - held[i])).max(axis=0)
        return paced

    def visits(self, best: Indices, starts: Table, steps: float) -> Table:
        """Return the discounted time that a policy spends at each node."""
        arrivals = self._following(best)[0].T
        total = starts
        for _ in range(int(steps / self.steps) + 1):
            total = arrivals @ total + starts
        return total

    def _predictions(self, actions: Array) -> Iterator[Array]:
        """Yield the model's outputs at every node, for one action after another."""
        grid, coordinates = self._grid, self._model.coordinates
        is_left = np.arange(len(grid.shape)) < len(grid.shape) // 2
        left, right = (
            coordinates.features(
                product([a if own else a[:1] for a, own in zip(grid.axes, side, strict=True)])
            )
            for side in (is_left, ~is_left)
        )
        for action in actions:
            network = self._model.motion.given(action[None])
            yield network.on_product(left, right, is_left[coordinates.owner])

    def _move(
        self, outputs: Array, action: Array, discount: float, doublings: int
    ) -> tuple[NDArray[np.int32], Table, Array]:
        model = self._model
        arrivals, rewards = model.judge(self._points, outputs.T, action, None)
        promised = (
            rewards if model.objective.knows_reward else model.objective.promised(outputs[-1])
        )
        np.maximum(self.promise, promised, out=self.promise)
        rewards = rewards - model.objective.baseline - self._toll * self._grid.overshoot(arrivals)
        carried = np.full(self._size, discount)
        if model.objective.has_events:
            judged = model.observed(self._points, arrivals)
            chance, pay = _in_batches(lambda points: model.objective.ending(points, action), judged)
            rewards, carried = rewards + pay, carried * (1 - chance)
        nodes, weights = _in_batches(self._grid.simplices, arrivals)
        for _ in range(doublings):
            onward = self._matrix(nodes, weights.astype(float))
            arrivals += onward @ (arrivals - self._points)
            rewards, carried = rewards + carried * (onward @ rewards), carried * (onward @ carried)
            nodes, weights = _in_batches(
                self._grid.simplices, model.dynamics.walls.confine(arrivals)
            )
        weights *= carried[:, None].astype(np.float32)
        return nodes, weights, rewards

    def _following(self, best: Indices) -> tuple[Any, Indices]:
        rows = best * self._size + np.arange(self._size)
        return self._matrix(self._nodes.take(rows, axis=0), self._weights.take(rows, axis=0)), rows

    def _matrix(self, nodes: NDArray[np.int32], weights: Table | Array) -> Any:
        starts = np.arange(0, nodes.size + 1, nodes.shape[1], dtype=np.int32)
        return csr_matrix((weights.ravel(), nodes.ravel(), starts), (len(nodes), self._size))


def _best(choices: Table) -> tuple[Table, Indices]:
    """Return each column's maximum and the first row that has it, faster than argmax does."""
    values = choices.max(axis=0)
    priority = np.arange(len(choices), 0, -1, dtype=np.int16)[:, None]
    return values, len(choices) - ((choices == values) * priority).max(axis=0).astype(np.intp)


def _in_batches(function: Any, points: Array) -> tuple[Any, ...]:
    results = [function(points[i : i + _BATCH]) for i in range(0, len(points), _BATCH)]
    return tuple(np.concatenate(parts) for parts in zip(*results, strict=True))
