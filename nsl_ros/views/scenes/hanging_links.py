"""A pendulum and two acrobots: links that hang from a pivot, with a motor at the last joint."""

from types import MappingProxyType

import numpy as np

from nsl_ros.plants import acrobot
from nsl_ros.plants.rigs import double_pendulum
from nsl_ros.task import Array
from nsl_ros.views import palette, solids
from nsl_ros.views.scenes.scene import Scene
from nsl_ros.views.shapes import Drawing, Kind, X, Y, Z, label, shape, xyz
from nsl_ros.views.track import FRAME_RATE

_REACH = 0.92


class _HangingLinks(Scene):
    lengths: tuple[float, ...]  # each goes with an angle in `needs`

    def scenery(self) -> Drawing:
        behind = 0.06 * Y
        return {
            "reach": shape(Kind.LINE, _REACH * solids.arc(X, Z) + behind, palette.GRID, 0.008),
            "mount": solids.box(behind + 0.03 * Y, (0.2, 0.06, 0.2), palette.GRID),
            **self._goal(),
        }

    def moving(self, track: Array) -> Drawing:
        tail = self.poses.smooth_tail(track, FRAME_RATE)
        angles = np.cumsum(self.read(tail, *self.needs), axis=0)
        lengths = _REACH * np.array(self.lengths)[:, None, None] / sum(self.lengths)
        ends = np.cumsum(lengths * xyz(np.sin(angles), 0, -np.cos(angles)), axis=0)
        joints = np.vstack([0 * Z, ends[:, -1]])
        drawing = solids.trail(ends[-1] + 0.04 * Y)
        for i in range(len(self.lengths)):
            drawing[f"link {i}"] = shape(Kind.ROD, joints[i : i + 2], palette.STEEL, 0.055)
            drawing[f"joint {i}"] = shape(Kind.BALL, joints[i], palette.MUTED, 0.11)
        drawing["tip"] = shape(Kind.BALL, joints[-1], palette.BODY, 0.14)
        motor = joints[-2] - 0.06 * Y
        return drawing | solids.torque_arrow(self.push(track), motor, 0.18 * Z, -0.18 * X)

    def _goal(self) -> Drawing:
        height = self._goal_height()
        if height is None or abs(height) > sum(self.lengths):
            return {}
        level = xyz(0, 0.06, _REACH * height / sum(self.lengths))
        return {
            "goal": solids.dashes(level - 1.1 * X, level + 1.1 * X, palette.GOAL),
            "goal label": label("goal", level + X + 0.09 * Z, colour=palette.GOAL),
        }

    def _goal_height(self) -> float | None:
        return self.goal_number("height>")


class Pendulum(_HangingLinks):
    axes = ("theta", "omega")
    needs = ("theta",)
    joints = MappingProxyType({"pendulum": ("theta", "omega")})
    lengths = (1.0,)

    def _goal(self) -> Drawing:
        return {"goal": solids.dashes((0, 0.06, 0.14), (0, 0.06, 1.03), palette.GOAL, 7)}


class AcrobotRig(_HangingLinks):
    axes = ("theta1", "omega1")
    needs = ("theta1", "theta2")
    joints = MappingProxyType(
        {
            "shoulder": ("theta1", "omega1"),
            "elbow": ("theta2", "omega2"),
        }
    )
    lengths = (double_pendulum.BODY.upper.length, double_pendulum.BODY.lower.length)


class Acrobot(AcrobotRig):
    lengths = (acrobot.LINK.length, acrobot.LINK.length)

    def _goal_height(self) -> float:
        return acrobot.GOAL_HEIGHT
