"""From the planner's variables back to the observations, which a robot's formulas read."""

import dataclasses
import functools
from collections.abc import Callable

import numpy as np

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.experience import Mask
from nsl_ros.learning.planner.model.coordinates import Coordinates, wrapped
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.task import Array

# An observation is given back if it is missed by less than this share of its deviation.
_CLOSE = 0.05


@dataclasses.dataclass(frozen=True)
class Readout:
    coordinates: Coordinates
    weights: Array  # from the variables, their features and 1, to the observations
    faithful: Mask  # for each observation. An angle that wraps elsewhere than at ±π is not

    def __call__(self, points: Array) -> Array:
        count, angle = len(self.coordinates), self.coordinates.angle
        plain = np.where(angle, wrapped(points), points) if self._has_angles else points
        observations: Array = plain @ self.weights[:count] + self.weights[-1]
        if self._needs_features:
            observations += self.coordinates.features(points) @ self.weights[count:-1]
        return observations

    def differentiate(self, features: Array) -> tuple[Array, Callable[[Array], Array]]:
        """The same from features, with a function from a gradient at the result to that at them."""
        coordinates, count = self.coordinates, len(self.coordinates)
        plain, angles = np.flatnonzero(~coordinates.angle), np.flatnonzero(coordinates.angle)
        cosine = np.argmax(coordinates.owner == angles[:, None], axis=1)
        cos, sin, radius = features[:, cosine], features[:, cosine + 1], coordinates.radius[plain]
        points = np.empty((len(features), count))
        points[:, plain] = coordinates.centre[plain] + radius * features[:, : len(plain)]
        points[:, angles] = np.arctan2(sin, cos)

        def pull_back(gradient: Array) -> Array:
            at_points = gradient @ self.weights[:count].T
            at_features: Array = gradient @ self.weights[count:-1].T
            at_features[:, : len(plain)] += radius * at_points[:, plain]
            at_features[:, cosine] -= sin * at_points[:, angles]
            at_features[:, cosine + 1] += cos * at_points[:, angles]
            return at_features

        return np.hstack([points, features]) @ self.weights[:-1] + self.weights[-1], pull_back

    def arrays(self) -> Arrays:
        return named(weights=self.weights, faithful=self.faithful)

    @classmethod
    def read(cls, saved: Reader, coordinates: Coordinates, observations: int | None) -> "Readout":
        weights = saved.floats("weights", len(coordinates) + coordinates.width + 1, observations)
        return cls(coordinates, weights, saved.flags("faithful", weights.shape[1]))

    @classmethod
    def fit(cls, coordinates: Coordinates, observations: Array) -> "Readout":
        """What is no variable's own observation, such as a copy or a constant, is regressed."""
        points, count = coordinates.of(observations), len(coordinates)
        features = coordinates.features(points)
        weights = np.zeros((count + coordinates.width + 1, observations.shape[1]))
        weights[-1] = observations.mean(axis=0)
        others = np.ptp(observations, axis=0) > 0
        for variable, (own, sine) in enumerate(np.c_[coordinates.column, coordinates.sine]):
            columns = [own] if sine < 0 else [own, sine]
            others[columns], weights[-1, columns] = False, 0
            if sine < 0:
                weights[variable, own] = 1 / coordinates.gain[variable]
            else:
                rows = count + np.flatnonzero(coordinates.owner == variable)
                weights[rows, columns] = np.hypot(*observations[:, columns].T).mean()
        if others.any():
            design = np.column_stack([features, np.ones(len(features))])
            weights[count:, others] = np.linalg.lstsq(design, observations[:, others], 1e-8)[0]
        misses = np.abs(cls(coordinates, weights, others)(points) - observations).mean(axis=0)
        allowed = _CLOSE * observations.std(axis=0) + 1e-9 * np.abs(observations).max(axis=0)
        return cls(coordinates, weights, misses <= allowed)

    @functools.cached_property
    def _has_angles(self) -> bool:
        return bool(self.coordinates.angle.any())

    @functools.cached_property
    def _needs_features(self) -> bool:
        return bool(self.weights[len(self.coordinates) : -1].any())
