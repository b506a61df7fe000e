"""The car on its hill."""

import math

import numpy as np

from nsl_ros.plants.mountain_car import GOAL, LEFT_WALL
from nsl_ros.task import Array
from nsl_ros.views import palette, solids
from nsl_ros.views.scenes.scene import Scene
from nsl_ros.views.shapes import Drawing, Kind, X, Y, Z, mesh, placed, shape, sheet, turn, xyz

_LEFT, _RIGHT = LEFT_WALL - 0.12, GOAL + 0.14
_SCALE = 1.3
_RELIEF = 0.46
_FOOT = -0.92
_ROAD = 0.14  # half of its width
_WHEEL = 0.085


def _road(x: Array | float) -> Array:
    return xyz(_SCALE * (x - (_LEFT + _RIGHT) / 2), 0, _RELIEF * np.sin(3 * x) - 0.1)


class MountainCar(Scene):
    axes = ("x", "v")

    def scenery(self) -> Drawing:
        road = _road(np.linspace(_LEFT, _RIGHT, 49))
        near, far = road - _ROAD * Y, road + _ROAD * Y
        foot = xyz(near[:, 0], -_ROAD, _FOOT)
        slope = np.tile([palette.GROUND, palette.PANEL], (len(road), 1))
        goal = _road(GOAL) + _ROAD * Y
        flag = goal + xyz([0, 0.24, 0], 0, [0.5, 0.42, 0.34])
        wall = _road(_LEFT + 0.015) + 0.1 * Z
        return {
            "road": sheet(np.stack([near, far], axis=1), palette.GRID),
            "hill": sheet(np.stack([near, foot], axis=1), slope),
            "verge": shape(Kind.LINE, near - 0.005 * Y, palette.STEEL, 0.014),
            "wall": solids.box(wall, (0.04, 2 * _ROAD, 0.24), palette.MUTED),
            "pole": shape(Kind.ROD, [goal, goal + 0.5 * Z], palette.STEEL, 0.018),
            "flag": mesh(flag, (0, 1, 2), palette.GOAL),
        }

    def moving(self, track: Array) -> Drawing:
        x = float(np.clip(self.read(track[-1], "x")[0], _LEFT, _RIGHT))
        push = self.push(track)
        force = xyz([-0.14 * push, 0.06 * push], 0, 0.3)
        car = {
            "body": solids.box((0, 0, 0.1), (0.32, 0.15, 0.08), palette.BODY),
            "cabin": solids.box((-0.02, 0, 0.175), (0.16, 0.13, 0.07), palette.TRAIL),
            **solids.push_arrow("force", push, force, Y),
        }
        for i, hub in enumerate(
            xyz([-0.1, 0.1, -0.1, 0.1], [-0.08, -0.08, 0.08, 0.08], _WHEEL / 2)
        ):
            car[f"wheel {i}"] = shape(Kind.BALL, hub, palette.STEEL, _WHEEL)
        climb = _road(x + 0.07) - _road(x - 0.07)
        return placed(car, _road(x), turn(Y, -math.atan2(climb @ Z, climb @ X)))
