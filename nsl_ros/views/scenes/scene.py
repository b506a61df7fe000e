"""What every scene offers."""

import abc
import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType

import numpy as np

from nsl_ros.task import Array, Task
from nsl_ros.views.plane import Plane
from nsl_ros.views.shapes import Drawing, Placing
from nsl_ros.views.track import Poses

# How steeply each camera looks down, in radians. Each has its RViz config, of the same name.
CAMERAS = {"side": 0.0, "raised": 0.35, "overhead": 0.95, "model": 0.3}
# Seen from its camera, a scene reaches this far from the origin: to each side, and up and down.
STAGE = (1.35, 1.05)


class Scene(abc.ABC):
    """Draws a plant, scaled to the stage."""

    axes: Sequence[str] = ()  # the state variables that the value surface spans
    needs: tuple[str, ...] = ()  # the other state variables or signals that it draws
    angle_signals: tuple[str, ...] = ()
    camera = "side"
    # The names of each joint's position and speed.
    joints: Mapping[str, tuple[str, str]] = MappingProxyType({})
    placing: Placing | None = None  # from metres to the stage, if it is drawn true to life

    def __init__(self, task: Task, seen: Array, axes: Sequence[str] = ()) -> None:
        self.task, self.title = task, task.name
        self.axes = axes or self.axes
        self.plane = Plane.through(task, self.axes, seen)
        self.poses = Poses(task, self.angle_signals)

    @classmethod
    def fits(cls, task: Task) -> bool:
        names = set(task.state_names)
        return set(cls.axes) <= names and set(cls.needs) <= names.union(task.signals)

    @abc.abstractmethod
    def scenery(self) -> Drawing:
        """Draw what stands still."""

    @abc.abstractmethod
    def moving(self, track: Array) -> Drawing:
        """Draw the plant in the last pose of a track."""

    def read(self, poses: Array, *names: str) -> list[Array]:
        return [poses[..., self.poses.columns[name]] for name in names]

    def push(self, track: Array) -> float:
        """Return the first action, as a share of its greatest size."""
        action = self.task.action[0]
        most = max(-action.low, action.high) or 1.0
        return float(np.clip(track[-1, self.poses.action.start] / most, -1, 1))

    def limits(self, name: str, otherwise: float) -> tuple[float, float]:
        spans = {variable.name: variable.span for variable in self.task.state}
        return spans.get(name) or (-otherwise, otherwise)

    def goal_number(self, comparison: str) -> float | None:
        """Return the number in a goal such as `height > 0.25`; None if it has another form."""
        goal = self.task.formulas.get("goal", "").replace(" ", "")
        found = re.fullmatch(re.escape(comparison) + r"=?(-?\d{0,3}\.?\d+)", goal[:80])
        return float(found[1]) if found else None
