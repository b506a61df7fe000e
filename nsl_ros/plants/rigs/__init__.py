"""Simulated hardware, with friction, noise and delay, to rehearse on."""

from nsl_ros.plants.rigs.carried_pole import CartPoleRig, FurutaRig
from nsl_ros.plants.rigs.double_pendulum import AcrobotRig, PendulumRig
from nsl_ros.plants.rigs.rig import Rig
from nsl_ros.plants.rigs.wheeled_base import BaseRig

RIGS: dict[str, type[Rig]] = {
    rig.name: rig for rig in (PendulumRig, CartPoleRig, FurutaRig, AcrobotRig, BaseRig)
}
