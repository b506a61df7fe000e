import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nsl_ros.plants.acrobot import BODY, Acrobot
from nsl_ros.plants.mountain_car import MountainCar
from nsl_ros.task import Outcome

forces = st.sampled_from([-1.0, 0.0, 1.0])
angles = st.floats(-math.pi, math.pi)


def gymnasium_env(name):
    env = pytest.importorskip("gymnasium").make(name).unwrapped
    env.reset(seed=0)
    return env


@given(st.floats(-1.2, 0.499), st.floats(-0.07, 0.07), forces)
def test_the_car_matches_gymnasium(x, v, force):
    env, car = gymnasium_env("MountainCar-v0"), MountainCar()
    env.state = car.state = (x, v)
    terminated = env.step(int(force) + 1)[2]
    state, reward, outcome = car.step((force,))
    # The paper's track ends at the goal, and pays +1 there.
    assert state == pytest.approx((min(env.state[0], 0.5), env.state[1]), abs=1e-12)
    assert (reward, outcome) == ((1, Outcome.GOAL) if terminated else (-1, Outcome.RUNNING))


def test_the_left_wall_stops_the_car():
    car = MountainCar()
    car.state = (-1.19, -0.07)
    assert car.step((-1.0,))[0] == (-1.2, 0.0)


def test_the_car_starts_anywhere():
    car, random = MountainCar(), np.random.default_rng(0)
    starts = np.array([car.reset(random) for _ in range(2000)])
    assert starts.min(axis=0) == pytest.approx([-1.2, -0.07], rel=0.02)
    assert starts.max(axis=0) == pytest.approx([0.5, 0.07], rel=0.02)


@given(angles, angles, st.floats(-4, 4), st.floats(-8, 8), forces)
def test_the_acrobot_matches_gymnasium_at_the_papers_step(theta1, theta2, omega1, omega2, torque):
    env, acrobot = gymnasium_env("Acrobot-v1"), Acrobot()
    env.dt = 0.05
    env.state = acrobot.state = (theta1, theta2, omega1, omega2)
    terminated = [env.step(int(torque) + 1)[2] for _ in range(4)][-1]
    state, _, outcome = acrobot.step((torque,))
    assert np.exp(1j * np.array(state[:2])) == pytest.approx(np.exp(1j * env.state[:2]), abs=1e-9)
    assert state[2:] == pytest.approx(env.state[2:], abs=1e-9)
    assert (outcome is Outcome.GOAL) == terminated


def energy(theta1, theta2, omega1, omega2):
    """From the speeds of the two centres of mass, independently of the equations of motion."""
    along1, along2 = np.exp(1j * theta1), np.exp(1j * (theta1 + theta2))
    speeds = abs(0.5 * omega1), abs(omega1 * along1 + 0.5 * (omega1 + omega2) * along2)
    kinetic = (speeds[0] ** 2 + speeds[1] ** 2 + omega1**2 + (omega1 + omega2) ** 2) / 2
    return kinetic - BODY.gravity * (1.5 * along1.real + 0.5 * along2.real)


def test_the_unforced_acrobot_keeps_its_energy():
    acrobot = Acrobot()
    acrobot.state = (1.5, -0.7, 0.5, 1.0)
    first = energy(*acrobot.state)
    energies = [energy(*acrobot.step((0.0,))[0]) for _ in range(200)]
    assert max(abs(e - first) for e in energies) < 0.002 * (first - energy(0, 0, 0, 0))
