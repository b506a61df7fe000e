"""Reinforcement learning inside a ROS 2 control loop."""

import importlib
from typing import TYPE_CHECKING, Any

from nsl_ros.errors import NslError

if TYPE_CHECKING:
    from nsl_ros.api import evaluate, export_policy, train
    from nsl_ros.runs.episode_table import Episode
    from nsl_ros.runs.evaluation import Evaluation
    from nsl_ros.runs.folder import SavedRun
    from nsl_ros.runs.policy import Policy, load_policy

__all__ = [
    "Episode",
    "Evaluation",
    "NslError",
    "Policy",
    "SavedRun",
    "evaluate",
    "export_policy",
    "load_policy",
    "train",
]
__version__ = "0.1.0"

_HOMES = {
    "Episode": "nsl_ros.runs.episode_table",
    "Evaluation": "nsl_ros.runs.evaluation",
    "Policy": "nsl_ros.runs.policy",
    "SavedRun": "nsl_ros.runs.folder",
    "evaluate": "nsl_ros.api",
    "export_policy": "nsl_ros.api",
    "load_policy": "nsl_ros.runs.policy",
    "train": "nsl_ros.api",
}


def __getattr__(name: str) -> Any:
    # Imported on demand: a command must set numpy's thread count before numpy loads.
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
