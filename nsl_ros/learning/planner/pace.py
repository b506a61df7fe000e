"""How often to replan and for how long to explore, counted in beats.

A beat is a step, or on a plant that is sampled faster than it can usefully change, several.
"""

from typing import NamedTuple

from nsl_ros.task import Task

_SHORTEST_BEAT = 0.02  # s
_MOST_STEPS_IN_A_BEAT = 100
# No more steps than these wait for a replan.
_MOST_WAITING = 5000


def steps_in_a_beat(task: Task) -> int:
    return min(max(int(_SHORTEST_BEAT / task.period), 1), _MOST_STEPS_IN_A_BEAT)


class Pace(NamedTuple):
    power: float  # the share of their range that the first, random actions use
    # A replan is due when experience has grown by this share. The eager one holds in the
    # background, in a search, and after an end that came as a surprise.
    growth: float
    eager_growth: float
    fewest_beats: int

    def steps_between_plans(self, task: Task, known: int, eager: bool) -> float:
        wanted = (self.eager_growth if eager else self.growth) * known
        return min(max(wanted, self.fewest_beats * steps_in_a_beat(task)), _MOST_WAITING)


ON_A_GRID = Pace(power=1.0, growth=0.2, eager_growth=0.05, fewest_beats=20)
# At full power a large machine would at once be thrown far from anything useful.
BY_GRADIENTS = Pace(power=0.3, growth=0.3, eager_growth=0.2, fewest_beats=50)
