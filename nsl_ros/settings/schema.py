"""Settings by their dotted names: look one up, check a value, build and flatten the whole."""

import dataclasses
import functools
import math
import re
import typing
from collections.abc import Mapping
from typing import Any

from nsl_ros.declare import Rule
from nsl_ros.errors import NslError, shown, suggest
from nsl_ros.settings.declared import Settings

MAX_TEXT = 2000
MAX_ITEMS = 1024
MAX_MEMBERS = 64
MEMBER = "NAME"  # stands for whatever the user calls a member of a group

Values = dict[str, Any]

_MEMBER_NAME = re.compile(r"[A-Za-z_]\w{0,63}", re.ASCII)
_TRUE = ("true", "yes", "on", "y")
_FALSE = ("false", "no", "off", "n")


@dataclasses.dataclass(frozen=True)
class Entry:
    """One declared value."""

    name: str
    kind: type
    is_list: bool
    default: Any
    rule: Rule

    def convert(self, name: str, value: object) -> Any:
        """Return a value, given as text or as itself, in the declared type and range."""
        if not self.is_list:
            return self._convert_item(name, value)
        items = value if isinstance(value, list | tuple) else [value]
        if len(items) > MAX_ITEMS:
            raise NslError(f"{name} has {len(items):,} items; the limit is {MAX_ITEMS:,}")
        if self.rule.length and len(items) != self.rule.length:
            raise NslError(f"{name} must be a list of {self.rule.length}, not {shown(value)}")
        return tuple(self._convert_item(name, item) for item in items)

    def plain(self, value: Any) -> Any:
        """Return a value as JSON, YAML and ROS can all hold it."""
        if self.rule.infinity and value == math.inf:
            return self.rule.infinity
        return list(value) if isinstance(value, tuple) else value

    @property
    def allowed(self) -> str:
        """The values that it takes, in words."""
        rule = self.rule
        if rule.choices:
            return "one of " + ", ".join(filter(None, rule.choices))
        if self.kind in (bool, str):
            return "true or false" if self.kind is bool else "text"
        limits = [
            f"{words} {limit:g}"
            for words, limit in (("above", rule.above), ("from", rule.low), ("up to", rule.high))
            if abs(limit) < 1e18
        ]
        word = [f"or {rule.infinity}"] if rule.infinity else []
        return " ".join(["a whole number" if self.kind is int else "a number", *limits, *word])

    def _convert_item(self, name: str, value: object) -> Any:
        if isinstance(value, str) and len(value) > MAX_TEXT:
            raise NslError(f"{name} has {len(value):,} characters; the limit is {MAX_TEXT:,}")
        if self.kind is str:
            fits = isinstance(value, str) and value in (self.rule.choices or (value,))
            result = value if fits else None
        elif self.kind is bool:
            word = str(value).strip().lower()
            result = word in _TRUE if word in _TRUE + _FALSE else None
        else:
            result = self._number(name, str(value).strip())
        if result is None:
            raise NslError(f"{name} must be {self.allowed}, not {shown(value)}")
        return result

    def _number(self, name: str, text: str) -> float | None:
        rule = self.rule
        if rule.infinity and text.lower() in (rule.infinity, "inf", ".inf"):
            return math.inf
        if re.fullmatch(r"[-+]?0\d+", text):
            raise NslError(f"{name} is {shown(text)}, which ROS reads as octal; drop the leading 0")
        try:
            number = float(text)
        except ValueError:
            return None
        if not math.isfinite(number) or (self.kind is int and number != int(number)):
            return None
        if self.kind is int:
            number = int(text) if text.isdecimal() else int(number)
        return number if rule.low <= number <= rule.high and number > rule.above else None


@functools.cache
def _fields(kind: type) -> list[tuple[str, dataclasses.Field[Any], Any]]:
    """Each field's public name, declaration and type."""
    hints = typing.get_type_hints(kind)
    return [
        ("" if f.metadata["rule"].flat else f.name.rstrip("_"), f, hints[f.name])
        for f in dataclasses.fields(kind)
    ]


def _is_section(hint: Any) -> bool:
    return isinstance(hint, type) and dataclasses.is_dataclass(hint)


def _describe(name: str, hint: Any, default: Any, rule: Rule) -> list[Entry]:
    if _is_section(hint):
        return [
            entry
            for key, field, inner in _fields(hint)
            for own in [field.metadata["rule"]]
            for entry in _describe(
                f"{name}.{key}".lstrip("."),
                inner,
                None if field.default is dataclasses.MISSING else field.default,
                dataclasses.replace(
                    own, nodes=own.nodes or rule.nodes, resumable=own.resumable or rule.resumable
                ),
            )
        ]
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is dict:
        return _describe(f"{name}.{MEMBER}", arguments[1], None, rule)
    return [Entry(name, arguments[0] if arguments else hint, origin is tuple, default, rule)]


ENTRIES = {e.name: e for e in _describe("", Settings, None, Rule("", nodes=("controller",)))}
_GROUPS = {name.split(".")[0] for name in ENTRIES if MEMBER in name}


def find(name: str) -> Entry:
    """Return the declaration behind a name, or say which name was probably meant."""
    group, *rest = name.split(".")
    pattern, member = name, MEMBER
    if group in _GROUPS and rest:
        member = rest[0]
        pattern = ".".join([group, MEMBER, *rest[1:]])
        if not _MEMBER_NAME.fullmatch(member):
            raise NslError(
                f"{shown(member)} in {group} must be up to 64 English letters, digits and _"
            )
    if pattern in ENTRIES:
        return ENTRIES[pattern]
    # A key at the wrong depth is right in its last part.
    names = [known.replace(MEMBER, member) for known in ENTRIES]
    alike = [known for known in names if known.split(".")[-1] == name.split(".")[-1]]
    raise NslError(f"{shown(name)} is not a setting; {suggest(name, alike or names)}")


def check(values: Mapping[str, object]) -> Values:
    """Convert every value, refusing unknown names."""
    return {name: find(name).convert(name, value) for name, value in values.items()}


def plain(values: Mapping[str, Any]) -> Values:
    return {name: find(name).plain(value) for name, value in values.items()}


def build(values: Mapping[str, Any]) -> Settings:
    """Make the settings from checked values; all others take their defaults."""
    return typing.cast(Settings, _build("", Settings, values))


def _build(name: str, hint: Any, values: Mapping[str, Any]) -> Any:
    prefix = f"{name}." if name else ""
    inside = dict.fromkeys(k[len(prefix) :].split(".")[0] for k in values if k.startswith(prefix))
    if _is_section(hint):
        given = [(key, field, inner) for key, field, inner in _fields(hint) if key in ("", *inside)]
        return hint(**{f.name: _build(prefix + key, inner, values) for key, f, inner in given})
    if typing.get_origin(hint) is dict:
        if len(inside) > MAX_MEMBERS:
            raise NslError(f"{name} has {len(inside):,} members; the limit is {MAX_MEMBERS}")
        return {key: _build(prefix + key, typing.get_args(hint)[1], values) for key in inside}
    return values[name]


def flatten(value: Any, name: str = "") -> Values:
    """Return every value that is set, by its dotted name: the inverse of `build`."""
    kind: type = type(value)
    if _is_section(kind):
        value = {key: getattr(value, field.name) for key, field, _ in _fields(kind)}
    if not isinstance(value, dict):
        return {} if value is None else {name: value}
    return {
        full: leaf
        for key, inner in value.items()
        for full, leaf in flatten(inner, f"{name}.{key}".lstrip(".")).items()
    }
