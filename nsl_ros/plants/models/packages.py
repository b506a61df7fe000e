"""Find the ROS packages that a model names, whether or not they have been built."""

import os
import re
from pathlib import Path

_LEVELS = 5  # of folders above a model, in which to look for its workspace


def find_package(name: str, model: Path) -> Path | None:
    """Look around the model first, and then in the sourced workspaces."""
    above = list(model.parents)[:_LEVELS]
    for folder in above:
        for manifest in (folder / "package.xml", *sorted(folder.glob("*/package.xml"))):
            if _package_name(manifest) == name:
                return manifest.parent
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    installed = [Path(prefix, "share", name) for prefix in prefixes]
    return next(filter(os.path.isdir, [*installed, *(folder / name for folder in above)]), None)


def find_mesh(filename: str, model: Path) -> Path | None:
    """Return the file of a mesh that the model at this path names, if it is on this machine."""
    path = model.parent / filename.removeprefix("file://")
    if filename.startswith("package://"):
        package, _, inside = filename.removeprefix("package://").partition("/")
        path = (find_package(package, model) or model.parent) / inside
    return path if os.path.isfile(path) else None


def _package_name(manifest: Path) -> str:
    try:
        match = re.search(rb"<name>\s*([\w-]+)\s*</name>", manifest.read_bytes())
    except OSError:
        return ""
    return match[1].decode() if match else ""
