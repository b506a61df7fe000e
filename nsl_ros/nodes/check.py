"""What `nsl check` runs: it listens to the robot, and publishes nothing to it."""

import sys
import time
from collections.abc import Iterator

from nsl_ros.errors import NslError, suggest
from nsl_ros.nodes.host import Host, run_node
from nsl_ros.nodes.receivers import Receivers
from nsl_ros.nodes.reset_service import ResetClient
from nsl_ros.nodes.robot_port import CommandTopic, interface, subscribe_to_signals, type_name
from nsl_ros.robot.hardware import Hardware
from nsl_ros.robot.inspection import Finding, Inspection
from nsl_ros.robot.meaning import Meaning
from nsl_ros.robot.signals import Signals
from nsl_ros.task import Vector

_DISCOVERY_SECONDS = 4.0
_LISTEN_SECONDS = 2.0


def _check(host: Host) -> None:
    hardware = Hardware(Meaning(host.robot), send=lambda _: None)
    signals = hardware.signals
    inspection = Inspection(hardware, host.settings.discount)
    reset = ResetClient(host) if host.robot.reset.service else None
    subscribe_to_signals(host, signals, lambda name, x: inspection.note(name, x, time.monotonic()))
    command = CommandTopic(host)
    commands: list[Vector] = []
    command.subscribe(commands.append)
    receivers = Receivers(host, command)
    host.loop.every(0.1, receivers.mismatch)

    deadline = time.monotonic() + _DISCOVERY_SECONDS
    while time.monotonic() < deadline and (
        command.unheard() or not all(inspection.arrivals.values())
    ):
        host.loop.run_once(0.05)
    deadline, started = time.monotonic() + _LISTEN_SECONDS, host.now()
    while time.monotonic() < deadline or receivers.pending:
        if host.interrupted():
            raise NslError("interrupted before the check was done")
        host.loop.run_once(0.05)

    findings = [
        *inspection.findings(host.now()),
        *_silent_topics(host, signals, inspection),
        *_command_topic(host, command, len(commands)),
    ]
    if mismatch := receivers.mismatch():
        findings.append(Finding(*mismatch.split("; ", 1)))
    if reset and not reset.is_offered:
        findings.append(
            Finding(f"nothing offers {reset.name}", "start the simulator, or correct reset.service")
        )
    if host.now() == started:
        findings.append(
            Finding("/clock is not running", "start the simulator, or unset use_sim_time")
        )
    for text, remedy in findings:
        print(f"FAULT {text}\n      remedy: {remedy}" if remedy else f"ok    {text}", flush=True)
    if faults := [finding.text for finding in findings if finding.remedy]:
        raise NslError(f"the robot is not ready: {faults[0]}")
    print("The robot is ready.")
    if not inspection.saw_change:
        print("But no reading changed, so it is either at rest or frozen. `nsl jog` tells which.")


def _remedy(host: Host, topic: str, kind: type, others: str) -> str:
    """Look for what the file meant among the graph's `others`: publishers or subscriptions."""
    list_ends = getattr(host.node, f"get_{others}_info_by_topic")
    types = {
        name: {end.topic_type for end in list_ends(name) if end.node_name != host.node.get_name()}
        for name, _ in host.node.get_topic_names_and_types()
    }
    if wrong := types.get(topic, set()) - {type_name(kind)}:
        return f"it carries {', '.join(sorted(wrong))}, not {type_name(kind)}: correct the file"
    alike = [name for name, kinds in types.items() if type_name(kind) in kinds and name != topic]
    hint = f"; or {suggest(topic, alike)}" if alike else ""
    return f"start the robot's driver and controllers, and check ROS_DOMAIN_ID{hint}"


def _silent_topics(host: Host, signals: Signals, inspection: Inspection) -> Iterator[Finding]:
    for topic, group in signals.by_topic.items():
        if not inspection.arrivals[topic]:
            name, kind = host.topic(topic), interface(group[0].message_type)
            yield Finding(f"nothing is heard on {name}", _remedy(host, name, kind, "publishers"))


def _command_topic(host: Host, command: CommandTopic, heard: int) -> Iterator[Finding]:
    name = host.topic(command.name)
    if unheard := command.unheard():
        yield Finding(unheard, _remedy(host, name, command.type, "subscriptions"))
    else:
        yield Finding(
            f"{name} has a subscriber, which does not prove that its controller is active"
        )
    if heard:
        senders = sorted({end.node_name for end in host.node.get_publishers_info_by_topic(name)})
        yield Finding(f"another sender is live on {name}: {', '.join(senders)}", "stop it first")
    else:
        yield Finding(f"no other sender on {name}")


if __name__ == "__main__":
    sys.exit(run_node("check", _check))
