"""The bridge as `nsl jog` runs it: with no controller, and a script in place of episodes."""

import functools
import sys
import time

from nsl_ros.errors import NslError
from nsl_ros.nodes.bridge import BridgeNode
from nsl_ros.nodes.host import Host, run_node
from nsl_ros.robot.activity import Activity
from nsl_ros.robot.fault import Stop
from nsl_ros.robot.jog import Jog
from nsl_ros.robot.mode import Mode
from nsl_ros.robot.reset import ResetService

_READY_SECONDS = 10.0


class _JogNode(BridgeNode):
    peers = ("watchdog",)

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._give_up = time.monotonic() + _READY_SECONDS

    def make_activity(self, service: ResetService | None) -> Activity:
        return Jog(self.hardware, functools.partial(print, flush=True), service)

    def advise(self) -> None:
        mode = self.supervisor.mode
        if mode is Mode.STOPPED:
            self.host.interrupted.heard = True
        elif mode is Mode.DISARMED and not (obstacle := self.arming.obstacle()):
            self.supervisor.arm()
        elif mode is Mode.DISARMED and time.monotonic() > self._give_up:
            raise NslError(f"the robot is not ready: {obstacle}")


def _jog(host: Host) -> int:
    node = _JogNode(host)
    node.run()
    return int(not isinstance(node.supervisor.stopped_by, Stop))


if __name__ == "__main__":
    sys.exit(run_node("bridge", _jog))
