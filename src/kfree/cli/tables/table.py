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

from kfree.cli.tables.cells import Notation, Row, count_numbers, guess_notation, is_blank
from kfree.cli.tables.header import find_header
from kfree.cli.tables.names import name_columns, unused_name

Floats = NDArray[np.floating[Any]]
Labels = NDArray[np.integer[Any]]  # one for each row below the head, and -1 for none

# The header, the decimal mark and the kinds of columns are judged from one batch of rows.
BATCH_ROWS = 256  # twice as many wake Python's cycle collector, which doubles the reading time
BATCH_CELLS = 20_000  # so that a table of embeddings is judged as quickly as a narrow one
MIN_BATCH_ROWS = 16

# Shown only on a terminal, and only once the work has taken a second.
progress_bar = partial(tqdm, unit=" rows", unit_scale=True, delay=1, leave=False, disable=None)


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about the file. None leaves the matter to the reader."""

    sheet: str | None = None
    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None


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

    def batches(self) -> Iterator[list[Row]]:
        """The rows in lists, as work on a whole list is quicker."""
        return self._batched(self.rows())

    def typed_rows(self) -> Iterator[Row]:
        """The rows for a format that tells numbers from text."""
        return self.rows()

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
        return unused_name("cluster", self.names)

    def numbers(self, columns: Sequence[Column]) -> Floats:
        """The columns' numbers side by side, with NaN for empty cells."""
        indices = [column.index for column in columns]
        n_values = sum(column.n_values for column in columns)
        values = bytearray()  # grows in place, where a list of arrays would have to be copied
        self.n_blank = n_done = 0
        with progress_bar(desc="reading") as bar:
            for batch in self.batches():
                block = self.notation.parse_all([row[i] for i in indices for row in batch])
                if block is not None and len(block) == len(batch) * n_values:
                    block = block.reshape(n_values, -1).T
                else:
                    numbered = enumerate(batch, n_done)
                    block = np.array([self._parse(row, at, columns) for at, row in numbered])
                empty = np.flatnonzero(np.isnan(block[:, 0]))
                self.n_blank += sum(is_blank(batch[at]) for at in empty)
                values += block.tobytes()
                n_done += len(batch)
                bar.update(len(batch))
        return np.frombuffer(values).reshape(-1, n_values)

    def output(self, labels: Labels | None, typed: bool = False) -> Iterator[Row]:
        """The head and the rows, with one more column if there are labels."""
        rows = self.typed_rows() if typed else self.rows()
        if labels is None:
            yield from chain(self.head, rows)
            return
        yield from self.head[: len(self.head) - self.has_header]
        if self.has_header:
            yield [*self.head[-1], self.label_name]
        for row, label in zip(rows, map(int, labels), strict=True):
            yield [*row[: len(self.names)], None if label < 0 else label]

    def _batched(self, rows: Iterator[Row]) -> Iterator[list[Row]]:
        while batch := list(islice(rows, _batch_size(len(self.names)))):
            yield batch

    def _parse(self, row: Row, at: int, columns: Sequence[Column]) -> list[float]:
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


class Sheet(Table):
    """A table that a person laid out, so that its header and decimal mark must be found."""

    def __init__(self, source: str, options: ReadOptions) -> None:
        top = take_sample(self.all_rows())
        if all(map(is_blank, top)):
            raise ValueError(f"{source} is empty")
        if options.header is None:
            n_head, has_header = find_header(top)
        else:
            n_head, has_header = options.header, options.header > 0
        head = list(islice(self.all_rows(), n_head))
        if len(head) < n_head:
            raise ValueError(f"--header is {n_head}, but {source} ends at row {len(head)}")
        super().__init__(source, head, has_header)
        if not has_header:
            widths = Counter(len(row) for row in top[n_head:] if not is_blank(row))
            self.names = name_columns([""] * widths.most_common(1)[0][0])
        elif is_blank(head[-1]):
            raise ValueError(f"--header is {n_head}, but that row of {source} is empty")
        if options.decimal:
            self.notation = Notation(options.decimal, stated=True)
        else:
            self.notation = guess_notation(self.sample, self.separator)

    @abstractmethod
    def all_rows(self) -> Iterator[Row]:
        """Every row, from the first title on."""

    def rows(self) -> Iterator[Row]:
        return islice(self.all_rows(), len(self.head), None)


class Report(Table):
    """A table of our own figures, spelled like the table that they come from."""

    kind = "report"

    def __init__(self, names: Sequence[str], columns: Iterable[NDArray[Any]], like: Table) -> None:
        header: list[str] = []
        for name in names:
            header.append(unused_name(name, header))
        super().__init__(like.source, [header])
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
        if n_filled >= _batch_size(len(row) or 1):
            break
    return sample


def _batch_size(width: int) -> int:
    return min(max(BATCH_CELLS // width, MIN_BATCH_ROWS), BATCH_ROWS)
