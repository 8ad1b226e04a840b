"""From the command line's file to the points that the library takes, and back to its rows."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Self

import numpy as np

from kfree import RowError
from kfree.cli.coordinates import Coordinates, choose_coordinates, listing, select_columns
from kfree.cli.tables.formats import read_table
from kfree.cli.tables.sheet import ReadOptions
from kfree.cli.tables.table import Column, Floats, Labels, Table


class Points:
    """The rows of a table that have coordinates."""

    def __init__(self, table: Table, coordinates: Coordinates, weights: Column | None) -> None:
        self.table = table
        self.coordinates = coordinates
        self.weights_column = weights
        values = table.numbers(coordinates.columns + ([weights] if weights else []))
        n_coordinates = len(coordinates.names)
        self._kept = np.logical_not(np.isnan(values[:, :n_coordinates]).all(axis=1))
        if not self._kept.any():
            raise ValueError(f"{table.source} has no row with {listing(coordinates.columns)}")
        if not self._kept.all():
            values = values[self._kept]
        self._refuse_gaps(values)
        self.values = values[:, 1::-1] if coordinates.longitude_first else values[:, :n_coordinates]
        self.weights = values[:, -1] if weights else None

    @classmethod
    def read(cls, args: Namespace, metric: str | None, has_unit: bool | None) -> Self:
        """Read the file that the arguments name."""
        options = ReadOptions(*(getattr(args, field.name) for field in fields(ReadOptions)))
        table = read_table(args.file, options)
        if not table.sample:
            raise ValueError(f"{table.source} has no rows of numbers")
        weights = None
        if args.weights is not None:
            named = select_columns(table, args.weights, table.columns)
            if sum(column.n_values for column in named) != 1:
                raise ValueError(f"--weights takes one number a row, not {args.weights!r}")
            [weights] = named
        coordinates = choose_coordinates(table, args.columns, metric, has_unit, weights)
        return cls(table, coordinates, weights)

    @property
    def n_without_coordinates(self) -> int:
        """How many rows are left out, apart from blank ones."""
        return len(self._kept) - len(self.values) - self.table.n_blank

    def spread(self, labels: Labels) -> Labels:
        """The points' labels as one for each row of the table, with -1 for those left out."""
        spread = np.full(len(self._kept), -1, np.int32)
        spread[self._kept] = labels
        return spread

    @contextmanager
    def naming_lines(self) -> Iterator[None]:
        """Make the library's complaints about a point name its place in the file."""
        try:
            yield
        except RowError as error:
            raise ValueError(f"{self._place(error.row)}: {error.problem}") from None

    def _place(self, point: int) -> str:
        return self.table.place(int(np.flatnonzero(self._kept)[point]))

    def _refuse_gaps(self, values: Floats) -> None:
        empty = np.isnan(values)
        if empty.any():
            point, at = divmod(int(empty.argmax()), values.shape[1])
            columns = [*self.coordinates.columns, self.weights_column]
            names = [column.name for column in columns if column for _ in range(column.n_values)]
            raise ValueError(
                f"{self._place(point)}, column {names[at]!r}: no number, "
                "though the row has other coordinates"
            )
