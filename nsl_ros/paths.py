"""Paths as users type them."""

import os
from pathlib import Path

from nsl_ros.errors import NslError


def user_path(text: str | os.PathLike[str]) -> Path:
    """Expand a leading ~. Unlike `Path.expanduser`, this leaves an unknown user's as it is."""
    return Path(os.path.expanduser(text))


def read_at_most(path: Path, limit: int) -> bytes:
    """Return a file's bytes. A larger file is refused without being read whole."""
    try:
        with path.open("rb") as file:
            source = file.read(limit + 1)
    except OSError as error:
        raise NslError(error.strerror or "it cannot be read") from None
    if len(source) > limit:
        size = f"{limit >> 20} MiB" if limit >> 20 else f"{limit >> 10} KiB"
        raise NslError(f"it is larger than the limit of {size}")
    return source
