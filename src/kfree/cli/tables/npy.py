"""NumPy's .npy files."""

from collections.abc import Iterator, Sequence
from tokenize import TokenError
from typing import BinaryIO

import numpy as np
from numpy.lib.format import write_array_header_1_0

from kfree.cli.tables.cells import Row
from kfree.cli.tables.names import name_columns
from kfree.cli.tables.table import Cells, Column, Floats, Labels, Table, batch_size


class ArrayTable(Table):
    """An (n, d) array of numbers, or n numbers on a line."""

    kind = "array"

    def __init__(self, file: BinaryIO, source: str) -> None:
        try:
            array = np.load(file, allow_pickle=False)
        except (ValueError, EOFError, SyntaxError, TypeError, TokenError) as error:
            raise ValueError(f"{source} cannot be read as an array: {error}") from None
        if array.ndim not in (1, 2) or array.dtype.kind not in "biuf":
            raise ValueError(
                f"{source} holds {array.dtype} in the shape {array.shape}, not rows of real numbers"
            )
        if array.dtype.itemsize > 8:  # a long double, which neither Python nor the engine has
            with np.errstate(over="ignore"):
                array = array.astype(np.float64)
        self._array = array[:, None] if array.ndim == 1 else array
        super().__init__(source, [name_columns([""] * self._array.shape[1])])
        self.columns = [Column(index, name, 1) for index, name in enumerate(self.names)]

    def rows(self) -> Iterator[Row]:
        return (row.tolist() for row in self._array)

    def typed_columns(self) -> list[Cells]:
        native = self._array.dtype.newbyteorder("=")  # Arrow takes no other
        return list(self._array.astype(native, copy=False).T)

    def numbers(self, columns: Sequence[Column]) -> Floats:
        indices = [column.index for column in columns]
        values = self._array if list(columns) == self.columns else self._array[:, indices]
        return np.asarray(values, np.promote_types(values.dtype, np.float32))


def write(table: Table, labels: Labels | None, file: BinaryIO) -> None:
    """Write a table that holds only numbers. A row with no cluster gets -1."""
    try:
        values = table.numbers(table.columns)
    except ValueError as error:
        raise ValueError(f"{error}, and a .npy file holds only numbers") from None
    parts = [values] if labels is None else [values, labels]
    first = np.column_stack([part[:1] for part in parts])
    header = {"descr": first.dtype.str, "fortran_order": False}
    write_array_header_1_0(file, header | {"shape": (len(values), first.shape[1])})
    step = batch_size(first.shape[1])  # a whole copy of float32 embeddings is twice their size
    for start in range(0, len(values), step):
        file.write(np.column_stack([part[start : start + step] for part in parts]).tobytes())
