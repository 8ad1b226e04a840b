"""How a text table's lines are cut into cells."""

import _csv
import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import clevercsv
import numpy as np

SEPARATORS = [",", ";", "\t", "|"]
ONE_SPACE, TWO_SPACES = " ", "  "  # the least gap between aligned columns
SNIFFED_CHARACTERS = 20_000  # CleverCSV is slow
MIN_ALIGNED_SHARE = 0.25  # of the lines; fewer are titles above a single column

_UNSNIFFABLE = re.compile("[\0\udc80-\udcff]")  # CleverCSV refuses NUL and undecoded bytes
_WIDE_GAP = re.compile(r"\s{2,}|\t")

csv.field_size_limit(2**31 - 1)  # a cell may hold a whole polygon


@dataclass(frozen=True)
class Dialect:
    separator: str
    padded: bool = False  # spaces come between a separator and an opening quote

    @property
    def is_aligned(self) -> bool:
        return self.separator in (ONE_SPACE, TWO_SPACES)

    def reader(self, lines: Iterable[str], strict: bool = False) -> "_csv.Reader":
        separator = self.separator
        if self.is_aligned:
            lines = (line.removeprefix("# ").strip() for line in lines)  # np.savetxt's header
        if separator == ONE_SPACE:
            lines = (" ".join(line.split()) for line in lines)
        elif separator == TWO_SPACES:
            lines, separator = (_WIDE_GAP.sub("\t", line) for line in lines), "\t"
        return csv.reader(lines, delimiter=separator, skipinitialspace=self.padded, strict=strict)


def find_dialect(lines: list[str], separator: str | None) -> Dialect:
    """The dialect of a table's first filled lines, with the user's separator if there is one."""
    separator = separator or _sniff(lines)
    if separator == ONE_SPACE:  # a wider gap lets names hold spaces
        return Dialect(max(ONE_SPACE, TWO_SPACES, key=lambda gap: _agreement(lines, gap)))
    return Dialect(separator, bool(re.search(re.escape(separator) + ' +"', "".join(lines))))


def _sniff(lines: list[str]) -> str:
    n_lines = np.cumsum([len(line) for line in lines]).searchsorted(SNIFFED_CHARACTERS) + 2
    text = _UNSNIFFABLE.sub("x", "".join(lines[:n_lines]))
    found = clevercsv.Detector().detect(text, delimiters=SEPARATORS)
    if found and found.delimiter:
        return str(found.delimiter)
    return ONE_SPACE if _agreement(lines, ONE_SPACE) > len(lines) * MIN_ALIGNED_SHARE else ","


def _agreement(lines: list[str], gap: str) -> int:
    """The most lines that a gap cuts into the same number of cells, two or more."""
    widths = Counter(len(row) for row in Dialect(gap).reader(lines) if len(row) > 1)
    return max(widths.values(), default=0)
