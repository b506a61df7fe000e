"""Observations that follow from the others, as an arm's tip does from its angles.

They stop being variables, since predicting them apart would only let them drift. They stay
features, for the reward and the policy are often simplest in their terms.
"""

import numpy as np

from nsl_ros.learning.planner.actions import action_features
from nsl_ros.learning.planner.experience import Experience
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.regression.stepwise import explain, fit_polynomial, select_terms
from nsl_ros.task import Task

# A variable is derived if that errs by less than these shares of its deviation, and of the error
# in predicting it from the step before.
_CLOSE, _BETTER = 0.05, 0.3
_ROUNDING = 1e-6
_ROWS_PER_TERM, _MOST_ROWS = 8, 400


def with_derived(coordinates: Coordinates, task: Task, seen: Experience) -> Coordinates:
    """Return coordinates in which each quadratic of other features is derived from them."""
    every = len(seen.state) // _MOST_ROWS + 1
    start, end = (coordinates.of(states[::every]) for states in (seen.state, seen.next_state))
    actions = (action_features(task, each[::every]) for each in (seen.action, seen.previous))
    earlier = np.hstack([coordinates.features(start), *actions])
    features, owner = coordinates.features(end), coordinates.owner
    kept = np.ones(len(coordinates), dtype=bool)
    # What never moves, such as a goal, is easier to predict than anything derived from it.
    free = ~coordinates.angle & ~coordinates.turning & (start != end).any(axis=0)
    for variable in reversed(range(len(coordinates))):
        others = kept[owner] & (owner != variable)
        if not (free[variable] and others.any()):
            continue
        inputs, target = features[:, others], features[:, np.argmax(owner == variable)]
        terms, error = explain(inputs, target)
        if len(np.unique(target)) < _ROWS_PER_TERM * len(terms) or error > _CLOSE * target.std():
            continue
        if error < _ROUNDING or error < _BETTER * explain(earlier, target)[1]:
            kept[variable] = False
            free[owner[others][terms[terms > 0] - 1]] = False
    if kept.all():
        return coordinates
    inputs, targets = features[:, kept[owner]], features[:, ~kept[owner]]
    derived = fit_polynomial(inputs, targets, [select_terms(inputs, x) for x in targets.T])
    return Coordinates(
        coordinates.column[kept],
        coordinates.sine[kept],
        coordinates.angle[kept],
        coordinates.gain[kept],
        coordinates.centre[kept],
        coordinates.radius[kept],
        coordinates.turning[kept],
        derived,
    )
