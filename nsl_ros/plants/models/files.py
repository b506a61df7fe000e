"""From a URDF, xacro or MJCF file to plain URDF text, which needs neither xacro nor MuJoCo."""

import codecs
import contextlib
import io
from collections.abc import Mapping
from pathlib import Path
from xml.etree.ElementTree import Element, indent, tostring

from nsl_ros.errors import NslError, shown, suggest
from nsl_ros.extras import require
from nsl_ros.paths import read_at_most
from nsl_ros.plants.models import mjcf
from nsl_ros.plants.models.packages import find_mesh, find_package
from nsl_ros.plants.models.urdf import parse_urdf, parse_xml

MAX_BYTES = 4 * 2**20
# Nodes get the text as one argument, and Linux allows that 128 KiB.
MAX_KEPT = 100_000
_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_LE: "utf-16", codecs.BOM_BE: "utf-16"}
_KEPT = {
    "robot": ("link", "joint", "material", "thruster", "gravity"),
    "link": ("inertial", "visual"),
    "joint": ("origin", "parent", "child", "axis", "limit", "dynamics", "mimic"),
    "material": ("color",),
}


class _Arguments(dict[str, str]):
    """Notes which are asked for. xacro would pass over a misspelt one, and use its default."""

    def __init__(self, values: Mapping[str, str], asked: set[str]) -> None:
        super().__init__(values)
        self._asked = asked

    def __contains__(self, name: object) -> bool:
        self._asked.add(str(name))
        return super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        self._asked.add(name)
        return super().__getitem__(name)


def read_model(path: Path, arguments: Mapping[str, str] | None = None) -> str:
    """Return the checked URDF, cut to what is used. A xacro file can run any code."""
    try:
        root = read_xml(path)
        asked: set[str] = set()
        if root.tag == "mujoco":
            root = mjcf.to_urdf(root, path, read_xml)
        elif _is_xacro(root):
            root = parse_xml(_expand(path, {**_defaults(root), **(arguments or {})}, asked))
        for name in sorted({*(arguments or ())} - asked):
            raise NslError(f"it takes no argument {shown(name)}; {suggest(name, asked)}")
        text: str = tostring(_pruned(root), encoding="us-ascii").decode()
        if len(text) > MAX_KEPT:
            raise NslError(
                f"its links and joints take {len(text):,} characters; the limit is {MAX_KEPT:,}"
            )
        parse_urdf(text)
    except NslError as error:
        raise NslError(f"{path}: {error}") from None
    return text


def is_plain_urdf(path: Path) -> bool:
    root = read_xml(path)
    return root.tag == "robot" and not _is_xacro(root)


def standing_alone(urdf: str, source: Path) -> str:
    """Return a model's text for a file in another folder, from which its meshes are still found."""
    root = parse_xml(urdf)
    for mesh in root.iter("mesh"):
        if file := find_mesh(mesh.get("filename", ""), source):
            mesh.set("filename", f"file://{file}")
    indent(root)
    return tostring(root, encoding="unicode") + "\n"


def read_xml(path: Path) -> Element:
    if not path.is_file():
        raise NslError("there is no such model file")
    source = read_at_most(path, MAX_BYTES)
    encoding = next((name for mark, name in _MARKS.items() if source.startswith(mark)), "")
    return parse_xml(source.decode(encoding, "replace") if encoding else source)


def _is_xacro(root: Element) -> bool:
    """Expanded files keep the namespace, and <gazebo> tags may keep a $(find), so neither tells."""
    return any(element.tag.startswith("xacro:") for element in root.iter()) or any(
        "${" in value for element in _pruned(root).iter() for value in element.attrib.values()
    )


def _pruned(element: Element) -> Element:
    copy = Element(element.tag, {k: v for k, v in element.items() if not k.startswith("xmlns")})
    kept = _KEPT.get(element.tag)
    copy.extend([_pruned(inner) for inner in element if kept is None or inner.tag in kept])
    return copy


def _defaults(root: Element) -> dict[str, str]:
    """xacro reads the robot's name before the arguments' defaults, and would miss its own."""
    declared = ((own.get("name", ""), own.get("default")) for own in root if own.tag == "xacro:arg")
    return {name: value for name, value in declared if value is not None and "$" not in value}


def _expand(path: Path, arguments: Mapping[str, str], asked: set[str]) -> str:
    """A package may install any folder above the model as its own, so each is tried in turn."""
    from unittest import mock  # slow to import

    xacro = require("xacro", "a xacro file")
    substitutions = require("xacro.substitution_args", "a xacro file")
    own_folders: list[Path] = []
    errors: list[Exception] = []

    def find(name: str) -> str:
        folder = find_package(name, path)
        if folder is None:
            raise NslError(f"the package {name} is not found; source its workspace")
        if folder not in path.parents:
            return str(folder)
        own_folders[:] = [each for each in path.parents if each.is_relative_to(folder)][::-1]
        return str(own_folders[min(len(errors), len(own_folders) - 1)])

    while not errors or len(errors) < len(own_folders):
        try:
            with (
                mock.patch.object(substitutions, "_eval_find", find),
                contextlib.redirect_stderr(io.StringIO()),
            ):
                given = _Arguments(arguments, asked)
                return str(xacro.process_file(str(path), mappings=given).toxml())
        except Exception as error:  # its expressions are Python, and may raise anything
            errors.append(error)
    cause = " ".join(str(errors[0]).split())[:400]
    raise NslError(f"xacro: {cause} (`nsl init` takes its arguments as NAME:=VALUE)")
