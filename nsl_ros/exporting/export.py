"""From a run folder to a file: exact where that can be done, and otherwise measured."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nsl_ros.errors import NslError, shown
from nsl_ros.exporting import c_header, onnx_model
from nsl_ros.exporting.about import describe
from nsl_ros.exporting.closed_loop import Trace, recorded_traces, share_alike
from nsl_ros.exporting.frame import framed
from nsl_ros.exporting.graph import Graph
from nsl_ros.exporting.imitation import imitate
from nsl_ros.exporting.networks import own_rule
from nsl_ros.exporting.stand_in import stand_in
from nsl_ros.runs.folder import TRANSITIONS, SavedRun, refuse_file, replacing
from nsl_ros.runs.policy import Policy

DEFAULT_KEEP = 0.98
# Rounding to float32 may tip a choice between actions that are all but equally good.
_ALIKE = 0.995


class Format(NamedTuple):
    file: str
    render: Callable[[Graph, Mapping[str, Any]], bytes]
    most_bytes: int


FORMATS = {
    "onnx": Format("policy.onnx", onnx_model.render, 2**30),
    "c": Format("policy.h", c_header.render, 256 * 1024),
}


def export(
    folder: Path,
    kinds: Sequence[str],
    out: Path,
    keep: float = DEFAULT_KEEP,
    on: str | None = None,
    env: Any = None,
    tell: Callable[[str], object] = print,
) -> list[Path]:
    """Write the same policy in each of these formats, or raise and write nothing."""
    if unknown := [kind for kind in kinds if kind not in tuple(FORMATS)]:
        raise NslError(f"a policy can be exported as onnx or c, not {shown(unknown[0])}")
    refuse_file(out)
    if out.suffix in (".h", ".onnx") and not out.is_dir():
        raise NslError(f"--out needs a folder, such as {out.parent}, and not a file's name")
    if on not in (None, "plant", "model"):
        raise NslError(f"an export is measured on the plant or the model, not {shown(on)}")
    if not 0 <= keep <= 1:
        raise NslError(f"--keep is a share of the return, from 0 to 1, not {keep:g}")
    if "onnx" in kinds:
        onnx_model.library()
    saved = SavedRun(folder)
    policy, recorded = Policy(saved.checkpoint, folder), recorded_traces(saved)
    if not policy.learner.has_policy:
        raise NslError(f"{folder} has learned no policy to export; let it learn for longer")
    if not recorded:
        raise NslError(f"{folder / TRANSITIONS} has no steps that an export could be checked on")
    policy.pose_columns()  # which refuses a position target that could not start from its pose
    formats = [FORMATS[kind] for kind in dict.fromkeys(kinds)]

    def rendered(graph: Graph, accuracy: str) -> dict[Path, bytes]:
        """Return the files, or nothing if one is too large."""
        about = describe(saved.task, saved.settings, accuracy)
        contents = [(each, each.render(graph, about)) for each in formats]
        fits = all(len(content) <= each.most_bytes for each, content in contents)
        return {out / each.file: content for each, content in contents} if fits else {}

    accuracy = "the learner's own network, in float32"
    graph = _exact(policy, recorded)
    if not (files := graph and rendered(graph, accuracy)):
        plant, place = stand_in(saved, policy, recorded, on, env)
        tell(f"Teaching a small network to act as this policy does, on {place}")
        with contextlib.closing(plant):
            graph, result = imitate(
                policy, recorded, plant, keep, lambda early: tell(f"So far it keeps {early}")
            )
        if not result.kept >= keep:
            raise NslError(
                f"nothing is written: on {place}, the export keeps only {result}. Let the run "
                f"learn for longer, or accept less than {keep:.1%} with --keep"
            )
        accuracy = f"an imitation, which on {place} keeps {result}"
        if not (files := rendered(graph, accuracy)):
            raise NslError("the header would be over 256 KiB with this task's formulas; use onnx")
    out.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        with replacing(path) as file:
            file.write(content)
    tell(f"The export is {accuracy}")
    return list(files)


def _exact(policy: Policy, recorded: Sequence[Trace]) -> Graph | None:
    """Return the learner's own network, if that alone gives the policy's actions."""
    rule = own_rule(policy)
    graph = rule and framed(policy, rule)
    return graph if graph and share_alike(policy, graph, recorded) >= _ALIKE else None
