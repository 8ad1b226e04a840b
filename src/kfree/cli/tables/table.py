"""What every format has in common: a head, named columns and rows of cells."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from kfree.cli.tables.cells import Cell, Notation, Row, count_numbers, is_blank
from kfree.cli.tables.names import name_columns, unique_names

Floats = NDArray[np.floating[Any]]
Labels = NDArray[np.integer[Any]]  # one for each row below the head, and -1 for none
Cells = list[Cell] | NDArray[Any]  # of one column; an array of numbers masks its empty ones

# The header, the decimal mark and the kinds of columns are judged from one batch of rows.
BATCH_ROWS = 256  # twice as many wake Python's cycle collector, which doubles the reading time
BATCH_CELLS = 20_000  # so that a table of embeddings is judged as quickly as a narrow one
MIN_BATCH_ROWS = 16  # room for titles, a header and some data

# Shown only on a terminal, and only once the work has taken a second.
progress_bar = partial(tqdm, unit=" rows", unit_scale=True, delay=1, leave=False, disable=None)


@dataclass(frozen=True)
class Column:
    index: int
    name: str
    size: int | None  # how many numbers its cells hold: 0 if they are empty, None if text

    @property
    def n_values(self) -> int:
        """How many numbers a cell must hold, if the column is read as numbers."""
        return self.size or 1


class Table(ABC):
    """Rows of cells below a head, which is any titles and then any header."""

    kind: Literal["text", "workbook", "parquet", "array", "report"]
    # How to write it as text.
    separator = ","
    decimal_mark = "."
    encoding = "utf-8"

    def __init__(self, source: str, head: Sequence[Row], has_header: bool = True) -> None:
        self.source = source
        self.head = head
        self.has_header = has_header
        self.notation = Notation()
        self.n_blank = 0  # known once `numbers` has run

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """The rows below the head, blank ones included, none shorter than `names`."""

    def typed_columns(self) -> list[Cells]:
        """The cells of `rows` by column, for a format that tells numbers from text."""
        return list(self._cells_of(range(len(self.names))).values())

    def place(self, row: int) -> str:
        """Where the user finds one of `rows`."""
        return f"{self.source}, row {row + 1}"

    @cached_property
    def names(self) -> list[str]:
        """A name for each column."""
        return name_columns(self.head[-1])

    @cached_property
    def sample(self) -> list[Row]:
        """The first rows that are not blank."""
        return take_sample(row for row in self.rows() if not is_blank(row))

    @cached_property
    def columns(self) -> list[Column]:
        """Each column, with what most of its filled cells in the sample hold."""
        columns = []
        for index, name in enumerate(self.names):
            sizes = Counter(count_numbers(row[index]) for row in self.sample)
            del sizes[0]
            columns.append(Column(index, name, max(sizes, key=sizes.__getitem__, default=0)))
        return columns

    @property
    def label_name(self) -> str:
        """The name of the column that the output gains."""
        return unique_names([*self.names, "cluster"])[-1]

    def numbers(self, columns: Sequence[Column]) -> Floats:
        """The columns' numbers side by side, with NaN for empty cells."""
        values = bytearray()  # grows in place, where a list of arrays would have to be copied
        self.n_blank = 0
        with progress_bar(desc="reading") as bar:
            for block in self._blocks(columns):
                values += block.tobytes()
                bar.update(len(block))
        return np.frombuffer(values).reshape(-1, sum(column.n_values for column in columns))

    def output(self, labels: Labels | None, typed: bool = False) -> Iterator[Row]:
        """The head and the rows, with one more column if there are labels."""
        rows = self._typed_rows() if typed else self.rows()
        if labels is None:
            yield from chain(self.head, rows)
            return
        yield from self.head[: len(self.head) - self.has_header]
        if self.has_header:
            yield [*self.head[-1], self.label_name]
        for row, label in zip(rows, map(int, labels), strict=True):
            yield [*row[: len(self.names)], None if label < 0 else label]

    def _typed_rows(self) -> Iterator[Row]:
        lists = (one if isinstance(one, list) else one.tolist() for one in self.typed_columns())
        return zip(*lists, strict=True)

    def _cells_of(self, indices: Sequence[int]) -> dict[int, list[Cell]]:
        columns: dict[int, list[Cell]] = {index: [] for index in indices}
        for batch in self._batched(self.rows()) if indices else []:
            by_column = list(zip(*batch, strict=False))
            for index, cells in columns.items():
                cells += by_column[index]
        return columns

    def _batched(self, rows: Iterator[Row]) -> Iterator[list[Row]]:
        while batch := list(islice(rows, batch_size(len(self.names)))):
            yield batch

    def _blocks(self, columns: Sequence[Column]) -> Iterator[Floats]:
        """What `numbers` gives, some rows at a time."""
        return self._parse_rows(self.rows(), 0, columns)

    def _parse_rows(
        self, rows: Iterator[Row], first: int, columns: Sequence[Column]
    ) -> Iterator[Floats]:
        """The numbers of some of the table's rows, from the one numbered `first` on."""
        indices = [column.index for column in columns]
        n_values = sum(column.n_values for column in columns)
        for batch in self._batched(rows):
            block = self.notation.parse_all([row[i] for i in indices for row in batch])
            if block is not None and len(block) == len(batch) * n_values:
                block = block.reshape(n_values, -1).T
            else:
                numbered = enumerate(batch, first)
                block = np.array([self._parse_row(row, at, columns) for at, row in numbered])
            empty = np.flatnonzero(np.isnan(block[:, 0]))
            self.n_blank += sum(is_blank(batch[at]) for at in empty)
            first += len(batch)
            yield block

    def _parse_row(self, row: Row, at: int, columns: Sequence[Column]) -> list[float]:
        values = []
        for column in columns:
            try:
                numbers = self.notation.parse(row[column.index]) or [math.nan] * column.n_values
                if len(numbers) != column.n_values:
                    raise ValueError(
                        f"the cell holds {len(numbers)} numbers, and others {column.n_values}"
                    )
            except ValueError as error:
                raise ValueError(f"{self.place(at)}, column {column.name!r}: {error}") from None
            values += numbers
        return values


class Report(Table):
    """A table of our own figures, spelled like the table that they come from."""

    kind = "report"

    def __init__(self, names: Sequence[str], columns: Iterable[NDArray[Any]], like: Table) -> None:
        super().__init__(like.source, [unique_names(names)])
        self.separator, self.encoding = like.separator, like.encoding
        self.decimal_mark = like.decimal_mark
        self._columns = [column.tolist() for column in columns]

    def rows(self) -> Iterator[Row]:
        return zip(*self._columns, strict=True)


def take_sample(rows: Iterable[Row]) -> list[Row]:
    """The first rows: enough to judge a table by, however many blank ones come first."""
    sample = []
    n_filled = 0
    for row in rows:
        sample.append(row)
        n_filled += not is_blank(row)
        width = sum(len(cell) if isinstance(cell, list) else 1 for cell in row)
        if n_filled >= batch_size(width):
            break
    return sample


def batch_size(width: int) -> int:
    """How many rows of so many values to work on at once."""
    return min(max(BATCH_CELLS // (width or 1), MIN_BATCH_ROWS), BATCH_ROWS)
