"""The bridge's modes, as its heartbeat names them."""

import enum


class Mode(enum.Enum):
    DISARMED = "disarmed"  # never armed: it sends nothing at all
    ARMING = "arming"  # waiting for the watchdog to confirm
    ARMED = "armed"
    BRAKING = "braking"
    STOPPED = "stopped"  # it repeats the safe command


MOVING = (Mode.ARMING, Mode.ARMED, Mode.BRAKING)
