"""Searches a large input in few dimensions tile by tile.

The engine takes hundreds of bytes a group and reads them in no order. A tile fits the cache, and
threads that work on separate tiles never wait for each other.
"""

import math
from functools import partial

import numpy as np

from kfree._checks import Integers
from kfree._core import embedding
from kfree._core.crews import run_each
from kfree._core.measure import Measure, loads
from kfree._core.rule import Rule
from kfree._core.team import Team
from kfree._cuts import AXIS_COLUMNS, BAND, Choices, Tile, plan
from kfree._seams import Method, Piece, extents, mend, solve_whole
from kfree._search import search

MANY_ROWS = 500_000  # fewer are searched as one
TILE_ROWS = 2**16  # smaller tiles gain nothing more from the cache
SAMPLE_STEP = 128  # the sample holds one row in so many
THIN = 0.35  # the most rows in a band, for each row on the smaller side of its cut
LEAST_SIDE = 1 / 32  # of a tile; so little may be cut off, to get around a hot spot
ROUNDS = 1  # of mending; tiles hold so many groups that more would gain little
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
        if rule.limited:  # full groups are about as wide as a grid of so many cells makes them
            across = (choices.size * mass / rule.capacity) ** (1 / max(rule.rows.d, 2))
            in_band = np.minimum(in_band, math.ceil(1.5 * BAND * choices.size / max(across, 1)))
        smaller = np.minimum(choices.below, choices.size - choices.below)
        least = max(LEAST_SIDE * choices.size, TILE_ROWS / SAMPLE_STEP / 2)
        return np.flatnonzero((in_band <= THIN * smaller) & (smaller >= least)), THIN * choices.size

    n_tiles = math.ceil(rule.rows.n / TILE_ROWS)
    return plan(embedding.gathered(sample, team), n_tiles, rule.radius, thin_bands)


class _Tiling:
    """One search. Rows and groups are known by their numbers."""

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
        at_once = max(2, len(levels[0]) // MEMORY_SHARE)

        # A tile that holds much of the input would keep the other threads waiting.
        huge = [tile for tile, rows in self.rows.items() if len(rows) * 3 > self.rule.rows.n]
        rest = [tile for tile in levels[0] if tile not in huge]
        rest.sort(key=lambda tile: -len(self.rows[tile]))
        steps = [
            (
                tiles,
                most,
                WHOLE_TILES_SHARE * sum(len(self.rows[tile]) for tile in tiles) / self.rule.rows.n,
            )
            for tiles, most in ((huge, 1), (rest, at_once))
        ]
        steps += [
            (tiles, at_once, (1 - WHOLE_TILES_SHARE) / (len(levels) - 1)) for tiles in levels[1:]
        ]

        done, n_groups = 0.0, 0
        for tiles, most, share in steps:
            for rows, k in run_each(self.settle, tiles, team, most, done, share):
                self.labels[rows] += n_groups
                n_groups += k
            done += share
        return self.labels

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
        reaches = measure.find_radii(means)[0] if rule.limited else masses
        return Piece(
            chosen, labels, masses, means, extents(reaches, masses, rule.radius, rule.capacity)
        )
