"""The messages on a command topic, as the actions in force over time."""

import array
import math
from typing import Any

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.recordings.recording import Series
from nsl_ros.robot.settings import RobotSettings
from nsl_ros.task import Array, Vector

COMMAND_TYPES = (
    "std_msgs/msg/Float64MultiArray",
    "std_msgs/msg/Float64",
    "geometry_msgs/msg/Twist",
    "geometry_msgs/msg/TwistStamped",
    "trajectory_msgs/msg/JointTrajectory",
)
# A stamp further ahead than this is on another clock, and no wish to start later.
_LATEST_START = 10.0  # s
_LONGEST_TRAJECTORY = 3600.0  # s


class Commands:
    """Give it every message. Each goes by its own type, so a ROS 1 controller's will do."""

    def __init__(self, settings: RobotSettings, period: float) -> None:
        self.are_trajectories = False
        self.count = 0
        self.flaw = ""  # of the last message that could not be used
        self._settings = settings
        self._period = period
        self._joints = [settings.joint_of(name) for name in settings.actions]
        self._unknown = (math.nan,) * len(self._joints)
        self._times, self._values = array.array("d"), array.array("d")

    @property
    def series(self) -> Series:
        return Series(np.array(self._times), np.array(self._values).reshape(-1, len(self._joints)))

    def hear(self, message: Any, time: float, clock: float) -> None:
        """`clock` is the same moment as `time`, by the recorder's own clock."""
        self.count += 1
        try:
            if hasattr(message, "points"):
                self._follow(message, time, clock)
            else:
                self._add(time, self._actions(message))
        except NslError as error:
            self.flaw = str(error)
            self._add(time, self._unknown)

    def _add(self, time: float, actions: Vector) -> None:
        self._times.append(time)
        self._values.extend(actions)

    def _actions(self, message: Any) -> Vector:
        settings, twist = self._settings, getattr(message, "twist", message)
        kind = settings.command.kind
        try:
            if kind.startswith("twist"):
                paths = (own.field.split(".") for own in settings.actions.values())
                return tuple(getattr(getattr(twist, part), axis) for part, axis in paths)
            if hasattr(message, "effort"):  # a JointState
                values = getattr(message, settings.command.interface)
                return tuple(values[index] for index in self._places(message.name))
            numbers = np.array(message.data, dtype=float, ndmin=1).tolist()
        except (AttributeError, IndexError, TypeError, ValueError):
            raise NslError(f"it holds no {kind} command") from None
        if len(numbers) != len(self._joints):
            raise NslError(
                f"it has {len(numbers)} numbers, and the actions are {', '.join(settings.actions)}"
            )
        return tuple(numbers)

    def _places(self, names: list[str]) -> list[int]:
        if missing := [joint for joint in self._joints if joint not in names]:
            raise NslError(
                f"it has no joint {missing[0]}, only {', '.join(names)}; see command.joints"
            )
        return [names.index(joint) for joint in self._joints]

    def _follow(self, message: Any, time: float, clock: float) -> None:
        """An action is where the target will be a period later, as when the bridge sends one."""
        self.are_trajectories = True
        width = len(self._joints)
        while self._times and self._times[-1] > time:  # this replaces the rest of the last one
            del self._times[-1], self._values[-width:]
        if not message.points:
            raise NslError("it is an empty trajectory")
        places = self._places(message.joint_names)
        if any(len(point.positions) != len(message.joint_names) for point in message.points):
            raise NslError("it is a trajectory without positions")
        wait = _seconds(message.header.stamp) - clock
        wait = wait if 0 < wait < _LATEST_START else 0.0
        knots = np.array([wait + _seconds(point.time_from_start) for point in message.points])
        steps = max(math.ceil(knots[-1] / self._period - 0.5), 1)
        if steps == 1:
            self._add(time, tuple(message.points[-1].positions[places]))
            return
        if (np.diff(knots) <= 0).any() or knots[-1] > _LONGEST_TRAJECTORY:
            raise NslError("its points' times do not rise, or lie over an hour ahead")
        ahead = self._period * np.arange(1, steps + 1)
        ahead[-1] = knots[-1]
        for step, target in enumerate(self._targets(message.points, places, knots, ahead)):
            self._add(time + step * self._period, tuple(target))

    def _targets(self, points: list[Any], places: list[int], knots: Array, ahead: Array) -> Array:
        """As the stock controller does: by lines, or with speeds by cubics, or else by quintics."""
        from scipy.interpolate import BPoly

        fields = ("positions", "velocities", "accelerations")
        given = [f for f in fields if all(len(getattr(p, f)) > max(places) for p in points)]
        states = np.array([[getattr(p, field)[places] for field in given] for p in points])
        if knots[0] > 0:  # it sets out from the last target, at rest
            start = np.zeros_like(states[:1])
            start[0, 0] = self._values[-len(places) :] or self._unknown
            knots, states = np.r_[0.0, knots], np.concatenate([start, states])
        joints = states.transpose(2, 0, 1)
        targets = np.column_stack([BPoly.from_derivatives(knots, own)(ahead) for own in joints])
        targets[-1] = states[-1, 0]
        return targets


def _seconds(time: Any) -> float:
    return float(time.sec + 1e-9 * time.nanosec)
