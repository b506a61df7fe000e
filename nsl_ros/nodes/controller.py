"""The `controller` node: hosts the learner, owns the run folder, and ends the run."""

import functools
import secrets
import sys
import time
from collections.abc import Sequence
from typing import Any

from std_msgs.msg import String

from nsl_ros.errors import NslError
from nsl_ros.loop.controller_side import ControllerSide
from nsl_ros.loop.task_message import decode_task
from nsl_ros.nodes import priority
from nsl_ros.nodes.host import Host, run_node
from nsl_ros.nodes.messages import EVERY_QOS, array_publisher, array_subscription
from nsl_ros.nodes.presence import ROBOT_SECONDS, SIMULATION_SECONDS, Presence
from nsl_ros.nodes.reporting import OK, WARN, Diagnostics
from nsl_ros.nodes.summary import publish_summaries
from nsl_ros.runs.display import report_finished, showing
from nsl_ros.runs.run import Run
from nsl_ros.task import Task, Vector

# States that come closer together than this are from a plant that runs flat out.
_FLAT_OUT_SECONDS = 0.0006


class ControllerNode:
    def __init__(self, host: Host) -> None:
        node = host.node
        self._host = host
        self._task: Task | None = None
        self._description = ""
        self._run: Run | None = None
        self._side: ControllerSide | None = None
        self._learning = host.settings.learning
        self._digest = host.robot.digest()
        self._ending = False
        self._awaited_episode = 0
        self._rewind_token = float(secrets.randbits(52))
        self._heard_at = self._interval = 0.0
        self._presence = Presence(node, host.loop, "controller", SIMULATION_SECONDS)
        self._presence.status = self._status
        for qos in EVERY_QOS:
            node.create_subscription(String, "task", self._hear_task, qos)
        self._signals = array_subscription(node, "signals", self._hear_signals)
        self._rewards = array_subscription(node, "reward", self._hear_reward)
        self._states = array_subscription(node, "state", self._hear_state)
        self._answer = array_publisher(node, "action")
        self._rewind = array_publisher(node, "rewind")
        host.on_change["learning"] = self._set_learning
        host.warn_of_silence(lambda: self._run and self._run.progress.steps, self._complaint)

    def run(self) -> None:
        host = self._host
        while not (self._task and self._presence.settled):
            if host.interrupted():
                return
            host.loop.run_once(0.01)
        task = self._task
        with showing(Run(host.request, task), host.log.warning) as run:
            try:
                self._attach(run, task)
                while not run.finished and not host.interrupted():
                    flat_out = self._interval < _FLAT_OUT_SECONDS and task.lock_step
                    if not (flat_out and host.loop.spin(self._states)):
                        host.loop.run_once()
            finally:
                self._ending = True  # tell a robot now: saving may take a while
                self._presence.beat()
                host.give_way()

    def _attach(self, run: Run, task: Task) -> None:
        run.learning = self._learning
        self._run = run
        self._side = ControllerSide(task, run, self._answer, time.monotonic)
        self._awaited_episode = run.progress.episodes + 1 if task.replayable else 0
        if not task.lock_step:
            self._host.keep_deadlines(priority.CONTROLLER)
            self._presence.timer.period = ROBOT_SECONDS
        self._host.loop.every(0.2, run.check_recorder)
        publish_summaries(self._host, run)
        self._host.loop.every(1.0, functools.partial(_report, Diagnostics(self._host.node), run))

    def _status(self) -> dict[str, Any]:
        if not (self._run and self._task):
            return {"phase": "waiting"}
        folder = self._run.folder.absolute() if self._run.folder else ""
        phase = "ending" if self._ending else "ready"
        return {
            "phase": phase,
            "partner": self._task.instance,
            "settings": self._digest,
            "note": str(folder),
            "discount": None if self._run.settings.frozen else self._run.learner.discount,
        }

    def _hear_task(self, message: Any) -> None:
        if message.data == self._description:
            return
        self._presence.listen()
        if self._task and self._presence.hears(self._task.instance):
            return  # from a rival, which will leave once it hears the plant that we have
        task, before = decode_task(message.data), self._task
        self._task, self._description = task, message.data
        if self._side and before:
            if difference := task.difference(before) or _change_of_terms(task, before):
                raise NslError(
                    f"the plant is no longer the one that this run began with: {difference}"
                )
            if task.instance != before.instance:
                self._host.log.warning("the plant has restarted; its open episode is aborted")
                self._side.restart()

    def _hear_signals(self, message: Vector) -> None:
        if self._side:
            self._side.hear_signals(message)

    def _hear_reward(self, message: Vector) -> None:
        if self._side and not self._awaited_episode:
            self._side.hear_reward(message)

    def _hear_state(self, message: Vector) -> None:
        now = time.monotonic()
        self._heard_at, self._interval = now, now - self._heard_at
        if not (self._side and self._task):
            return
        if self._awaited_episode:
            if message[:2] != (self._awaited_episode, 0):
                self._rewind((self._rewind_token, self._awaited_episode))
                return
            self._awaited_episode = 0
        # These were sent first, and may have come since the loop last looked.
        if self._task.signals:
            self._host.loop.drain(self._signals)
        self._host.loop.take(self._rewards)
        self._side.hear_state(message)

    def _set_learning(self, learning: bool) -> None:
        self._learning = learning
        if self._run:
            self._run.learning = learning

    def _complaint(self) -> str:
        topic = self._host.topic
        if not self._task:
            return f"waiting for a plant to describe itself on {topic('task')}"
        if self._presence.hears(self._task.instance):
            return ""  # it says for itself why it stands still
        if time.monotonic() - self._heard_at < 1:
            return f"states arrive, but no step is complete: is each reward on {topic('reward')}?"
        slow = time.monotonic() - self._heard_at < 2 * self._task.period
        return "" if slow else f"waiting for the plant on {topic('state')}"


def _report(diagnostics: Diagnostics, run: Run) -> None:
    concerns = run.learner.concerns
    doing = "frozen" if run.settings.frozen else "learning"
    diagnostics.publish(WARN if concerns else OK, "; ".join(concerns) or doing, {})


def _change_of_terms(task: Task, before: Task) -> str:
    terms = ("lock_step", "signals", "formulas")
    return next((f"its {t} changed" for t in terms if getattr(task, t) != getattr(before, t)), "")


def _serve(host: Host) -> None:
    if not report_finished(host.request):
        ControllerNode(host).run()


def main(argv: Sequence[str] | None = None) -> int:
    return run_node("controller", _serve, argv)


if __name__ == "__main__":
    sys.exit(main())
