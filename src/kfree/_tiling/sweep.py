"""One search of every tile, on the threads of one machine: divide the rows, search, and mend."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np

from kfree._checks import Integers, blocks
from kfree._core.base.crews import run_each
from kfree._core.base.rows import Rows
from kfree._core.base.team import Team
from kfree._core.port.measure import Measure, loads
from kfree._core.port.rule import Rule
from kfree._core.prepare.planes import heights
from kfree._search import search
from kfree._tiling.plan import Tile
from kfree._tiling.seams import Method, Piece, extents, mend, settle

T = TypeVar("T")
Settled = tuple[Integers, Integers, int]  # rows, their labels from 0, and the number of groups

HUGE = 1 / 3  # of the rows; such a tile gets all threads, or it would keep the others waiting
MEMORY_SHARE = 8  # more than two threads work on at most one tile in so many at once
DIVIDING, SEARCHING, MENDING = 0.02, 0.83, 0.15  # their shares of the progress bar


class Sweep:
    """It starts afresh, or from the labels of groups that fit.

    In its pieces a row's number stands for the row, and a mass for a group.
    """

    def __init__(self, rule: Rule, effort: int, team: Team, start: Integers | None = None) -> None:
        self.rule, self.effort, self.team = rule, effort, team
        self.leaders = None if start is None else _leaders(rule.rows, start, team)
        self.rows: dict[Tile, Integers] = {}
        self.unsettled: dict[Tile, Piece] = {}
        self.progress = 0.0

    def run(self, space: Tile) -> Integers:
        """A label for each row."""
        whole, *levels = space.levels()
        at_once = max(2, len(whole) // MEMORY_SHARE)
        self.rows[space] = np.arange(self.rule.rows.n, dtype=np.intc)
        for tiles in reversed(levels):
            self.each(self.divide, tiles, at_once, DIVIDING / len(levels))

        shares = {tile: len(self.rows[tile]) / self.rule.rows.n for tile in whole}
        largest_first = sorted(whole, key=lambda tile: -shares[tile])
        n_huge = sum(share > HUGE for share in shares.values())
        settled: list[Settled] = []
        for tiles, most in (largest_first[:n_huge], 1), (largest_first[n_huge:], at_once):
            share = SEARCHING * sum(shares[tile] for tile in tiles)
            settled += self.each(self.search_whole, tiles, most, share)
        for tiles in levels if self.effort > 0 else ():
            settled += self.each(self.mend_seam, tiles, at_once, MENDING / len(levels))

        labels, n_groups = np.empty(self.rule.rows.n, np.intc), 0
        for rows, own_labels, k in settled:
            labels[rows] = own_labels + n_groups
            n_groups += k
        return labels

    def each(
        self, step: Callable[[Tile, Team], T], tiles: list[Tile], at_once: int, share: float
    ) -> list[T]:
        results = run_each(step, tiles, self.team, at_once, self.progress, share)
        self.progress += share
        return results

    def divide(self, tile: Tile, team: Team) -> None:
        """Hand the tile's rows on to its halves. A group stays whole, and goes with its leader."""
        assert tile.cut is not None
        rows = self.rows.pop(tile)
        below = np.empty(len(rows), bool)
        for block in blocks(len(rows)):
            guides = rows[block] if self.leaders is None else self.leaders.take(rows[block])
            below[block] = heights(self.rule.rows, tile.cut.normal, team, guides) < tile.cut.level
        for half, inside in zip(tile.halves, (below, ~below), strict=True):
            self.rows[half] = rows[inside]

    def search_whole(self, tile: Tile, team: Team) -> Settled:
        rows, start = self.rows.pop(tile), None
        if len(rows) == 0:  # its groups have all gone with leaders in other tiles
            none = np.empty(0)
            return self.keep(tile, Piece(rows, rows, none, np.empty((0, self.rule.rows.d)), none))
        if self.leaders is not None:
            start = np.unique(self.leaders[rows], return_inverse=True)[1]
        return self.keep(tile, self.solve(team, rows, search, start))

    def mend_seam(self, tile: Tile, team: Team) -> Settled:
        assert tile.cut is not None
        halves = [self.unsettled.pop(half) for half in tile.halves]
        return self.keep(tile, mend(tile.cut, partial(self.solve, team), halves))

    def keep(self, tile: Tile, piece: Piece) -> Settled:
        """The groups that the tile settles. The rest wait for its seams."""
        if self.effort > 0:
            piece, self.unsettled[tile] = settle(tile, piece)
        return piece.rows, piece.labels, len(piece.groups)

    def solve(self, team: Team, rows: Integers, method: Method, start: Integers | None) -> Piece:
        if start is not None:  # sums must run in the order of the final check, to round alike
            order = rows.argsort(kind="stable")
            rows, start = rows[order], start[order]
        whole = self.rule
        rule = Rule(whole.rows.subset(rows), whole.radius, whole.capacity, whole.sphere)
        labels = method(rule, self.effort, team, start)
        masses = loads(rule.rows, labels, team)
        measure = Measure(rule.rows, labels, len(masses), team)
        means = measure.find_centres(False)
        reaches = np.full(len(masses), rule.radius)
        if rule.limited:
            reaches = extents(measure.find_radii(means)[0], masses, rule.radius, rule.capacity)
        return Piece(rows, labels, masses, means, reaches)


def _leaders(rows: Rows, labels: Integers, team: Team) -> Integers:
    """For each row, the member of its group that is nearest to the mean."""
    measure = Measure(rows, labels, labels.max() + 1, team)
    return measure.find_radii(measure.find_centres(False))[1].take(labels)
