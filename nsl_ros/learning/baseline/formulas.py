"""A baseline's formulas as programs of the state, so that a saved policy needs nothing else."""

import ast
import dataclasses
import itertools
from collections.abc import Callable
from typing import NamedTuple

from nsl_ros.errors import NslError, shown
from nsl_ros.formula import BadFormula, Formula
from nsl_ros.learning.baseline.settings import BaselineSettings
from nsl_ros.learning.known.program import Program
from nsl_ros.learning.known.terms import known_terms
from nsl_ros.learning.known.translation import Translation, Unknown
from nsl_ros.task import Task, Variable, Vector

_COMMAND, _LIMIT, _INTEGRAL = "baseline.command", "baseline.limit", "integral"


class Formulas(NamedTuple):
    # These two take rows of the state, the integrals, and then the action in force twice.
    commands: Program
    integrands: Program
    windups: Vector  # the most that each integral may reach, either way
    # This takes the same rows without the integrals, and gives the margin to each limit.
    limits: Program
    unwatched: tuple[str, ...]  # the limits that cannot be worked out from the state


def read_formulas(task: Task, settings: BaselineSettings) -> Formulas:
    if len(settings.command) != len(task.action):
        raise NslError(
            f"{_COMMAND} has {len(settings.command)} formulas; it needs one for each of "
            f"{', '.join(task.action_names)} (put quotes around one that has a comma)"
        )
    integrals: dict[str, tuple[str, float]] = {}

    def named(integrand: str, windup: float) -> str:
        taken = {*_names(task), *integrals}
        name = next(own for n in itertools.count() if (own := f"{_INTEGRAL}_{n}") not in taken)
        integrals[name] = integrand, windup
        return name

    commands = [_replace_integrals(text, named) for text in settings.command]
    wider = dataclasses.replace(task, state=(*task.state, *map(Variable, integrals)))
    formulas = dict(task.formulas)
    if settings.limit:
        # It is read as one more of the hard limits.
        formulas[f"stop_when.{_LIMIT}"] = _parse(_LIMIT, settings.limit, task).text
    terms = known_terms(task, formulas)
    limits = [k for k in formulas if k in ("failure", "guard.when") or k.startswith("stop_when.")]
    unwatched = tuple(name for name in limits if name not in terms.limit_names)
    if f"stop_when.{_LIMIT}" in unwatched:
        raise BadFormula(_LIMIT, "it must compare what the state shows, as in abs(x) > 1")
    return Formulas(
        _program(commands, wider),
        _program([integrand for integrand, _ in integrals.values()], wider),
        tuple(windup for _, windup in integrals.values()),
        terms.limits,
        unwatched,
    )


def without_integrals(text: str) -> str:
    return _replace_integrals(text, lambda *_: "0")


def _replace_integrals(text: str, replacement: Callable[[str, float], str]) -> str:
    """Put other text in place of each `integral(formula, most)`."""

    class Replacer(ast.NodeTransformer):
        def visit_Call(self, node: ast.Call) -> ast.AST:
            self.generic_visit(node)
            if not (isinstance(node.func, ast.Name) and node.func.id == _INTEGRAL):
                return node
            match node.args:
                case [inner, ast.Constant(value=int() | float() as most)] if 0 < most < 1e30:
                    return ast.Name(replacement(ast.unparse(inner), most))
            cause = "integral takes a formula and the most that it may reach, as in integral(x, 2)"
            raise BadFormula(_COMMAND, cause)

    try:
        return ast.unparse(Replacer().visit(ast.parse(" ".join(text.split()), mode="eval")))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return text  # for `Formula` to explain


def _names(task: Task) -> list[str]:
    defines = [key.removeprefix("define.") for key in task.formulas if key.startswith("define.")]
    return [*task.state_names, *task.signals, *task.action_names, *defines]


def _parse(setting: str, text: str, task: Task) -> Formula:
    return Formula(setting, text, _names(task))


def _program(texts: list[str], task: Task) -> Program:
    translation, outputs = Translation(task, task.formulas), []
    for text in texts:
        formula = _parse(_COMMAND, text, task)
        try:
            outputs.append(translation.value(formula.tree))
        except Unknown:
            others = sorted(formula.names - {*task.state_names, *task.action_names})
            needs = f"may need {', '.join(others)}" if others else "needs a memory"
            raise BadFormula(
                _COMMAND,
                f"{shown(text)} {needs}, and a policy is given only the state: "
                "write it in terms of that, or add to the state",
            ) from None
    return Program(translation.steps, outputs)
