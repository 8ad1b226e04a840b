"""Parquet, by PyArrow."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from itertools import compress
from types import NoneType
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from kfree.cli.tables.cells import Cell, Row, is_blank
from kfree.cli.tables.names import unique_names
from kfree.cli.tables.table import Cells, Column, Floats, Labels, Table, batch_size


class ParquetTable(Table):
    """Typed columns, which go back to Parquet untouched."""

    kind = "parquet"

    def __init__(self, file: BinaryIO, source: str) -> None:
        try:
            self.arrow = pq.ParquetFile(pa.BufferReader(file.read())).read()
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"{source} cannot be read as Parquet: {error}") from None
        super().__init__(source, [self.arrow.column_names])

    def rows(self) -> Iterator[Row]:
        for batch in self.arrow.to_batches(batch_size(self.arrow.num_columns)):
            yield from zip(*map(_cells, batch.columns), strict=True)

    def numbers(self, columns: Sequence[Column]) -> Floats:
        blocks = []
        for column in columns:
            block = _as_numbers(self.arrow.column(column.index), column.n_values)
            blocks.append(super().numbers([column]) if block is None else block)
        self.n_blank = 0  # a row of nulls is a record, not spacing
        return np.hstack(blocks)


def _cells(column: pa.Array) -> list[Cell]:
    """Python's values, with text for the times that are too fine or too far off for them."""
    if getattr(column.type, "unit", None) != "ns":
        with suppress(OverflowError):
            return [cell.hex() if isinstance(cell, bytes) else cell for cell in column.to_pylist()]
    return list(column.cast(pa.string()).to_pylist())


def _as_numbers(column: pa.ChunkedArray, n_values: int) -> Floats | None:
    """A column of numbers, or of equally long lists of them, without a pass through Python."""
    if hasattr(column.type, "value_field"):
        if column.null_count or pc.list_value_length(column).unique().to_pylist() != [n_values]:
            return None
        column = pc.list_flatten(column)
    if not (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
        return None
    values = column.to_numpy().reshape(-1, n_values)
    return np.asarray(values, np.float32 if values.dtype == np.float32 else np.float64)


def write(table: Table, labels: Labels | None, file: BinaryIO) -> None:
    """Write the columns; Parquet has no place for titles or blank rows."""
    if isinstance(table, ParquetTable):
        arrow, kept = table.arrow, np.ones(len(table.arrow), bool)
    else:
        columns = table.typed_columns()
        kept = ~_blank_rows(columns)
        arrow = pa.table([_as_arrow(cells, kept) for cells in columns], unique_names(table.names))
    if labels is not None:
        arrow = arrow.append_column(table.label_name, pa.array(labels[kept], mask=labels[kept] < 0))
    pq.write_table(arrow, file)


def _blank_rows(columns: list[Cells]) -> NDArray[np.bool_]:
    """Arrays come first, so that few cells of the lists need a look."""
    blank = np.ones(len(columns[0]), bool)
    for cells in sorted(columns, key=lambda cells: isinstance(cells, list)):
        if isinstance(cells, list):
            blank[blank] = [is_blank([cells[at]]) for at in np.flatnonzero(blank)]
        else:
            blank &= np.ma.getmaskarray(cells)
    return blank


def _as_arrow(column: Cells, kept: NDArray[np.bool_]) -> pa.Array:
    """A column has one type, so a mixed one becomes text."""
    if not isinstance(column, list):
        return pa.array(column[kept])
    cells = list(compress(column, kept.tolist()))
    if str in set(map(type, cells)):
        cells = [None if cell == "" else cell for cell in cells]
    kinds = set(map(type, cells)) - {NoneType}
    if kinds == {date, datetime}:  # calamine gives a midnight as a date
        cells = [datetime.combine(cell, time()) if type(cell) is date else cell for cell in cells]
    elif len(kinds) > 1 and kinds != {int, float}:
        cells = [cell if cell is None else str(cell) for cell in cells]
    return pa.array(cells)
