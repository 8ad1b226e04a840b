"""Reads CSV, TSV and space-aligned columns."""

import io
import math
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, islice
from typing import BinaryIO, TextIO

import chardet
import numpy as np

from kfree.cli.tables.cells import Row, count_numbers, is_blank
from kfree.cli.tables.dialect import OpenQuoteError, find_dialect
from kfree.cli.tables.sheet import ReadOptions, Sheet
from kfree.cli.tables.table import Cells, Column, Floats

# A table has too few words to tell one 8-bit code page from another, so only one is on offer.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
CHARACTERS_AT_ONCE = 2**19  # hides the cost of a NumPy call, which grows with the columns
ROW_GOES_ON = -1  # the width of a line that ends inside a quoted cell

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")  # Excel keeps 15 digits
_FRACTION = re.compile(r"-?[0-9]+[.,][0-9]+")


class TextTable(Sheet):
    """Keeps the file's bytes and parses them on demand, so that they can go back unchanged."""

    kind = "text"

    def __init__(self, file: BinaryIO, source: str, options: ReadOptions) -> None:
        self.source = source
        self._data = file.read()
        encoding = options.encoding or chardet.detect(
            self._data, max_bytes=len(self._data) + 1, include_encodings=ENCODINGS
        ).get("encoding")
        if encoding is None:
            raise ValueError(f"{source} does not look like a table; if it is text, give --encoding")
        self.encoding = encoding
        self._dialect = find_dialect(self.lines(), options.separator)
        self.separator = self._dialect.separator
        super().__init__(source, options)
        self.decimal_mark = self.notation.mark
        if options.separator is None and self._may_be_one_column():
            raise ValueError(
                f"{source} may be one column with decimal commas, or two with no header; "
                "give --separator semicolon for the first, or --separator comma"
            )
        # Both are known once `numbers` has run.
        self.widths = array("i")  # for each line below the head, the cells of the row that it ends
        self._numbers_of: dict[int, Floats] = {}  # for the index of each column that it has read

    def lines(self) -> TextIO:
        """The text from the top. Bytes that the encoding lacks pass through."""
        return io.TextIOWrapper(io.BytesIO(self._data), self.encoding, "surrogateescape", "")

    @cached_property
    def n_head_lines(self) -> int:
        return self._n_lines_above(0)

    def all_rows(self) -> Iterator[Row]:
        return (row for _, row in self._records(self.lines(), 0))

    def rows(self) -> Iterator[Row]:
        return self._cut(self._body(), array("i"))

    def place(self, row: int) -> str:
        return f"{self.source}, line {self._n_lines_above(row) + 1}"

    def numbers(self, columns: Sequence[Column]) -> Floats:
        values = super().numbers(columns)
        starts = accumulate((column.n_values for column in columns), initial=0)
        for column, start in zip(columns, starts, strict=False):
            if column.size == 1:
                self._numbers_of[column.index] = values[:, start]
        return values

    def typed_columns(self) -> list[Cells]:
        """A column becomes numbers if kfree used it so, or if that changes no cell (as 007)."""
        indices = range(len(self.names))
        # Collecting cells is slow, so columns of fractions that have been read are left out.
        fractions = {i for i in self._numbers_of if not _are_whole(row[i] for row in self.sample)}
        cells = self._cells_of([index for index in indices if index not in fractions])
        return [self._typed(cells.pop(i, None), self._numbers_of.get(i)) for i in indices]

    def _typed(self, cells: list[str] | None, values: Floats | None) -> Cells:
        whole = cells is not None and _are_whole(cells)
        if values is None:
            assert cells is not None
            exact = whole or all(map(self._is_exact, filter(None, cells)))
            if not exact or (values := self.notation.parse_all(cells)) is None:
                return cells
        return np.ma.array(np.nan_to_num(values), int if whole else float, mask=np.isnan(values))

    def _blocks(self, columns: Sequence[Column]) -> Iterator[Floats]:
        """NumPy gets each chunk of lines first, and leaves those that are not plain."""
        self.widths = array("i")
        width, indices = len(self.names), [column.index for column in columns]
        has_pairs = any(column.n_values > 1 for column in columns)
        lines, n_rows = self._body(), 0
        while chunk := lines.readlines(CHARACTERS_AT_ONCE):
            plain = self._dialect.load(chunk, width, indices, self.notation.mark)
            if plain is not None and not has_pairs:
                self.widths += array("i", [width]) * len(chunk)
                blocks = iter([plain])
            else:
                rows = self._cut(chain(chunk, lines), self.widths, len(chunk))
                blocks = self._parse_rows(rows, n_rows, columns)
            for block in blocks:
                n_rows += len(block)
                yield block

    def _body(self) -> TextIO:
        lines = self.lines()
        for _ in range(self.n_head_lines):
            lines.readline()
        return lines

    def _cut(
        self, lines: Iterable[str], widths: "array[int]", n_lines: float = math.inf
    ) -> Iterator[Row]:
        """The rows that begin in the next `n_lines`. `widths` has the lines so far, and grows."""
        width, n_above, start = len(self.names), self.n_head_lines + len(widths), 0
        for end, row in self._records(lines, n_above):
            if end > start + 1:
                widths.extend([ROW_GOES_ON] * (end - start - 1))
            widths.append(len(row))
            yield row if len(row) == width else self._fit(row, n_above + start + 1)
            if end >= n_lines:
                return
            start = end

    def _records(self, lines: Iterable[str], n_above: int) -> Iterator[tuple[int, list[str]]]:
        try:
            yield from self._dialect.records(lines)
        except OpenQuoteError as error:
            place = f"{self.source}, line {n_above + error.line}"
            raise ValueError(f"{place}: a quote opens a cell and never ends it") from None

    def _n_lines_above(self, row: int) -> int:
        above = islice(self._records(self.lines(), 0), len(self.head) + row)
        return max((end for end, _ in above), default=0)

    def _fit(self, row: Row, line: int) -> Row:
        """Pad a short row; refuse one whose cells may have slid into the wrong columns."""
        width = len(self.names)
        if not is_blank(row[width:]) or (self._dialect.is_aligned and any(map(count_numbers, row))):
            raise ValueError(
                f"{self.source}, line {line}: {len(row)} cells, but {width} columns; put quotes "
                f"around a cell that holds {self.separator!r}, or give --separator or --header"
            )
        return [*row, *[""] * (width - len(row))]

    def _may_be_one_column(self) -> bool:
        """Whether the likes of 1,5 stand right below what was taken for a title."""
        if self.has_header or self.separator != "," or not self.head or is_blank(self.head[-1]):
            return False
        return all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(row).rstrip(",")) for row in self.sample)

    def _is_exact(self, cell: str) -> bool:
        """Whether the cell is a number that would be spelled the same again."""
        if _FRACTION.fullmatch(cell):
            return repr(float(cell.replace(",", "."))).replace(".", self.notation.mark) == cell
        return bool(_INTEGER.fullmatch(cell))


def _are_whole(cells: Iterable[str]) -> bool:
    return all(map(_INTEGER.fullmatch, filter(None, cells)))
