"""Decides which columns are the coordinates and by which metric, or asks."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from kfree.cli.tables.cells import Notation, count_numbers
from kfree.cli.tables.names import cartesian_axis, geographic_order, key
from kfree.cli.tables.table import Column, Table

LIMIT_IN_DEGREES = {"latitude": 90, "longitude": 360}  # some count from 0 to 360
MAX_LISTED = 12  # names in one message


@dataclass(frozen=True)
class Coordinates:
    columns: list[Column]
    metric: str

    @property
    def longitude_first(self) -> bool:
        """Whether the names say that the columns need swapping for haversine."""
        first, last = (geographic_order(self.columns[at].name) for at in (0, -1))
        return self.metric == "haversine" and (first[:1] == ["longitude"] or last == ["latitude"])

    @property
    def names(self) -> list[str]:
        """A name for each coordinate of a point."""
        if self.metric == "haversine" and len(self.columns) == 1:
            return ["latitude", "longitude"]
        names = [
            column.name if column.n_values == 1 else f"{column.name}_{part + 1}"
            for column in self.columns
            for part in range(column.n_values)
        ]
        return names[::-1] if self.longitude_first else names

    def __str__(self) -> str:
        if self.metric != "haversine":
            return f"{listing(self.columns)} ({self.metric})"
        roles = ["latitude", "longitude"][:: -1 if self.longitude_first else 1]
        return f"{listing(self.columns)} as {', '.join(roles)} (haversine)"


def choose_coordinates(
    table: Table,
    wanted: str | None,
    metric: str | None,
    has_unit: bool | None,
    weights: Column | None,
) -> Coordinates:
    """Settle the columns and the metric. `has_unit` is None where there is no radius to ask."""
    if has_unit and metric not in (None, "haversine"):
        raise ValueError(f"a radius with a unit means haversine; for {metric}, drop the unit")
    free = [column for column in table.columns if column != weights]
    if wanted is not None:
        columns = select_columns(table, wanted, free)
    elif metric == "haversine" or (metric is None and has_unit is not False):
        columns = _geographic(table, free) or _unnamed(table, free)
        columns = columns or (_cartesian(free) if metric is None else [])
    else:
        columns = _cartesian(free) or _geographic(table, free) or _unnamed(table, free)
    if not columns:
        raise ValueError(_ask_for_columns(table, on_globe=bool(has_unit) or metric == "haversine"))

    coordinates = Coordinates(columns, metric or _implied_metric(columns, has_unit))
    if coordinates.metric == "haversine" and sum(column.n_values for column in columns) != 2:
        raise ValueError(f"haversine needs one latitude and one longitude, not {listing(columns)}")
    return coordinates


def select_columns(table: Table, wanted: str, free: Sequence[Column]) -> list[Column]:
    """The columns of a list of names, positions and patterns. Patterns match only `free` ones."""
    is_one_name = key(wanted) in map(key, table.names)  # it may hold a comma
    items = (
        [wanted]
        if is_one_name
        else next(csv.reader([" ".join(wanted.split())], skipinitialspace=True))
    )
    by_key = defaultdict(list)
    for column in table.columns:
        by_key[key(column.name)].append(column)
    columns = [
        column
        for item in items
        for column in _named(item, by_key[key(item)]) or _placed_or_matched(table, item, free)
    ]
    if len(set(columns)) < len(columns):
        raise ValueError(f"{wanted!r} names a column twice")
    return columns


def is_geographic(columns: Sequence[Column]) -> bool:
    """Whether the names say both latitude and longitude."""
    return len({axis for column in columns for axis in geographic_order(column.name)}) == 2


def listing(columns: Sequence[Column]) -> str:
    """The columns' names for a message."""
    names = [repr(column.name) for column in columns]
    if len(names) > MAX_LISTED:
        return f"{', '.join(names[: MAX_LISTED - 1])} ... {names[-1]} ({len(names):,} in all)"
    return ", ".join(names)


