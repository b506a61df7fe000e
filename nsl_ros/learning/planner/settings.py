"""The planner's settings. The defaults are meant for every task."""

import dataclasses

from nsl_ros.declare import setting


@dataclasses.dataclass(frozen=True)
class PlannerSettings:
    solver: str = setting(
        "auto",
        "How the model is solved: on a grid, which searches everywhere but holds few variables, "
        "or by gradients. Left at auto, the planner chooses.",
        choices=("auto", "grid", "gradient"),
    )
    effort: float = setting(
        1.0,
        "Scales the value grid or the number of gradient updates, and so the time of a replan. "
        "Lower it on a slow computer.",
        low=0.01,
        high=8.0,
    )
    curiosity: float = setting(
        1.0,
        "Scales the pull toward states not yet visited, and the noise on actions, while learning. "
        "At 0 a goal that no reward points to is found only by luck.",
        low=0.0,
        high=10.0,
    )
    look_ahead: int = setting(
        4,
        "The most steps that the grid solver searches through the model before each action. "
        "Each adds about 0.1 ms to an answer.",
        unit="steps",
        low=1,
        high=32,
    )
    memory: int = setting(
        6000,
        "The most transitions that the model is fitted to. Beyond it the most redundant ones are "
        "forgotten, so that a replan costs no more.",
        unit="transitions",
        low=200,
        high=50_000,
    )
