"""The errors that users see. Each is one line that names its cause."""

import difflib
import reprlib
from collections.abc import Iterable


class NslError(Exception):
    """Something that the user can put right; commands print it without a traceback."""


class Diverged(NslError):
    """A learner's numbers have blown up, so what it holds must not be saved."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """Return a question that offers the valid name nearest to a wrong one."""
    nearest = difflib.get_close_matches(name[:200], list(valid), n=1, cutoff=0.0)
    return f"did you mean {nearest[0]}?" if nearest else "there is none to choose from"


_brief = reprlib.Repr()
_brief.maxstring = 80


def shown(value: object) -> str:
    """Quote a user's value on one short line, however large it is."""
    return _brief.repr(value)


def on_one_line(text: str) -> str:
    """A user's name must not steer a terminal or break a line."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
