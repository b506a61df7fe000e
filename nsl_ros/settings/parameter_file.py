"""Read and write ROS 2 parameter files.

Scalars stay text until their setting's type is known. So `1`, `1e-3` and `y` mean the same to
every command, which they do not to PyYAML and ROS.
"""

import difflib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from nsl_ros.errors import NslError, shown, suggest
from nsl_ros.paths import read_at_most, user_path
from nsl_ros.settings import schema
from nsl_ros.settings.declared import NODES
from nsl_ros.settings.schema import Values

MAX_BYTES = 256 * 1024
MAX_DEPTH = 12
MAX_INCLUDES = 16
PARAMETERS = "ros__parameters"
# ROS itself reads this.
_ROS_KEY = "start_type_description_service"
HIDING_COMMENT = (
    "a # inside a value of several lines would hide the rest of a formula; "
    "put the comment above the setting"
)


def shipped_folder() -> Path:
    """Find config/: beside the package in a checkout, or under an install prefix's share/."""
    package = Path(__file__).resolve().parents[1]
    shares = [prefix / "share" / "nsl_ros" for prefix in package.parents]
    for folder in (package.parent, *shares):
        if (folder / "config" / "mountain_car.yaml").is_file():
            return folder / "config"
    raise NslError(f"the shipped settings are missing from {package}; install nsl_ros again")


def locate(name: str, base: Path = Path()) -> Path:
    """Return the file at a path from `base`, or else the shipped file of that name."""
    path = base / user_path(name)
    if path.is_file():
        return path.resolve()
    shipped = {file.stem: file for file in sorted(shipped_folder().glob("*.yaml"))}
    # Bare names only: a missing copy with lower limits must never become the original.
    if name in shipped:
        return shipped[name]
    hint = (
        f"; {suggest(Path(name).stem, shipped)}"
        if Path(name).stem in shipped or "/" not in name
        else ""
    )
    raise NslError(f"there is no parameter file {name}{hint}")


def read_files(paths: list[Path], namespace: str) -> tuple[Values, dict[str, Path]]:
    """Return the checked values of the files and their includes, and the file that gave each."""
    values: Values = {}
    origins: dict[str, Path] = {}
    remaining = [MAX_INCLUDES + len(paths)]

    def overlay(path: Path) -> None:
        remaining[0] -= 1
        if remaining[0] < 0:
            raise NslError(f"{path}: more than {MAX_INCLUDES} includes; does it include itself?")
        try:
            own = _read(path, namespace)
            included = [locate(name, path.parent) for name in own.pop("include", ())]
        except NslError as error:
            raise NslError(f"{path}: {error}") from None
        for other in included:
            overlay(other)
        values.update(own)
        origins.update(dict.fromkeys(own, path))

    for path in paths:
        overlay(path)
    return values, origins


def render(values: Mapping[str, Any]) -> str:
    """Return a parameter file that holds these values."""
    # ROS reads an empty list as "unset", and needs quotes around text that looks like a number.
    body = {name: value for name, value in schema.plain(values).items() if value != []}
    lines = [f"    {name}: {literal(value)}" for name, value in body.items()]
    return "\n".join(["/**:", f"  {PARAMETERS}:", *lines, ""])


def literal(value: object) -> str:
    """Return a plain value as one line of YAML, with text in quotes."""
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    style = '"' if isinstance(value, str) else None
    text = yaml.safe_dump(value, default_style=style, width=10**6, allow_unicode=True)
    return text.removesuffix("...\n").strip()


def parse(source: str | bytes) -> Any:
    """Return nested dicts and lists of text, with None for a blank."""
    try:
        events = yaml.parse(source, Loader=yaml.BaseLoader)
        documents = [
            _node(next(events), events, 0)
            for event in events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        if re.search(rb"(:|\n *)\xc2\xa0", source if isinstance(source, bytes) else b""):
            hint = "; it has a no-break space, as pasted from a web page, where YAML needs a space"
        raise NslError(f"line {line}: {error.problem}{hint}") from None
    except yaml.YAMLError as error:
        raise NslError(f"{str(error).splitlines()[0]}; save it as UTF-8 text") from None
    documents = [document for document in documents if document is not None]
    if len(documents) > 1:
        raise NslError("it holds several YAML documents; join them, or remove the ---")
    return documents[0] if documents else None


def _node(event: Any, events: Iterator[Any], depth: int) -> Any:
    start, end = event.start_mark, event.end_mark
    line = f"line {start.line + 1}"
    if depth > MAX_DEPTH:
        raise NslError(f"{line}: nested more than {MAX_DEPTH} deep")
    if isinstance(event, yaml.AliasEvent):
        raise NslError(f"{line}: ROS does not allow aliases")
    if event.tag and not event.tag.startswith("tag:yaml.org"):  # such as !!str
        raise NslError(f"{line}: YAML takes a leading ! for a tag; in a formula, write `not`")
    if isinstance(event, yaml.ScalarEvent):
        # The source's lines count, since YAML may have joined them. A block's first is its | or >.
        lines = end.line - start.line + bool(end.column) - (event.style in ("|", ">"))
        if lines > 1 and "#" in event.value:
            raise NslError(f"{line}: {HIDING_COMMENT}")
        return event.value if event.value or event.style else None
    children = []
    while not isinstance(child := next(events), yaml.CollectionEndEvent):
        children.append((_node(child, events, depth + 1), child.start_mark.line + 1))
    if isinstance(event, yaml.SequenceStartEvent):
        return [value for value, _ in children]
    mapping: dict[str, Any] = {}
    for (key, number), (value, _) in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key, str):
            raise NslError(f"line {number}: a key must be a name")
        if key in mapping:
            raise NslError(f"line {number}: {shown(key)} is given twice")
        mapping[key] = value
    return mapping


