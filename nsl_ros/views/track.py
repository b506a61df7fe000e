"""A plant's recent past, and the poses between its steps.

A pose is a row of the state, the applied action and the raw signals. A track is poses in order of
time, one for each frame; a row of NaN marks a jump.
"""

import collections
import math
from collections.abc import Collection

import numpy as np

from nsl_ros.task import Array, Task
from nsl_ros.views.plane import shortest

FRAME_RATE = 24
TRACK_FRAMES = 3 * FRAME_RATE
# Two poses that are further apart than this, and than one step, say nothing of the way between.
_JOINED_SECONDS = 0.25
_LONGEST_EASE = 1.0


class Poses:
    """Where each name is in a task's poses, and how to pass from one pose to another."""

    def __init__(self, task: Task, angle_signals: Collection[str] = ()) -> None:
        self.state = slice(0, len(task.state))
        self.action = slice(self.state.stop, self.state.stop + len(task.action))
        self.columns = {
            **{name: i for i, name in enumerate(task.signals, self.action.stop)},
            **{name: i for i, name in enumerate(task.state_names)},
        }
        self._angles = np.array(
            [variable.angle for variable in task.state]
            + [False] * len(task.action)
            + [name in angle_signals for name in task.signals]
        )
        self.width = len(self._angles)

    def between(self, start: Array, end: Array, share: Array | float) -> Array:
        """The action is the one that led to the end."""
        change = np.where(self._angles, shortest(end - start), end - start)
        poses: Array = end - (1 - share) * change
        poses[..., self.action] = end[..., self.action]
        return poses

    def resample(self, poses: Array, places: Array) -> Array:
        """Return the poses at fractional row numbers."""
        after = np.ceil(places).astype(int).clip(0, len(poses) - 1)
        start = poses[np.maximum(after - 1, 0)]
        start = np.where(np.isnan(start), poses[after], start)
        return self.between(start, poses[after], (1 + places - after)[:, None])

    def smooth_tail(self, track: Array, frames: int) -> Array:
        """Return the last frames since any jump, with poses between them to round off curves."""
        tail = track[-frames:]
        tail = tail[max(np.flatnonzero(np.isnan(tail[:, 0])), default=-1) + 1 :]
        return self.resample(tail, np.linspace(0, len(tail) - 1, 3 * len(tail) - 2))


class Motion:
    """Makes a track from poses that arrive at any rate, easing toward the latest."""

    def __init__(self, poses: Poses, period: float) -> None:
        self.jumping = False  # the plant is too fast to follow
        self._poses = poses
        self._most_steps = max(_JOINED_SECONDS / period, 1)
        self._frames: collections.deque[Array] = collections.deque(maxlen=TRACK_FRAMES)
        self._start = self._end = self._gap = np.full(poses.width, math.nan)
        self._steps = self._episode = -math.inf
        self._heard_at = self._duration = 0.0

    def hear(self, episode: float, steps: float, pose: Array, now: float) -> None:
        """`steps` counts through the whole run."""
        if steps == self._steps:
            return
        self.jumping = not 0 < steps - self._steps <= self._most_steps
        if self.jumping or episode != self._episode:
            self._start = pose
            self._frames.append(self._gap)
        else:
            self._start = self._at(now)
        self._duration = min(max(now - self._heard_at, 1e-3), _LONGEST_EASE)
        self._episode, self._steps, self._end, self._heard_at = episode, steps, pose, now

    def advance(self, now: float) -> Array:
        """Add a frame and return the track. Call `hear` first."""
        self._frames.append(self._at(now))
        return np.array(self._frames)

    def _at(self, now: float) -> Array:
        share = min((now - self._heard_at) / self._duration, 1.0)
        return self._poses.between(self._start, self._end, share)
