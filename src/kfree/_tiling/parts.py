"""The tasks that `kfree.distributed` hands to Dask. They work on NumPy arrays alone.

A row travels as a record of its number in the input, its coordinates and its weight.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kfree._checks import Floats, Integers, RowError, as_points, as_weights, blocks
from kfree._cluster import Terms, check_rows, solve
from kfree._core.base.team import Team
from kfree._core.prepare import embedding
from kfree._tiling.cuts import AXIS_COLUMNS, Choices, Tile, plan
from kfree._tiling.seams import Method, Piece, extents, mend, solve_whole
from kfree._tiling.tiles import search_in_tiles
from kfree._workers import open_team

Records = NDArray[np.void]

LABELLED = np.dtype([("number", np.int64), ("label", np.int64)])
SEAM_PARTS = 2  # a seam holds at most the rows of so many parts
LEEWAY = 0.02  # of a tile's rows; so far may a cut stray from even, to find a sparse place
MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, which scatters bits well


class Survey(NamedTuple):
    """What a first look at some of the input has found."""

    error: RowError | None  # in the earliest bad row
    weight: float
    sample: Floats  # the distinct rows with the least hashes, so their order cannot matter


class Outcome(NamedTuple):
    """Of one tile."""

    groups: Records  # those it has settled
    labelled: Records  # their rows, with labels that count within these groups
    unsettled: Piece


@dataclass(frozen=True)
class Tasks:
    """The steps of one call, in their order."""

    terms: Terms
    workers: int | None
    n_parts: int
    sample_size: int

    def survey(self, points: Floats, weights: Floats | None, first_row: int) -> Survey:
        try:
            points, weights = as_points(points), as_weights(weights, len(points))
            check_rows(points, weights, self.terms)
        except RowError as error:
            return Survey(RowError(first_row + error.row, error.problem), 0, points[:0])
        return Survey(None, 0 if weights is None else weights.sum(), self._sampled(points))

    def combine(self, *surveys: Survey) -> Survey:
        for survey in surveys:
            if survey.error:
                return survey
        sample = self._sampled(np.concatenate([survey.sample for survey in surveys]))
        return Survey(None, sum(float(survey.weight) for survey in surveys), sample)

    def cut(self, sample: Floats) -> Tile:
        def even_parts(choices: Choices) -> tuple[Integers, float]:
            off = abs(choices.below - choices.even)
            leeway = max(LEEWAY * choices.size, off.min(initial=choices.size))
            return np.flatnonzero(off <= leeway), SEAM_PARTS * len(sample) / self.n_parts

        radius = self.terms.metric.chord(self.terms.radius)
        return plan(self._embedded(sample), self.n_parts, radius, even_parts)

    def route(
        self, space: Tile, points: Floats, weights: Floats | None, first_row: int
    ) -> tuple[Records, Integers]:
        """The rows as records, and the part that each belongs to."""
        points, weights = as_points(points), as_weights(weights, len(points))
        rows = np.empty(len(points), row_type(points, weighted=weights is not None))
        rows["number"], rows["point"] = first_row + np.arange(len(points)), points
        if weights is not None:
            rows["weight"] = weights
        parts, team = np.empty(len(points), np.int64), Team()
        embedded = self.terms.metric.embed(points, team)
        for part, chosen in enumerate(
            space.route(embedded, np.arange(len(points), dtype=np.intc), team)
        ):
            parts[chosen] = part
        return rows, parts

    def solve_part(self, tile: Tile, rows: Records) -> Outcome:
        in_order = rows.take(rows["number"].argsort(kind="stable"))  # they arrive in any order
        return _outcome(*solve_whole(tile, self._solve, in_order, _rounds(rows)))

    def mend_seam(self, tile: Tile, halves: Sequence[Piece]) -> Outcome:
        return _outcome(*mend(tile, self._solve, halves, _rounds(halves[0].rows)))

    def _solve(
        self, rows: Records, method: Method = search_in_tiles, start: Integers | None = None
    ) -> Piece:
        points = np.ascontiguousarray(rows["point"])
        weights = rows["weight"].copy() if "weight" in (rows.dtype.names or ()) else None
        with open_team(self.workers, points.size) as team:
            result = solve(points, weights, self.terms, team, method, start)
        groups = np.empty(result.n_clusters, group_type(points.shape[1]))
        for name in "centers", "radii", "sizes", "weights":
            groups[name] = getattr(result, name)
        groups["representatives"] = rows["number"][result.representatives]

        radius, metric, capacity, _ = self.terms
        reaches = metric.to_chords(result.radii)
        sizes = extents(reaches, result.weights, metric.chord(radius), capacity)
        return Piece(rows, result.labels, groups, self._embedded(result.centers), sizes)

    def _embedded(self, points: Floats) -> Floats:
        return embedding.gathered(self.terms.metric.embed(points, Team()), Team())

    def _sampled(self, points: Floats) -> Floats:
        hashes = np.concatenate([_hashes(points[block]) for block in blocks(*points.shape)])
        ranked = np.sort(hashes)
        least = ranked[np.append(True, ranked[1:] > ranked[:-1])][: self.sample_size]
        chosen = np.flatnonzero(hashes <= least[-1])
        return points.take(chosen[np.unique(hashes[chosen], return_index=True)[1]], axis=0)


def row_type(points: Floats, *, weighted: bool) -> np.dtype[np.void]:
    """Aligned, so that a record is a whole number of 64-bit words."""
    fields: list[Any] = [("number", np.int64), ("point", points.dtype, points.shape[1:])]
    return np.dtype(fields + [("weight", np.float64)] * weighted, align=True)


def group_type(d: int) -> np.dtype[np.void]:
    """Its fields are named after those of the result."""
    floats: list[Any] = [
        ("centers", np.float64, (d,)),
        ("radii", np.float64),
        ("weights", np.float64),
    ]
    return np.dtype([*floats, ("sizes", np.intp), ("representatives", np.intp)])


def _hashes(points: Floats) -> NDArray[np.uint64]:
    bits = np.add(points, 0.0, dtype=np.float64).view(np.uint64)  # -0 + 0 is 0
    bits += MIXER * np.arange(points.shape[1], dtype=np.uint64)
    for _ in range(2):
        bits ^= bits >> np.uint64(32)
        bits *= MIXER
    return np.asarray(np.einsum("ij->i", bits))  # `sum` is slow along short rows


def _rounds(rows: Records) -> int:
    """Of mending. A part may hold few groups, and one round then wins back too little.

    In many dimensions the first round already takes all the rows that a seam may hold.
    """
    return 2 if rows["point"].shape[1] <= AXIS_COLUMNS else 1


def _outcome(settled: Piece, unsettled: Piece) -> Outcome:
    labelled = np.empty(len(settled.rows), LABELLED)
    labelled["number"], labelled["label"] = settled.rows["number"], settled.labels
    return Outcome(settled.groups, labelled, unsettled)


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
