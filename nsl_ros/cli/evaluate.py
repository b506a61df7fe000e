"""Score a run's greedy policy on its simulated plant or mock, and write DIR/evaluation.json."""

import argparse

from nsl_ros.cli import common
from nsl_ros.options import Option
from nsl_ros.paths import user_path
from nsl_ros.process import Interruption
from nsl_ros.runs.evaluation import DEFAULT_EPISODES, DEFAULT_SEED, score
from nsl_ros.runs.request import parse_assignments

_OPTIONS = (
    Option("episodes", "N", "how many to play (default %(default)s)"),
    Option("seed", "S", "the seed of their starts and noise (default %(default)s)"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=user_path, metavar="DIR", help="a run")
    common.add_options(parser, _OPTIONS)
    parser.set_defaults(episodes=DEFAULT_EPISODES, seed=DEFAULT_SEED)


def run(arguments: argparse.Namespace) -> None:
    changes = parse_assignments(arguments.set)
    result = score(arguments.folder, arguments.episodes, arguments.seed, changes, Interruption())
    try:
        path = result.write(arguments.folder)
    finally:  # a folder that cannot be written to loses only the file
        print(result, flush=True)
    print(f"Written to {path}")