def _named(item: str, alike: list[Column]) -> list[Column]:
    """Of the columns that are called so in any letter case, the one that is meant, if any."""
    named = [column for column in alike if column.name == item.strip()] or alike
    if len(named) > 1:
        positions = " or ".join(str(column.index + 1) for column in named)
        raise ValueError(f"several columns are called {item!r}; give the position: {positions}")
    return named


def _placed_or_matched(table: Table, item: str, free: Sequence[Column]) -> list[Column]:
    if item.strip().isdecimal() and 1 <= int(item) <= len(table.columns):
        return [table.columns[int(item) - 1]]
    pattern = key(item).replace("[", "[[]")  # names often hold brackets; only * and ? are wild
    if matched := [column for column in free if fnmatchcase(key(column.name), pattern)]:
        return matched
    raise ValueError(f"{table.source} has no column {item!r}, but {_all_columns(table)}")


def _geographic(table: Table, free: Sequence[Column]) -> list[Column]:
    """The columns named latitude and longitude, or else the one that is named both."""
    found = []
    for axis, limit in LIMIT_IN_DEGREES.items():
        named = [column for column in free if geographic_order(column.name) == [axis]]
        found.append([column for column in named if _holds_degrees(table, column, limit)] or named)
    if not all(found):
        found = [[column for column in free if column.size == 2 and is_geographic([column])]]
    columns = [column for candidates in found for column in candidates]
    if len(columns) > len(found):
        raise ValueError(
            f"{table.source} has several latitudes or longitudes, {listing(columns)}; "
            "choose with --columns"
        )
    return columns


def _holds_degrees(table: Table, column: Column, limit: float) -> bool:
    """False for the likes of `long_name`, or of a latitude packed as 485200000."""
    if column.size != 1:
        return column.size == 0
    cells = [row[column.index] for row in table.sample if count_numbers(row[column.index]) == 1]
    parse = Notation(table.notation.mark, stated=True).parse
    return sum(abs(parse(cell)[0]) <= limit for cell in cells) > len(cells) / 2


def _cartesian(free: Sequence[Column]) -> list[Column]:
    named = [column for axis in "xyz" for column in free if cartesian_axis(column.name) == axis]
    axes = "".join(cartesian_axis(column.name) or "" for column in named)
    # A lone X beside other numbers is as likely to be R's row numbers.
    is_alone = axes == "x" and named == [column for column in free if column.size]
    return named if axes in ("xy", "xyz") or is_alone else []


def _unnamed(table: Table, free: Sequence[Column]) -> list[Column]:
    """All of an array, or of a table too narrow to hold an id beside a point."""
    filled = [column for column in free if column.size != 0]
    is_narrow = sum(column.n_values for column in filled) <= 2 and all(c.size for c in filled)
    return filled if table.kind == "array" or (is_narrow and not table.has_header) else []


def _implied_metric(columns: Sequence[Column], has_unit: bool | None) -> str:
    if is_geographic(columns):
        if has_unit is False:
            raise ValueError(
                f"{listing(columns)} are latitude and longitude, so give the radius a unit "
                "(m, km, mi or ft), or give --metric"
            )
        return "haversine"
    if has_unit:
        raise ValueError(
            f"a radius with a unit needs latitude and longitude, and the names {listing(columns)} "
            "do not say so; drop the unit, or give --metric haversine with the latitude first"
        )
    return "euclidean"


def _all_columns(table: Table) -> str:
    """For a message. Text with no numbers has most likely been cut in the wrong places."""
    names = listing(table.columns)
    if table.kind == "text" and not any(column.size for column in table.columns):
        return f"{names}, with cells cut at {table.separator!r}; if that is wrong, give --separator"
    return names


def _ask_for_columns(table: Table, on_globe: bool) -> str:
    numeric = [column for column in table.columns if column.size]
    if not numeric:
        return f"{table.source} has no column of numbers among {_all_columns(table)}"
    how = "--columns, latitude first, and --metric haversine" if on_globe else "--columns"
    return f"{table.source} has numbers in {listing(numeric)}; name the coordinates with {how}"
