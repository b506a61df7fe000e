"""Formulas over named numbers, walked from a whitelisted syntax tree. Nothing is ever executed.

Every value is a float: true is 1, false is 0, and whatever has no answer is NaN. NaN spreads
through comparisons too, so that a broken condition can never pass for a false one.
"""

import ast
import math
import operator
import warnings
from collections.abc import Callable, Collection, Sequence
from typing import Any

from nsl_ros.errors import NslError, shown, suggest
from nsl_ros.task import wrap

MAX_DEPTH = 50
TIME = "time"
PREVIOUS = "previous"  # the function, and with an action's name, that action's key in a scope
RANDOM = "<random>"  # where a scope keeps the generator for `uniform`

# Names and their values. `held` keeps its memory here too, so a new scope forgets.
Scope = dict[Any, Any]
_Term = Callable[[Scope], float]

CONSTANTS = {"pi": math.pi, "true": 1.0, "false": 0.0}
# Each function, with the least and the most arguments that it takes.
FUNCTIONS: dict[str, tuple[Callable[..., float], int, int]] = {
    **{
        name: (getattr(math, name), 1, 1)
        for name in ("sin", "cos", "tan", "asin", "acos", "atan", "sqrt", "exp", "log", "tanh")
    },
    "abs": (abs, 1, 1),
    "sign": (lambda x: float(x > 0) - float(x < 0), 1, 1),
    "wrap": (wrap, 1, 1),
    "atan2": (math.atan2, 2, 2),
    "clip": (lambda x, low, high: min(max(x, low), high), 3, 3),
    "hypot": (math.hypot, 2, 16),
    "min": (min, 2, 16),
    "max": (max, 2, 16),
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.And: lambda *values: all(values),
    ast.Or: lambda *values: any(values),
}


class BadFormula(NslError):
    def __init__(self, setting: str, cause: str) -> None:
        super().__init__(setting, cause)
        self.setting = setting

    def __str__(self) -> str:
        return ": ".join(self.args)


class Formula:
    """A checked formula. `setting` names it in errors, and `previous` can read the `actions`."""

    def __init__(
        self,
        setting: str,
        text: str,
        names: Collection[str],
        may_draw: bool = False,
        actions: Collection[str] = (),
    ) -> None:
        self.setting = setting
        self.names: set[str] = set()
        self._known = names
        self._may_draw = may_draw
        self._actions = actions
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(" ".join(text.split()), mode="eval").body
            self.evaluate = self._compile(tree, 0)
        except SyntaxError as error:
            raise BadFormula(setting, f"cannot read {shown(text)}: {error.msg}") from None
        except (RecursionError, MemoryError):
            raise BadFormula(setting, f"nested more than {MAX_DEPTH} deep") from None
        except (NslError, ValueError, OverflowError) as error:
            raise BadFormula(setting, str(error)) from None
        self.tree, self.text = tree, ast.unparse(tree)

    def _compile(self, node: ast.expr, depth: int) -> _Term:
        if depth > MAX_DEPTH:
            raise RecursionError

        def terms(*nodes: ast.expr) -> list[_Term]:
            return [self._compile(inner, depth + 1) for inner in nodes]

        match node:
            case ast.Constant(value=int() | float() as value):
                number = float(value)
                return lambda _: number if math.isfinite(number) else math.nan
            case ast.Name(id=name):
                return self._lookup(name)
            case ast.BinOp(left=left, op=op, right=right):
                return _apply(_operator(op), terms(left, right))
            case ast.UnaryOp(op=sign, operand=operand):
                return _apply(_operator(sign), terms(operand))
            case ast.BoolOp(op=junction, values=values):
                return _apply(_operator(junction), terms(*values))
            case ast.Compare(left=left, ops=ops, comparators=others):
                return _apply(_chain([_operator(test) for test in ops]), terms(left, *others))
            case ast.IfExp(test=test, body=body, orelse=orelse):
                return _choose(*terms(test, body, orelse))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                if name == PREVIOUS:
                    return self._previous(", ".join(map(ast.unparse, arguments)))
                return self._call(name, terms(*arguments))
        raise NslError(f"{shown(ast.unparse(node))} is not allowed in a formula")

    def _lookup(self, name: str) -> _Term:
        if name in CONSTANTS:
            return lambda _: CONSTANTS[name]
        if name not in self._known:
            raise NslError(f"{shown(name)} is not known here; {suggest(name, self._known)}")
        self.names.add(name)
        return operator.itemgetter(name)

    def _previous(self, action: str) -> _Term:
        if not self._actions:
            raise NslError("previous is allowed only in `reward`, `define` and `state`")
        if action not in self._actions:
            raise NslError(
                f"previous takes an action's name, not {shown(action)}; "
                + suggest(action, self._actions)
            )
        self.names.add(action)
        return operator.itemgetter((PREVIOUS, action))

    def _call(self, name: str, arguments: list[_Term]) -> _Term:
        if name not in (known := [*FUNCTIONS, "held", "uniform", PREVIOUS]):
            raise NslError(f"{shown(name)} is not a function; {suggest(name, known)}")
        function, least, most = FUNCTIONS.get(name, (None, 2, 2))
        if not least <= len(arguments) <= most:
            count = least if least == most else f"{least} to {most}"
            raise NslError(f"{name} takes {count} arguments, not {len(arguments)}")
        if function:
            return _apply(function, arguments)
        if name == "held":
            return _held(*arguments)
        if not self._may_draw:
            raise NslError("uniform is allowed only under `draw`")
        share: _Term = lambda scope: float(scope[RANDOM].random())  # noqa: E731
        return _apply(lambda low, high, x: low + (high - low) * x, [*arguments, share])


def _operator(node: ast.AST) -> Callable[..., Any]:
    if isinstance(node, ast.BitXor):
        raise NslError("write ** for a power, not ^")
    if type(node) not in _OPERATORS:
        raise NslError(f"the operator {type(node).__name__} is not allowed in a formula")
    return _OPERATORS[type(node)]


def _chain(tests: list[Callable[..., Any]]) -> Callable[..., Any]:
    """Join the comparisons of `a < b <= c`."""
    if len(tests) == 1:
        return tests[0]
    return lambda *x: all(test(x[i], x[i + 1]) for i, test in enumerate(tests))


def _apply(function: Callable[..., Any], arguments: list[_Term]) -> _Term:
    first, last, count = arguments[0], arguments[-1], len(arguments)

    def term(scope: Scope) -> float:
        values: Sequence[float]
        if count > 2:
            values = [argument(scope) for argument in arguments]
        else:  # nearly always, and in half the time
            values = (first(scope), last(scope)) if count == 2 else (first(scope),)
        try:
            result = float(function(*values))
        except (ArithmeticError, ValueError):
            return math.nan
        return result if math.isfinite(result + sum(values)) else math.nan

    return term


def _choose(test: _Term, yes: _Term, no: _Term) -> _Term:
    def term(scope: Scope) -> float:
        # Both branches run, so that a `held` in either keeps watching.
        condition, first, second = test(scope), yes(scope), no(scope)
        if math.isnan(condition):
            return condition
        return first if condition else second

    return term


def _held(test: _Term, seconds: _Term) -> _Term:
    def term(scope: Scope) -> float:
        condition, needed = test(scope), seconds(scope)
        if math.isnan(condition + needed):
            return math.nan
        if not condition:
            scope.pop(term, None)
            return 0.0
        return float(scope[TIME] - scope.setdefault(term, scope[TIME]) >= needed - 1e-9)

    return term
