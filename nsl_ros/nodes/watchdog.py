"""The `watchdog` node: stops the robot if the bridge dies or freezes."""

import collections
import sys
import time

from nsl_ros.nodes import priority
from nsl_ros.nodes.host import Host, run_node
from nsl_ros.nodes.presence import ROBOT_SECONDS, Presence
from nsl_ros.nodes.reporting import ERROR, OK, Diagnostics
from nsl_ros.nodes.robot_port import CommandPublisher
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.watchdog import Watchdog

_DISCOVERY_SECONDS = 1.5
_LOOK_SECONDS = 0.1


def _watch(host: Host) -> None:
    host.keep_deadlines(priority.WATCHDOG)
    settings = host.robot
    timeout = Meaning(settings).task.period + settings.safety.timeout
    command = CommandPublisher(host)
    watchdog = Watchdog(timeout, settings.limits, command.send, time.monotonic)
    # Discovery is not symmetric: a subscriber that this end has matched may learn of it only later.
    matched = collections.deque([0], maxlen=round(_DISCOVERY_SECONDS / _LOOK_SECONDS) + 1)
    host.loop.every(_LOOK_SECONDS, lambda: matched.append(command.listeners))
    digest = settings.digest()
    presence = Presence(host.node, host.loop, "watchdog", ROBOT_SECONDS)
    presence.status = lambda: {
        "phase": watchdog.phase,
        "partner": watchdog.arming,
        "settings": digest,
        "listeners": min(matched),
    }
    presence.on_beat = watchdog.hear
    diagnostics = Diagnostics(host.node)
    cause = f"the bridge has been silent for {timeout:.2f} s: sending the safe command"

    def diagnose() -> None:
        diagnostics.publish(*((ERROR, cause) if watchdog.tripped else (OK, "watching")), {})

    host.loop.every(1.0, diagnose)
    while not watchdog.done:
        host.loop.run_once(watchdog.patience)
        presence.listen()  # after a freeze of its own, news comes first
        if host.interrupted():
            watchdog.leave()
        if watchdog.tick():
            host.log.error(cause)
            diagnose()
    command.await_delivery()


def main() -> int:
    return run_node("watchdog", _watch)


if __name__ == "__main__":
    sys.exit(main())
