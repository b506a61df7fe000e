"""The `plant` node: a simulation, in real time, at a multiple of it, or flat out."""

import math
import sys
import time

from nsl_ros.errors import NslError
from nsl_ros.loop.plant_side import PlantSide
from nsl_ros.nodes.host import Host, run_node
from nsl_ros.nodes.messages import array_subscription
from nsl_ros.nodes.plant_port import PlantPort
from nsl_ros.nodes.presence import SIMULATION_SECONDS, Presence
from nsl_ros.runs.train import simulation
from nsl_ros.task import Vector

# An unanswered step is repeated after the first of these, then ever less often down to the second.
_REPEAT_SECONDS = (0.01, 0.1)


class PlantNode:
    def __init__(self, host: Host, side: PlantSide) -> None:
        self._host = host
        self._side = side
        self._clock = host.now if host.settings.use_sim_time else time.monotonic
        self._due = self._repeat_at = self._patience = 0.0
        self._rewind_token: float | None = None
        # Launched with a controller, even a plant that does not wait gives it time to start.
        self._waits = side.task.lock_step or bool(host.launcher)
        self._set_speed(host.settings.speed)
        host.on_change["speed"] = self._set_speed
        presence = Presence(host.node, host.loop, "plant", SIMULATION_SECONDS)
        self._port = PlantPort(host, presence, side.task, side.hear_action)
        array_subscription(host.node, "rewind", self._hear_rewind)
        host.warn_of_silence(lambda: side.count.key, self._complaint)

    def run(self) -> None:
        host, side = self._host, self._side
        self._port.open()
        self._send(timed=False)  # its answer waits for the controller to start
        while not host.interrupted():
            early = self._due - self._clock()
            if early > self._interval:  # the clock went back, or the speed went up
                self._due -= early - self._interval
            if self._waits and not side.answered:
                if self._interval or not host.loop.spin(self._port.actions):
                    self._await_answer()
            elif early > 0:
                host.loop.run_once(math.inf if host.settings.use_sim_time else early)
            else:
                self._waits = side.task.lock_step
                if not side.answered:
                    host.loop.drain(self._port.actions)
                side.advance()
                self._send()

    def _send(self, timed: bool = True) -> None:
        side = self._side
        self._port.send(side.signals, side.reward, side.state, timed)
        # Steps keep to their schedule, but never come in a burst to make up for a delay.
        self._due = max(self._due + self._interval, self._clock() + 0.75 * self._interval)
        self._patience = _REPEAT_SECONDS[0]
        self._repeat_at = time.monotonic() + self._patience

    def _await_answer(self) -> None:
        side = self._side
        self._host.loop.run_once(self._repeat_at - time.monotonic())
        if not side.answered and time.monotonic() >= self._repeat_at:
            self._port.send(side.signals, side.reward, side.state)
            self._patience = min(2 * self._patience, _REPEAT_SECONDS[1])
            self._repeat_at = time.monotonic() + self._patience

    def _set_speed(self, speed: float) -> None:
        if math.isinf(speed) and not self._side.task.lock_step:
            raise NslError("speed max needs lock_step; a plant that does not wait needs a number")
        self._interval = self._side.task.period / speed

    def _hear_rewind(self, message: Vector) -> None:
        """A controller that has just started asks, once, for the episode that it is at."""
        sound = len(message) == 2 and 1 <= message[1] < 2**53
        if sound and self._side.task.replayable and message[0] != self._rewind_token:
            self._rewind_token = message[0]
            self._side.start(int(message[1]))
            self._send()

    def _complaint(self) -> str:
        if self._waits and not self._side.answered:
            return f"waiting for an answer on {self._host.topic('action')}"
        return "waiting for /clock to run" if self._host.settings.use_sim_time else ""


def _serve(host: Host) -> None:
    with simulation(host.settings, host.settings.lock_step) as side:
        PlantNode(host, side).run()


def main() -> int:
    return run_node("plant", _serve)


if __name__ == "__main__":
    sys.exit(main())
