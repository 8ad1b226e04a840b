"""How a text table's lines are cut into cells."""

import _csv
import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import filterfalse, islice

import clevercsv
import numpy as np

from kfree.cli.tables.cells import PLAIN_NUMBER
from kfree.cli.tables.table import Floats

SEPARATORS = [",", ";", "\t", "|"]
ONE_SPACE, TWO_SPACES = " ", "  "  # the least gap between aligned columns
SNIFFED_LINES, SNIFFED_CHARACTERS = 256, 20_000  # CleverCSV is slow

_UNSNIFFABLE = re.compile("[\0\udc80-\udcff]")  # CleverCSV refuses NUL and undecoded bytes
_WIDE_GAP = re.compile(r"\s{2,}|\t")

csv.field_size_limit(2**31 - 1)  # a cell may hold a whole polygon


@dataclass
class OpenQuoteError(Exception):
    line: int  # from 1, where the row begins


@dataclass(frozen=True)
class Dialect:
    separator: str
    padded: bool = False  # spaces come between a separator and an opening quote

    @property
    def is_aligned(self) -> bool:
        return self.separator in (ONE_SPACE, TWO_SPACES)

    def cut(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """The rows, whatever is wrong with their quotes."""
        return self._reader(lines, strict=False)

    def records(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Each row, after the number of lines that have been read up to its end."""
        latest: deque[str] = deque(maxlen=1)
        lines = filterfalse(latest.append, lines)  # all of them, remembering the latest
        reader = self._reader(lines, strict=True)
        end = 0
        while True:
            try:
                for row in reader:
                    yield (end := reader.line_num), row
                return
            except csv.Error:
                # Text after a closing quote is harmless within a line. An open quote eats rows.
                rows = list(self.cut([latest[0], ""]))
                if reader.line_num > end + 1 or len(rows) < 2:
                    raise OpenQuoteError(end + 1) from None
                yield (end := reader.line_num), rows[0]

    def load(
        self, lines: Iterable[str], width: int, indices: Sequence[int], mark: str
    ) -> Floats | None:
        """Some columns' numbers by NumPy's parser, which is several times as fast as `records`.

        None unless each line is a row of `width` cells, with plain numbers at the `indices`.
        """
        if self.padded:
            return None
        delimiter = self._delimiter
        # A quote left open, even in the last line, shows as a missing row.
        lines = [*self._delimited(lines), delimiter.join("0" * width)]
        if mark == ",":
            delimiter, *lines = (
                text.replace(".", "\0").replace(",", ".") for text in [delimiter, *lines]
            )
        dtype = _row_type(width, tuple(indices))
        try:
            rows = np.loadtxt(
                lines, dtype, comments=None, delimiter=delimiter, quotechar='"', ndmin=1
            )
        except ValueError:
            return None
        numbers = rows.view(np.float64).reshape(-1, width)[:-1, : len(indices)]
        return numbers if len(rows) == len(lines) and not np.isinf(numbers).any() else None

    def _reader(self, lines: Iterable[str], strict: bool) -> "_csv.Reader":
        lines = self._delimited(lines)
        return csv.reader(
            lines, delimiter=self._delimiter, skipinitialspace=self.padded, strict=strict
        )

    @property
    def _delimiter(self) -> str:
        return "\t" if self.separator == TWO_SPACES else self.separator

    def _delimited(self, lines: Iterable[str]) -> Iterable[str]:
        """The lines with one `_delimiter` between cells."""
        if not self.is_aligned:
            return lines
        lines = (line.removeprefix("# ").strip() for line in lines)  # np.savetxt's header
        if self.separator == ONE_SPACE:
            return (" ".join(line.split()) for line in lines)
        return (_WIDE_GAP.sub("\t", line) for line in lines)


@cache
def _row_type(width: int, indices: tuple[int, ...]) -> np.dtype[np.void]:
    """Eight bytes a cell: the wanted numbers in their order, then stubs of the other cells."""
    wanted = set(indices)
    order = [*indices, *(index for index in range(width) if index not in wanted)]
    return np.dtype(
        {
            "names": list(map(str, range(width))),
            "formats": ["f8" if index in wanted else "U2" for index in range(width)],
            "offsets": (8 * np.argsort(order)).tolist(),
        }
    )


def find_dialect(text: Iterable[str], separator: str | None) -> Dialect:
    """The dialect of a text's first filled lines, with the user's separator if there is one."""
    lines = list(islice(filter(str.strip, text), SNIFFED_LINES))
    del lines[np.cumsum(list(map(len, lines))).searchsorted(SNIFFED_CHARACTERS) + 2 :]
    if separator == ONE_SPACE:
        return _aligned(lines)
    found = separator or _sniff(lines)
    dialect = Dialect(found, bool(re.search(re.escape(found) + ' +"', "".join(lines))))
    if separator is None and _cuts_better(aligned := _aligned(lines), dialect, lines):
        return aligned
    return dialect


def _sniff(lines: list[str]) -> str:
    text = _UNSNIFFABLE.sub("x", "".join(lines))
    found = clevercsv.Detector().detect(text, delimiters=SEPARATORS)
    return str(found.delimiter) if found and found.delimiter else ","


def _aligned(lines: list[str]) -> Dialect:
    """A wider gap lets names hold spaces."""
    return max(Dialect(ONE_SPACE), Dialect(TWO_SPACES), key=lambda one: _agreement(one, lines))


def _cuts_better(first: Dialect, second: Dialect, lines: list[str]) -> bool:
    """Either measure alone is misled, by a title or by the numbers in addresses."""
    return all(measure(first, lines) > measure(second, lines) for measure in (_agreement, _yield))


def _agreement(dialect: Dialect, lines: list[str]) -> int:
    """The most lines that are cut into the same number of cells, two or more."""
    widths = Counter(len(row) for row in dialect.cut(lines) if len(row) > 1)
    return max(widths.values(), default=0)


def _yield(dialect: Dialect, lines: list[str]) -> int:
    """How many characters end up in cells that are numbers."""
    cells = (cell.strip() for row in dialect.cut(lines) for cell in row)
    return sum(len(cell) for cell in cells if cell[-1:].isdigit() and PLAIN_NUMBER.fullmatch(cell))
