"""numpy, ONNX and C agree on any graph, and what surrounds a rule keeps its promises."""

import itertools
import json
import math
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from exports import C99, Compiled, Onnx

from nsl_ros.exporting import c_header, onnx_model
from nsl_ros.exporting.about import describe
from nsl_ros.exporting.formulas import evaluate
from nsl_ros.exporting.frame import framed, on_episode
from nsl_ros.exporting.graph import ELEMENTWISE, Graph, Node, apply, atan2, if_below, join
from nsl_ros.learning.known.program import CONSTANT, INPUT, OPERATIONS, Program, Step
from nsl_ros.settings.declared import Settings
from nsl_ros.task import Action, Task, Variable

STATE = (Variable("x"), Variable("pose"))
ACTIONS = (
    Action("force", -0.1, 0.3, safe=0.05),
    Action("target", -1, 1, max_rate=2, position="pose"),
    Action.among("gear", [3, -1, 0.5]),
    Action("valve", 0, 1, (0, 1), max_rate=4),
)
TASK = Task(0.1, STATE, ACTIONS)


def rendered(graph, task=TASK):
    about = describe(task, Settings(), "exact")
    Path("policy.h").write_bytes(c_header.render(graph, about))
    Path("policy.onnx").write_bytes(onnx_model.render(graph, about))
    return Compiled("policy.h"), Onnx("policy.onnx")


def remembering(states, actions):
    learner = SimpleNamespace(recall=(states, actions))
    return SimpleNamespace(
        task=TASK, learner=learner, needs_previous_action=True, pose_columns=lambda: {"pose": 1}
    )


def test_every_operation_means_the_same_everywhere():
    random, x = np.random.default_rng(0), Node("observation", 3)
    parts = [
        *(apply(name, x) for name in ("floor", "exp", "sin", "cos", "tanh")),
        apply("power", x, 3) + apply("log", x * x + 1),
        atan2(x, x[0]),
        apply("sqrt", apply("abs", x)),
        (x + x[0] - [1, 2, 3]) * x / 7,
        x.clip(-0.5, x[2]),
        if_below(x, 0.2, x[::-1], 5),
        x.affine(random.normal(size=(4, 5))).outer(x[:2]),
        x.largest(),
        x.choose(random.normal(size=(3, 2))),
        (x * 0).choose([1, 2, 3]),
    ]
    graph = Graph((x,), {"action": join(parts)})
    assert {step.operation for step in graph.steps} >= set(ELEMENTWISE)
    rows = random.normal(size=(50, 3)).astype(np.float32)
    expected = graph(observation=rows)["action"]
    compiled, onnx = rendered(graph)
    np.testing.assert_allclose(list(map(compiled.start(), rows)), expected, atol=1e-5)
    np.testing.assert_allclose(
        onnx.session.run(None, {"observation": rows})[0], expected, atol=1e-5
    )


@pytest.mark.parametrize("recall", [(0, 0), (1, 0), (2, 3)])
def test_memory_is_the_window_and_the_limits_hold_whatever_the_rule_wants(recall):
    random, policy = np.random.default_rng(1), remembering(*recall)
    mix = random.normal(size=(2 * (1 + recall[0]) + 4 * (1 + recall[1]) + 1, 4))

    def rule(window):
        return join([*window.states, *window.actions]).affine(mix)

    states = np.vstack([(0.0, 0.7), random.normal(size=(200, 2))])
    for export in rendered(framed(policy, rule)):
        actions = np.array(list(map(export.start(), states)), dtype=float)
        previous = np.vstack([(0.05, 0.7, 0.5, 0.0), actions[:-1]])
        wanted = on_episode(policy, rule)(states, previous).tolist()
        expected = [
            TASK.reachable([a.nearest(x) for a, x in zip(ACTIONS, row, strict=True)], old, 0.1)
            for row, old in zip(wanted, previous, strict=True)
        ]
        np.testing.assert_allclose(actions, expected, atol=1e-5)
        assert -0.1 <= actions[:, 0].min() < actions[:, 0].max() <= 0.3
        assert set(actions[:, 2]) == {3, -1, 0.5}


@pytest.mark.parametrize("bad", [math.nan, math.inf, -1e30])
def test_a_bad_reading_gets_the_safe_command_and_is_forgotten(bad):
    graph = framed(remembering(1, 0), lambda window: window.states[1][0] + [0.2, 9, 9, 9])
    for export in rendered(graph):
        act = export.start()
        np.testing.assert_allclose(act([bad, 0.4]), [0.05, 0.4, 0.5, 0], atol=1e-6)
        np.testing.assert_allclose(act([0.0, 0.5]), [0.2, 0.7, 3, 0.4], atol=1e-6)
        np.testing.assert_allclose(act([0.0, bad]), [0.05, 0.7, 0.5, 0], atol=1e-6)
        np.testing.assert_allclose(act([0.0, 0.5]), [0.2, 0.9, 3, 0.4], atol=1e-6)


def test_names_stay_text_and_the_header_serves_several_files():
    names = ['*/ int x; /*/ "%s" \\', "??/\n#error ???) θ $body"]
    task = Task(0.1, tuple(map(Variable, names)), (Action("a", 0, 1),), name="/* */")
    x = Node("observation", 2)
    _, onnx = rendered(Graph((x,), {"action": x[0]}), task)
    include = '#define NSL_LINKAGE static inline\n#include "policy.h"\n'
    Path("other.c").write_text(include)
    Path("main.c").write_text(
        f"{include}#include <stdio.h>\nint main(void) {{\n"
        'const char *names[] = NSL_OBSERVATION_NAMES; printf("%s|%s", names[0], names[1]); }\n'
    )
    subprocess.run([*C99, "main.c", "other.c", "-o", "main", "-lm"], check=True)
    assert subprocess.check_output("./main").decode().split("|") == names
    header = Path("policy.h").read_text()
    in_comment = json.loads(header[header.index("\n{") : header.index("*/")])["observations"]
    in_model = json.loads(onnx.session.get_modelmeta().custom_metadata_map["observations"])
    assert [each["name"] for each in in_comment] == [each["name"] for each in in_model] == names


def test_every_operation_of_a_formula_gives_what_the_formula_does():
    arities = {"if": 3, "atan2": 2, "hypot": 2, "min": 2, "max": 2, "USub": 1}
    steps = [Step(INPUT, (), column) for column in range(3)] + [Step(CONSTANT, (), 2.5)]
    for name in OPERATIONS:
        steps.append(Step(name, (0, 1, 2)[: arities.get(name, 1 if name.islower() else 2)]))
    program, x = Program(steps, range(3, len(steps))), Node("observation", 3)
    rows = np.array(list(itertools.product([-4, -0.75, 0, 0.5, 1, 3], repeat=3)))
    expected = program(rows)
    has_answer = np.isfinite(expected)
    for export in rendered(Graph((x,), {"action": evaluate(program, x)})):
        results = np.array(list(map(export.start(), rows)))
        np.testing.assert_allclose(results[has_answer], expected[has_answer], 1e-5, 1e-5)
