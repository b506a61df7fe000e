"""Render a graph as an ONNX model."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

import nsl_ros
from nsl_ros.exporting.graph import ELEMENTWISE, Graph, Node
from nsl_ros.extras import require

# Old enough for the runtimes that robots have. The file format is that of the same release.
_OPSET, _FILE_FORMAT = 13, 7


def library() -> Any:
    return require("onnx", "an ONNX export")


def render(graph: Graph, about: Mapping[str, Any]) -> bytes:
    onnx = library()
    helper = onnx.helper
    names = {each: each.operation for each in graph.inputs}
    nodes: list[Any] = []
    constants: list[Any] = []

    def emit(kind: str, *operands: str, **attributes: Any) -> str:
        name = f"{kind.lower()}_{len(nodes)}"
        nodes.append(helper.make_node(kind, operands, [name], name, **attributes))
        return name

    def constant(numbers: Any) -> str:
        name = f"constant_{len(constants)}"
        constants.append(onnx.numpy_helper.from_array(np.ascontiguousarray(numbers), name))
        return name

    def translate(step: Node, *operands: str) -> str:
        match step.operation:
            case "constant":
                return constant(step.numbers[None])
            case "affine":
                matrix, bias = constant(step.numbers[:-1]), constant(step.numbers[-1])
                return emit("Gemm", *operands, matrix, bias)
            case "take":
                return emit("Gather", *operands, constant(step.numbers), axis=1)
            case "join":
                return emit("Concat", *operands, axis=1)
            case "outer":
                column, row = (
                    emit("Unsqueeze", operand, constant(np.array([axis], np.int64)))
                    for operand, axis in zip(operands, (2, 1), strict=True)
                )
                return emit("Flatten", emit("Mul", column, row), axis=1)
            case "largest":
                return emit("ReduceMax", *operands, axes=[1])
            case "choose":
                best = emit("ArgMax", *operands, axis=1, keepdims=0)
                return emit("Gather", constant(step.numbers), best, axis=0)
        return emit(ELEMENTWISE[step.operation].onnx, *operands)

    def port(name: str, node: Node) -> Any:
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", node.width])

    for step in graph.steps:
        names[step] = translate(step, *(names[operand] for operand in step.operands))
    nodes += [helper.make_node("Identity", [names[n]], [name]) for name, n in graph.outputs.items()]
    inputs = [port(each.operation, each) for each in graph.inputs]
    outputs = [port(name, each) for name, each in graph.outputs.items()]
    model = helper.make_model(
        helper.make_graph(nodes, "nsl_policy", inputs, outputs, constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_FILE_FORMAT,
        producer_name="nsl_ros",
        producer_version=nsl_ros.__version__,
    )
    helper.set_model_props(model, {key: json.dumps(value) for key, value in about.items()})
    onnx.checker.check_model(model, full_check=True)
    return bytes(model.SerializeToString())
