"""Planes that cut space into tiles, chosen from a sample of the rows."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from kfree._checks import Floats, Integers, largest_of
from kfree._core.base.rows import Rows
from kfree._core.base.team import Team
from kfree._core.prepare.planes import heights

BAND = 2.01  # radii on each side of a cut: all of a group that would straddle it lies so near
AXIS_COLUMNS = 8  # in more dimensions no axis tells much, and a cut looks for its own direction
DIRECTION_ROUNDS = 12  # of 2-means; the direction has all but settled by then
UNEVENNESS = 0.25  # the cost of a row on the wrong side, against one more row in the band
GOLDEN = (math.sqrt(5) - 1) / 2  # the fractions of its multiples keep far apart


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

    def locate(self, rows: Rows) -> Integers:
        """For each row, the place in `levels()[0]` of the whole tile that it lies in."""
        places = np.empty(rows.n, np.intp)
        for place, chosen in enumerate(self._share_out(rows, np.arange(rows.n, dtype=np.intc))):
            places[chosen] = place
        return places

    def _share_out(self, rows: Rows, chosen: Integers) -> Iterator[Integers]:
        if self.cut is None:
            yield chosen
            return
        below = heights(rows, self.cut.normal, Team(), chosen) < self.cut.level
        for half, inside in zip(self.halves, (below, ~below), strict=True):
            yield from half._share_out(rows, chosen.compress(inside))


class Choices(NamedTuple):
    """The cuts that are possible along one direction, counted in rows of a tile's sample."""

    size: int  # of the sample
    even: float  # the rows below the cut that would give all tiles the same size
    below: Integers
    in_band: Integers


# Says which choices will do, and the most sample rows that mending their seam may take.
Policy = Callable[[Choices], tuple[Integers, float]]


@dataclass(frozen=True)
class Planner:
    """Cuts where rows are sparse. Each `variant` above 0 cuts in other directions."""

    radius: float
    policy: Policy
    variant: int = 0

    def plan(self, sample: Floats, n_tiles: int, borders: tuple[Cut, ...] = ()) -> Tile:
        """Up to n_tiles tiles that share the sample about evenly."""
        if n_tiles < 2 or len(sample) < 2:
            return Tile(borders)
        with np.errstate(over="ignore", invalid="ignore"):
            offers = [
                offer for way in self._ways(sample) if (offer := self._offer(sample, way, n_tiles))
            ]
        if not offers:
            return Tile(borders)
        _, cut = min(offers, key=lambda offer: offer[0])
        below = _along(sample, cut.normal) < cut.level
        n_below = min(max(round(n_tiles * below.mean()), 1), n_tiles - 1)
        sides = (sample[below], n_below), (sample[~below], n_tiles - n_below)
        return Tile(borders, cut, tuple(self.plan(*side, (*borders, cut)) for side in sides))

    def _offer(
        self, sample: Floats, normal: Floats, n_tiles: int
    ) -> tuple[tuple[int, float], Cut] | None:
        """The cheapest cut along this direction that the policy allows, after its cost."""
        along = np.sort(_along(sample, normal))
        below = np.flatnonzero(along[1:] > along[:-1]) + 1
        levels, band = along[below], BAND * self.radius
        in_band = along.searchsorted(levels + band, "right") - along.searchsorted(levels - band)
        even = len(sample) * (n_tiles // 2) / n_tiles
        allowed, most_in_band = self.policy(Choices(len(sample), even, below, in_band))
        if len(allowed) == 0:
            return None
        costs = np.minimum(in_band, most_in_band) + UNEVENNESS * abs(below - even)
        best = allowed[costs[allowed].argmin()]
        width = np.sort(abs(along - levels[best]))[min(int(most_in_band), len(along) - 1)]
        # A band that fits whole beats any that does not. Of those, the least narrowed is best.
        cost = (0, costs[best]) if in_band[best] <= most_in_band else (1, -width)
        return cost, Cut(normal, levels[best], width)

    def _ways(self, sample: Floats) -> Floats:
        """The directions to try, as unit rows."""
        if not self.variant and sample.shape[1] <= AXIS_COLUMNS:
            return np.eye(sample.shape[1])
        points = sample / (largest_of(sample) or 1)
        points -= points.mean(axis=0)
        if self.variant:  # toward some row, which must not be the mean itself
            rolled = np.roll(points, -int(self.variant * GOLDEN % 1 * len(points)), axis=0)
            return _unit(rolled[rolled.any(axis=1).argmax()])[None]
        # The line between the two means of 2-means, which tends to pass between clumps.
        normal = points[np.square(points).sum(axis=1).argmax()]
        for _ in range(DIRECTION_ROUNDS):
            normal = _unit(points[_along(points, normal) > 0].sum(axis=0))
        return np.asarray(normal[None])


def _along(points: Floats, normal: Floats) -> Floats:
    return heights(Rows(points), normal, Team())


def _unit(vector: Floats) -> Floats:
    return vector / (math.sqrt(np.square(vector).sum()) or 1)
