"""Render a graph as one C99 header, which allocates nothing and needs only math.h."""

import json
import string
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from nsl_ros.exporting.graph import ELEMENTWISE, Graph, Node

_HEADER = string.Template("""\
/* A policy from nsl_ros. Call nsl_policy once every NSL_PERIOD seconds:
 *
 *     float memory[NSL_MEMORY + 1] = {0};  (zero it again as each episode starts)
 *     nsl_policy(observation, memory, action);
 *
 * Actions keep to their limits on value and rate. No guard, stop or watchdog is included.
 * To include this file in several of your own, first define NSL_LINKAGE as `static inline`.

$about
 */
#ifndef NSL_POLICY_H
#define NSL_POLICY_H

#include <math.h>

#define NSL_OBSERVATIONS $observations
#define NSL_ACTIONS $actions
#define NSL_MEMORY $memory
#define NSL_PERIOD $period
#define NSL_OBSERVATION_NAMES {$observation_names}
#define NSL_ACTION_NAMES {$action_names}

#ifndef NSL_LINKAGE
#define NSL_LINKAGE
#endif

$constants

NSL_LINKAGE
void nsl_policy(const float *observation, float *memory, float *action)
{
$body
}

#endif
""")
_SHORT = 80
_PLAIN = frozenset((string.ascii_letters + string.digits + " _-.").encode())
_DESTINATIONS = {"action": "action", "next_memory": "memory"}


def render(graph: Graph, about: Mapping[str, Any]) -> bytes:
    names = {each: each.operation for each in graph.inputs}
    constants, body = [], [] if graph.width("memory") else ["(void)memory;"]
    for number, step in enumerate(graph.steps):
        table = f"nsl_{step.operation}_{number}"
        if step.numbers.size and not _is_scalar(step):
            constants.append(_array(table, step.numbers))
        if step.operation == "constant":
            names[step] = table
        else:
            names[step] = name = f"v{number}"
            operands = [names[operand] for operand in step.operands]
            body += [f"float {name}[{step.width}];", *_statements(step, name, table, operands)]
    for output, step in graph.outputs.items():
        body.append(_loop(step.width, f"{_DESTINATIONS[output]}[i] = {names[step]}[i];"))
    return _HEADER.substitute(
        about=_comment(about),
        observations=graph.width("observation"),
        actions=graph.outputs["action"].width,
        memory=graph.width("memory"),
        period=f"{about['period']!r}f",
        observation_names=_strings(each["name"] for each in about["observations"]),
        action_names=_strings(each["name"] for each in about["actions"]),
        constants="\n".join(constants),
        body=textwrap.indent("\n".join(body), "    "),
    ).encode("ascii")


def _statements(step: Node, result: str, table: str, operands: Sequence[str]) -> list[str]:
    width, x, length = step.width, operands[0], step.operands[0].width
    match step.operation:
        case "affine":
            # In this order a compiler may vectorise the inner loop without reordering any sum.
            row = _loop(width, f"{result}[i] += {x}[k] * {table}[{width} * k + i];")
            bias = _loop(width, f"{result}[i] = {table}[{width * length} + i];")
            return [bias, f"for (int k = 0; k < {length}; k++)", f"    {row}"]
        case "take":
            return [_loop(width, f"{result}[i] = {x}[{table}[i]];")]
        case "join":
            starts = np.cumsum([0, *(part.width for part in step.operands)])
            parts = zip(step.operands, operands, starts, strict=False)
            return [_loop(p.width, f"{result}[{at} + i] = {name}[i];") for p, name, at in parts]
        case "outer":
            y, inner = operands[1], step.operands[1].width
            row = _loop(inner, f"{result}[{inner} * k + i] = {x}[k] * {y}[i];")
            return [f"for (int k = 0; k < {length}; k++)", f"    {row}"]
        case "largest":
            larger = f"{result}[0] = {x}[i] > {result}[0] ? {x}[i] : {result}[0];"
            return [f"{result}[0] = {x}[0];", _loop(length, larger)]
        case "choose":
            best = f"{result}_best"
            return [
                f"int {best} = 0;",
                _loop(length, f"{best} = {x}[i] > {x}[{best}] ? i : {best};"),
                _loop(width, f"{result}[i] = {table}[{width} * {best} + i];"),
            ]
    terms = map(_term, step.operands, operands)
    return [_loop(width, f"{result}[i] = {ELEMENTWISE[step.operation].c.format(*terms)};")]


def _is_scalar(step: Node) -> bool:
    return step.operation == "constant" and step.width == 1


def _term(operand: Node, name: str) -> str:
    if _is_scalar(operand):
        return f"{operand.numbers[0]!s}f"
    return f"{name}[{'i' if operand.width > 1 else 0}]"


def _loop(count: int, statement: str) -> str:
    return f"for (int i = 0; i < {count}; i++) {statement}"


def _array(name: str, numbers: Any) -> str:
    kind, suffix = ("float", "f") if numbers.dtype == np.float32 else ("int", "")
    # numpy prints the fewest digits that give the same float32 back.
    items = " ".join(f"{number!s}{suffix}," for number in numbers.ravel())
    lines = textwrap.fill(items, 100, break_on_hyphens=False).replace(", ", ",")
    return f"static const {kind} {name}[{numbers.size}] = {{\n{lines}\n}};"


def _strings(texts: Iterable[str]) -> str:
    """Octal escapes leave no quote, trigraph or line break in a user's text."""
    encoded = (text.encode(errors="backslashreplace") for text in texts)
    escaped = ("".join(chr(b) if b in _PLAIN else f"\\{b:03o}" for b in own) for own in encoded)
    return ", ".join(f'"{text}"' for text in escaped)


def _comment(about: Mapping[str, Any]) -> str:
    """Return JSON in which nothing opens or closes a comment, or is a trigraph."""
    entries = []
    for key, value in about.items():
        text = json.dumps(value)
        if len(text) > _SHORT and isinstance(value, list):
            text = "[\n    " + ",\n    ".join(map(json.dumps, value)) + "]"
        elif len(text) > _SHORT and isinstance(value, dict):
            members = (json.dumps({name: member})[1:-1] for name, member in value.items())
            text = "{\n    " + ",\n    ".join(members) + "}"
        entries.append(f'  "{key}": {text}')
    text = "{\n" + ",\n".join(entries) + "\n}"
    return text.replace("/*", "/\\u002a").replace("*/", "*\\/").replace("??", "?\\u003f")
