"""The settings that NSL and its baseline share, and the defaults that depend on the task."""

import dataclasses

from nsl_ros.declare import setting
from nsl_ros.errors import NslError
from nsl_ros.learning.sarsa.rbf import HALF_HEIGHT_WIDTH
from nsl_ros.task import Task

MAX_WEIGHTS = 100_000
PAPER_PLANTS = ("mountain_car", "acrobot")
PAPER_TEMPERATURE, PAPER_STEP_SIZE, PAPER_CENTRES = 1.0, 0.2, (3,)
_REPLAY, _WIDTH = 16, 0.85
_NEED_REPLAY = ("trace_decay", "smoothing", "optimism", "persistence", "averaging", "fit_inputs")


@dataclasses.dataclass(frozen=True)
class SarsaSettings:
    temperature: float | None = setting(
        None,
        "T0, where the softmax temperature starts; 0 is greedy. "
        "Default: 1, or with replay a temperature that follows the gaps between the values",
        unit="reward",
        low=0,
    )
    step_size: float | None = setting(
        None,
        "η0, where the step size of the paper's update starts. "
        "Default: 0.2, or with replay no such update",
        above=0,
    )
    centres: tuple[int, ...] = setting(
        (),
        "Centres on each input: one number for all, or one for each state and action variable. "
        f"The network may have {MAX_WEIGHTS:,} weights. Default: 3, or with replay what suits the "
        "task's size",
        low=1,
        high=1000,
    )
    width: float | None = setting(
        None,
        f"σ of each unit. Default: neighbours cross at half height, or with replay {_WIDTH}",
        unit="spacings",
        low=1e-6,
        high=100,
    )
    restart_after: int = setting(
        0, "After this episode η returns to η0 and T to T0 / 4; 0 for never", unit="episodes", low=0
    )
    replay: int | None = setting(
        None,
        "Remembered steps to learn from for each new one; 0 is the paper's method. Default: 0 on "
        f"the paper's plants or if step_size or restart_after is set, else {_REPLAY}",
        low=0,
        high=1024,
    )
    trace_decay: float = setting(0.8, "With replay: λ of the traces; 0 for none", low=0, high=1)
    smoothing: float = setting(
        0.5,
        "With replay: how far an update spreads to other units; 0 for not at all",
        unit="ranges",
        low=0,
        high=100,
    )
    optimism: float = setting(
        0.5,
        "With replay: how much more than the best reward so far the untried is first taken to pay",
        unit="its lead over the mean",
        low=0,
        high=100,
    )
    persistence: float = setting(
        10.0,
        "With replay: how long a draw of exploring noise first lasts; 0 draws at every step",
        unit="beats",
        low=0,
    )
    averaging: int = setting(
        100, "With replay: the greedy policy averages the weights over this many updates", low=1
    )
    fit_inputs: bool = setting(
        True, "With replay: fit each input's range to the data, and join cosines with their sines"
    )

    def replay_on(self, task: Task) -> int:
        """Return `replay`. Whoever tunes the paper's update or its schedules means its method."""
        if self.replay is not None:
            return self.replay
        is_tuned = self.step_size is not None or self.restart_after
        return 0 if is_tuned or task.name in PAPER_PLANTS else _REPLAY

    def completed(self, task: Task) -> "SarsaSettings":
        """Return these with their defaults. What is then still unset follows the task's data."""
        if replay := self.replay_on(task):
            return dataclasses.replace(self, replay=replay, width=self.width or _WIDTH)
        for name in _NEED_REPLAY:
            if getattr(self, name) != getattr(SarsaSettings, name):
                raise NslError(
                    f"sarsa.{name} does nothing to the paper's method; set sarsa.replay={_REPLAY}"
                )
        return dataclasses.replace(
            self,
            replay=0,
            temperature=PAPER_TEMPERATURE if self.temperature is None else self.temperature,
            step_size=self.step_size or PAPER_STEP_SIZE,
            centres=self.centres or PAPER_CENTRES,
            width=self.width or HALF_HEIGHT_WIDTH,
        )
