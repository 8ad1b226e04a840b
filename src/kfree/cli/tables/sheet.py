"""A table that a person laid out, so that its header and decimal mark must be found."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from kfree.cli.tables.cells import Notation, Row, count_numbers, guess_notation, is_blank
from kfree.cli.tables.names import cartesian_axis, geographic_order, name_columns
from kfree.cli.tables.table import Table, take_sample


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about the file. None leaves the matter to the reader."""

    sheet: str | None = None
    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None


class Sheet(Table):
    """Text, or one sheet of a workbook."""

    def __init__(self, source: str, options: ReadOptions) -> None:
        top = take_sample(self.all_rows())
        if all(map(is_blank, top)):
            raise ValueError(f"{source} is empty")
        if options.header is None:
            n_head, has_header = _find_header(top)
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


def _find_header(rows: Sequence[Row]) -> tuple[int, bool]:
    """How many rows come before the data, and whether the last of them is a header.

    The data has begun where numbers fill the columns that they usually fill. The header is the
    row above that which best names those columns; the rest above it are titles.
    """
    counts = [list(map(count_numbers, row)) for row in rows]
    numbers = [frozenset(i for i, count in enumerate(row) if count) for row in counts]
    texts = [{i for i, count in enumerate(row) if count is None} for row in counts]
    if not any(numbers):
        return max(range(len(rows)), key=lambda index: len(texts[index])) + 1, True

    tally = Counter(filter(None, numbers))
    numeric = max(tally, key=lambda columns: (tally[columns], len(columns)))
    first = next(index for index, columns in enumerate(numbers) if columns >= numeric)

    def is_title(index: int) -> bool:
        return not numbers[index] and is_blank(rows[index][1:]) and not is_blank(rows[first][1:])

    def merit(index: int) -> tuple[int, ...]:
        names = [str(rows[index][column]) for column in texts[index] & numeric]
        n_known = sum(bool(cartesian_axis(name) or geographic_order(name)) for name in names)
        return n_known, len(names), len(rows[index]) == len(rows[first]), len(texts[index]), index

    above = [index for index in range(first) if not is_title(index)]
    if candidates := [index for index in above if texts[index] & numeric]:
        return max(candidates, key=merit) + 1, True
    return min(above, default=first), False
