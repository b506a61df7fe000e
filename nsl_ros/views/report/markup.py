"""HTML in which any plain string is text, so that no user's name can become markup."""

import html
from collections.abc import Iterable, Sequence

from nsl_ros.views.shapes import printable

_LONGEST_TEXT = 2000


class Markup(str):
    """A string that is already HTML."""


def tag(name: str, /, *children: str, **attributes: str) -> Markup:
    """An attribute's name has _ for -, and may end in _ as `class_` does."""
    words = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_escaped(value)}"'
        for key, value in attributes.items()
    )
    end = "" if name in ("meta", "link", "input") else f"</{name}>"
    return Markup(f"<{name}{words}>{''.join(map(_escaped, children))}{end}")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Markup:
    head = tag("tr", *(tag("th", cell) for cell in header))
    body = [tag("tr", *(tag("td", cell) for cell in row)) for row in rows]
    return tag("div", tag("table", tag("thead", head), tag("tbody", *body)), class_="table")


def _escaped(text: str) -> str:
    return text if isinstance(text, Markup) else html.escape(printable(text, _LONGEST_TEXT))
