"""The arguments that commands share."""

import argparse
from collections.abc import Iterable

from nsl_ros.options import SETTINGS, Option
from nsl_ros.runs.request import DEFAULT_NAMESPACE, Request, parse_assignments, resolve

TASK_HELP = "a shipped name such as mountain_car, a parameter file, or gym:ID; later files overlay"
FILE_HELP = "a robot's parameter file, or a shipped name such as pendulum_robot; later ones overlay"


def add_options(parser: argparse.ArgumentParser, options: Iterable[Option] = ()) -> None:
    """Add these options, and `--set`."""
    for name, placeholder, text, _ in options:
        if placeholder:
            parser.add_argument(f"--{name}", metavar=placeholder, help=text)
        else:
            parser.add_argument(f"--{name}", action="store_const", const=True, help=text)
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any setting, as in discount=0.9; may be repeated",
    )


def add_namespace(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--namespace",
        metavar="NS",
        default=DEFAULT_NAMESPACE,
        help="the namespace of the nodes and topics (default %(default)s)",
    )


def given_options(arguments: argparse.Namespace) -> dict[str, object]:
    """Return the settings that the command line gives, by name."""
    named = {setting: getattr(arguments, name, None) for name, setting in SETTINGS.items()}
    given = {name: value for name, value in named.items() if value is not None}
    return {**parse_assignments(arguments.set), **given}


def request_from(arguments: argparse.Namespace, owns_folder: bool = True) -> Request:
    return resolve(arguments.files, given_options(arguments), arguments.namespace, owns_folder)
