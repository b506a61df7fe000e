"""What spares NSL its tuning: it learns again from what it remembers, in the task's own units."""

import dataclasses

import numpy as np

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.sarsa.inputs import InputFitter, inputs_from
from nsl_ros.learning.sarsa.memory import Memory
from nsl_ros.learning.sarsa.network import Network
from nsl_ros.learning.sarsa.scale import RewardScale
from nsl_ros.learning.sarsa.settings import SarsaSettings
from nsl_ros.learning.sarsa.update import PATH, BatchUpdate
from nsl_ros.task import TERMINAL, Task, Transition

_BATCH = 64  # rows
_BEAT_SECONDS, _LONGEST_BEAT = 0.02, 100
_FIRST_ROWS = 16  # are only remembered
# The inputs are fitted again when experience has grown by this factor, to about this many rows.
_GROWTH, _FITTED_ROWS = 1.3, 1000
# Boldness halves in this many beats, counted from the first that tells policies apart.
_HALVING_BEATS = 1000
# The values of n weights are taken to have settled after (n / _SETTLING)² such beats.
_SETTLING, _FEWEST_WEIGHTS = 4, 32
# The share of a change that goes to all values of an action variable alike. It is less for a
# record, where actions differ too little for their effect to be learned from the remainder.
_COMMON, _COMMON_IN_A_RECORD = 0.95, 0.5
_FEWEST_UPDATES, _MOST_UPDATES = 2000, 20_000  # for the steps of another run


def beat_of(task: Task) -> int:
    """Return the steps that make one row. In a fast loop, one action changes too little to see."""
    return min(max(int(_BEAT_SECONDS / task.period * (1 + 1e-9)), 1), _LONGEST_BEAT)


@dataclasses.dataclass
class _Counts:
    beats: int = 0
    telling_beats: int = 0
    next_fit: int = _FIRST_ROWS
    owed_rows: int = 0
    updates: int = 0


class Replay:
    """Trains `network`, and keeps its running `average`. New inputs replace both."""

    def __init__(
        self,
        task: Task,
        settings: SarsaSettings,
        discount: float,
        network: Network,
        fitter: InputFitter,
    ) -> None:
        self._task, self._settings, self._discount, self._fitter = task, settings, discount, fitter
        self._beat = beat_of(task)
        self.memory = Memory(len(task.state), network.code.size, discount, self._beat)
        self._scale, self._counts = RewardScale(), _Counts()
        self._use(network, network.blank(network.inputs))

    @property
    def boldness(self) -> float:
        """Falls from 1 towards 0, but not while every policy has been paid alike."""
        return _HALVING_BEATS / (_HALVING_BEATS + self._counts.telling_beats)

    @property
    def warmth(self) -> float:
        """Is 1 until the values have had time to settle, which a small network's soon have."""
        settling = (max(self.network.weights.size, _FEWEST_WEIGHTS) / _SETTLING) ** 2
        return min(settling / max(self._counts.telling_beats, 1), 1.0)

    @property
    def unit(self) -> float:
        """Q is `offset` plus this times the network's output."""
        return self._scale.unit(self._discount)

    @property
    def offset(self) -> float:
        return self._scale.offset(self._discount, self._settings.optimism * self.boldness)

    def remember(self, transition: Transition) -> bool:
        """Say whether the step has completed a beat."""
        self._scale.add(transition.reward, transition.outcome in TERMINAL)
        if not self.memory.add(transition, self.network.code.look_up(transition.action)[1]):
            return False
        self._counts.beats += 1
        self._counts.telling_beats += self._scale.tells_apart
        return True

    def learn(self, random: np.random.Generator) -> float | None:
        """Do one beat's share of the work. Return the latest row's δ, if there was an update."""
        counts, error = self._counts, None
        if counts.beats >= _FIRST_ROWS:
            counts.owed_rows += self._settings.replay or 0
        if counts.beats >= counts.next_fit:
            self._fit_inputs()  # any update waits a beat, so that no step pays for both
            return None
        while counts.owed_rows >= _BATCH:
            counts.owed_rows -= _BATCH
            error = self._update(self._batch_update, random)
        return error

    def catch_up(self, beats: int, random: np.random.Generator) -> None:
        """Learn from this many beats that were only remembered, and that it did not drive."""
        if not beats or len(self.memory) < _FIRST_ROWS:
            return
        self.memory.inherited = len(self.memory)
        self._fit_inputs(focused=False)  # where another driver lingered says little
        if not self._counts.updates:
            # With no chance to try them, hope for the untried would make a policy of just those.
            low, _ = self._scale.limits(self._discount, self.offset)
            self.network.weights[:] = (low - self.offset) / self.unit
        update = BatchUpdate(self.network, self._settings, _COMMON_IN_A_RECORD)
        due = beats * (self._settings.replay or 0) // _BATCH
        for _ in range(min(max(due, _FEWEST_UPDATES), _MOST_UPDATES)):
            self._update(update, random)

    def save(self) -> Arrays:
        return {
            "inputs": np.array(self.network.inputs, dtype=float),
            "average": self.average.weights.copy(),
            "memory": self.memory.table,
            "inherited": np.array(self.memory.inherited),
            "rewards": np.array(dataclasses.astuple(self._scale), dtype=float),
            "counts": np.array(dataclasses.astuple(self._counts)),
        }

    def restore(self, arrays: Arrays) -> None:
        """Leave `network` blank, for its owner to load."""
        inputs = inputs_from(arrays["inputs"], self._task)
        self._use(self.network.blank(inputs), self.network.blank(inputs))
        self.average.load(arrays["average"])
        self.memory.load(arrays["memory"], int(arrays["inherited"]))
        self._scale = RewardScale(*arrays["rewards"].tolist())
        self._counts = _Counts(*map(int, arrays["counts"]))

    def _use(self, network: Network, average: Network) -> None:
        self.network, self.average = network, average
        self._batch_update = BatchUpdate(network, self._settings, _COMMON)

    def _fit_inputs(self, focused: bool = True) -> None:
        self._counts.next_fit = int(self._counts.beats * _GROWTH)
        rows = self.memory.take(slice(None, None, 1 + len(self.memory) // _FITTED_ROWS))
        inputs = self._fitter.fit(rows.next_state, focused)
        if inputs != self.network.inputs:
            self._use(self.network.moved_to(inputs), self.average.moved_to(inputs))

    def _update(self, update: BatchUpdate, random: np.random.Generator) -> float:
        rows, offset, unit = self.memory.draw(random, _BATCH // PATH, PATH), self.offset, self.unit
        low, high = self._scale.limits(self._discount, offset)
        errors = update(
            rows._replace(reward=(rows.reward - (1 - rows.discount) * offset) / unit),
            end=-offset / unit,
            low=(low - offset) / unit,
            high=(high - offset) / unit,
        )
        self._counts.updates += 1
        share = 1 / min(self._counts.updates, self._settings.averaging)
        self.average.weights += share * (self.network.weights - self.average.weights)
        return float(errors[-1]) * unit
