"""Finds the header, or the lack of one, among a table's first rows."""

from collections import Counter
from collections.abc import Sequence

from kfree.cli.tables.cells import Row, count_numbers, is_blank
from kfree.cli.tables.names import cartesian_axis, geographic_order


def find_header(rows: Sequence[Row]) -> tuple[int, bool]:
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
