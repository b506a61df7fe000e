"""Write a robot's file from its model, with cautious limits and a point to reach."""

import argparse
import shlex
from pathlib import Path

from nsl_ros.errors import NslError, shown
from nsl_ros.paths import user_path
from nsl_ros.plants.models.files import is_plain_urdf, read_model, standing_alone
from nsl_ros.plants.models.urdf import parse_urdf
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.starter.arm_file import arm_file
from nsl_ros.robot.starter.arm_layout import lay_out
from nsl_ros.robot.starter.flyer_file import flyer_file
from nsl_ros.runs.request import resolve


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a URDF, xacro or MJCF file")
    parser.add_argument("xacro", nargs="*", metavar="NAME:=VALUE", help="a xacro's arguments")
    parser.add_argument("--out", metavar="FILE", required=True, help="the file to write")
    parser.add_argument(
        "--tip", metavar="LINK", default="", help="the link to move (default: the arm's end)"
    )
    parser.add_argument(
        "--command",
        choices=("velocity", "position", "trajectory", "effort"),
        help="what the robot's controller takes (default velocity)",
    )


def run(arguments: argparse.Namespace) -> None:
    source, out = user_path(arguments.model).resolve(), user_path(arguments.out)
    urdf = read_model(source, dict(map(_xacro_argument, arguments.xacro)))
    # The robot's own computer then needs neither xacro nor MuJoCo.
    path = source if is_plain_urdf(source) else out.resolve().with_suffix(".model.urdf")
    files = {} if path == source else {path: standing_alone(urdf, source)}
    name = path.relative_to(folder) if path.is_relative_to(folder := out.resolve().parent) else path
    files[out], summary = _robot_file(urdf, str(name), arguments.tip, arguments.command)
    _write(files, out)
    file = shlex.quote(str(out))
    print(f"Wrote {' and '.join(map(str, reversed(files)))}: {summary}.")
    print(f"Rehearse with `nsl train {file}`. Before a real robot, check its limits and topics.")


def _xacro_argument(text: str) -> tuple[str, str]:
    name, sign, value = text.partition(":=")
    if not (name and sign):
        raise NslError(f"a xacro's argument is NAME:=VALUE, not {shown(text)}")
    return name, value


def _robot_file(urdf: str, path: str, tip: str, kind: str | None) -> tuple[str, str]:
    """Return the file's text, and a few words on it."""
    model = parse_urdf(urdf)
    if model.floating:
        if tip or kind not in (None, "effort"):
            raise NslError("the model floats, so it has no --tip, and its --command is effort")
        return flyer_file(model, path), f"a body that flies on {len(model.thrusters)} thrusters"
    layout = lay_out(model, tip)
    joints = ", ".join(joint.name for joint in layout.joints)
    summary = f"{shown(layout.tip.link)} reaches {layout.reach:.2f} m, moved by {joints}"
    return arm_file(layout, path, kind or "velocity"), summary


def _write(files: dict[Path, str], out: Path) -> None:
    """Write all of the files, and check that they load; or else leave none."""
    if taken := [path for path in files if path.exists()]:
        raise NslError(f"{taken[-1]} exists already; remove it, or choose another --out")
    out.parent.mkdir(parents=True, exist_ok=True)
    try:
        for path, text in files.items():
            path.write_text(text, "utf-8")
        Meaning(resolve([str(out)], {}).settings.robot)
    except BaseException:
        for path in files:
            path.unlink(missing_ok=True)
        raise
