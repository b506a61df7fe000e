"""The cart-pole and the Furuta pendulum."""

import math
from types import MappingProxyType

import numpy as np

from nsl_ros.plants.rigs.carried_pole import CartPoleRig, FurutaRig
from nsl_ros.task import Array
from nsl_ros.views import palette, solids
from nsl_ros.views.scenes.scene import Scene
from nsl_ros.views.shapes import Drawing, Kind, X, Y, Z, shape, xyz
from nsl_ros.views.track import FRAME_RATE

_RAIL = 1.05  # half of its length, on the stage
_CART = 0.3
_CART_POLE = 0.6
_FURUTA_POLE = 0.72
_ARM = _FURUTA_POLE * FurutaRig.reach / FurutaRig.pole_length
_FLOOR = -0.8


def _pole(hinge: Array, tips: Array) -> Drawing:
    return {
        **solids.trail(tips),
        "upright": solids.dashes(
            hinge, hinge + 1.15 * math.dist(hinge, tips[-1]) * Z, palette.GOAL, 7
        ),
        "pole": shape(Kind.ROD, [hinge, tips[-1]], palette.STEEL, 0.045),
        "hinge": shape(Kind.BALL, hinge, palette.MUTED, 0.09),
        "tip": shape(Kind.BALL, tips[-1], palette.BODY, 0.11),
    }


class CartPole(Scene):
    axes = ("theta", "omega")
    needs = ("x",)
    joints = MappingProxyType(
        {
            "slider": ("x", "v"),
            "hinge": ("theta", "omega"),
        }
    )

    def scenery(self) -> Drawing:
        end = _RAIL + _CART / 2 + 0.025
        marks = xyz(np.linspace(-_RAIL, _RAIL, 5)[:, None], 0.05, [-0.12, -0.17])
        return {
            "rail": shape(Kind.ROD, [-end * X, end * X], palette.MUTED, 0.035),
            "marks": shape(Kind.SEGMENTS, marks, palette.MUTED, 0.01),
            "left stop": solids.box(-end * X, (0.05, 0.16, 0.26), palette.DANGER),
            "right stop": solids.box(end * X, (0.05, 0.16, 0.26), palette.DANGER),
        }

    def moving(self, track: Array) -> Drawing:
        x, theta = self.read(self.poses.smooth_tail(track, FRAME_RATE), "x", "theta")
        along = np.interp(x, self.limits("x", CartPoleRig.end_stop), (-_RAIL, _RAIL))
        hinges = xyz(along, -0.11, 0)
        tips = hinges + _CART_POLE * xyz(np.sin(theta), 0, -np.cos(theta))
        push = self.push(track)
        force = xyz(along[-1] + math.copysign(0.19, push) + np.array([0, 0.3 * push]), -0.06, 0)
        return {
            "cart": solids.box(along[-1] * X, (_CART, 0.14, 0.16), palette.TRAIL),
            **_pole(hinges[-1], tips),
            **solids.push_arrow("force", push, force, Y),
        }


class Furuta(Scene):
    """With the arm at 0 it points at the camera."""

    axes = ("theta", "omega")
    needs = ("arm",)
    camera = "raised"
    joints = MappingProxyType(
        {
            "arm": ("arm", "arm_speed"),
            "pendulum": ("theta", "omega"),
        }
    )

    def scenery(self) -> Drawing:
        travel = _ARM * solids.arc(-Y, X, *self.limits("arm", FurutaRig.end_stop))
        return {
            "table": solids.disc(0.62 * solids.arc(X, Y) + _FLOOR * Z, palette.PANEL),
            "motor": solids.box((0, 0, _FLOOR + 0.16), (0.34, 0.34, 0.3), palette.GRID),
            "shaft": shape(Kind.ROD, [(_FLOOR + 0.3) * Z, 0 * Z], palette.MUTED, 0.08),
            "travel": shape(Kind.LINE, travel, palette.GRID, 0.012),
            "stops": shape(Kind.DOTS, travel[[0, -1]], palette.DANGER, 0.07),
            "hub": shape(Kind.BALL, 0 * Z, palette.TRAIL, 0.14),
        }

    def moving(self, track: Array) -> Drawing:
        arm, theta = self.read(self.poses.smooth_tail(track, FRAME_RATE // 2), "arm", "theta")
        hinges = _ARM * xyz(np.sin(arm), -np.cos(arm), 0)
        swing = np.sin(theta)
        tips = hinges + _FURUTA_POLE * xyz(swing * np.cos(arm), swing * np.sin(arm), -np.cos(theta))
        return {
            "arm": shape(Kind.ROD, [0 * Z, hinges[-1]], palette.TRAIL, 0.055),
            **_pole(hinges[-1], tips),
            **solids.torque_arrow(self.push(track), -0.2 * Z, -0.22 * Y, 0.22 * X),
        }
