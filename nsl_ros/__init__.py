"""Reinforcement learning inside a ROS 2 control loop."""

import importlib
from typing import TYPE_CHECKING, Any

from nsl_ros.errors import NslError

if TYPE_CHECKING:
    from nsl_ros.runs.folder import SavedRun
    from nsl_ros.runs.policy import load_policy

__all__ = ["NslError", "SavedRun", "load_policy"]
__version__ = "0.1.0"

_HOMES = {"SavedRun": "nsl_ros.runs.folder", "load_policy": "nsl_ros.runs.policy"}


def __getattr__(name: str) -> Any:
    # Imported on demand: a command must set numpy's thread count before numpy loads.
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
