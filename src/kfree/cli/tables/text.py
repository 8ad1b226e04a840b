"""CSV, TSV and space-aligned columns."""

import codecs
import csv
import io
import re
import sys
from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, filterfalse, islice
from types import SimpleNamespace
from typing import BinaryIO, TextIO

import chardet
import numpy as np

from kfree.cli.tables.cells import Cell, Row, count_numbers, is_blank
from kfree.cli.tables.dialect import find_dialect
from kfree.cli.tables.table import BATCH_ROWS, Column, Floats, Labels, ReadOptions, Sheet, Table

# A table has too few words to tell one 8-bit code page from another, so only one is on offer.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
CHARACTERS_AT_ONCE = 2**18
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

_LOSSLESS_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}|-?(0|[1-9][0-9]*)[.,][0-9]+")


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

        top = list(islice(filter(str.strip, self._lines()), BATCH_ROWS))
        self._dialect = find_dialect(top, options.separator)
        self.separator = self._dialect.separator
        self._last_lines = array("I")  # of each row read so far
        self._widths = array("I")  # of each row below the head
        self._read_as_numbers: set[int] = set()
        super().__init__(source, options)
        self.decimal_mark = self.notation.mark
        if options.separator is None and self._may_be_one_column():
            raise ValueError(
                f"{source} may be one column with decimal commas, or two with no header; "
                "give --separator semicolon for the first, or --separator comma"
            )

    def all_rows(self) -> Iterator[Row]:
        """Parse from the top, noting the line on which each row ends."""
        last_lines = self._last_lines = array("I")
        latest: deque[str] = deque(maxlen=1)
        lines = filterfalse(latest.append, self._lines())  # all of them, remembering the latest
        reader = self._dialect.reader(lines, strict=True)
        while True:
            try:
                for row in reader:
                    last_lines.append(reader.line_num)
                    yield row
                return
            except csv.Error:
                row = self._forgive_quotes(latest[0], reader.line_num)
                last_lines.append(reader.line_num)
                yield row

    def rows(self) -> Iterator[Row]:
        return chain.from_iterable(self.batches())

    def batches(self) -> Iterator[list[Row]]:
        self._widths = array("I")
        for batch in self._batched(super().rows()):
            widths = list(map(len, batch))
            if widths.count(len(self.names)) < len(batch):
                batch = [self._fit(row, at) for at, row in enumerate(batch, len(self._widths))]
            self._widths.fromlist(widths)
            yield batch

    def place(self, row: int) -> str:
        before = len(self.head) + row - 1
        return f"{self.source}, line {self._last_lines[before] + 1 if before >= 0 else 1}"

    def numbers(self, columns: Sequence[Column]) -> Floats:
        self._read_as_numbers.update(column.index for column in columns if column.size == 1)
        return super().numbers(columns)

    def typed_rows(self) -> Iterator[Row]:
        """A column becomes numbers if kfree used it so, or if that changes no cell (as 007)."""
        exact = set(range(len(self.names))) - self._read_as_numbers
        for row in self.rows():
            exact = {index for index in exact if self._is_exact(row[index])}
        numeric = exact | self._read_as_numbers
        for row in self.rows():
            yield [self._value(cell) if i in numeric else cell for i, cell in enumerate(row)]

    def verbatim(self, labels: Labels) -> Iterator[str]:
        """The text in pieces, with each row's label added to its end. `numbers` must have run."""
        last_lines = np.asarray(self._last_lines)[len(self.head) :]
        widths = np.asarray(self._widths)
        width = max(int(widths.max()), len(self.names))
        # What a row of each width needs to reach the new column, and each label's text (-1 last).
        gaps = np.array(["", *(self.separator * n for n in range(width, 0, -1))], dtype=object)
        texts = np.array([*map(str, range(labels.max() + 1)), ""], dtype=object)

        lines = self._lines()
        n_done = self._last_lines[len(self.head) - 1] if self.head else 0
        additions = [""] * n_done
        if self.has_header:
            additions[-1] = gaps[len(self.names)] + self.label_name
        yield _template("".join(islice(lines, n_done))) % tuple(additions)

        while text := lines.read(CHARACTERS_AT_ONCE) + lines.readline():
            template = _template(text)
            n_lines = template.count("%s") - text.count("%s")  # the text's own became %%s
            bounds = np.array([n_done, n_done + n_lines], last_lines.dtype)
            rows = slice(*last_lines.searchsorted(bounds, "right"))
            ends = np.full(n_lines, "", dtype=object)
            ends[last_lines[rows] - n_done - 1] = gaps[widths[rows]] + texts[labels[rows]]
            yield template % tuple(ends.tolist())
            n_done += n_lines

    def _lines(self) -> TextIO:
        # Bytes that the encoding lacks pass through, and are written back as they were.
        return io.TextIOWrapper(io.BytesIO(self._data), self.encoding, "surrogateescape", "")

    def _may_be_one_column(self) -> bool:
        """Whether the likes of 1,5 stand right below what was taken for a title."""
        if self.has_header or self.separator != "," or not self.head or is_blank(self.head[-1]):
            return False
        return all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(row).rstrip(",")) for row in self.sample)

    def _forgive_quotes(self, line: str, line_number: int) -> list[str]:
        """Accept text after a closing quote within one line. An open quote would swallow rows."""
        start = self._last_lines[-1] + 1 if self._last_lines else 1
        rows = list(self._dialect.reader([line, ""]))
        if line_number > start or len(rows) < 2:
            raise ValueError(f"{self.source}, line {start}: a quote opens a cell and never ends it")
        return rows[0]

    def _fit(self, row: Row, at: int) -> Row:
        """Pad a short row; refuse one whose cells may have slid into the wrong columns."""
        width = len(self.names)
        if len(row) == width:
            return row
        if not is_blank(row[width:]) or (self._dialect.is_aligned and any(map(count_numbers, row))):
            raise ValueError(
                f"{self.place(at)}: {len(row)} cells, but {width} columns; put quotes around "
                f"a cell that holds {self.separator!r}, or give --separator or --header"
            )
        return [*row, *[""] * (width - len(row))]

    def _is_exact(self, cell: str) -> bool:
        if not _LOSSLESS_NUMBER.fullmatch(cell):
            return not cell
        number = float(cell.replace(",", "."))
        return cell.lstrip("-").isdigit() or repr(number).replace(".", self.notation.mark) == cell

    def _value(self, cell: str) -> Cell:
        numbers = self.notation.parse(cell)
        if not numbers:
            return cell or None
        return int(numbers[0]) if cell.lstrip("-").isdigit() and len(cell) <= 15 else numbers[0]


