"""A differential-drive base, on a floor that is centred on its goal."""

import math

import numpy as np

from nsl_ros.task import Array
from nsl_ros.views import palette, solids
from nsl_ros.views.scenes.scene import Scene
from nsl_ros.views.shapes import Drawing, Kind, X, Y, Z, label, mesh, placed, shape, turn, xyz
from nsl_ros.views.track import TRACK_FRAMES

_FLOOR = 1.08  # its radius, on the stage
_CIRCLE = solids.arc(X, Y)
_USUAL_RANGE = 2.5  # m


class WheeledBase(Scene):
    axes = ("ahead", "left")
    needs = angle_signals = ("yaw",)
    camera = "overhead"

    @property
    def _range(self) -> float:
        return max(map(abs, self.limits("ahead", _USUAL_RANGE)))

    def scenery(self) -> Drawing:
        drawing = {
            "floor": solids.disc(_FLOOR * _CIRCLE - 0.02 * Z, palette.PANEL),
            "pole": shape(Kind.ROD, [0 * Z, 0.4 * Z], palette.STEEL, 0.014),
            "flag": mesh(xyz([0, 0.18, 0], 0, [0.4, 0.32, 0.24]), (0, 1, 2), palette.GOAL),
        }
        for share in (0.4, 0.8):
            ring = share * _FLOOR * _CIRCLE - 0.01 * Z
            drawing[f"ring {share}"] = shape(Kind.LINE, ring, palette.GRID, 0.01)
            at = (0, -share * _FLOOR - 0.09, 0.04)
            drawing[f"distance {share}"] = label(f"{share * self._range:.3g} m", at, 0.08)
        if radius := self.goal_number("hypot(ahead,left)<"):
            rim = _FLOOR * min(abs(radius) / self._range, 1) * _CIRCLE
            drawing["goal"] = solids.disc(rim, palette.GOAL)
        return drawing

    def moving(self, track: Array) -> Drawing:
        tail = self.poses.smooth_tail(track, TRACK_FRAMES)[::-3][::-1]
        ahead, left, yaw = self.read(tail, "ahead", "left", "yaw")
        goal = (ahead + 1j * left) * np.exp(1j * yaw) / self._range
        places = -_FLOOR * goal / np.maximum(np.abs(goal), 1)
        path = xyz(places.real, places.imag, 0.005)
        push = self.push(track)
        drive = xyz(math.copysign(0.12, push) + np.array([0, 0.14 * push]), 0, 0.04)
        base = {
            "left wheel": solids.box((0, 0.078, 0.035), (0.09, 0.026, 0.07), palette.MUTED),
            "right wheel": solids.box((0, -0.078, 0.035), (0.09, 0.026, 0.07), palette.MUTED),
            "body": solids.box((0, 0, 0.05), (0.17, 0.125, 0.07), palette.BODY),
            "nose": mesh(
                xyz([0.07, -0.02, -0.02], [0, 0.04, -0.04], 0.09), (0, 1, 2), palette.PANEL
            ),
            **solids.push_arrow("drive", push, drive, Z),
        }
        return solids.trail(path) | placed(base, path[-1], turn(Z, float(yaw[-1])))
