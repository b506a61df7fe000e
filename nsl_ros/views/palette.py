"""Colours, as red, green, blue and alpha from 0 to 1."""

import numpy as np
from numpy.typing import ArrayLike

from nsl_ros.task import Array


def _rgba(code: str) -> Array:
    return np.array([byte / 255 for byte in bytes.fromhex(f"{code}ff")])


PANEL = _rgba("1c2431")
GRID = _rgba("344052")
MUTED = _rgba("8d9aad")
INK = _rgba("eef2f7")
STEEL = _rgba("c3cdda")
GROUND = _rgba("2f6f62")
BODY = _rgba("ffd166")
TRAIL = _rgba("7cc7ff")
GOAL = _rgba("4fd68f")
DANGER = _rgba("f0605d")
POSITIVE = _rgba("ff8a3d")
NEGATIVE = _rgba("f07cf0")
# From the lowest value to the highest. It leaves warm colours to the actions drawn on top.
VALUES = np.array([_rgba(c) for c in ("22225e", "2b4c9b", "2a80ab", "35b0ab", "8fdcb4", "e4f6d5")])


def of_value(shares: Array) -> Array:
    stops = np.linspace(0, 1, len(VALUES))
    return np.stack([np.interp(shares, stops, channel) for channel in VALUES.T], axis=-1)


def of_push(push: ArrayLike) -> Array:
    return np.where(np.asarray(push)[..., None] > 0, POSITIVE, NEGATIVE)


def fading(colour: Array, count: int) -> Array:
    """Return a colour for each point of a trail, from nearly clear to solid."""
    colours = np.tile(colour, (count, 1))
    colours[:, 3] = np.linspace(0.02, 0.95, count + 1)[1:]
    return colours


def shaded(colour: Array, light: Array) -> Array:
    """Darken one colour, or one for each point, by each point's share of the light."""
    shades: Array = colour * np.column_stack([light, light, light, np.ones(len(light))])
    return shades
