"""The settings that describe a robot and its task."""

import dataclasses
import hashlib
from typing import Any

from nsl_ros.declare import section, setting
from nsl_ros.robot.mock_settings import MockSettings
from nsl_ros.robot.shorthand.settings import JointsSettings, LinkSettings, TargetSettings

ROBOT = ("bridge", "watchdog", "plant", "mock")
TWIST_FIELDS = tuple(f"{part}.{axis}" for part in ("linear", "angular") for axis in "xyz")
_RESPONSE_SECONDS = 0.35


@dataclasses.dataclass(frozen=True)
class SignalSettings:
    topic: str = setting("/joint_states", "The topic to read")
    joint: str = setting("", "The joint to look up by name, if the topic carries JointState")
    type: str = setting("", "Otherwise the message type, such as nav_msgs/msg/Odometry")
    field: str = setting(
        "position",
        "A joint's position, velocity or effort; or a path such as pose.pose.position.x or data[0]",
    )
    take: str = setting(
        "value",
        "The number itself, the yaw of a quaternion, or the least valid one of a scan's ranges",
        choices=("value", "yaw", "least_range"),
    )
    differentiate: bool = setting(False, "Estimate how fast the field changes, per second")
    angle: bool = setting(
        False, "The field wraps around. A yaw need not say so, nor a joint that shows it in radians"
    )
    turn: float | None = setting(
        None, "Where it wraps, if not at 2π: 360 for degrees, say", above=0, resumable=True
    )
    trusted: bool = setting(
        False, "Leave it out of the checks for readings that cannot be true", resumable=True
    )
    max_age: float | None = setting(
        None,
        "An older sample stops the robot. Default: the period plus `safety.timeout`",
        unit="s",
        above=0,
    )
    use_stamp: bool = setting(
        True, "Count age from the header stamp; false counts from arrival, for a clock of its own"
    )


@dataclasses.dataclass(frozen=True)
class StateSettings:
    formula: str = setting("", "Its value. Default: the signal of the same name")
    angle: bool = setting(False, "Wrap it to ±π")
    low: float | None = setting(
        None, "Its least likely value; `nsl` needs it, the planner does not"
    )
    high: float | None = setting(None, "Its greatest likely value")


@dataclasses.dataclass(frozen=True)
class ActionSettings:
    low: float | None = setting(None, "The least command that is ever sent. Required")
    high: float | None = setting(None, "The greatest command that is ever sent. Required")
    values: tuple[float, ...] = setting((), "Let the learner choose among these only")
    max_rate: float | None = setting(
        None,
        "The fastest that the command may change. Required for positions",
        unit="per s",
        above=0,
        resumable=True,
    )
    safe: float = setting(0.0, "The command that stops it. A position holds its pose instead")
    joint: str = setting(
        "", "The one of `command.joints` that it drives. Default: its own name", resumable=True
    )
    position: str = setting("", "For position commands: the signal to hold when the robot stops")
    field: str = setting("", "For twists: the component that it sets", choices=("", *TWIST_FIELDS))


@dataclasses.dataclass(frozen=True)
class CommandSettings:
    topic: str = setting("", "Where commands go. Required")
    kind: str = setting(
        "",
        "Required. The first three are a Float64MultiArray, and a trajectory a JointTrajectory",
        choices=("", "effort", "velocity", "position", "trajectory", "twist", "twist_stamped"),
    )
    joints: tuple[str, ...] = setting(
        (),
        "The controller's joints, in its order. Required for an array of several actions",
        resumable=True,
    )
    frame: str = setting("base_link", "The frame of a stamped twist")

    @property
    def interface(self) -> str:
        """What the numbers of a command are, whichever message carries them."""
        return {"trajectory": "position", "twist_stamped": "twist"}.get(self.kind, self.kind)


@dataclasses.dataclass(frozen=True)
class ResetSettings:
    command: tuple[str, ...] = setting(
        (), "A formula for each action, applied while it resets. Default: the safe command"
    )
    until: str = setting("", "The condition that ends the reset")
    timeout: float = setting(30.0, "A longer reset stops the robot", unit="s", above=0)
    manual: bool = setting(False, "Wait, without time-out, until a person arms it again")
    service: str = setting("", "A service to call first, such as a simulator's")
    service_type: str = setting("std_srvs/srv/Empty", "Its type")
    request: str = setting("", "Its request, in quotes, as `ros2 service call` takes it")
    wait: float = setting(
        0.0, "The least time that a reset takes, after any service", unit="s", low=0
    )


@dataclasses.dataclass(frozen=True)
class GuardSettings:
    when: str = setting("", "The condition on which the guard overrides the learner")
    command: tuple[str, ...] = setting(
        (), "A braking formula for each action; faults use it too", resumable=True
    )
    until: str = setting("", "The condition that ends the braking. Default: `when` is false")
    timeout: float = setting(
        1.0, "Braking for longer counts as a failure to hold", unit="s", above=0
    )
    strikes: int = setting(3, "This many failures to hold, in a row, disarm", low=1)
    still: str = setting(
        "",
        "After a fault, it brakes until this says that the robot will not coast. Default: `until`",
        resumable=True,
    )
    stop_timeout: float = setting(
        5.0,
        "After a fault, it brakes for no longer than this",
        unit="s",
        above=0,
        high=20,
        resumable=True,
    )


