"""The `mock` node: a simulated rig that stands in for a ros2_control robot."""

import sys
import time
from typing import Any

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.nodes import priority
from nsl_ros.nodes.host import Host, run_node
from nsl_ros.nodes.messages import RELIABLE
from nsl_ros.nodes.robot_port import CommandTopic, checked_topic, interface
from nsl_ros.plants.rigs.mock import JOINT_STATE
from nsl_ros.robot.mock import make_mock
from nsl_ros.robot.mock_driver import MockDriver
from nsl_ros.task import Vector

_RATE = 200  # Hz


def _simulate(host: Host) -> None:
    settings, node = host.robot, host.node
    if not settings.mock.enabled:
        raise NslError("the mock runs only with mock.enabled, which keeps it off a robot's topics")
    rig = make_mock(settings, np.random.default_rng(host.settings.seed))
    driver = MockDriver(settings, rig)
    host.keep_deadlines(priority.PLANT)
    born = time.monotonic()
    topics = {
        own.topic: JOINT_STATE if own.joint else own.type for own in settings.signals.values()
    }
    messages = {kind: interface(kind)() for kind in topics.values()}
    sources = [
        [
            (node.create_publisher(interface(kind), checked_topic(name), RELIABLE), kind)
            for name, kind in topics.items()
        ]
        for _ in range(2 if settings.mock.fault == "second_source" else 1)
    ]
    clock = node.get_clock()

    def command(values: Vector) -> None:
        rig.advance_to(time.monotonic() - born)
        driver.command(values)

    def report() -> None:
        for sample in driver.advance_to(time.monotonic() - born):
            for kind, message in messages.items():
                rig.write(sample.readings, message, kind)
                message.header.stamp = clock.now().to_msg()
            for publisher, kind in sources[sample.source]:
                publisher.publish(messages[kind])

    def reset(_: object, response: Any) -> Any:
        rig.reset()
        if hasattr(response, "success"):
            response.success = True
        if hasattr(getattr(response, "result", None), "RESULT_OK"):
            response.result.result = response.result.RESULT_OK
        return response

    CommandTopic(host).subscribe(command)
    if settings.reset.service:
        node.create_service(
            interface(settings.reset.service_type, "srv"), settings.reset.service, reset
        )
    host.loop.every(1 / _RATE, report, slack=0)
    warned = False
    while not host.interrupted():
        host.loop.run_once()
        if rig.end_stop_touches and not warned:
            host.log.warning("the rig touched an end stop")
            warned = True


def main() -> int:
    return run_node("mock", _simulate)


if __name__ == "__main__":
    sys.exit(main())
