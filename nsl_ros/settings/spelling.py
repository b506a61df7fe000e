"""Spell out what a robot's file leaves to its model and to the shorthand, as ordinary settings."""

from collections.abc import Mapping
from pathlib import Path

from nsl_ros.errors import NslError
from nsl_ros.paths import user_path
from nsl_ros.plants.models.files import read_model
from nsl_ros.robot.shorthand.joints import joint_values, listed
from nsl_ros.robot.shorthand.links import link_values, target_values
from nsl_ros.robot.shorthand.settings import SHORTHAND
from nsl_ros.settings import schema
from nsl_ros.settings.schema import Values

_MODEL, _DESCRIPTION = "mock.model", "mock.description"


def spell_out(
    file_values: Values, origins: Mapping[str, Path], options: Values
) -> tuple[Values, Values]:
    """Return the files' values with no shorthand left, and the options with their model read."""
    if _MODEL in options:
        options = _with_model(options, Path())
    elif _MODEL in file_values:
        file_values = _with_model(file_values, origins[_MODEL].parent)
    values = {**file_values, **options}
    short = [k for k in values if k.startswith(SHORTHAND) and values[k] != schema.find(k).default]
    return {**(_meant(values, short) if short else {}), **ordinary(file_values)}, options


def ordinary(values: Values) -> Values:
    return {name: value for name, value in values.items() if not name.startswith(SHORTHAND)}


def with_saved_path(values: Values, saved: Values) -> Values:
    """A model whose file has only moved is still the saved run's model."""
    ours, theirs = values.get(_DESCRIPTION), saved.get(_DESCRIPTION)
    is_same = ours and theirs and ours[1:] == theirs[1:]
    return {**values, _MODEL: saved[_MODEL], _DESCRIPTION: theirs} if is_same else values


def _with_model(values: Values, folder: Path) -> Values:
    """Values that were saved hold their model already, and its file is never opened again."""
    name = values[_MODEL]
    if not name:
        return {**values, _DESCRIPTION: ()}
    if values.get(_DESCRIPTION, ())[:1] == (name,):
        return values
    path = (folder / user_path(name)).resolve()
    text, size = read_model(path), schema.MAX_TEXT
    parts = (text[start : start + size] for start in range(0, len(text), size))
    return {**values, _MODEL: str(path), _DESCRIPTION: (str(path), *parts)}


def _meant(values: Values, short: list[str]) -> Values:
    """Whatever the files or the options give themselves will replace these."""
    settings = schema.build(values).robot
    model, interface = settings.mock.parsed_model, settings.command.interface
    for name in short:
        if not name.startswith("links.") and not settings.joints.names:
            raise NslError(
                f"{name} needs joints.names; a saved run or sweep holds the settings that they "
                "stand for, so there change those"
            )
        if not name.startswith("joints.") and not model:
            raise NslError(f"{name} needs mock.model, the robot's URDF")
    meant: Values = {}
    if settings.joints.names:
        if interface not in ("effort", "velocity", "position"):
            raise NslError("joints needs command.kind: effort, velocity, position or trajectory")
        joints = listed(settings.joints, needs_effort=interface == "effort")
        meant = joint_values(joints, settings.joints.topic, interface)
        if tuple(values.get("command.joints", settings.joints.names)) != settings.joints.names:
            raise NslError("joints.names gives the controller's order, so leave out command.joints")
        if model:
            meant["mock.start"] = tuple(joint.home for joint in joints)
        if model and settings.target.link:
            meant |= target_values(model, settings, joints)
    if model:
        meant |= link_values(model, schema.build({**meant, **values}).robot)
    return schema.check(meant)
