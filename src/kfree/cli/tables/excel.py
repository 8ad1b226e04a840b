"""Excel workbooks: read by calamine, written by XlsxWriter."""

import datetime
import io
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import BinaryIO

import xlsxwriter
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from kfree.cli.tables.cells import Cell, Row, count_numbers
from kfree.cli.tables.names import key
from kfree.cli.tables.sheet import ReadOptions, Sheet
from kfree.cli.tables.table import BATCH_ROWS, Labels, Table, progress_bar

STANDARD_ERROR = 2  # the descriptor, as Rust knows nothing of sys.stderr
MAX_EXACT_INTEGER = 10**15  # Excel keeps 15 digits
FIRST_YEAR = 1901  # Excel's calendar is wrong in 1900, and has nothing earlier
DATE_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
DATE_WIDTH = 19  # characters; in a narrower column Excel shows ####


class ExcelTable(Sheet):
    """One sheet of a workbook: the one named, or else the only one with numbers."""

    kind = "workbook"

    def __init__(self, file: BinaryIO, source: str, options: ReadOptions) -> None:
        with _refusing_damage(source), CalamineWorkbook.from_filelike(file) as book:
            sheet = _choose_sheet(book, source, options.sheet)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        self._rows = [list(map(_as_shown, row)) for row in rows]
        super().__init__(f"{source}, sheet {sheet.name!r}", options)

    def all_rows(self) -> Iterator[Row]:
        return iter(self._rows)

    def place(self, row: int) -> str:
        return super().place(len(self.head) + row)


@contextmanager
def _refusing_damage(source: str) -> Iterator[None]:
    """Some damage makes calamine panic: Rust prints a report, and raises a class with no module."""
    standard_error = os.dup(STANDARD_ERROR)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), STANDARD_ERROR)
        yield
    except BaseException as error:
        is_panic = type(error).__name__ == "PanicException"
        if not (is_panic or isinstance(error, CalamineError | OSError)):
            raise
        raise ValueError(f"{source} cannot be read as a workbook: {error}") from None
    finally:
        os.dup2(standard_error, STANDARD_ERROR)
        os.close(standard_error)


def _choose_sheet(book: CalamineWorkbook, source: str, wanted: str | None) -> CalamineSheet:
    if wanted is None:
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    else:
        names = [name for name in book.sheet_names if key(name) == key(wanted)]
        names = names or [name for at, name in enumerate(book.sheet_names, 1) if str(at) == wanted]
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    if len(sheets) > 1:
        sheets = list(filter(_has_numbers, sheets))
    if len(sheets) != 1:
        listing = ", ".join(map(repr, book.sheet_names))
        raise ValueError(f"{source} has the sheets {listing}; choose one with --sheet")
    return sheets[0]


def _has_numbers(sheet: CalamineSheet) -> bool:
    return any(count_numbers(cell) for row in sheet.to_python(nrows=BATCH_ROWS) for cell in row)


def _as_shown(cell: Cell) -> Cell:
    """Excel stores 7 as 7.0."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < MAX_EXACT_INTEGER:
        return int(cell)
    return cell.value if isinstance(cell, CellError) else cell


class _AllDigits(float):
    """XlsxWriter formats numbers to 16 digits, and some floats need 17."""

    def __format__(self, specification: str) -> str:
        return float.__repr__(self)


def write(table: Table, labels: Labels | None, file: BinaryIO) -> None:
    """Write a new workbook with one sheet of values."""
    zipped = io.BytesIO()
    book = xlsxwriter.Workbook(zipped, {"in_memory": True})
    sheet = book.add_worksheet()
    formats = {kind: book.add_format({"num_format": code}) for kind, code in DATE_FORMATS.items()}
    date_columns = set()
    for y, row in enumerate(progress_bar(table.output(labels, typed=True), desc="writing")):
        for x, cell in enumerate(row):
            if cell is None or cell == "":
                continue
            if isinstance(cell, bool):
                failed = sheet.write_boolean(y, x, cell)
            elif _fits_a_number(cell):
                number = cell if isinstance(cell, int) else _AllDigits(cell)
                failed = sheet.write_number(y, x, number)
            elif _fits_a_date(cell):
                failed = sheet.write_datetime(y, x, cell, formats[type(cell)])
                date_columns.add(x)
            else:
                failed = sheet.write_string(y, x, str(cell))
            if failed:
                raise ValueError(
                    f"row {y + 1}, column {x + 1} does not fit a workbook, which holds 1,048,576 "
                    "rows, 16,384 columns and 32,767 characters a cell; write CSV or Parquet"
                )
    for x in date_columns:
        sheet.set_column(x, x, DATE_WIDTH)
    book.close()
    file.write(zipped.getbuffer())


def _fits_a_number(cell: Cell) -> bool:
    if isinstance(cell, Decimal):
        return Decimal(repr(float(cell))) == cell
    if isinstance(cell, float):
        return math.isfinite(cell)
    return isinstance(cell, int) and abs(cell) < MAX_EXACT_INTEGER


def _fits_a_date(cell: Cell) -> bool:
    return (
        type(cell) in DATE_FORMATS
        and getattr(cell, "tzinfo", None) is None
        and getattr(cell, "year", FIRST_YEAR) >= FIRST_YEAR
    )
