"""From a fault to the safe command's arrival at the robot, with the shipped time-outs."""

import os
import random
import signal
import time

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import SetBool

from benchmarks import harness
from benchmarks.harness import nsl_nodes, settings, wait_for

TARGET_MS = 100 + 50  # plus one period
# The learner never chooses 0, so a 0 is the safe command.
SETTINGS = settings(
    signals__theta__topic="joints",
    signals__omega__topic="joints",
    command__topic="commands",
    actions__torque__values="[-1, 1]",
    episode_steps=10**6,
    # This robot never moves, which is not the fault being timed.
    signals__theta__trusted=True,
    signals__omega__trusted=True,
    reset__command="0",
)


def reactions(node, number, trials):
    """Return the seconds that each stop took. With no node, the joint is lost instead."""
    name, nodes = nsl_nodes("robot", "pendulum_robot", "--learner", "nsl", *SETTINGS)
    peer, arrivals, seconds = harness.Peer(name), [], []
    sample = JointState(name=["pendulum"], position=[0.0], velocity=[0.0])
    joints = peer.node.create_publisher(JointState, "joints", 10)
    peer.node.create_timer(0.01, lambda: joints.publish(sample))
    peer.node.create_subscription(
        Float64MultiArray, "commands", lambda m: arrivals.append((time.monotonic(), m.data[0])), 100
    )
    with nodes as program:
        for _ in range(trials):
            wait_for(lambda: peer.call(SetBool, "enable", data=True).success)
            wait_for(lambda: arrivals and arrivals[-1][1])
            time.sleep(random.uniform(0.1, 0.2))
            pid, since = node and program.node_pid(node), len(arrivals)
            upset = time.monotonic()
            os.kill(pid, number) if node else setattr(sample, "name", ["another"])
            stops = wait_for(lambda since=since: [at for at, x in arrivals[since:] if x == 0])
            seconds.append(stops[0] - upset)
            sample.name = ["pendulum"]
            if number == signal.SIGSTOP:
                os.kill(pid, signal.SIGCONT)
    peer.close()
    return seconds


def main():
    with harness.scratch():
        results = {"lost joint": reactions(None, None, 5)}
        for node in ("controller", "bridge", "watchdog"):
            results[f"SIGSTOP {node}"] = reactions(node, signal.SIGSTOP, 5)
            results[f"SIGKILL {node}"] = [reactions(node, signal.SIGKILL, 1)[0] for _ in range(2)]
    for fault, seconds in results.items():
        print(f"{fault}: worst of {len(seconds)}, {1e3 * max(seconds):.0f} ms (target {TARGET_MS})")


if __name__ == "__main__":
    main()
