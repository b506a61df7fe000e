"""A scene for a robot with a model, one for each plant known by name, and one for all others."""

from collections.abc import Sequence

from nsl_ros.task import Array, Task
from nsl_ros.views.body import Body
from nsl_ros.views.scenes.carried_poles import CartPole, Furuta
from nsl_ros.views.scenes.hanging_links import Acrobot, AcrobotRig, Pendulum
from nsl_ros.views.scenes.mountain_car import MountainCar
from nsl_ros.views.scenes.own_robot import OwnRobot
from nsl_ros.views.scenes.scene import Scene
from nsl_ros.views.scenes.state_space import StateSpace
from nsl_ros.views.scenes.wheeled_base import WheeledBase

_RIGS: dict[str, type[Scene]] = {
    "pendulum": Pendulum,
    "cartpole": CartPole,
    "furuta": Furuta,
    "acrobot": AcrobotRig,
    "base": WheeledBase,
}
SCENES: dict[str, type[Scene]] = {
    "mountain_car": MountainCar,
    "acrobot": Acrobot,
    **{f"{rig}_{kind}": scene for rig, scene in _RIGS.items() for kind in ("rig", "robot")},
}


def kind_of_scene(task: Task) -> type[Scene]:
    """Any plant may claim a name, so a scene must also find the variables that it needs."""
    scene = SCENES.get(task.name, StateSpace)
    return scene if scene.fits(task) else StateSpace


def scene_for(
    task: Task, seen: Array, axes: Sequence[str] = (), body: Body | None = None, live: bool = False
) -> Scene:
    """`seen` are states that give unbounded variables a range. `axes` replace the scene's own."""
    if body and body.signals <= set(task.signals):
        return OwnRobot(task, seen, axes, body, full_meshes=live)
    return kind_of_scene(task)(task, seen, axes)
