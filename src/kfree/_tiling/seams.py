"""Mends the seam between the two halves of a tile, by searching again near the cut.

A tile settles the groups that are far from its borders, and hands the rest on to the tile that it
is half of. That one mends its seam, and does the same.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kfree._checks import Floats, Integers
from kfree._core.base.rows import Rows
from kfree._core.base.team import Team
from kfree._core.port.rule import Rule
from kfree._core.prepare.planes import heights
from kfree._search import only_tidy, search
from kfree._tiling.plan import BAND, Cut, Tile

SEARCHED = 1  # bands on each side of a cut; a second would cost as much again, and gain little
TIDIED = SEARCHED + 1  # the groups next to those searched have new neighbours
FULL = 0.9  # of the capacity; such a group cannot grow to the radius


class Piece(NamedTuple):
    """Some rows in groups. The caller chooses what stands for a row, and what for a group."""

    rows: NDArray[Any]
    labels: Integers
    groups: NDArray[Any]
    centres: Floats  # in Euclidean space
    extents: Floats  # how far each group may reach

    def only(self, chosen: NDArray[np.bool_]) -> "Piece":
        """The chosen groups, with their rows."""
        members = np.flatnonzero(chosen.take(self.labels))
        labels = (chosen.cumsum(dtype=np.intc) - 1).take(self.labels.take(members))
        of_groups = (array.compress(chosen, axis=0) for array in self[2:])
        return Piece(self.rows.take(members), labels, *of_groups)


Method = Callable[[Rule, int, Team, Integers | None], Integers]  # such as `search`
# Puts rows in groups by a method: afresh, or starting from these labels.
Solver = Callable[[NDArray[Any], Method, Integers | None], Piece]


def extents(reaches: Floats, loads: Floats, radius: float, capacity: float) -> Floats:
    """How far each group may reach: the radius, unless the capacity holds it back."""
    return np.where(loads >= FULL * capacity, reaches, radius)


def mend(cut: Cut, solve: Solver, halves: Sequence[Piece]) -> Piece:
    """The unsettled groups of a tile's two halves, joined and mended. They never become more."""
    piece = _joined(*halves)
    for bands, method in (SEARCHED, search), (TIDIED, only_tidy):
        near = _near(piece, [cut], bands)
        if near.any():
            seam = piece.only(near)
            piece = _joined(piece.only(~near), solve(seam.rows, method, seam.labels))
    return piece


def settle(tile: Tile, piece: Piece) -> tuple[Piece, Piece]:
    """The groups that no later mending will touch, and the rest."""
    near = _near(piece, tile.borders, TIDIED)
    return piece.only(~near), piece.only(near)


def _near(piece: Piece, cuts: Sequence[Cut], bands: int) -> NDArray[np.bool_]:
    near = np.zeros(len(piece.groups), bool)
    with np.errstate(over="ignore", invalid="ignore"):
        for cut in cuts:
            gaps = abs(heights(Rows(piece.centres), cut.normal, Team()) - cut.level)
            near |= gaps <= np.minimum(bands * BAND * piece.extents, cut.width)
    return near


def _joined(first: Piece, second: Piece) -> Piece:
    second = second._replace(labels=second.labels + len(first.groups))
    return Piece(*(np.concatenate(pair) for pair in zip(first, second, strict=True)))
