"""Writes text tables: verbatim where they came as text, else cell by cell."""

import codecs
import csv
import sys
from collections.abc import Iterator
from itertools import chain, repeat
from types import SimpleNamespace
from typing import BinaryIO

import numpy as np

from kfree.cli.tables.cells import Cell, count_numbers
from kfree.cli.tables.table import Labels, Table
from kfree.cli.tables.text import CHARACTERS_AT_ONCE, ROW_GOES_ON, TextTable

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write(table: Table, labels: Labels | None, file: BinaryIO, separator: str) -> None:
    """Write in the table's own encoding, except to a terminal, which has one of its own."""
    if file.isatty():
        out = codecs.getwriter(sys.stdout.encoding)(file, "replace")
    else:
        out = codecs.getwriter(table.encoding)(file, "surrogateescape")
    if isinstance(table, TextTable) and labels is not None and separator == table.separator:
        for text in _verbatim(table, labels):
            out.write(text)
        return
    rows = table.output(labels)
    if not isinstance(table, TextTable):
        rows = ([_spell(cell, table.decimal_mark) for cell in row] for row in rows)
    # Before Python 3.13, csv quotes only those line breaks that its own line ending holds.
    unix = SimpleNamespace(write=lambda line: out.write(line.removesuffix("\r\n") + "\n"))
    csv.writer(unix, delimiter=separator[0], lineterminator="\r\n").writerows(rows)


def _verbatim(table: TextTable, labels: Labels) -> Iterator[str]:
    """The text in pieces, with each row's label added to its last line."""
    widths = np.asarray(table.widths)
    line_labels = np.full(len(widths), -1, labels.dtype)
    line_labels[widths != ROW_GOES_ON] = labels
    # What a line of each width needs to reach the new column, and each label's text; -1 is last.
    reach = range(max(int(widths.max()), len(table.names)), 0, -1)
    gaps = np.array(["", *(table.separator * n for n in reach), ""], dtype=object)
    texts = np.array([*map(str, range(labels.max() + 1)), ""], dtype=object)

    lines = table.lines()
    head = [lines.readline() for _ in range(table.n_head_lines)]
    additions = [""] * len(head)
    if table.has_header:
        additions[-1] = gaps[len(table.names)] + table.label_name
    yield _extend(head, additions)

    done = 0
    while chunk := lines.readlines(CHARACTERS_AT_ONCE):
        these = slice(done, done := done + len(chunk))
        yield _extend(chunk, (gaps[widths[these]] + texts[line_labels[these]]).tolist())


def _extend(lines: list[str], additions: list[str]) -> str:
    """The lines, each with its addition before whatever ends it."""
    bodies = list(map(str.rstrip, lines, repeat("\r\n")))
    endings = map(str.removeprefix, lines, bodies)
    return "".join(chain.from_iterable(zip(bodies, additions, endings, strict=True)))


def _spell(cell: Cell, mark: str) -> str:
    """A cell as text that no spreadsheet takes for a formula."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", mark)
    if isinstance(cell, int):
        return str(cell)
    text = "" if cell is None else str(cell)
    is_formula = text.lstrip(" ").startswith(FORMULA_STARTS) and count_numbers(text) is None
    return "'" + text if is_formula else text
