"""Print every setting, as a Markdown table."""

import argparse

from nsl_ros.robot.settings import ROBOT
from nsl_ros.settings.schema import ENTRIES, Entry


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("word", nargs="?", default="", help="only those whose names hold this")


def run(arguments: argparse.Namespace) -> None:
    print("| Setting | Default | Takes | Meaning |\n| --- | --- | --- | --- |")
    # Those that every run has come before those of robots.
    for entry in sorted(
        ENTRIES.values(),
        key=lambda entry: entry.rule.nodes == ROBOT and entry.name != "episode_steps",
    ):
        if arguments.word in entry.name:
            print(_row(entry))


def _row(entry: Entry) -> str:
    rule, default = entry.rule, entry.plain(entry.default)
    if isinstance(default, float):
        default = f"{default:.4g}"
    cells = (
        f"`{entry.name}`",
        "" if default in (None, []) else str(default).lower(),
        entry.allowed + f" ({rule.unit})" * bool(rule.unit) + ", as a list" * entry.is_list,
        rule.description + ". Live" * rule.live + ". May change at `--resume`" * rule.resumable,
    )
    return f"| {' | '.join(cells)} |"
