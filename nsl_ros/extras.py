"""Libraries that only some commands need."""

import importlib
from types import ModuleType

from nsl_ros.errors import NslError


def require(module: str, purpose: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        library = module.partition(".")[0]
        raise NslError(f"{purpose} needs {library}: pip install {library}") from None
