"""What a sweep is made of: shared settings, a grid of others, and seeds."""

import dataclasses
import hashlib
import itertools
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nsl_ros.errors import NslError, shown
from nsl_ros.runs.folder import replacing
from nsl_ros.runs.request import DEFAULT_NAMESPACE, resolve
from nsl_ros.settings import parameter_file, schema
from nsl_ros.settings.declared import STOPPING_RULES
from nsl_ros.settings.schema import Values

PLAN = "sweep.json"
DEFAULT_SEEDS = 10
MAX_RUNS = 100_000
_FORMAT_VERSION = 1
_MAX_LABEL = 100
# The sweep sets these for each run.
_OWN = {"seed": "--seed and --seeds", "out": "--out", "resume": "--resume"}
# These change what the other settings default to.
_UNSWEPT = ("include", "plant", "from")

Grid = dict[str, list[Any]]


class Order(NamedTuple):
    """What the command line gives. With `--resume`, the rest comes from the folder."""

    tasks: Sequence[str]
    options: Mapping[str, object]
    grid: Grid
    first_seed: int | None = None
    seeds: int | None = None
    namespace: str = DEFAULT_NAMESPACE


class Variant(NamedTuple):
    """One point of the grid. Its label is also the name of its folder."""

    label: str
    values: Values


