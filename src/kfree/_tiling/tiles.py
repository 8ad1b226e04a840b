"""Searches a large input in few dimensions tile by tile.

The engine takes hundreds of bytes a group and reads them in no order. A tile fits the cache, and
threads that work on separate tiles never wait for each other.

More effort never gives more groups. Efforts 0 and 1 search the same tiles, and only effort 1 mends
the seams. Each higher effort continues from the finished result of the one before.
"""

import math

import numpy as np

from kfree._checks import Integers
from kfree._core.base.team import Team
from kfree._core.port.measure import loads
from kfree._core.port.rule import Rule
from kfree._core.prepare import embedding
from kfree._search import search
from kfree._tiling.plan import AXIS_COLUMNS, BAND, Choices, Planner, Tile
from kfree._tiling.sweep import Sweep

MANY_ROWS = 500_000  # fewer are searched as one
TILE_ROWS = 2**16  # smaller tiles gain nothing more from the cache
SAMPLE_STEP = 128  # the sample holds one row in so many
THIN = 0.35  # the most rows in a band, for each row on the smaller side of its cut
LEAST_SIDE = 1 / 32  # of a tile; so little may be cut off, to get around a hot spot
FULL_REACH = 0.75  # how far a full group reaches, in sides of a cube of its volume


def search_in_tiles(rule: Rule, effort: int, team: Team, start: Integers | None = None) -> Integers:
    """A label for each row, as from `search`."""
    worthwhile = rule.rows.n >= MANY_ROWS and rule.rows.d <= AXIS_COLUMNS and start is None
    if not worthwhile or (space := _plan(rule, team)).cut is None:
        return search(rule, effort, team, start)
    team.begin("search")
    labels = Sweep(rule, min(effort, 1), team).run(space)
    for higher in range(2, effort + 1):
        team.begin(f"search, effort {higher}")
        labels = Sweep(rule, higher, team, labels).run(space)
    return labels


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
    return Planner(rule.radius, thin_bands).plan(embedding.gathered(sample, team), n_tiles)
