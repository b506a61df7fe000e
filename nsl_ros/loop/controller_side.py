"""The controller's side of the protocol: from messages in any order to whole steps."""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar

from nsl_ros.errors import NslError, shown
from nsl_ros.loop.steps import Reward
from nsl_ros.task import Outcome, Task, Transition, Vector

# Old steps that arrive this often, for this long, with nothing newer, come from a restarted plant.
RESTART_REPEATS = 3
RESTART_SECONDS = 0.5
# How many steps are kept for a reward that is late, or early.
_WINDOW = 64
_HEADERS = {"state": ("episode", "step"), "reward": ("episode", "step", "reward", "outcome")}
_OUTCOMES: dict[float, Outcome] = {outcome.value: outcome for outcome in Outcome}

_T = TypeVar("_T")
Key = tuple[float, float]
_NOTHING: Key = (-math.inf, -math.inf)


class Step(NamedTuple):
    """A transition with what the record keeps beside it. After a gap its `state` is NaN."""

    number: int
    transition: Transition
    asked: Vector
    latency: float
    signals: Vector
    next_signals: Vector


class Agent(Protocol):
    """Whatever acts and learns behind the protocol."""

    finished: bool

    def begin_episode(self, whole: bool) -> None:
        """`whole` is false if the plant was already under way."""

    def act(self, state: Vector, previous: Vector) -> Vector: ...

    def record(self, step: Step, next_action: Vector) -> None: ...

    def end_episode(self, outcome: Outcome) -> None: ...


class _Answered:
    """A state that has been answered."""

    __slots__ = ("action", "latency", "paired", "previous", "state")

    def __init__(self, state: Vector, action: Vector, previous: Vector, latency: float) -> None:
        self.state = state
        self.action = action
        self.previous = previous
        self.latency = latency
        self.paired = False


