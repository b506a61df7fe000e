"""The `watchdog` node: stops the robot if the bridge dies or freezes."""

import sys
import time

from nsl_ros.nodes.host import Host, run_node
from nsl_ros.nodes.presence import ROBOT_SECONDS, Presence
from nsl_ros.nodes.robot_port import CommandTopic
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.watchdog import Watchdog

_TICK_SECONDS = 0.005


def _watch(host: Host) -> None:
    settings = host.settings
    timeout = Meaning(settings).task.period + settings.safety.timeout
    watchdog = Watchdog(timeout, settings.limits, CommandTopic(host).publisher(), time.monotonic)
    presence = Presence(host.node, host.loop, "watchdog", ROBOT_SECONDS)
    presence.status = lambda: {"phase": watchdog.phase, "partner": watchdog.arming}
    presence.on_beat = watchdog.hear
    while not watchdog.done:
        host.loop.run_once(_TICK_SECONDS)
        host.loop.drain(presence.subscription)  # after a freeze of its own, news comes first
        if host.interrupted():
            watchdog.leave()
        if watchdog.tick():
            host.log.error(
                f"the bridge has been silent for {timeout:.2f} s: sending the safe command"
            )


def main() -> int:
    return run_node("watchdog", _watch)


if __name__ == "__main__":
    sys.exit(main())
