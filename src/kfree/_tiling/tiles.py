"""Searches a large input in few dimensions tile by tile.

The engine takes hundreds of bytes a group and reads them in no order. A tile fits the cache, and
threads that work on separate tiles never wait for each other.
"""

import math
from functools import partial

import numpy as np

from kfree._checks import Integers
from kfree._core.base.crews import run_each
from kfree._core.base.team import Team
from kfree._core.port.measure import Measure, loads
from kfree._core.port.rule import Rule
from kfree._core.prepare import embedding
from kfree._search import search
from kfree._tiling.cuts import AXIS_COLUMNS, BAND, Choices, Tile, plan
from kfree._tiling.seams import Method, Piece, extents, mend, solve_whole

MANY_ROWS = 500_000  # fewer are searched as one
TILE_ROWS = 2**16  # smaller tiles gain nothing more from the cache
SAMPLE_STEP = 128  # the sample holds one row in so many
THIN = 0.35  # the most rows in a band, for each row on the smaller side of its cut
LEAST_SIDE = 1 / 32  # of a tile; so little may be cut off, to get around a hot spot
ROUNDS = 1  # of mending; tiles hold so many groups that more would gain little
HUGE = 1 / 3  # of the rows; such a tile gets all threads, or it would keep the others waiting
FULL_REACH = 0.75  # how far a full group reaches, in sides of a cube of its volume
MEMORY_SHARE = 8  # more than two threads work on at most one tile in so many at once
WHOLE_TILES_SHARE = 0.85  # of the progress bar; the seams get the rest


def search_in_tiles(rule: Rule, effort: int, team: Team, start: Integers | None = None) -> Integers:
    """A label for each row, as from `search`."""
    if rule.rows.n < MANY_ROWS or rule.rows.d > AXIS_COLUMNS or start is not None:
        return search(rule, effort, team, start)
    space = _plan(rule, team)
    if space.cut is None:
        return search(rule, effort, team)
    return _Tiling(rule, effort).run(space, team)


def _plan(rule: Rule, team: Team) -> Tile:
    sample = rule.rows.subset(np.arange(0, rule.rows.n, SAMPLE_STEP, dtype=np.intc))
    mass = SAMPLE_STEP * loads(sample, np.zeros(sample.n, np.intc), team)[0] / sample.n

    def thin_bands(choices: Choices) -> tuple[Integers, float]:
        in_band = choices.in_band
        if rule.limited:  # full groups may be far narrower than the radius
            across = (choices.size * mass / rule.capacity) ** (1 / max(rule.rows.d, 2))
            share = 2 * BAND * FULL_REACH / max(across, 1)
            in_band = np.minimum(in_band, math.ceil(share * choices.size))
        smaller = np.minimum(choices.below, choices.size - choices.below)
        least = max(LEAST_SIDE * choices.size, TILE_ROWS / SAMPLE_STEP / 2)
        return np.flatnonzero((in_band <= THIN * smaller) & (smaller >= least)), THIN * choices.size

    n_tiles = math.ceil(rule.rows.n / TILE_ROWS)
    return plan(embedding.gathered(sample, team), n_tiles, rule.radius, thin_bands)


class _Tiling:
    """One search. In its pieces a row's number stands for the row, and a mass for a group."""

    def __init__(self, rule: Rule, effort: int) -> None:
        self.rule, self.effort = rule, effort
        self.labels = np.empty(rule.rows.n, np.intc)  # at first, counted within each tile
        self.rows: dict[Tile, Integers] = {}
        self.unsettled: dict[Tile, Piece] = {}

    def run(self, space: Tile, team: Team) -> Integers:
        team.begin("search")
        levels = space.levels()
        routed = space.route(self.rule.rows, np.arange(self.rule.rows.n, dtype=np.intc), team)
        self.rows.update(zip(levels[0], routed, strict=True))

        done, n_groups = 0.0, 0
        for tiles, most, share in self.batches(levels):
            for rows, k in run_each(self.settle, tiles, team, most, done, share):
                self.labels[rows] += n_groups
                n_groups += k
            done += share
        return self.labels

    def batches(self, levels: list[list[Tile]]) -> list[tuple[list[Tile], int, float]]:
        """Tiles that may run side by side, how many at once, and their share of the progress."""
        whole, *cut = levels
        shares = {tile: len(self.rows[tile]) / self.rule.rows.n for tile in whole}
        at_once = max(2, len(whole) // MEMORY_SHARE)
        largest_first = sorted(whole, key=lambda tile: -shares[tile])
        n_huge = sum(share > HUGE for share in shares.values())
        batches = [
            (tiles, most, WHOLE_TILES_SHARE * sum(shares[tile] for tile in tiles))
            for tiles, most in ((largest_first[:n_huge], 1), (largest_first[n_huge:], at_once))
        ]
        return batches + [(tiles, at_once, (1 - WHOLE_TILES_SHARE) / len(cut)) for tiles in cut]

    def settle(self, tile: Tile, team: Team) -> tuple[Integers, int]:
        """Label the rows that this tile settles. Returns them, and the number of their groups."""
        solve = partial(self.solve, team)
        if tile.cut is None:
            settled, self.unsettled[tile] = solve_whole(tile, solve, self.rows.pop(tile), ROUNDS)
        else:
            halves = [self.unsettled.pop(half) for half in tile.halves]
            settled, self.unsettled[tile] = mend(tile, solve, halves, ROUNDS)
        self.labels[settled.rows] = settled.labels
        return settled.rows, len(settled.groups)

    def solve(
        self, team: Team, chosen: Integers, method: Method = search, start: Integers | None = None
    ) -> Piece:
        if start is not None:  # sums must run in the order of the final check, to round alike
            order = chosen.argsort(kind="stable")
            chosen, start = chosen[order], start[order]
        whole = self.rule
        rows = whole.rows.subset(chosen)
        rule = Rule(rows, whole.radius, whole.capacity, whole.sphere)
        labels = method(rule, self.effort, team, start)
        masses = loads(rows, labels, team)
        measure = Measure(rows, labels, len(masses), team)
        means = measure.find_centres(False)
        sizes = np.full(len(masses), rule.radius)
        if rule.limited:
            sizes = extents(measure.find_radii(means)[0], masses, rule.radius, rule.capacity)
        return Piece(chosen, labels, masses, means, sizes)
