"""The options that mean the same to every command and launch file."""

from typing import NamedTuple


class Option(NamedTuple):
    """With no placeholder it is a switch."""

    name: str
    placeholder: str
    help: str
    setting: str = ""  # that it sets, where the name differs


RUN_OPTIONS = (
    Option("learner", "NAME", "nsl, framling or planner"),
    Option("episodes", "N", "end after this many episodes in all, whatever the file says"),
    Option("steps", "N", "end after this many steps in all, whatever the file says"),
    Option("seed", "S", "the seed of all randomness (default 0)"),
    Option("out", "DIR", "the run folder (default: a new one under runs/)"),
    Option("resume", "", "go on with the run in the folder that `out` names"),
    Option("from", "DIR", "start a new run from what DIR learned"),
    Option("frozen", "", "neither learn nor explore"),
)
SPEED = Option("speed", "X|max", "a multiple of real time, or flat out")
MOCK = Option(
    "mock",
    "",
    "rehearse on a simulated rig, with the robot's topics in the namespace",
    "mock.enabled",
)
ARM = Option(
    "arm", "", "arm a mock as soon as it is ready; a real robot never arms itself", "mock.arm"
)
POWER = Option("power", "SHARE", "the share of the limits to use (default 0.3)", "jog_power")
ONLY = Option("only", "NODES", "start only these, as in bridge,watchdog or controller,viewer")

# The setting behind each option that has one.
SETTINGS = {
    option.name: option.setting or option.name for option in (*RUN_OPTIONS, SPEED, MOCK, ARM, POWER)
}
