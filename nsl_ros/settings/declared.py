"""Every setting of a run."""

import dataclasses

from nsl_ros.declare import section, setting
from nsl_ros.learning.baseline.settings import BaselineSettings
from nsl_ros.learning.planner.settings import PlannerSettings
from nsl_ros.learning.registry import LEARNERS
from nsl_ros.learning.sarsa.settings import SarsaSettings
from nsl_ros.plants.gym_settings import GymSettings
from nsl_ros.robot.settings import RobotSettings

NODES = ("plant", "controller", "bridge", "watchdog", "viewer", "mock")
STOPPING_RULES = ("episodes", "steps", "successes")

_PLANT = ("plant",)


@dataclasses.dataclass(frozen=True)
class Settings:
    """A setting that names no node belongs to the controller."""

    robot: RobotSettings = section(RobotSettings, "A robot and its task", flat=True)
    discount: float | None = setting(
        None,
        "γ, per step. Default: 0.99 (with sarsa.replay, for each 20 ms in a faster loop), or the "
        "planner's own choice",
        low=0,
        high=1,
        nodes=("controller", "bridge"),
    )
    include: tuple[str, ...] = setting(
        (), "Parameter files to read first: shipped names, or paths from this file", nodes=NODES
    )
    plant: str = setting(
        "",
        "What to simulate: mountain_car, acrobot or gym:ID. Default: a robot's mock",
        nodes=_PLANT,
    )
    repeat: int = setting(
        1,
        "Hold each action for this many of a simulated plant's steps. `steps` counts decisions",
        low=1,
        high=10_000,
        nodes=_PLANT,
    )
    lock_step: bool = setting(
        True, "The plant waits for each answer; false rehearses a robot's timing", nodes=_PLANT
    )
    speed: float = setting(
        1.0,
        "A multiple of real time",
        low=1e-3,
        infinity="max",
        nodes=_PLANT,
        live=True,
        resumable=True,
    )
    seed: int = setting(0, "Fixes all randomness", low=0, high=2**63 - 1, nodes=NODES)
    use_sim_time: bool = setting(
        False, "Keep time by /clock, as a simulator publishes it", nodes=NODES, resumable=True
    )
    learner: str = setting(
        "nsl",
        "The learner. Default: nsl for the paper's plants and a controller alone, else planner",
        choices=tuple(LEARNERS),
    )
    episodes: int | None = setting(None, "End the run after this many", low=1, resumable=True)
    steps: int | None = setting(None, "End the run after this many", low=1, resumable=True)
    successes: int | None = setting(
        None, "End the run after this many goals in a row", low=1, resumable=True
    )
    out: str = setting("", "The run folder. Default: a new one under runs/", resumable=True)
    resume: bool = setting(False, "Go on with the run in `out`", resumable=True)
    from_: str = setting("", "Start from what the run in this folder learned")
    frozen: bool = setting(False, "Neither learn nor explore")
    learning: bool = setting(
        True, "False pauses learning and its schedules, but still explores", live=True
    )
    bounds: dict[str, tuple[float, ...]] = section(
        dict, "[low, high] for the state variable of this name, in place of the plant's", length=2
    )
    baseline: BaselineSettings = section(BaselineSettings, "Your own controller, to start from")
    gym: GymSettings = section(GymSettings, "A Gymnasium task", nodes=_PLANT)
    sarsa: SarsaSettings = section(SarsaSettings, "The learners nsl and framling")
    planner: PlannerSettings = section(PlannerSettings, "The planner")
