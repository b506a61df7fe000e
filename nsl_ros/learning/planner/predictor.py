"""A model together with its history: it predicts the plant as that is observed and commanded."""

import dataclasses
import functools

import numpy as np

from nsl_ros.learning.planner.actions import action_features
from nsl_ros.learning.planner.experience import Experience, Indices, Past
from nsl_ros.learning.planner.history import History
from nsl_ros.learning.planner.model.dynamics import Dynamics
from nsl_ros.learning.planner.model.readout import Readout
from nsl_ros.task import Array, Task, Vector


@dataclasses.dataclass(frozen=True)
class Predictor:
    task: Task
    history: History
    dynamics: Dynamics
    readout: Readout  # gives the solvers' state, which starts with the observations

    @functools.cached_property
    def lag(self) -> int:
        return int(self.history.lag[0])

    @property
    def delay(self) -> float:
        """In periods."""
        return self.history.excess or self.lag + float(self.dynamics.delay[0])

    @property
    def delay_is_too_long(self) -> bool:
        return bool(self.history.excess)

    @property
    def hidden(self) -> tuple[str, ...]:
        return tuple(f"how fast {name} changes" for name in self.history.hidden_names(self.task))

    def step(self, points: Array, action: Array, previous: Array) -> Array:
        """Return where each point arrives, from the features of the two actions felt in a step."""
        late = self.dynamics.delay[0]
        return self.dynamics.predict(points, (1 - late) * action + late * previous)[0]

    def ahead(self, state: Vector, previous: Vector, past: Past) -> Vector:
        """Return the solvers' state in the step in which an action sent now will first be felt."""
        if not (self.lag or self.history.hidden):
            return state
        now = self.history.states(np.array([state]), np.array([past.earlier]))
        if self.lag:
            sent = np.reshape(previous + past.older, (-1, len(previous)))[: self.lag + 1]
            points, features = self.dynamics.coordinates.of(now), action_features(self.task, sent)
            offset = now - self.readout(points)  # so that what was taken for a constant stays
            for age in reversed(range(self.lag)):
                points = self.step(points, features[age : age + 1], features[age + 1 : age + 2])
            now = self.readout(points) + offset
        return tuple(now[0].tolist())

    def one_step(self, seen: Experience) -> tuple[Array, Array, Array]:
        """Return each row's point, the one that it was expected to reach, and the one it did."""
        own = self.history.as_felt(seen._replace(inherited=np.zeros(len(seen.state))))
        start, end = (self.dynamics.coordinates.of(x) for x in (own.state, own.next_state))
        action, previous = (action_features(self.task, x) for x in (own.action, own.previous))
        return start, self.step(start, action, previous), end

    def forecast(self, states: Array, actions: Array, starts: Indices, steps: int) -> Array:
        """Predict open loop along one stretch of a record, as starts × steps × observations."""
        starts, features = np.asarray(starts), action_features(self.task, actions)
        known = self.history.states(states[starts], states[np.maximum(starts - 1, 0)])
        points, observations = self.dynamics.coordinates.of(known), []
        for step in range(steps):
            felt = np.clip(starts + step - self.lag - np.array([[0], [1]]), 0, len(actions) - 1)
            points = self.step(points, *features[felt])
            observations.append(self.readout(points)[:, : states.shape[1]])
        return np.stack(observations, axis=1)
