"""What the recent past adds to a state: commands that are still on their way, and hidden speeds.

The solvers know of neither. They get rows in which each action stands at the step where it was
felt, and a state that includes how the chosen variables changed in the step before.
"""

import dataclasses

import numpy as np

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.experience import Experience, Indices
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.task import Array, Task, Variable

MAX_DELAY = 5  # periods


@dataclasses.dataclass(frozen=True)
class History:
    # The whole periods of delay, in this run and in the one that it inherited from. The model's
    # own `delay` is what is left.
    lag: Indices = dataclasses.field(default_factory=lambda: np.zeros(2, dtype=np.intp))
    hidden: Coordinates | None = None  # the variables whose last change joins the state
    excess: float = 0.0  # the delay in periods, if it is over the limit

    def hidden_names(self, task: Task) -> tuple[str, ...]:
        return tuple(task.state_names[i] for i in self.hidden.column) if self.hidden else ()

    def task(self, task: Task) -> Task:
        """Return the task that the solvers get."""
        count = len(self.hidden or ())
        more = tuple(Variable(f"<change {i}>") for i in range(count))
        return dataclasses.replace(task, state=task.state + more) if more else task

    def states(self, now: Array, earlier: Array) -> Array:
        """Return the solvers' states, from rows of observations and of those a step before."""
        if not (hidden := self.hidden):
            return now
        return np.hstack([now, hidden.difference(hidden.of(now), hidden.of(earlier))])

    def as_sent(self, seen: Experience) -> Experience:
        """Return the rows that rewards are learned from: those are paid for what was sent."""
        return seen._replace(
            state=self.states(seen.state, seen.earlier),
            next_state=self.states(seen.next_state, seen.state),
        )

    def as_felt(self, seen: Experience) -> Experience:
        """Return the rows that motion is learned from."""
        rows, lag = np.arange(len(seen.state)), self.lag[seen.inherited.astype(int)]
        if not lag.any():
            return self.as_sent(seen)
        sent = seen.sent
        return self.as_sent(seen)._replace(action=sent[rows, lag], previous=sent[rows, lag + 1])

    def arrays(self) -> Arrays:
        hidden = self.hidden.arrays() if self.hidden else {}
        return named(lag=self.lag, hidden=hidden, excess=self.excess)

    @classmethod
    def read(cls, saved: Reader, task: Task) -> "History":
        return cls(
            saved.integers("lag", 2, low=0, high=MAX_DELAY),
            Coordinates.read(saved["hidden"], task) if saved.has("hidden") else None,
            float(saved.floats("excess")),
        )
