"""The live view: the plant, the surface, the curve and the counts, laid out for one camera."""

import collections
import math

import numpy as np

from nsl_ros.runs.episode_table import Episode
from nsl_ros.runs.verdict.judge import State
from nsl_ros.runs.verdict.words import headline
from nsl_ros.task import Array
from nsl_ros.views import palette
from nsl_ros.views.beliefs import Beliefs
from nsl_ros.views.curve import Curve, draw_curve
from nsl_ros.views.plane import Plane, tame
from nsl_ros.views.scenes import scene_for
from nsl_ros.views.scenes.scene import CAMERAS
from nsl_ros.views.shapes import Drawing, Placing, X, Z, label, placed, printable, turn
from nsl_ros.views.summary import Introduction, Summary
from nsl_ros.views.track import Motion

# Places on the board, which faces the camera. The RViz configs frame 3 to each side and 2 above.
_PLANT_AT = np.array([-1.5, 0, 0.42])
_SURFACE_AT = np.array([1.42, 0, 0.22])
_CURVE_AT = np.array([0.1, 0, -1.34])
_VERDICT_AT = np.array([0.1, 0, -0.86])
_VERDICT_COLOURS = {State.LEARNED: palette.GOAL, State.STUCK: palette.DANGER}
_SURFACE_TURN = turn(X, 0.68) @ turn(Z, -0.62)
CAMERA_DISTANCE = 4.9
_HEARD_EPISODES = 2000
_WAITING_SECONDS = 2.0

# Drawings by the namespace under which RViz lists them.
Layer = dict[str, Drawing]


class Board:
    def __init__(self, run: Introduction) -> None:
        self.run = run
        self.beliefs: Beliefs | None = None
        self.summary: Summary | None = None
        self._extremes = np.full((2, len(run.task.state)), np.nan)
        self.scene = scene_for(run.task, self._extremes, body=run.body, live=True)
        self._motion = Motion(self.scene.poses, run.task.period)
        pitch = CAMERAS[self.scene.camera]
        self._facing = turn(X, -pitch)
        # Off to one side, a plant that is seen from above would seem to lean.
        aside = math.atan2(-_PLANT_AT[0], CAMERA_DISTANCE) if pitch else 0.0
        self._stage = Placing(self._facing @ _PLANT_AT, turn(self._facing @ Z, aside))
        # The board is built around a robot that is true to life, so a click in RViz is in metres.
        self.to_world = Placing()
        if self.scene.placing:
            self._stage = Placing(self._stage.at)
            self.to_world = self.scene.placing.then(self._stage).inverse()
        # For a curve where the folder is out of reach. At speed, most episodes go by unheard.
        self._episodes: collections.deque[Episode] = collections.deque(maxlen=_HEARD_EPISODES)
        self._stepped_at = 0.0

    def hear(self, summary: Summary, now: float) -> None:
        before, self.summary = self.summary, summary
        if not before or summary.total_steps != before.total_steps:
            self._stepped_at = now
        if not before or summary.finished != before.finished:
            self._episodes.append(summary.finished)
        pose = tame(np.array(summary.pose))
        self._motion.hear(summary.episode, summary.total_steps, pose, now)
        state, (least, most) = pose[self.scene.poses.state], self._extremes
        self._extremes = np.array([np.fmin(least, state), np.fmax(most, state)])

    def moving(self, now: float) -> Layer:
        """Draw the next frame."""
        summary = self.summary
        if summary is None:
            return {"counts": self._headline("waiting for the first step")}
        track = self._motion.advance(now)
        counts = (
            f"episode {summary.episode:,}   step {summary.step:,}   "
            f"return {summary.episode_return:,.1f}   {summary.total_steps:,} steps in all"
        )
        if now - self._stepped_at > _WAITING_SECONDS + self.run.task.period:
            counts += "   (waiting)"
        layer = {"counts": self._headline(counts), "plant": self._staged(self.scene.moving(track))}
        if beliefs := self.beliefs:
            states = track[:, self.scene.poses.state]
            layer["state"] = self._on_surface(beliefs.surface.draw_state(states))
        return layer

    def still(self) -> Layer:
        """Draw what changes about once a second."""
        task, beliefs = self.run.task, self.beliefs
        self.scene.plane = Plane.through(task, self.scene.axes, self._extremes)
        heard = Curve.of(self._episodes)
        curve = beliefs.curve if beliefs else heard
        if beliefs and len(curve.numbers) and not self._motion.jumping:
            newer = heard.numbers > curve.numbers[-1]
            curve = Curve(*(np.append(a, b[newer]) for a, b in zip(curve, heard, strict=True)))
        title = f"{printable(self.scene.title or 'plant', 30)} ({printable(self.run.learner, 20)})"
        titles = {"plant": label(title, (_PLANT_AT[0], 0, 1.58), 0.115, palette.INK)}
        if beliefs:
            colour = _VERDICT_COLOURS.get(beliefs.verdict.state, palette.INK)
            titles["verdict"] = label(headline(beliefs.verdict), _VERDICT_AT, 0.125, colour)
        else:
            titles["note"] = label("no value surface yet", _SURFACE_AT + 0.3 * Z)
        return {
            "scenery": self._staged(self.scene.scenery()),
            "curve": self._on_board(draw_curve(curve), _CURVE_AT),
            "titles": self._on_board(titles),
        }

    def landscape(self, beliefs: Beliefs) -> Layer:
        """Draw the surface. This changes nothing, so another thread may do it."""
        drawing = beliefs.surface.draw()
        if self._motion.jumping:
            drawing |= beliefs.surface.draw_episode(beliefs.last_episode)
        action, middle = printable(self.run.task.action[0].name, 14), _SURFACE_AT[0] + 0.1
        title = f"max Q {self.scene.plane.caption}".strip()
        key = {
            "title": label(title, (middle, 0, 1.58), 0.115, palette.INK),
            "less": label(f"< low {action}", (middle - 0.5, 0, 1.43), 0.095, palette.NEGATIVE),
            "more": label(f"high {action} >", (middle + 0.5, 0, 1.43), 0.095, palette.POSITIVE),
        }
        return {"surface": self._on_surface(drawing) | self._on_board(key)}

    def _headline(self, words: str) -> Drawing:
        return self._on_board({"counts": label(printable(words, 100), 1.84 * Z, 0.14, palette.INK)})

    def _staged(self, drawing: Drawing) -> Drawing:
        return self._stage.then(self.to_world)(drawing)

    def _on_surface(self, drawing: Drawing) -> Drawing:
        return self._on_board(placed(drawing, _SURFACE_AT, _SURFACE_TURN))

    def _on_board(self, drawing: Drawing, at: Array = 0 * Z) -> Drawing:
        return Placing(self._facing @ at, self._facing).then(self.to_world)(drawing)
