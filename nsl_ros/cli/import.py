"""Learn from bags or tables of a robot being driven, and make an ordinary run. It needs no ROS."""

import argparse
import itertools
import math

from nsl_ros.cli import common
from nsl_ros.errors import NslError, shown
from nsl_ros.options import RUN_OPTIONS
from nsl_ros.paths import user_path
from nsl_ros.runs.folder import SavedRun
from nsl_ros.runs.health import examine
from nsl_ros.runs.importing import Import, Reading, is_parameter_file


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", metavar="TASK", help=common.FILE_HELP)
    parser.add_argument(
        "recordings",
        nargs="+",
        metavar="BAG",
        help="a ROS 2 bag's folder, a .mcap, .db3 or .bag file, or a CSV table",
    )
    for option, placeholder, text in (
        ("--topic", "TOPIC=NAME", "the bag's name for one of the file's topics"),
        ("--column", "NAME=COLUMN", "the table's column for the time, a signal or an action"),
    ):
        parser.add_argument(
            option,
            action="append",
            default=[],
            metavar=placeholder,
            help=f"{text}; may be repeated",
        )
    parser.add_argument(
        "--hold",
        type=float,
        metavar="SECONDS",
        help="how long a command lasts if no other comes (default: by how often they come)",
    )
    common.add_options(parser, [o for o in RUN_OPTIONS if o.name in ("learner", "seed", "out")])
    common.add_namespace(parser)


def run(arguments: argparse.Namespace) -> None:
    overlays = list(itertools.takewhile(is_parameter_file, arguments.recordings))
    arguments.files = [arguments.task, *overlays]
    given = map(user_path, arguments.recordings[len(overlays) :])
    paths = {path.resolve(): path for path in given}.values()
    if not paths:
        raise NslError("give a bag or a table after the robot's files")
    if arguments.hold is not None and not 0 < arguments.hold <= math.inf:
        raise NslError(f"--hold must be a number of seconds above 0, not {arguments.hold:g}")
    topics, columns = _pairs("--topic", arguments.topic), _pairs("--column", arguments.column)
    work = Import(common.request_from(arguments), Reading(topics, columns, arguments.hold))
    lines = [line for path in paths for line in work.read(path)]
    print("\n".join([*lines, *work.thin_spots()]), flush=True)
    saved = SavedRun(work.learn())
    health = examine(saved)
    print(f"Model: {health.summary()}" if health else "Model: none was tested.")
    if saved.settings.baseline.command:
        print("The baseline drives until a run from this one has earned the learner authority.")
    print(f"Run folder: {saved.path}")


def _pairs(option: str, texts: list[str]) -> dict[str, str]:
    pairs = {}
    for text in texts:
        name, _, other = text.replace(":=", "=").partition("=")
        if not other:
            raise NslError(f"{option} needs two names joined by =, not {shown(text)}")
        pairs[name.strip()] = other.strip()
    return pairs
