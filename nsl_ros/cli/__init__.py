"""The `nsl` program. Each command is a module with `configure(parser)` and `run(arguments)`."""

import argparse
import importlib
import sys
from collections.abc import Sequence
from typing import NoReturn

import nsl_ros
from nsl_ros.process import run_program

# A command's module is imported only when it is chosen, which keeps `--help` quick.
COMMANDS = {
    "sim": "learn a simulated plant, as ROS 2 nodes",
    "train": "learn a simulated plant in one process, without ROS",
    "init": "write a robot's file from its URDF, xacro or MJCF",
    "import": "learn from bags or tables of a robot being driven",
    "evaluate": "score a run's policy on its simulated plant or mock",
    "controller": "run the controller alone, for a plant node of your own",
    "check": "say whether a robot is ready, without moving it",
    "jog": "nudge a robot at low power, to find a wrong sign",
    "robot": "learn on a robot, or rehearse on its mock",
    "arm": "arm the robot",
    "stop": "stop the robot",
    "report": "write one HTML page on runs or a sweep",
    "export": "write a run's policy as ONNX or C, or its transitions and figures",
    "reproduce": "run the paper's experiments and check its claims",
    "sweep": "run many seeds and settings in parallel",
    "settings": "list every setting",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    return run_program("nsl", lambda: _dispatch(words))


def _dispatch(words: list[str]) -> int | None:
    parser = _Parser(prog="nsl", description=nsl_ros.__doc__)
    parser.add_argument("--version", action="version", version=nsl_ros.__version__)
    choices = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        choices.add_parser(name, help=purpose, add_help=False)
    name = parser.parse_args(words[:1] or ["--help"]).command
    command = importlib.import_module(f"{__name__}.{name}")
    parser = _Parser(prog=f"nsl {name}", description=command.__doc__)
    command.configure(parser)
    code: int | None = command.run(parser.parse_intermixed_args(words[1:]))
    return code
