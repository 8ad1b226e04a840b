"""The tasks that search the parts of a Dask array. They work on NumPy arrays alone.

A part is a whole tile. A row travels as a record of its number in the input and its coordinates,
with its weight and its label if it has them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kfree._checks import Floats, Integers, largest_of
from kfree._cluster import Terms, solve, workload
from kfree._core.base.rows import Rows
from kfree._core.base.team import Team
from kfree._core.prepare import embedding
from kfree._dask.survey import Chunk
from kfree._neighbours import nearest_lists
from kfree._tiling.plan import BAND, Choices, Planner, Tile
from kfree._tiling.seams import Method, Piece, extents, mend, settle
from kfree._tiling.tiles import search_in_tiles
from kfree._workers import open_team

Records = NDArray[np.void]

LABELLED = np.dtype([("number", np.int64), ("label", np.int64)])
SEAM_PARTS = 2  # a seam holds about the rows of so many parts, at most
LEEWAY = 0.02  # of a tile's rows; so far may a cut stray from even, to find a sparse place


class Outcome(NamedTuple):
    """Of one tile."""

    groups: Records  # those it has settled
    labelled: Records  # their rows, with labels that count within these groups
    n_saved: int  # how many fewer groups it has left than it was given
    unsettled: Piece


@dataclass(frozen=True)
class Tasks:
    """The steps of one sweep over the parts, in their order."""

    terms: Terms
    workers: int | None
    row_type: np.dtype[np.void]

    def plan(self, sample: Floats, n_parts: int, variant: int) -> Tile:
        def even_parts(choices: Choices) -> tuple[Integers, float]:
            off = abs(choices.below - choices.even)
            leeway = max(LEEWAY * choices.size, off.min(initial=choices.size))
            return np.flatnonzero(off <= leeway), SEAM_PARTS * len(sample) / n_parts

        planner = Planner(self.terms.metric.chord(self.terms.radius), even_parts, variant)
        return planner.plan(self._embedded(sample), n_parts)

    def locate(self, space: Tile, points: Floats) -> Integers:
        return space.locate(self._as_rows(points))

    def count_crowded(self, centres: Floats) -> int:
        """How many groups have another near enough to exchange rows with."""
        points = self._embedded(centres)
        unit = largest_of(points) or 1  # so that no square overflows
        reach = BAND * self.terms.metric.chord(self.terms.radius) / unit
        return int(np.count_nonzero(nearest_lists(points / unit, 1, reach, Team()) >= 0))

    def send_rows(self, chunk: Chunk, space: Tile) -> tuple[Records, Integers]:
        """The rows, and the part that each lies in."""
        rows = self._records(chunk)
        return rows, self.locate(space, rows["point"])

    def send_groups(
        self, chunk: Chunk, labels: Integers, places: Integers
    ) -> tuple[Records, Integers]:
        """The rows with their labels, and the part of each one's group."""
        rows = self._records(chunk)
        rows["label"] = labels
        return rows, places.take(labels)

    def solve_part(self, tile: Tile, rows: Records) -> Outcome:
        rows = rows.take(rows["number"].argsort(kind="stable"))  # they arrive in any order
        if not _has(rows, "label"):
            return _outcome(tile, self._solve(rows, search_in_tiles, None), 0)
        given, start = np.unique(rows["label"], return_inverse=True)
        piece = self._solve(rows, search_in_tiles, start)
        return _outcome(tile, piece, len(given) - len(piece.groups))

    def mend_seam(self, tile: Tile, halves: Sequence[Piece]) -> Outcome:
        assert tile.cut is not None
        piece = mend(tile.cut, self._solve, halves)
        return _outcome(tile, piece, sum(len(half.groups) for half in halves) - len(piece.groups))

    def _records(self, chunk: Chunk) -> Records:
        points, weights = chunk.read()
        rows = np.empty(len(points), self.row_type)
        rows["number"], rows["point"] = np.arange(chunk.rows.start, chunk.rows.stop), points
        if weights is not None:
            rows["weight"] = weights
        return rows

    def _solve(self, rows: Records, method: Method, start: Integers | None) -> Piece:
        points = np.ascontiguousarray(rows["point"])
        weights = rows["weight"].copy() if _has(rows, "weight") else None
        with open_team(self.workers, workload(points)) as team:
            result = solve(points, weights, self.terms, team, method, start)
        groups = np.empty(result.n_clusters, _group_type(points.shape[1]))
        for name in "centers", "radii", "sizes", "weights":
            groups[name] = getattr(result, name)
        groups["representatives"] = rows["number"][result.representatives]

        metric, radius, capacity = self.terms.metric, self.terms.radius, self.terms.capacity
        reaches = metric.to_chords(result.radii)
        reaches = extents(reaches, result.weights, metric.chord(radius), capacity)
        return Piece(rows, result.labels, groups, self._embedded(result.centers), reaches)

    def _embedded(self, points: Floats) -> Floats:
        return embedding.gathered(self._as_rows(points), Team())

    def _as_rows(self, points: Floats) -> Rows:
        return self.terms.metric.embed(np.ascontiguousarray(points), Team())


def row_type(points: Floats, *, weighted: bool, labelled: bool) -> np.dtype[np.void]:
    """Aligned, so that a record is a whole number of 64-bit words."""
    fields: list[Any] = [("number", np.int64), ("point", points.dtype, points.shape[1:])]
    fields += [("weight", np.float64)] * weighted + [("label", np.int64)] * labelled
    return np.dtype(fields, align=True)


def _group_type(d: int) -> np.dtype[np.void]:
    """Its fields are named after those of the result."""
    floats: list[Any] = [("centers", float, (d,)), ("radii", float), ("weights", float)]
    return np.dtype([*floats, ("sizes", np.intp), ("representatives", np.intp)])


def _has(rows: Records, field: str) -> bool:
    return field in (rows.dtype.names or ())


def _outcome(tile: Tile, piece: Piece, n_saved: int) -> Outcome:
    settled, unsettled = settle(tile, piece)
    labelled = np.empty(len(settled.rows), LABELLED)
    labelled["number"], labelled["label"] = settled.rows["number"], settled.labels
    return Outcome(settled.groups, labelled, n_saved, unsettled)


def heaviest_first(weights: Floats) -> Integers:
    return np.argsort(-weights, kind="stable")


def final_labels(*weights: Floats) -> list[Integers]:
    """For the weights of each tile's settled groups, their labels in the result."""
    order = heaviest_first(np.concatenate(weights))
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    return np.split(ranks, np.cumsum([len(part) for part in weights[:-1]], dtype=np.intp))


def send_home(labelled: Records, labels: Integers, starts: Integers) -> tuple[Records, Integers]:
    """The rows with their final labels, and the chunk of the input that each came from."""
    rows = np.empty_like(labelled)
    rows["number"], rows["label"] = labelled["number"], labels.take(labelled["label"])
    return rows, starts.searchsorted(rows["number"], "right") - 1


def in_row_order(labelled: Records, first_row: int) -> NDArray[np.intp]:
    labels = np.empty(len(labelled), np.intp)
    labels[labelled["number"] - first_row] = labelled["label"]
    return labels
