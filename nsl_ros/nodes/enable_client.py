"""Calls the bridge's `enable` service, for `nsl arm` and `nsl stop`."""

import os
import time

from std_srvs.srv import SetBool

from nsl_ros.errors import NslError
from nsl_ros.nodes.event_loop import EventLoop
from nsl_ros.nodes.host import ros_node

_TIMEOUT_SECONDS = 10.0


def call_enable(namespace: str, arm: bool) -> str:
    """Return the bridge's answer, or raise its refusal."""
    with ros_node(f"nsl_terminal_{os.getpid()}", [], namespace) as node:
        client = node.create_client(SetBool, "enable")
        poll = EventLoop(node).call(client, SetBool.Request(data=arm))
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while (response := poll()) is None:
            if time.monotonic() > deadline:
                service = node.resolve_service_name("enable")
                raise NslError(
                    f"no bridge answers on {service}; check --namespace and ROS_DOMAIN_ID"
                )
            time.sleep(0.005)
    if not response.success:
        raise NslError(f"not armed: {response.message}")
    return str(response.message)