@dataclasses.dataclass(frozen=True)
class Plan:
    shared: Values  # every setting that is not on the grid
    options: Values  # those of them that the command line gave
    grid: Grid  # the learner is always on it
    seeds: list[int]

    @property
    def variants(self) -> list[Variant]:
        points = itertools.product(*self.grid.values())
        chosen = [dict(zip(self.grid, point, strict=True)) for point in points]
        return [Variant(_label(values), values) for values in chosen]

    def save(self, folder: Path) -> None:
        description = {
            "format_version": _FORMAT_VERSION,
            "shared": schema.plain(self.shared),
            "options": schema.plain(self.options),
            "grid": {k: list(map(schema.find(k).plain, v)) for k, v in self.grid.items()},
            "seeds": self.seeds,
        }
        with replacing(folder / PLAN) as file:
            file.write(json.dumps(description, indent=2).encode())

    @classmethod
    def load(cls, folder: Path) -> "Plan":
        try:
            saved = json.loads((folder / PLAN).read_bytes())
            if saved["format_version"] != _FORMAT_VERSION:
                raise NslError(f"it has format {shown(saved['format_version'])}")
            return cls(
                schema.check(saved["shared"]),
                schema.check(saved["options"]),
                {name: _checked(name, values) for name, values in saved["grid"].items()},
                _checked("seed", saved["seeds"]),
            )
        except (NslError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise NslError(f"{folder / PLAN} cannot be used: {error}") from None


def parse_grid(axes: Iterable[str]) -> Grid:
    """Read each NAME=VALUE,VALUE. A list goes in brackets, and text with a comma in quotes."""
    grid: Grid = {}
    for axis in axes:
        name, equals, text = (part.strip() for part in axis.partition("="))
        if not equals:
            raise NslError(f"--grid needs NAME=VALUE,VALUE, not {shown(axis)}")
        if name in _UNSWEPT:
            raise NslError(f"{name} cannot be on the grid; run one sweep for each")
        if name in grid:
            raise NslError(f"{name} is on the grid twice; give its values together, as A,B")
        try:
            values = parameter_file.parse(f"[{text}]")
        except NslError as error:
            raise NslError(f"cannot read the values in {shown(axis)}: {error}") from None
        grid[name] = _checked(name, values)
    return grid


def make_plan(order: Order, saved: Plan | None = None) -> Plan:
    """Resolve an order. It may add to a saved plan, but not change what its runs mean."""
    given, grid = schema.check(order.options), dict(order.grid)
    for name in (*given, *grid):
        if name in _OWN:
            raise NslError(f"a sweep sets {name} for each run; use {_OWN[name]}")
    if "learner" in given and "learner" not in grid:
        grid["learner"] = [given.pop("learner")]
    if saved:
        grid = _widened(saved.grid, grid)
    if both := given.keys() & grid.keys():
        raise NslError(f"{min(both)} is on the grid, so it cannot also have one value")
    options = _over(saved.options, given) if saved else given
    values = _over(saved.shared, given) if saved and not order.tasks else options
    corner = {name: choices[0] for name, choices in grid.items()}
    settings = resolve(order.tasks, {**values, **corner}, order.namespace).settings
    if not (settings.episodes or settings.steps):
        raise NslError("these runs might never end; give --episodes or --steps")
    grid = {"learner": [settings.learner], **grid}
    shared = {k: v for k, v in schema.flatten(settings).items() if k not in (*grid, *_OWN)}
    if saved:
        # A setting that is newer than the sweep stays out of it, as it is out of its runs.
        shared = {
            k: v for k, v in shared.items() if k in saved.shared or v != schema.find(k).default
        }
        _refuse_changes(saved.shared, shared)
    seeds = _seeds(order, saved.seeds if saved else [], settings.seed)
    runs = len(seeds) * math.prod(map(len, grid.values()))
    if runs > MAX_RUNS:
        raise NslError(f"this sweep has {runs:,} runs; the limit is {MAX_RUNS:,}")
    return Plan(shared, options, grid, seeds)


def as_text(value: object) -> str:
    return f"[{','.join(map(str, value))}]" if isinstance(value, tuple) else str(value)


def _checked(name: str, values: object) -> list[Any]:
    entry = schema.find(name)
    if not (isinstance(values, list) and values):
        raise NslError(f"{name} needs at least one value")
    return list(dict.fromkeys(entry.convert(name, value) for value in values))


def _over(earlier: Values, given: Values) -> Values:
    """As for a single run, a new budget takes the place of all the stopping rules."""
    dropped = STOPPING_RULES if given.keys() & {"episodes", "steps"} else ()
    return {name: value for name, value in earlier.items() if name not in dropped} | given


def _widened(saved: Grid, given: Grid) -> Grid:
    if new := given.keys() - saved.keys():
        raise NslError(f"{min(new)} is not on this sweep's grid; choose another --out to add it")
    return {name: list(dict.fromkeys(old + given.get(name, []))) for name, old in saved.items()}


def _refuse_changes(before: Values, after: Values) -> None:
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name), after.get(name)
        # A run that goes on to a later end is the run that would have started with it.
        extends = name in STOPPING_RULES and (new or math.inf) > (old or math.inf)
        if new != old and not extends:
            old_text, new_text = ("unset" if x is None else shown(x) for x in (old, new))
            raise NslError(
                f"{name} was {old_text} in this sweep and cannot become {new_text}; "
                "choose another --out"
            )


def _seeds(order: Order, saved: list[int], from_file: int) -> list[int]:
    # A resume that added seeds from `--seed` adds no more when it is repeated.
    if saved and order.first_seed in (None, *saved) and order.seeds is None:
        return saved
    first = min(saved, default=from_file) if order.first_seed is None else order.first_seed
    return sorted({*saved, *range(first, first + (order.seeds or len(saved) or DEFAULT_SEEDS))})


def _label(values: Values) -> str:
    """Name a variant readably, safely as a file's name, and unlike every other."""
    label = "_".join(
        value if name == "learner" else f"{name}={as_text(value)}" for name, value in values.items()
    )
    safe = re.sub(r"[^\w.=+-]", "_", re.sub(r"[][]", "", label).replace(",", "x"), flags=re.ASCII)
    has_free_text = any(
        schema.find(name).kind is str and not schema.find(name).rule.choices for name in values
    )
    if len(safe) <= _MAX_LABEL and not has_free_text:
        return safe
    return f"{safe[:_MAX_LABEL]}-{hashlib.sha256(repr(values).encode()).hexdigest()[:8]}"
