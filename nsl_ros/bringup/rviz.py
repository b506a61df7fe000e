"""Whether RViz can open, and the config that frames a run's scene."""

import math
import os
import shutil
import tempfile
from pathlib import Path

import yaml

from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.mock import rig_name
from nsl_ros.settings.declared import Settings
from nsl_ros.settings.parameter_file import shipped_folder
from nsl_ros.views.board import CAMERA_DISTANCE, Board
from nsl_ros.views.body import body_of
from nsl_ros.views.scenes import kind_of_scene
from nsl_ros.views.scenes.scene import Scene
from nsl_ros.views.shapes import Y
from nsl_ros.views.summary import Introduction


def rviz_config(settings: Settings) -> Path:
    """Its topic is relative: start RViz in the run's namespace."""
    camera = Scene.camera
    if settings.robot.signals and not settings.plant:
        task = Meaning(settings.robot, f"{rig_name(settings.robot)}_rig").task
        if body := body_of(settings.robot):
            return _fitted_config(Board(Introduction(task, "", "", False, body)))
        camera = kind_of_scene(task).camera
    return shipped_folder() / f"{camera}.rviz"


def _fitted_config(board: Board) -> Path:
    """A robot's model is drawn in metres, so the camera has to suit its size."""
    config = yaml.safe_load((shipped_folder() / f"{board.scene.camera}.rviz").read_text())
    at, rotation, scale = board.to_world
    x, y, _ = rotation @ -Y
    config["Visualization Manager"]["Views"]["Current"] |= {
        "Focal Point": dict(zip("XYZ", at.tolist(), strict=True)),
        "Distance": CAMERA_DISTANCE * scale,
        "Yaw": math.atan2(y, x) % math.tau,
    }
    with tempfile.NamedTemporaryFile("w", prefix="nsl_", suffix=".rviz", delete=False) as file:
        yaml.safe_dump(config, file)
    return Path(file.name)


def why_no_rviz() -> str:
    """Return "" if RViz can open."""
    if not shutil.which("rviz2"):
        return "rviz2 is not installed"
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return "there is no display"
    return ""
