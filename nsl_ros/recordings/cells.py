"""A table's headings, numbers and times, as people and spreadsheets write them."""

import datetime
import math
import re
import unicodedata
from typing import NamedTuple

_UNIT = re.compile(r"(.*?)\s*(?:[(\[]\s*(.*?)\s*[)\]]|\s(?:/|in)\s+(\S+))")
_BLANKS = ("", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d*)?")
_TIME_OF_DAY = re.compile(r"(?:(\d{4})-(\d\d)-(\d\d)[T ])?(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)Z?")
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", " ": None, "'": None})


class Heading(NamedTuple):
    name: str
    unit: str

    @classmethod
    def read(cls, cell: str) -> "Heading":
        """`Time (ms)` is time in ms. An index, as in `data[0]`, is no unit."""
        name, unit = cell.strip().lstrip("#%").strip().casefold(), ""
        if (match := _UNIT.fullmatch(name)) and not (match[2] or "").isdigit():
            name, unit = match[1], match[2] or match[3] or ""
        return cls(re.sub(r"[\s_-]+", "_", name).strip("_"), unit)


class Numbers:
    """Reads one table's numbers, whose decimal mark is a point or a comma throughout."""

    def __init__(self) -> None:
        self._mark = ""

    def __call__(self, cell: str) -> float | None:
        """Return None for a blank, and raise `ValueError` for anything else that is no number."""
        if self._mark == "." and "_" not in cell:
            try:
                number = float(cell)
                return None if math.isnan(number) else number
            except ValueError:
                pass
        text = unicodedata.normalize("NFKC", cell).strip().translate(_TYPOGRAPHY)
        if text.casefold() in _BLANKS:
            return None
        if (grouped := _GROUPED.fullmatch(text)) and (grouped[2] or grouped[3]):
            text = text.replace(grouped[1], "")
        mark = "," if "," in text else "." * ("." in text)
        try:
            number = float(text.replace(",", ".").replace("_", "?"))
        except ValueError:
            raise ValueError("is not a number") from None
        if mark and self._mark and mark != self._mark:
            raise ValueError(f"has {mark!r} as its decimal mark, and others have {self._mark!r}")
        self._mark = self._mark or mark
        return number


def clock_seconds(cell: str) -> float | None:
    """Read a time such as 12:30:05.25, with or without a date like 2024-03-01 before it."""
    if not (match := _TIME_OF_DAY.fullmatch(cell.strip())):
        return None
    year, month, day, hours, minutes = (int(part or 0) for part in match.groups()[:5])
    days = (datetime.date(year, month, day) - datetime.date(1970, 1, 1)).days if year else 0
    return ((days * 24 + hours) * 60 + minutes) * 60 + float(match[6].replace(",", "."))
