"""The `enable` service and the `estop` topic."""

import math
import time
from typing import Any

from std_msgs.msg import Bool
from std_srvs.srv import SetBool

from nsl_ros.nodes.event_loop import DEFERRED
from nsl_ros.nodes.host import Host
from nsl_ros.nodes.messages import EVERY_QOS
from nsl_ros.nodes.receivers import Receivers
from nsl_ros.nodes.robot_port import CommandPublisher
from nsl_ros.robot.fault import Stop
from nsl_ros.robot.mode import MOVING, Mode
from nsl_ros.robot.supervisor import Supervisor

# A request to arm waits this long for what may clear by itself, such as a peer that is starting.
PATIENCE_SECONDS = 5.0
# Another sender, or a latched emergency stop, takes about this long to be discovered and heard.
_LISTEN_SECONDS = 1.5
# Requests that come this soon after a freeze this long were queued, and may no longer be meant.
_FREEZE_SECONDS = 1.0
_BACKLOG_SECONDS = 1.0


class Arming:
    def __init__(self, host: Host, supervisor: Supervisor, command: CommandPublisher) -> None:
        self._host = host
        self._supervisor = supervisor
        self._command = command
        self._receivers = Receivers(host, command)
        self._born = time.monotonic()
        self._requests: list[tuple[Any, float]] = []
        self._tried = False
        self._tended, self._thawed = math.inf, -math.inf
        self._pressed_at = 0
        self._service = host.node.create_service(SetBool, "enable", self._hear_request)
        for qos in EVERY_QOS:
            host.node.create_subscription(Bool, "estop", self._hear_estop, qos)

    def obstacle(self) -> str:
        if self._host.interrupted():
            return "the bridge is shutting down"
        supervisor = self._supervisor
        mismatch = self._receivers.mismatch()  # first, since its answers take time
        if obstacle := supervisor.obstacle() or self._command.unheard() or mismatch:
            return obstacle
        if supervisor.watchdog_listeners < max(self._command.listeners, 2):
            return f"the watchdog does not yet reach every subscriber of {self._command.name}"
        if self._receivers.pending:
            return "still asking the robot's controller for its joints"
        young = time.monotonic() - self._born < _LISTEN_SECONDS
        return "still listening for other senders" if young else ""

    def tend(self) -> None:
        """Take any new request, and answer those whose fate is known."""
        self._host.loop.serve(self._service)
        now = time.monotonic()
        if now - self._tended > _FREEZE_SECONDS:
            self._thawed = now
        self._tended = now
        if not self._requests:
            return
        supervisor = self._supervisor
        if now - self._thawed < _BACKLOG_SECONDS and supervisor.mode not in MOVING:
            self._answer_all(False, "the bridge has just been frozen; ask again")
        elif supervisor.mode is Mode.ARMED:
            self._answer_all(True, "armed")
        elif supervisor.mode is Mode.ARMING:
            self._tried = True
        elif self._tried:
            self._answer_all(False, str(supervisor.stopped_by))
        elif refusal := supervisor.refusal():
            self._answer_all(False, refusal)
        elif not (obstacle := self.obstacle()):
            supervisor.arm()
            self._tried = True
        elif time.monotonic() > self._requests[0][1] or self._host.interrupted():
            self._answer_all(False, obstacle)

    def _hear_request(self, request: Any, response: Any) -> Any:
        reset = self._supervisor.activity.reset
        if not request.data:
            self._answer_all(False, "a stop was asked for meanwhile")
            self._supervisor.request_stop(Stop("a stop was asked for through `enable`"))
            braking = self._supervisor.mode is Mode.BRAKING
            message = "braking; ask again to cut that short" if braking else "stopped"
            return SetBool.Response(success=True, message=message)
        if reset and reset.awaits_person:
            reset.awaits_person = False
            return SetBool.Response(success=True, message="going on with the next episode")
        self._requests.append((self._host.loop.request_header, time.monotonic() + PATIENCE_SECONDS))
        return DEFERRED

    def _answer_all(self, success: bool, message: str) -> None:
        for header, _ in self._requests:
            response = SetBool.Response(success=success, message=message)
            self._host.loop.respond(self._service, response, header)
        if self._requests and not success:
            self._host.log.warning(f"not armed: {message}")
        self._requests.clear()
        self._tried = False

    def _hear_estop(self, message: Any) -> None:
        # Three subscriptions deliver each message, in any order: an older release must not win.
        sent = self._host.loop.sent_at()
        if message.data and not 0 < sent == self._pressed_at:
            self._pressed_at = sent
            self._supervisor.hear_estop(True)
        elif not message.data and sent >= self._pressed_at:
            self._supervisor.hear_estop(False)
