"""Paths as users type them."""

import os
from pathlib import Path


def user_path(text: str | os.PathLike[str]) -> Path:
    """Expand a leading ~. Unlike `Path.expanduser`, this leaves an unknown user's as it is."""
    return Path(os.path.expanduser(text))
