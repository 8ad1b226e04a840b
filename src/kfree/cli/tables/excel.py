"""Excel workbooks: read by calamine, written by XlsxWriter."""

import datetime
import io
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import BinaryIO

import xlsxwriter
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from kfree.cli.tables.cells import Cell, Row, count_numbers
from kfree.cli.tables.names import key
from kfree.cli.tables.sheet import ReadOptions, Sheet
from kfree.cli.tables.table import Labels, Table, progress_bar, take_sample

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
        try:
            with CalamineWorkbook.from_filelike(file) as book:
                name = _choose_sheet(book, source, options.sheet)
                self._rows = _read_sheet(book, name)
        except BaseException as error:
            # Some damage makes calamine panic, which arrives as a class that cannot be imported.
            is_panic = type(error).__name__ == "PanicException"
            if not (is_panic or isinstance(error, CalamineError | OSError)):
                raise
            raise ValueError(f"{source} cannot be read as a workbook: {error}") from None
        super().__init__(f"{source}, sheet {name!r}", options)

    def all_rows(self) -> Iterator[Row]:
        return iter(self._rows)

    def place(self, row: int) -> str:
        return super().place(len(self.head) + row)


def _choose_sheet(book: CalamineWorkbook, source: str, wanted: str | None) -> str:
    names = book.sheet_names
    if wanted is not None:
        chosen = [name for name in names if key(name) == key(wanted)]
        chosen = chosen or [name for number, name in enumerate(names, 1) if str(number) == wanted]
    else:
        chosen = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if len(chosen) > 1:
            chosen = [name for name in chosen if _has_numbers(book, name)]
    if len(chosen) != 1:
        listing = ", ".join(map(repr, names))
        raise ValueError(f"{source} has the sheets {listing}; choose one with --sheet")
    return chosen[0]


def _has_numbers(book: CalamineWorkbook, name: str) -> bool:
    return any(count_numbers(cell) for row in take_sample(_read_sheet(book, name)) for cell in row)


def _read_sheet(book: CalamineWorkbook, name: str) -> list[Row]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    return [list(map(_as_shown, row)) for row in rows]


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
