"""Planes that cut space into tiles, chosen from a sample of the rows."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from kfree._checks import Floats, Integers
from kfree._core.base.rows import Rows
from kfree._core.base.team import Team
from kfree._core.prepare.planes import heights

BAND = 2.01  # radii on each side of a cut: all of a group that would straddle it lies so near
AXIS_COLUMNS = 8  # in more dimensions no axis tells much, and a cut looks for its own direction
DIRECTION_ROUNDS = 12  # of 2-means; the direction has all but settled by then
UNEVENNESS = 0.25  # the cost of a row on the wrong side, against one more row in the band


class Cut(NamedTuple):
    """Rows lie below it if their dot product with `normal` is less than `level`."""

    normal: Floats
    level: float
    width: float  # the farthest that mending may reach on each side


@dataclass(frozen=True, eq=False)
class Tile:
    """A region of space: whole, or cut into two halves."""

    borders: tuple[Cut, ...]  # the cuts of the tiles that it lies in
    cut: Cut | None = None
    halves: tuple["Tile", ...] = ()

    def levels(self) -> list[list["Tile"]]:
        """The tiles within, itself included: first all whole ones, and each after its halves."""
        pairs = zip_longest(*(half.levels() for half in self.halves), fillvalue=())
        return [*([*lower, *upper] for lower, upper in pairs), [self]]

    def route(self, rows: Rows, chosen: Integers, team: Team) -> Iterator[Integers]:
        """The chosen rows that lie in each whole tile, in the order of `levels()[0]`."""
        if self.cut is None:
            yield chosen
            return
        below = heights(rows, self.cut.normal, team, chosen) < self.cut.level
        yield from self.halves[0].route(rows, chosen.compress(below), team)
        yield from self.halves[1].route(rows, chosen.compress(~below), team)


class Choices(NamedTuple):
    """The cuts that are possible along one direction, counted in rows of a tile's sample."""

    size: int  # of the sample
    even: float  # the rows below the cut that would give all tiles the same size
    below: Integers
    in_band: Integers


# Says which choices will do, and the most sample rows that mending their seam may take.
Policy = Callable[[Choices], tuple[Integers, float]]


def plan(
    sample: Floats, n_tiles: int, radius: float, policy: Policy, borders: tuple[Cut, ...] = ()
) -> Tile:
    """Up to n_tiles tiles that share the sample about evenly, cut where rows are sparse."""
    if n_tiles < 2 or len(sample) < 2:
        return Tile(borders)
    with np.errstate(over="ignore", invalid="ignore"):
        offers = [_best_cut(sample, way, n_tiles, radius, policy) for way in _directions(sample)]
    cut = min(offers, key=lambda offer: offer[0])[1]
    if cut is None:
        return Tile(borders)
    below = heights(Rows(sample), cut.normal, Team()) < cut.level
    n_below = min(max(round(n_tiles * below.mean()), 1), n_tiles - 1)
    sides = (sample[below], n_below), (sample[~below], n_tiles - n_below)
    return Tile(borders, cut, tuple(plan(*side, radius, policy, (*borders, cut)) for side in sides))


def _best_cut(
    sample: Floats, normal: Floats, n_tiles: int, radius: float, policy: Policy
) -> tuple[tuple[int, float], Cut | None]:
    """The cheapest cut along this direction that the policy allows, after a key to rank it."""
    along = np.sort(heights(Rows(sample), normal, Team()))
    below = np.flatnonzero(along[1:] > along[:-1]) + 1
    levels, band = along[below], BAND * radius
    in_band = along.searchsorted(levels + band, "right") - along.searchsorted(levels - band)
    even = len(sample) * (n_tiles // 2) / n_tiles
    allowed, most_in_band = policy(Choices(len(sample), even, below, in_band))
    if len(allowed) == 0:
        return (2, 0), None
    costs = np.minimum(in_band, most_in_band) + UNEVENNESS * abs(below - even)
    best = allowed[costs[allowed].argmin()]
    width = np.sort(abs(along - levels[best]))[min(int(most_in_band), len(along) - 1)]
    # If no band fits whole, the one that must be narrowed least is best.
    rank = (0, costs[best]) if in_band[best] <= most_in_band else (1, -width)
    return rank, Cut(normal, levels[best], width)


def _directions(sample: Floats) -> Floats:
    if sample.shape[1] <= AXIS_COLUMNS:
        return np.eye(sample.shape[1])
    # The line between the two means of 2-means, which tends to pass between clumps.
    points = sample / (np.abs(sample).max() or 1)
    points -= points.mean(axis=0)
    normal = points[np.square(points).sum(axis=1).argmax()]
    for _ in range(DIRECTION_ROUNDS):
        normal = points[heights(Rows(points), normal, Team()) > 0].sum(axis=0)
        normal /= math.sqrt(np.square(normal).sum()) or 1
    return np.asarray(normal[None])
