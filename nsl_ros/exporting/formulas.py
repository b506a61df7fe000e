"""A robot's formulas as graphs, and with them its baseline controller, which is never imitated."""

import functools
import math
import operator
from collections.abc import Callable

from nsl_ros.exporting.graph import Node, apply, atan2, if_below, join, node, wrapped
from nsl_ros.learning.baseline.blend import FULL_SAY, NO_SAY
from nsl_ros.learning.baseline.learner import WithBaseline
from nsl_ros.learning.known.program import CONSTANT, INPUT, Program
from nsl_ros.task import Task


def _truth(x: Node) -> Node:
    return if_below(0, apply("abs", x), 1, 0)


def _asin(x: Node) -> Node:
    return apply("atan", x / apply("sqrt", x * x * -1 + 1))


# One for each of a program's operations.
OPERATIONS: dict[str, Callable[..., Node]] = {
    **{
        name: functools.partial(apply, name)
        for name in ("sin", "cos", "atan", "sqrt", "exp", "log", "tanh", "abs")
    },
    "Add": operator.add,
    "Sub": operator.sub,
    "Mult": operator.mul,
    "Div": operator.truediv,
    "Mod": lambda a, b: a - apply("floor", a / b) * b,
    "Pow": functools.partial(apply, "power"),
    "USub": lambda a: a * -1,
    "tan": lambda a: apply("sin", a) / apply("cos", a),
    "asin": _asin,
    "acos": lambda a: _asin(a) * -1 + math.pi / 2,
    "atan2": atan2,
    "wrap": wrapped,
    "hypot": lambda a, b: apply("sqrt", a * a + b * b),
    "min": functools.partial(apply, "minimum"),
    "max": functools.partial(apply, "maximum"),
    "if": lambda test, a, b: if_below(0, apply("abs", test), a, b),
    "sign": lambda a: if_below(0, a, 1, if_below(a, 0, -1, 0)),
    "Lt": lambda a, b: if_below(a, b, 1, 0),
    "LtE": lambda a, b: if_below(b, a, 0, 1),
    "Gt": lambda a, b: if_below(b, a, 1, 0),
    "GtE": lambda a, b: if_below(a, b, 0, 1),
    "Eq": lambda a, b: _truth(a - b) * -1 + 1,
    "NotEq": lambda a, b: _truth(a - b),
    "And": lambda a, b: _truth(a) * _truth(b),
    "Or": lambda a, b: apply("maximum", _truth(a), _truth(b)),
}


def evaluate(program: Program, inputs: Node) -> Node:
    values: list[Node] = []
    for operation, arguments, value in program.steps:
        if operation in (INPUT, CONSTANT):
            values.append(inputs[int(value)] if operation == INPUT else node(value))
        else:
            values.append(OPERATIONS[operation](*(values[i] for i in arguments)))
    # Even an output that is constant needs a row for each member of a batch.
    return join(values[number] + inputs[0] * 0 for number in program.outputs)


def carried_width(baseline: WithBaseline) -> int:
    """Return how many numbers it remembers: its integrals, and the last margin to each limit."""
    return len(baseline.formulas.windups) + len(baseline.formulas.limits)


def blend(
    task: Task, baseline: WithBaseline, state: Node, previous: Node, wish: Node, memory: Node
) -> tuple[Node, list[Node]]:
    """Return what `Blend` does, and what to remember. `memory` ends with the flag of the frame.

    The action is NaN where the baseline's own is not finite.
    """
    formulas, count = baseline.formulas, len(baseline.formulas.windups)
    row, kept = join([state, memory[:count], previous, previous]), []
    command = evaluate(formulas.commands, row)
    if count:
        integrals = memory[:count] + evaluate(formulas.integrands, row) * task.period
        kept.append(integrals.clip([-most for most in formulas.windups], formulas.windups))
    reach = node([baseline.share * (action.high - action.low) for action in task.action])
    if formulas.limits:
        gauge = baseline.authority.gauge
        margins = evaluate(formulas.limits, join([state, previous, previous]))
        before = if_below(memory[-1], 0.5, margins, memory[count:-1])
        ahead = margins + apply("minimum", margins - before, 0) * gauge.ahead
        lack = if_below(-1e30, ahead, ahead / -gauge.usual, 0).largest()
        reach *= ((lack + NO_SAY) / (NO_SAY - FULL_SAY)).clip(0, 1)
        kept.append(margins)
    within = command.clip([a.low for a in task.action], [a.high for a in task.action])
    return wish.clip(within - reach, within + reach) + command * 0, kept