class ControllerSide:
    """Pairs states with rewards, answers through `send`, and hands each step to the agent."""

    def __init__(
        self, task: Task, agent: Agent, send: Callable[[Vector], object], clock: Callable[[], float]
    ) -> None:
        self._task = task
        self._agent = agent
        self._send = send
        self._clock = clock
        self._state_length = 2 + len(task.state)
        self._reward_length = 4 + len(task.action)
        self._no_signals = (math.nan,) * len(task.signals)
        unknown = (math.nan,) * len(task.action)
        self._gap = _Answered((math.nan,) * len(task.state), unknown, unknown, math.nan)
        self._open = False
        self.restart()

    def restart(self) -> None:
        """The plant has started afresh: close its open episode and forget its numbering."""
        self._close(Outcome.ABORTED)
        self._latest = _NOTHING
        self._answered: dict[Key, _Answered] = {}
        self._rewards: dict[Key, Reward] = {}
        self._signals: dict[Key, Vector] = {}
        self._waiting: Vector = ()
        self._old_count = 0
        self._old_since = 0.0

    def hear_signals(self, message: Vector) -> None:
        if len(message) == 2 + len(self._no_signals):
            _keep(self._signals, (message[0], message[1]), message[2:])

    def hear_reward(self, message: Vector) -> None:
        if len(message) != self._reward_length or not math.isfinite(sum(message)):
            self._refuse("reward", message, self._reward_length)
            return
        reward = Reward.read(message)
        if reward.outcome not in _OUTCOMES:
            place = _place("reward", message)
            raise NslError(f"{place} has outcome {reward.outcome:g}, not 0 to 5")
        key = (reward.episode, reward.step)
        if key > self._latest:
            _keep(self._rewards, key, reward)
            if self._waiting[:2] == key:
                self.hear_state(self._waiting)
        elif answered := self._answered.get(key):
            self._pair(answered, reward)

    def hear_state(self, message: Vector) -> None:
        if len(message) != self._state_length or not math.isfinite(sum(message)):
            self._refuse("state", message, self._state_length)
            return
        key = (message[0], message[1])
        if key <= self._latest and not self._shows_restart(key, message):
            if key == self._latest:
                self._send(key + self._answered[key].action)
            return
        if self._task.replayable and not self._follows(key):
            return
        if self._task.replayable and self._no_signals and key not in self._signals:
            return  # their topic may be discovered last, and the plant repeats the whole step
        self._old_count = 0
        reward = self._rewards.pop(key, None) if key[1] else None
        if reward is None and key[1] and self._task.lock_step:
            self._waiting = max(self._waiting, message)
        else:
            self._answer(key, message[2:], reward)

    def _answer(self, key: Key, state: Vector, reward: Reward | None) -> None:
        heard = self._clock()
        if key[0] != self._latest[0]:
            self._close(Outcome.ABORTED)
            if self._agent.finished:
                return
            if (previous := self._at_rest(key, state)) is None:
                return  # the robot holds its pose until a step says what that is
            self._agent.begin_episode(whole=key[1] == 0)
            self._open = True
            self._answered.clear()
        elif self._agent.finished:
            return
        else:
            previous = self._answered[self._latest].action
        if reward:
            previous = reward.applied
        action = self._agent.act(state, previous)
        self._send(key + action)
        answered = _Answered(state, action, previous, self._clock() - heard)
        self._latest = key
        _keep(self._answered, key, answered)
        if reward:
            self._pair(answered, reward)

    def _at_rest(self, key: Key, state: Vector) -> Vector | None:
        task = self._task
        signals = self._signals.get(key, self._no_signals)
        names, values = task.state_names + task.signals, state + signals
        rest = task.at_rest(dict(zip(names, values, strict=True)))
        if math.isnan(sum(rest)):
            return None
        return tuple(action.in_force(x) for action, x in zip(task.action, rest, strict=True))

    def _pair(self, answered: _Answered, message: Reward) -> None:
        episode, step, reward, code, applied = message
        if answered.paired or not step or not self._open or self._agent.finished:
            return
        answered.paired = True
        answered.previous = applied
        outcome = _OUTCOMES[code]
        before = self._answered.get((episode, step - 1), self._gap)
        signals = next_signals = self._no_signals
        if signals:
            signals = self._signals.get((episode, step - 1), signals)
            next_signals = self._signals.get((episode, step), next_signals)
        moved = Transition(before.state, applied, reward, answered.state, outcome, before.previous)
        self._agent.record(
            Step(int(step), moved, before.action, before.latency, signals, next_signals),
            answered.action,
        )
        if outcome:
            self._close(outcome)

    def _refuse(self, topic: str, message: Vector, length: int) -> None:
        """End the run, unless the message is a stray that would have been dropped anyway."""
        if len(message) >= 2:
            key = (message[0], message[1])
            answered = self._answered.get(key)
            awaited = topic == "reward" and answered and not answered.paired
            is_new = self._follows(key) if self._task.replayable else not key <= self._latest
            if not (is_new or awaited):
                return
        raise _malformed(topic, message, length)

    def _follows(self, key: Key) -> bool:
        """A plant that can replay never skips, so any other step is a stray."""
        episode, step = self._latest
        return self._latest is _NOTHING or key in ((episode, step + 1), (episode + 1, 0))

    def _close(self, outcome: Outcome) -> None:
        if self._open:
            self._open = False
            self._agent.end_episode(outcome)

    def _shows_restart(self, key: Key, message: Vector) -> bool:
        """Decide whether a step that is not new means that the plant has restarted."""
        if key == self._latest and (key[1] or message[2:] == self._answered[key].state):
            self._old_count = 0
            return False
        if key[1] and self._task.lock_step:
            return False
        if not self._old_count:
            self._old_since = self._clock()
        self._old_count += 1
        repeated = self._old_count >= RESTART_REPEATS
        if key == self._latest or (repeated and self._clock() - self._old_since >= RESTART_SECONDS):
            self.restart()
            return True
        return False


def _keep(recent: dict[Key, _T], key: Key, value: _T) -> None:
    recent[key] = value
    if len(recent) > _WINDOW:
        del recent[next(iter(recent))]


def _place(topic: str, message: Vector) -> str:
    if len(message) < 2:
        return f"a {topic} message"
    return f"the {topic} of episode {message[0]:g}, step {message[1]:.0f}"


def _malformed(topic: str, message: Vector, length: int) -> NslError:
    if len(message) != length:
        header = _HEADERS[topic]
        lead = f"{', '.join(header[:-1])} and {header[-1]}"
        if len(message) < len(header):
            return NslError(f"{_place(topic, message)} is too short to start with its {lead}")
        return NslError(
            f"{_place(topic, message)} has length {len(message) - len(header)} after its {lead}; "
            f"the task needs {length - len(header)}"
        )
    return NslError(f"{_place(topic, message)} is not finite: {shown(list(message[2:]))}")
