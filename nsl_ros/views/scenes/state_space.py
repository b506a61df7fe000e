"""The scene of a plant that has no drawing of its own: its path through the state space."""

import numpy as np

from nsl_ros.task import Array
from nsl_ros.views import palette
from nsl_ros.views.chart import Chart
from nsl_ros.views.scenes.scene import Scene
from nsl_ros.views.shapes import Drawing, Kind, Y, label, placed, printable, shape

_CHART = Chart(1.85, 1.6)
_AT = (0.25, 0, 0.0)


class StateSpace(Scene):
    def scenery(self) -> Drawing:
        across, up = (
            (f"{axis.low:.3g}", printable(axis.name, most), f"{axis.high:.3g}")
            for axis, most in zip(self.plane.axes, (24, 12), strict=True)
        )
        return placed(_CHART.frame(across, ("", "", "") if self.plane.is_line else up), _AT)

    def moving(self, track: Array) -> Drawing:
        shares = self.plane.shares(track[:, self.poses.state])
        ends = _CHART.at(self.plane.joins(shares))
        # At speed no two frames are joined, and dots are all there is to see.
        jumps = np.isnan(shares[:, 0])
        dots = _CHART.at(shares[1:][jumps[:-1] & ~jumps[1:]]) - 0.01 * Y
        actions = zip(self.task.action_names[:2], track[-1, self.poses.action], strict=False)
        words = "   ".join(f"{printable(name, 12)} {value:.2g}" for name, value in actions)
        drawing = {
            "path": shape(Kind.SEGMENTS, ends, palette.fading(palette.TRAIL, len(ends)), 0.02),
            "visits": shape(Kind.DOTS, dots, palette.TRAIL, 0.035),
            "state": shape(Kind.BALL, _CHART.at(shares[-1]), palette.BODY, 0.1),
            "action": label(words, (0, 0, 0.91), colour=palette.POSITIVE),
        }
        return placed(drawing, _AT)