@dataclasses.dataclass(frozen=True)
class SafetySettings:
    timeout: float = setting(
        0.08, "Silence for a period plus this stops the robot", unit="s", above=0, high=10
    )
    proof: bool | None = setting(
        None,
        "Nudge the robot as it is armed, to prove its brake. Default: true, unless a baseline "
        "may be holding it up",
    )
    missed_answers: int = setting(
        10, "This many steps in a row without an answer stop it", unit="steps", low=1
    )
    clock_timeout: float = setting(
        0.5, "A simulated clock that stands for this long stops it", unit="s", above=0
    )
    response_time: float | None = setting(
        None,
        "A strong push must show in the signals within this. Default: 0.35 s, or two periods",
        unit="s",
        low=0.1,
        high=3600,
    )


def _value(default: Any, description: str, **rule: Any) -> Any:
    return setting(default, description, nodes=ROBOT, **rule)


def _section(kind: type, description: str, **rule: Any) -> Any:
    return section(kind, description, nodes=ROBOT, **rule)


@dataclasses.dataclass(frozen=True)
class RobotSettings:
    period: float | None = _value(
        None, "The control period. Required", unit="s", low=0.001, high=60
    )
    episode_steps: int | None = _value(
        None, "An episode times out after this many steps. Default: the plant's own", low=1
    )
    episodic: bool = _value(True, "False runs a frozen policy with no episodes or resets")
    joints: JointsSettings = _section(
        JointsSettings, "An arm's joints, listed once in place of their signals, limits and reset"
    )
    links: dict[str, LinkSettings] = _section(dict, "A point on the robot, for formulas to use")
    target: TargetSettings = _section(TargetSettings, "A point to reach")
    signals: dict[str, SignalSettings] = _section(dict, "Numbers read from the robot's topics")
    draw: dict[str, str] = _section(
        dict, "A formula worked out once, as each episode starts; it may use uniform(low, high)"
    )
    define: dict[str, str] = _section(dict, "A formula that others can use by name")
    state: dict[str, StateSettings] = _section(dict, "What the learner sees, in this order")
    actions: dict[str, ActionSettings] = _section(dict, "What it commands")
    command: CommandSettings = _section(CommandSettings, "How commands reach the robot")
    reward: str = _value("", "The formula for each step's reward. Required")
    goal: str = _value("", "The condition that ends an episode well")
    goal_reward: str = _value("", "The reward for that step. Default: `reward`")
    failure: str = _value("", "The condition that ends an episode badly")
    failure_reward: str = _value(
        "", "The reward for that step. Required with `failure`, `guard` or `stop_when`"
    )
    stop_when: dict[str, str] = _section(
        dict, "A hard limit: this condition records a failure and stops the robot"
    )
    rest: str = _value(
        "", "The pose that must hold to arm, at first and after signals were lost", resumable=True
    )
    reset: ResetSettings = _section(ResetSettings, "What happens between episodes", resumable=True)
    guard: GuardSettings = _section(
        GuardSettings, "Braking, where no force does not mean no motion"
    )
    safety: SafetySettings = _section(
        SafetySettings, "When silence, or no response, stops the robot", resumable=True
    )
    mock: MockSettings = _section(MockSettings, "The simulated rig")
    jog_power: float = _value(
        0.3, "The share of the limits that `nsl jog` may use", above=0, high=1, resumable=True
    )

    def __post_init__(self) -> None:
        """Tools sort a file's keys, so the actions take their order from `command.joints`."""
        joints = self.command.joints
        if all(self.joint_of(name) in joints for name in self.actions):
            names = sorted(self.actions, key=lambda name: joints.index(self.joint_of(name)))
            object.__setattr__(self, "actions", {name: self.actions[name] for name in names})

    def joint_of(self, action: str) -> str:
        """Return the joint that an action drives, as far as the file says."""
        own, joints = self.actions[action], self.command.joints
        measured = self.signals[own.position].joint if own.position in self.signals else ""
        if own.joint or action in joints:
            return own.joint or action
        return joints[0] if len(joints) == len(self.actions) == 1 else measured or action

    def digest(self) -> str:
        """Equal for nodes that were given the same robot; "" for one that was given none."""
        names = [field.name for field in dataclasses.fields(RobotSettings)]
        values = [getattr(self, name) for name in names if name not in ("mock", "jog_power")]
        text = repr([*values, self.mock.enabled]).encode(errors="backslashreplace")
        return hashlib.sha256(text).hexdigest()[:12] if self.signals else ""

    @property
    def limits(self) -> list[tuple[float, float]]:
        """Each action's least and greatest command."""
        return [(action.low or 0.0, action.high or 0.0) for action in self.actions.values()]

    @property
    def response_time(self) -> float:
        return self.safety.response_time or max(_RESPONSE_SECONDS, 2 * (self.period or 0.0))
