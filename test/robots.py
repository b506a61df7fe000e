"""A robot over real topics, with a forward controller's parameters. It records what it is sent."""

import time
from pathlib import Path

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import SetBool
from support import NSL, wait_for

# A busy test machine must not look like a fault; the benchmarks measure the real time-outs.
PATIENT = "safety: {timeout: 1.5, missed_answers: 100, clock_timeout: 1.5, response_time: 1.0}"
OVERLAY = f"""\
/**:
  ros__parameters:
    learner: nsl
    signals.theta.topic: joints
    signals.omega.topic: joints
    command.topic: commands
    actions.torque.values: [-1, 1]
    reset: {{command: ["0"], until: ""}}
    {PATIENT}
"""
FILES = ("pendulum_robot", "overlay.yaml")
_STEP = 0.02  # s of its own time for each message, however late that is


class Robot:
    """Each joint's speed lags what is asked. Under effort, a spring keeps it near zero."""

    def __init__(self, ros, start, namespace, kind="effort", **pose):
        Path("overlay.yaml").write_text(OVERLAY)
        Path("patient.yaml").write_text(f"/**:\n  ros__parameters:\n    {PATIENT}\n")
        self.ros, self._start, self.namespace, self._kind = ros, start, namespace, kind
        self.joints = list(pose or ["pendulum"])
        self.position = np.array(list(pose.values()) or [0.1])
        self.speed = np.zeros_like(self.position)
        self.gain, self.frozen = 1.0, False
        self.commands, self.arrivals, self.readings = [], [], []
        ros.node.declare_parameter("joints", self.joints)
        ros.node.declare_parameter("interface_name", kind)
        ros.node.create_subscription(Float64MultiArray, "commands", self._hear, 1000)
        self._publisher = ros.node.create_publisher(JointState, "joints", 10)
        ros.node.create_timer(_STEP, self._advance)

    def nsl(self, *words):
        return self._start(*NSL, *words, "--namespace", self.namespace)

    def enable(self, armed=True):
        return self.ros.call(SetBool, "enable", data=armed)

    def arm(self):
        wait_for(lambda: self.enable().success, "arming")

    def start_pushing(self, *words):
        program = self.nsl("robot", *FILES, "--out", "run", *words)
        self.push()
        return program

    def push(self):
        self.arm()
        wait_for(lambda: self.torques(3) and all(self.torques(3)), "the learner's torques")

    def torques(self, last):
        return [command[0] for command in self.commands[-last:]]

    def await_safe(self):
        wait_for(lambda: self.torques(10) == [0.0] * 10, "the repeated safe command")

    def _hear(self, message):
        self.arrivals.append(time.monotonic())
        self.commands.append(tuple(message.data))

    def _advance(self):
        if self.commands:
            asked = self.gain * np.array(self.commands[-1])
            wanted = {
                "effort": asked - 3 * (self.position - 0.1),
                "velocity": asked,
                "position": 10 * (asked - self.position),
            }[self._kind]
            self.speed = self.speed + 0.4 * (wanted - self.speed)
            self.position = self.position + _STEP * self.speed
        if not (self.frozen and self.readings):
            self.readings.append((self.position.tolist(), self.speed.tolist()))
        position, speed = self.readings[-1]
        # In the other order than the controller's, as nothing promises the same.
        self._publisher.publish(
            JointState(name=self.joints[::-1], position=position[::-1], velocity=speed[::-1])
        )
