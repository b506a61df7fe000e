"""From a robot's formulas, which read its signals, to steps that read only what a learner has."""

import ast
import contextlib
import functools
import itertools
from collections.abc import Iterable, Mapping

from nsl_ros.errors import NslError
from nsl_ros.formula import CONSTANTS, PREVIOUS, Formula
from nsl_ros.learning.known.program import CONSTANT, INPUT, Step
from nsl_ros.task import Task

_PERIODIC = ("sin", "cos", "tan", "wrap")
_INVERSES = {"Add": "Sub", "Sub": "Add", "Mult": "Div", "Div": "Mult"}
# A limit that must be held for no longer than this, against noise, counts as crossed at once.
_DEBOUNCE_PERIODS = 3


class Unknown(Exception):
    """The formula needs more than the state and the actions, such as the time or a memory."""


class Translation:
    """The steps' inputs are the state variables, the actions, and then the previous actions."""

    def __init__(self, task: Task, formulas: Mapping[str, str]) -> None:
        self.steps: list[Step] = []
        self._numbers: dict[Step, int] = {}
        self._task, self._formulas = task, formulas
        defines = [key.removeprefix("define.") for key in formulas if key.startswith("define.")]
        self._names = [*task.signals, *task.state_names, *task.action_names, *defines]
        self._defined: dict[tuple[str, bool], int | None] = {}
        # A state variable stands for its formula, wherever that is written out.
        self._shown = {
            formulas.get(f"state.{name}", name): column
            for column, name in enumerate(task.state_names)
        }
        # Outside a `define`, these names no longer mean the signals that a state's formula read.
        self._renamed = set(task.state_names) - set(self._shown)

    def tree(self, setting: str) -> ast.expr:
        try:
            text = self._formulas[setting]
            return Formula(setting, text, self._names, actions=self._task.action_names).tree
        except (KeyError, NslError):
            raise Unknown from None

    def value(self, node: ast.expr, raw: bool = False, periodic: bool = False) -> int:
        """Return the step that computes a node.

        Names are `raw` signals inside a `define`. Whole turns do not matter to a `periodic` node.
        """
        task = self._task
        states, actions = task.state_names, task.action_names
        if isinstance(node, ast.Name) and node.id in actions:
            return self._input(len(states) + actions.index(node.id))
        if isinstance(node, ast.Name) and node.id in states and not raw:
            return self._input(states.index(node.id))
        column = self._shown.get(ast.unparse(node))
        is_shown = column is not None and (raw or _names_in(node).isdisjoint(self._renamed))
        if column is not None and is_shown and (periodic or not task.state[column].angle):
            return self._input(column)

        def values(*nodes: ast.expr, periodic: bool = False) -> list[int]:
            return [self.value(inner, raw, periodic) for inner in nodes]

        match node:
            case ast.Constant(value=int() | float() as number):
                return self.constant(number)
            case ast.Name(id=name):
                return self._name(name, periodic)
            case ast.BinOp(left=left, op=op, right=right):
                is_sum = isinstance(op, ast.Add | ast.Sub)
                return self.step(_kind(op), *values(left, right, periodic=periodic and is_sum))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return self.step("Eq", *values(operand), self.constant(0))
            case ast.UnaryOp(op=sign, operand=operand):
                (inner,) = values(operand, periodic=periodic)
                return self.step("USub", inner) if isinstance(sign, ast.USub) else inner
            case ast.BoolOp(op=junction, values=parts):
                return self._fold(_kind(junction), values(*parts))
            case ast.Compare(left=left, ops=tests, comparators=others):
                pairs = zip(tests, itertools.pairwise(values(left, *others)), strict=True)
                return self._fold("And", [self.step(_kind(test), *pair) for test, pair in pairs])
            case ast.IfExp(test=test, body=body, orelse=orelse):
                return self.step("if", *values(test, body, orelse))
            case ast.Call(func=ast.Name(id=name), args=[ast.Name(id=own)]) if name == PREVIOUS:
                return self._input(len(states) + len(actions) + actions.index(own))
            case ast.Call(func=ast.Name(id=name), args=arguments) if name != "held":
                return self._call(name, values(*arguments, periodic=name in _PERIODIC))
        raise Unknown

    def margin(self, node: ast.expr, raw: bool = False) -> int:
        """Return the step that says how far a condition is from holding. Below 0, it holds."""
        match node:
            case ast.Compare(
                left=ast.Call(func=ast.Name(id="abs"), args=[inner]),
                ops=[ast.Gt() | ast.GtE()],
                comparators=[bound],
            ):
                return self.step("Sub", self.value(bound, raw), self._size(inner, raw))
            case ast.Compare(left=left, ops=tests, comparators=others):
                sides = itertools.pairwise(self.value(side, raw) for side in (left, *others))
                return self._fold("max", map(self._gap, tests, sides))
            case ast.BoolOp(op=junction, values=parts):
                nearest = "min" if isinstance(junction, ast.Or) else "max"
                return self._fold(nearest, [self.margin(part, raw) for part in parts])
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return self.step("USub", self.margin(operand, raw))
            case ast.Name(id=name) if f"define.{name}" in self._formulas:
                return self.margin(self.tree(f"define.{name}"), raw=True)
            case ast.Call(
                func=ast.Name(id="held"), args=[inner, ast.Constant(value=int() | float() as time)]
            ) if time <= _DEBOUNCE_PERIODS * self._task.period:
                return self.margin(inner, raw)
        raise Unknown

    def constant(self, value: float) -> int:
        return self._add(Step(CONSTANT, value=float(value)))

    def step(self, operation: str, *arguments: int) -> int:
        return self._add(Step(operation, arguments))

    def _size(self, node: ast.expr, raw: bool) -> int:
        """An angle that is known only up to whole turns is at least as large as when wrapped."""
        with contextlib.suppress(Unknown):
            return self.step("abs", self.value(node, raw))
        return self.step("abs", self.step("wrap", self.value(node, raw, periodic=True)))

    def _name(self, name: str, periodic: bool) -> int:
        if name in CONSTANTS:
            return self.constant(CONSTANTS[name])
        key = name, periodic
        if key not in self._defined:
            self._defined[key] = None  # which stays if it is unknown, or depends on itself
            if name in self._task.signals:
                self._defined[key] = self._recovered(name, periodic)
            else:
                self._defined[key] = self.value(self.tree(f"define.{name}"), True, periodic)
        if (number := self._defined[key]) is None:
            raise Unknown
        return number

    def _recovered(self, signal: str, periodic: bool) -> int:
        """Solve some state variable's formula for a signal, such as `goal - x` for x."""
        for column, variable in enumerate(self._task.state):
            with contextlib.suppress(Unknown):
                node, result = self.tree(f"state.{variable.name}"), self._input(column)
                is_angle = variable.angle
                if isinstance(node, ast.Call) and ast.unparse(node.func) == "cos":
                    node, is_angle = node.args[0], True
                    if (sine := self._shown.get(f"sin({ast.unparse(node)})")) is None:
                        continue
                    result = self.step("atan2", self._input(sine), result)
                if periodic or not is_angle:
                    return self._solved(node, result, signal, is_angle)
        raise Unknown

    def _solved(self, node: ast.expr, result: int, signal: str, is_angle: bool) -> int:
        match node:
            case ast.Name(id=name) if name == signal:
                return result
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._solved(operand, self.step("USub", result), signal, is_angle)
            case ast.BinOp(left=left, op=op, right=right) if _kind(op) in _INVERSES:
                is_left = signal in _names_in(left)
                inner, other = (left, right) if is_left else (right, left)
                is_sum = isinstance(op, ast.Add | ast.Sub)
                if signal in _names_in(inner) - _names_in(other) and (is_sum or not is_angle):
                    known = self.value(other, raw=True)
                    if is_left or isinstance(op, ast.Add | ast.Mult):
                        result = self.step(_INVERSES[_kind(op)], result, known)
                    else:
                        result = self.step(_kind(op), known, result)
                    return self._solved(inner, result, signal, is_angle)
        raise Unknown

    def _call(self, name: str, arguments: list[int]) -> int:
        if name == "clip":
            return self.step("min", self.step("max", *arguments[:2]), arguments[2])
        return self._fold(name, arguments) if len(arguments) > 1 else self.step(name, *arguments)

    def _gap(self, test: ast.cmpop, sides: tuple[int, int]) -> int:
        if isinstance(test, ast.Eq | ast.NotEq):
            raise Unknown
        return self.step("Sub", *(sides if isinstance(test, ast.Lt | ast.LtE) else sides[::-1]))

    def _fold(self, operation: str, numbers: Iterable[int]) -> int:
        return functools.reduce(functools.partial(self.step, operation), numbers)

    def _input(self, column: int) -> int:
        return self._add(Step(INPUT, value=column))

    def _add(self, step: Step) -> int:
        if step not in self._numbers:
            self._numbers[step] = len(self.steps)
            self.steps.append(step)
        return self._numbers[step]


def _names_in(node: ast.expr) -> set[str]:
    return {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}


def _kind(operator: ast.AST) -> str:
    return type(operator).__name__
