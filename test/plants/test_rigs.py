import itertools
import math
import os
from pathlib import Path

import numpy as np
import pytest
from support import ROOT

from nsl_ros.plants.rigs.carried_pole import CartPoleRig, FurutaRig
from nsl_ros.plants.rigs.double_pendulum import AcrobotRig, PendulumRig
from nsl_ros.plants.rigs.rig import GRAVITY
from nsl_ros.plants.rigs.wheeled_base import BaseRig

RANDOM = np.random.default_rng(0)
# Recordings of the real rig, by the DFKI RIC Underactuated Robotics Lab. They are not shipped.
RECORDINGS = Path(os.environ.get("NSL_RECORDINGS", ROOT.parent / "shared" / "recordings"))


def test_a_command_arrives_late_and_then_stays_on():
    rig = PendulumRig(RANDOM, delay=0.1)
    rig.command((1.0,))
    rig.advance_to(0.099)
    assert rig.state == [0, 0]
    rig.command((math.nan,))
    rig.command((0.0, 0.0))
    rig.advance_to(60)
    assert rig.state[0] == pytest.approx(math.asin(1 / 2.98), abs=0.01)


@pytest.mark.parametrize("kind", [CartPoleRig, FurutaRig])
def test_a_carried_pole_without_friction_keeps_its_energy(kind):
    rig = kind(RANDOM, friction=0.0)
    rig.end_stop = math.inf

    def energy():
        """Summed over short pieces of the rod."""
        _, angle, speed, spin = rig.state
        r = (np.arange(1000) + 0.5) / 1000 * rig.pole_length
        along = rig.reach * speed + r * spin * math.cos(angle)
        inward = r * math.sin(angle) * speed * rig.turns
        squared = along**2 + inward**2 + (r * spin * math.sin(angle)) ** 2
        pole = rig.pole_mass * np.mean(squared / 2 - GRAVITY * r * math.cos(angle))
        return pole + rig.carrier_inertia * speed**2 / 2

    rig.state = [0.0, 2.5, 1.0, 0.0]
    before = energy()
    rig.advance_to(3.0)
    assert energy() == pytest.approx(before, rel=1e-3)


def test_the_base_drives_in_a_circle():
    rig = BaseRig(RANDOM)
    rig.command((0.2, 1.0))
    rig.advance_to(5.0)
    x, y, yaw = rig.state[:3]
    assert (x, y) == pytest.approx((0.2 * math.sin(yaw), 0.2 * (1 - math.cos(yaw))), abs=1e-4)
    assert yaw == pytest.approx(5.0 - 0.13, abs=1e-3)


def replay_error(recording, friction):
    """The RMS angle error after each 0.1 s of the measured torques."""
    errors = []
    for window in np.array_split(recording, round(recording[-1, 0] / 0.1)):
        rig = AcrobotRig(RANDOM, friction=friction, delay=0.0)
        rig.time, rig.state = window[0, 0], window[0, 1:5].tolist()
        for row, following in itertools.pairwise(window):
            rig.shoulder_torque, rig.input = row[5], (row[6],)
            rig.advance_to(following[0])
        errors.append(rig.state[:2] - window[-1, 1:3])
    return np.sqrt(np.mean(np.square(errors)))


@pytest.mark.parametrize("name", ["acrobot_01.csv", "acrobot_02.csv", "acrobot_05.csv"])
def test_the_acrobot_rig_replays_the_real_one(name):
    if not (RECORDINGS / name).exists():
        pytest.skip("set NSL_RECORDINGS to the folder of the real acrobot's recordings")
    recording = np.loadtxt(RECORDINGS / name, delimiter=",", skiprows=1)
    assert replay_error(recording, friction=1.0) < 0.03 < replay_error(recording, friction=0.0)
