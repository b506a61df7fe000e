"""The steps that replay learns from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nsl_ros.errors import NslError
from nsl_ros.task import TERMINAL, Array, Transition, Vector

_MOST_ROWS, _MOST_NUMBERS = 2**15, 2**21
_STRETCH = 16  # rows that thinning keeps or drops together, so that traces still have a path
_INHERITED_WEIGHT = 1000  # however many rows were inherited, they count for no more new ones


class Rows(NamedTuple):
    """Each row is one beat: a step, or in a fast loop several."""

    state: Array
    next_state: Array
    code: Array  # of the action, as a mean over the beat
    reward: Array  # discounted to the beat's start
    discount: Array  # over the whole beat
    terminal: Array
    follows: Array  # 1 if it starts where the row before it ends


class Memory:
    """Rows are only ever added, so a `table` that was saved never changes."""

    def __init__(self, variables: int, code_size: int, discount: float, beat: int) -> None:
        self._variables, self._discount, self._beat = variables, discount, beat
        width = 2 * variables + code_size + 4
        pairs = max(min(_MOST_ROWS, _MOST_NUMBERS // width) // (2 * _STRETCH), 1)
        self._rows = np.empty((pairs * 2 * _STRETCH, width))
        self._count = 0
        self.inherited = 0  # the first rows, from a record, whose plant may have differed
        self._open: list[tuple[Transition, Array]] = []
        self._reached: Vector | None = None
        self._follows = False

    def __len__(self) -> int:
        return self._count

    @property
    def table(self) -> Array:
        return self._rows[: self._count]

    def take(self, indices: NDArray[np.int64] | slice) -> Rows:
        rows, n = self.table[indices], self._variables
        reward, steps, terminal, follows = rows[:, -4:].T
        ends = rows[:, :n], rows[:, n : 2 * n]
        return Rows(*ends, rows[:, 2 * n : -4], reward, self._discount**steps, terminal, follows)

    def draw(self, random: np.random.Generator, paths: int, length: int) -> Rows:
        """Return paths of consecutive rows: the latest last, and others that lean to the recent."""
        counted = min(self.inherited, _INHERITED_WEIGHT)
        reach = self._count - self.inherited + counted + length - 1
        starts = (reach * np.sqrt(random.random(paths))).astype(int) + 1 - length
        if counted:
            spread = random.integers(1 - length, self.inherited, paths)  # none is more recent
            starts = np.where(starts < counted, spread, starts - counted + self.inherited)
        starts[-1] = self._count - length
        return self.take((starts[:, None] + np.arange(length)).ravel() % self._count)

    def add(self, transition: Transition, code: Array) -> bool:
        """Take a step, and say whether it has completed a row."""
        if transition.state != self._reached:
            self.interrupt()
        self._reached = transition.next_state
        steps = self._open
        steps.append((transition, code))
        if len(steps) < self._beat and not transition.outcome:
            return False
        if self._count == len(self._rows):
            self._thin()
        row, n = self._rows[self._count], self._variables
        row[: 2 * n] = steps[0][0].state + transition.next_state
        row[2 * n : -4] = code if len(steps) == 1 else np.mean([c for _, c in steps], axis=0)
        reward = sum(self._discount**i * step.reward for i, (step, _) in enumerate(steps))
        is_terminal = transition.outcome in TERMINAL
        row[-4:] = reward, len(steps), is_terminal, self._follows
        self._count += 1
        self._open, self._follows = [], not transition.outcome
        return True

    def interrupt(self) -> None:
        """The next step does not follow the last."""
        self._open, self._follows = [], False

    def load(self, table: Array, inherited: int) -> None:
        room, width = self._rows.shape
        if table.shape[1:] != (width,) or not 0 <= inherited <= len(table) <= room:
            raise NslError("its memory is not of this task")
        self._rows, self._count = np.empty_like(self._rows), len(table)
        self._rows[: len(table)] = table
        self.inherited = inherited
        self.interrupt()

    def _thin(self) -> None:
        """Drop every other stretch, so that the older experience is, the less of it stays."""
        width = self._rows.shape[1]
        kept = self.table.reshape(-1, _STRETCH, width)[1::2].reshape(-1, width)
        self.load(kept, self.inherited // 2)
        self.table[::_STRETCH, -1] = 0