def _read(path: Path, namespace: str) -> Values:
    source = read_at_most(path, MAX_BYTES)
    values: Values = {}
    homes: dict[str, list[str]] = {}
    for section, parameters in _sections(parse(source), ""):
        nodes = _nodes_of(section, namespace)
        if not nodes:
            hint = _section_hint(section, parameters)
            raise NslError(f"section {shown(section)} matches no node in {namespace}; {hint}")
        for name, text in _leaves(parameters, ""):
            if is_ros_key(name):
                continue
            entry = schema.find(name)
            value = entry.convert(name, text)
            if not set(nodes) & set(entry.rule.nodes):
                raise NslError(
                    f"{name} is unused in section {section}; "
                    f"move it to /** or /**/{entry.rule.nodes[0]}"
                )
            # A node's section may refine /**, but a run has one value for all its nodes.
            if values.get(name, value) != value and not set(nodes) < set(homes[name]):
                raise NslError(f"{name} is given twice, with different values")
            values[name], homes[name] = value, nodes
    return values


def is_ros_key(name: str) -> bool:
    """Say whether ROS itself acts on a key. One that ROS would drop in silence is refused."""
    group = name.split(".")[0]
    if group == "qos_overrides":
        raise NslError(
            "qos_overrides would do nothing, so remove it: the nodes' QoS is fixed, "
            "and matches a peer that is reliable or best-effort"
        )
    return group == _ROS_KEY


def _sections(tree: Any, path: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if not isinstance(tree, dict) or not tree:
        raise NslError(
            f"{shown(path.lstrip('/')) if path else 'it'} is not a section of settings; "
            f"they belong under /**: and then {PARAMETERS}:"
        )
    for key, inner in tree.items():
        if key != PARAMETERS:
            yield from _sections(inner, f"{path}/{key.strip('/')}")
        elif isinstance(inner, dict):
            yield path, inner
        elif inner is not None:
            raise NslError(f"{PARAMETERS} must hold settings as `name: value`, not {shown(inner)}")


def _nodes_of(section: str, namespace: str) -> list[str]:
    """Return the nodes that a section applies to, by ROS's rules for wildcards."""
    wildcards = {"**": r"(/\w+)*", "*": r"/\w+"}
    parts = section.split("/")[1:]
    pattern = "".join(wildcards.get(part, "/" + re.escape(part)) for part in parts[:MAX_DEPTH])
    return [node for node in NODES if re.fullmatch(pattern, f"{namespace.rstrip('/')}/{node}")]


def _section_hint(section: str, parameters: dict[str, Any]) -> str:
    """A section was meant for these nodes if it is a slip away from one, or holds only settings."""
    name = section.rpartition("/")[2]
    # By length too, since a name such as arm_controller is much like controller.
    slips = difflib.get_close_matches(
        name, [node for node in NODES if abs(len(node) - len(name)) <= 2], n=1, cutoff=0.7
    )
    # Every node has the first of these, and every controller the second.
    keys = {key.split(".")[0] for key in parameters} - {"use_sim_time", "joints"}
    if slips:
        return f"did you mean /**/{slips[0]}?"
    if keys and keys <= {known.split(".")[0] for known in schema.ENTRIES}:
        return "did you mean /**?"
    return "move that section to another file, and give that file to its own node"


def _leaves(tree: dict[str, Any], prefix: str) -> Iterator[tuple[str, object]]:
    for key, value in tree.items():
        if value is None or value == {}:
            raise NslError(f"{shown(prefix + key)} has no value")
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
