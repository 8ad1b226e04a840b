"""From cells to numbers, whichever way the numbers are spelled."""

import math
import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

Cell = Any  # text, a number, a date, None: whatever a format holds
Row = Sequence[Cell]

_NO_VALUE = {"", "-", "na", "n/a", "#n/a", "nan", "-nan", "+nan", "none", "null"}
_AS_NAN = dict.fromkeys([*_NO_VALUE, *map(str.upper, _NO_VALUE)], "nan")
_TYPOGRAPHY = str.maketrans("\N{MINUS SIGN}\N{FULLWIDTH FULL STOP}", "-.", "°")
PLAIN_NUMBER = re.compile(r"[+-]?(?=[.,]?\d)\d*(?:(?P<mark>[.,])\d*)?(?:[eE][+-]?\d+)?")
_GROUPED_NUMBER = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<gap>[.,'\u2019\s])\d{3}(?:(?P=gap)\d{3})*"
    r"(?:(?!(?P=gap))(?P<mark>[.,])\d+)?"
)
_PAIR_BREAK = re.compile(r"\s*;\s*|\s*,\s+|\s+,?")


@dataclass(frozen=True)
class Notation:
    """How a table spells numbers. Only the likes of 1,234 and 1.234 depend on it."""

    mark: str = "."
    stated: bool = False  # by the user, so the other mark surely groups thousands

    def parse(self, cell: Cell) -> list[float]:
        """The numbers in a cell: none if it is empty, two for "lat, lon", many for a list."""
        if isinstance(cell, list):
            return [number for item in cell for number in self.parse(item) or [math.nan]]
        if isinstance(cell, str):
            numbers = self._parse_text(cell.translate(_TYPOGRAPHY).strip())
        elif isinstance(cell, int | float | Decimal) and not isinstance(cell, bool):
            numbers = [] if math.isnan(cell) else [float(cell)]
        else:
            numbers = [] if cell is None else None
        if numbers is None or not all(map(math.isfinite, numbers)):
            raise ValueError(f"{reprlib.repr(str(cell))} is not a number")
        return numbers

    def parse_all(self, cells: list[Cell]) -> NDArray[np.float64] | None:
        """What `parse` gives, with NaN for none, much faster. None unless all is plain text."""
        try:
            text = "\0".join(cells)
        except TypeError:
            return None
        if "_" in text or (self.mark == "," and "." in text):
            return None
        parts = cells if self.mark == "." else text.replace(",", ".").split("\0")
        for attempt in parts, map(_AS_NAN.get, parts, parts):
            with suppress(ValueError):
                numbers = np.fromiter(map(float, attempt), np.float64)
                return numbers if len(parts) == len(cells) and not np.isinf(numbers).any() else None
        return None

    def _parse_text(self, text: str) -> list[float] | None:
        if text.casefold() in _NO_VALUE or not text.strip("-"):  # or the rule below a header
            return []
        if (number := self._parse_one(text)) is not None:
            return [number]
        inner = text.strip("()[] ")
        parts = _PAIR_BREAK.split(inner)
        if len(parts) == 1:
            parts = inner.split(",")
        numbers = [number for number in map(self._parse_one, parts) if number is not None]
        return numbers if len(numbers) == len(parts) == 2 else None

    def _parse_one(self, text: str) -> float | None:
        plain, grouped = PLAIN_NUMBER.fullmatch(text), _GROUPED_NUMBER.fullmatch(text)
        if plain and (not grouped or plain["mark"] == self.mark):
            return float(text.replace(",", "."))
        if not grouped:
            return None
        if plain and not self.stated:
            raise ValueError(
                f"{text!r} may hold decimals or thousands; "
                "name the decimal mark with --decimal comma or --decimal point"
            )
        return float(text.replace(grouped["gap"], "").replace(",", "."))


_ANY_NOTATION = Notation(stated=True)  # being stated, it refuses no number as ambiguous


def guess_notation(rows: Iterable[Row], separator: str) -> Notation:
    """The decimal mark of most of the numbers that leave no doubt about theirs."""
    sure: Counter[str] = Counter()
    doubtful: Counter[str] = Counter()
    for text in (cell.strip() for row in rows for cell in row if isinstance(cell, str)):
        plain, grouped = PLAIN_NUMBER.fullmatch(text), _GROUPED_NUMBER.fullmatch(text)
        if match := plain or grouped:
            (doubtful if plain and grouped else sure)[match["mark"]] += 1
    if separator != ";":  # semicolons are there to make room for decimal commas
        doubtful.clear()
    return Notation(max(".,", key=lambda mark: (sure[mark], doubtful[mark])))


def count_numbers(cell: Cell) -> int | None:
    """How many numbers a cell holds under any notation: 0 if it is empty, None if it is text."""
    try:
        return len(_ANY_NOTATION.parse(cell))
    except ValueError:
        return None


def is_blank(row: Row) -> bool:
    """Whether a row holds nothing but spaces."""
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in row)