def write(table: Table, labels: Labels | None, file: BinaryIO, separator: str) -> None:
    """Write in the table's own encoding, except to a terminal, which has one of its own."""
    if file.isatty():
        out = codecs.getwriter(sys.stdout.encoding)(file, "replace")
    else:
        out = codecs.getwriter(table.encoding)(file, "surrogateescape")
    if isinstance(table, TextTable) and labels is not None and separator == table.separator:
        for text in table.verbatim(labels):
            out.write(text)
        return
    rows = table.output(labels)
    if not isinstance(table, TextTable):
        rows = ([_spell(cell, table.decimal_mark) for cell in row] for row in rows)
    # Before Python 3.13, csv quotes only those line breaks that its own line ending holds.
    unix = SimpleNamespace(write=lambda line: out.write(line.removesuffix("\r\n") + "\n"))
    csv.writer(unix, delimiter=separator[0], lineterminator="\r\n").writerows(rows)


def _template(text: str) -> str:
    """Whole lines as a format string with a %s at the end of each, whatever ends them."""
    marked = text.replace("%", "%%").replace("\n", "%s\n")
    marked = marked.replace("\r", "%s\r").replace("\r%s\n", "\r\n")
    return marked + "%s" if text and text[-1] not in "\r\n" else marked


def _spell(cell: Cell, mark: str) -> str:
    """A cell as text that no spreadsheet takes for a formula."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", mark)
    text = "" if cell is None else str(cell)
    is_formula = text.lstrip(" ").startswith(FORMULA_STARTS) and count_numbers(text) is None
    return "'" + text if is_formula else text
