"""The arguments that `reproduce` and `sweep` share."""

import argparse
from collections.abc import Callable
from pathlib import Path

from nsl_ros.errors import NslError, shown
from nsl_ros.paths import user_path

MAX_WORKERS = 1024


def whole_number(low: int, high: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not (text.isdecimal() and len(text) < 20 and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(
                f"must be a whole number from {low} up to {high:,}, not {shown(text)}"
            )
        return int(text)

    return convert


def add_study_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", metavar="S", type=whole_number(0, 2**62), help="the first seed (default 0)"
    )
    parser.add_argument("--out", metavar="DIR", help="the folder (default: a new one under runs/)")
    parser.add_argument("--resume", action="store_true", help="go on with the study in --out")
    parser.add_argument(
        "--jobs",
        metavar="N",
        type=whole_number(1, MAX_WORKERS),
        help="how many runs go at once (default: one for each core)",
    )


def given_folder(arguments: argparse.Namespace) -> Path | None:
    if arguments.resume and not arguments.out:
        raise NslError("--resume needs --out, the folder to go on with")
    return user_path(arguments.out) if arguments.out else None
