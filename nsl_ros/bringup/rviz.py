"""Whether RViz can open, and the config that frames a run's scene."""

import dataclasses
import os
import shutil
from pathlib import Path

from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.mock import rig_name
from nsl_ros.settings.declared import Settings
from nsl_ros.settings.parameter_file import shipped_folder
from nsl_ros.views.scenes import kind_of_scene
from nsl_ros.views.scenes.scene import Scene


def rviz_config(settings: Settings) -> Path:
    """Its topic is relative: start RViz in the run's namespace."""
    camera = Scene.camera
    if settings.robot.signals and not settings.plant:
        task = dataclasses.replace(
            Meaning(settings.robot).task, name=f"{rig_name(settings.robot)}_rig"
        )
        camera = kind_of_scene(task).camera
    return shipped_folder() / f"{camera}.rviz"


def why_no_rviz() -> str:
    """Return "" if RViz can open."""
    if not shutil.which("rviz2"):
        return "rviz2 is not installed"
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return "there is no display"
    return ""
