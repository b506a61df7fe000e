"""The baseline: the mountain car's loop as one would first write it, with `rclpy.spin`.

It has the same topics, lock-step and equations, in plain numpy, and records nothing.
"""

import itertools
import sys
import time

import numpy as np
import rclpy
from std_msgs.msg import Float64MultiArray

from nsl_ros.loop.plant_side import PlantSide
from nsl_ros.loop.timing import Timing
from nsl_ros.plants.mountain_car import MountainCar


def publisher(node, topic):
    publish = node.create_publisher(Float64MultiArray, topic, 10).publish
    return lambda numbers: publish(Float64MultiArray(data=[float(x) for x in numbers]))


def plant(node, rate):
    """With a rate, it does not wait, and prints how many answers were late."""
    side = PlantSide(MountainCar(), seed=0)
    timing = Timing()
    send_state, send_reward = publisher(node, "state"), publisher(node, "reward")

    def report():
        if side.reward:
            send_reward(side.reward)
        send_state(side.state)

    def hear(message):
        if side.hear_action(tuple(message.data)):
            if rate:
                timing.answered(time.monotonic())
            else:
                step()

    def step():
        side.advance()
        report()

    def tick():
        if timing.steps or side.answered:
            timing.asked(time.monotonic())
            step()
        else:
            report()
        if timing.steps and timing.steps % rate == 0:
            print(timing.missed / timing.steps, flush=True)

    node.create_subscription(Float64MultiArray, "action", hear, 10)
    node.create_timer(*((1 / rate, tick) if rate else (0.1, report)))


class Controller:
    def __init__(self, node, steps):
        self.centres = np.array(
            list(itertools.product([-1.2, -0.35, 0.5], [-0.07, 0, 0.07], [-1, 0, 1]))
        )
        self.sigma = 0.6006 * np.array([0.85, 0.07, 1.0])
        self.weights = np.zeros(27)
        self.random = np.random.default_rng(0)
        self.heard = {"state": [], "reward": []}
        self.key = self.before = self.started = None
        self.steps, self.count = steps, 0
        self.send = publisher(node, "action")
        for topic in self.heard:
            node.create_subscription(Float64MultiArray, topic, self.listener(topic), 10)

    def listener(self, topic):
        def hear(message):
            self.heard[topic] = list(message.data)
            state, reward = self.heard["state"], self.heard["reward"]
            if state and state[:2] != self.key and (state[1] == 0 or state[:2] == reward[:2]):
                self.step(state, reward)
            elif topic == "state" and state[:2] == self.key:
                self.send([*self.key, self.action])

        return hear

    def features(self, state, action):
        units = np.exp(
            -np.sum(((np.append(state, action) - self.centres) / self.sigma) ** 2, axis=1)
        )
        return units / units.sum()

    def step(self, state, reward):
        features = [self.features(state[2:], action) for action in (-1, 0, 1)]
        values = np.array([phi @ self.weights for phi in features])
        odds = np.exp((values - values.max()) / 0.1)
        choice = self.random.choice(3, p=odds / odds.sum())
        if state[1]:
            target = reward[2] + (reward[3] != 1) * 0.99 * values[choice]
            self.weights += 0.2 * (target - self.before @ self.weights) * self.before
        self.key, self.before, self.action = state[:2], features[choice], choice - 1
        self.send([*self.key, self.action])
        self.started = self.started or time.perf_counter()
        self.count += 1
        if self.count == self.steps:
            print(self.steps / (time.perf_counter() - self.started), flush=True)
            sys.exit()


if __name__ == "__main__":
    role, namespace, number = sys.argv[1:]
    rclpy.init()
    node = rclpy.create_node(role, namespace=namespace)
    (plant if role == "plant" else Controller)(node, int(number))
    rclpy.spin(node)
