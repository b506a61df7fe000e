"""The controller's side of the viewer: a summary of the run, and plain numbers to plot."""

import math
from collections.abc import Callable
from typing import Any

from std_msgs.msg import Float64, Float64MultiArray, String

from nsl_ros.nodes.cdr import pack, pack_number
from nsl_ros.nodes.host import Host
from nsl_ros.nodes.messages import BEST_EFFORT, LATCHED, RELIABLE
from nsl_ros.runs.run import Run
from nsl_ros.settings.declared import Settings
from nsl_ros.task import Task
from nsl_ros.views.summary import Introduction, summarise

RUN_TOPIC = "learner/run"
SUMMARY_TOPIC = "learner/summary"
_RATE = 30


def publish_summaries(host: Host, run: Run) -> None:
    """Publish from the control thread. Nothing here waits for a listener."""
    joint_states = may_publish_joint_states(run.task, run.settings, host.request.namespace)
    introduction = Introduction.of(run, joint_states)
    host.node.create_publisher(String, RUN_TOPIC, LATCHED).publish(
        String(data=introduction.encode())
    )
    host.loop.every(1 / _RATE, Summaries(host.node, run).publish)


class Summaries:
    def __init__(self, node: Any, run: Run) -> None:
        self._run = run
        self._summary = node.create_publisher(Float64MultiArray, SUMMARY_TOPIC, BEST_EFFORT)
        self._td_error, self._temperature, self._episode_return = (
            _number_publisher(node, topic)
            for topic in ("td_error", "temperature", "episode_return")
        )
        self._steps, self._episodes = run.progress.steps, run.progress.episodes
        self._idle_calls = 0

    def publish(self) -> None:
        run, progress = self._run, self._run.progress
        stepped, self._steps = progress.steps != self._steps, progress.steps
        self._idle_calls = 0 if stepped else self._idle_calls + 1
        # While the plant stands still, once a second is enough for a viewer that starts late.
        if self._idle_calls % _RATE == 0 and (numbers := summarise(run)):
            self._summary.publish(pack(numbers))
        if stepped:
            self._td_error(run.learner.td_error)
            self._temperature(run.learner.temperature)
        if progress.episodes != self._episodes:
            self._episodes = progress.episodes
            self._episode_return(run.recent[-1].total_reward)


def _number_publisher(node: Any, topic: str) -> Callable[[float], None]:
    publisher = node.create_publisher(Float64, f"learner/{topic}", RELIABLE)

    def publish(number: float) -> None:
        if not math.isnan(number):  # a learner that has no such number
            publisher.publish(pack_number(number))

    return publish


def may_publish_joint_states(task: Task, settings: Settings, namespace: str) -> bool:
    """Only for a simulation of ours, and never where a robot's controller could be listening."""
    # A relative topic in a robot's file lies in this same namespace.
    inside = f"{namespace.rstrip('/')}/joint_states"
    robots = {own.topic for own in settings.robot.signals.values()} | {"/joint_states"}
    return task.simulated and not robots & {"joint_states", inside}
