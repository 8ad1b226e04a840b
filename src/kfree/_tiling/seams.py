"""Groups the rows of each tile, then mends the seam between each two halves.

A tile settles the groups that are far from its borders, and hands the rest on to the tile that it
is half of. That one mends its seam, and does the same. Mending searches again among the groups
within one band of the cut, then two, and so on for some `rounds`. Last it tidies one band farther
out, where groups have new neighbours.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from kfree._checks import Floats, Integers
from kfree._core.base.rows import Rows
from kfree._core.base.team import Team
from kfree._core.port.rule import Rule
from kfree._core.prepare.planes import heights
from kfree._search import only_tidy, search
from kfree._tiling.cuts import BAND, Cut, Tile

FULL = 0.9  # of the capacity; such a group cannot grow to the radius


class Piece(NamedTuple):
    """Some rows in groups. The caller chooses what stands for a row, and what for a group."""

    rows: NDArray[Any]
    labels: Integers
    groups: NDArray[Any]
    centres: Floats  # in Euclidean space
    extents: Floats

    def only(self, chosen: NDArray[np.bool_]) -> "Piece":
        """The chosen groups, with their rows."""
        members = np.flatnonzero(chosen.take(self.labels))
        labels = (chosen.cumsum(dtype=np.intc) - 1).take(self.labels.take(members))
        of_groups = (array.compress(chosen, axis=0) for array in self[2:])
        return Piece(self.rows.take(members), labels, *of_groups)


Method = Callable[[Rule, int, Team, Integers | None], Integers]  # such as `search`


class Solver(Protocol):
    def __call__(
        self, rows: NDArray[Any], method: Method = ..., start: Integers | None = ...
    ) -> Piece:
        """Put the rows in groups: afresh, or by a method that starts from these labels."""


def extents(reaches: Floats, loads: Floats, radius: float, capacity: float) -> Floats:
    """How far each group may reach: the radius, unless the capacity holds it back."""
    return np.where(loads >= FULL * capacity, reaches, radius)


def solve_whole(tile: Tile, solve: Solver, rows: NDArray[Any], rounds: int) -> tuple[Piece, Piece]:
    """The settled and the unsettled groups of a tile that is not cut."""
    return _settle(tile, solve(rows), rounds)


def mend(tile: Tile, solve: Solver, halves: Sequence[Piece], rounds: int) -> tuple[Piece, Piece]:
    """The settled and the unsettled groups of a tile, from the unsettled ones of its halves."""
    assert tile.cut is not None
    piece = _joined(halves)
    for bands, method in enumerate([search] * rounds + [only_tidy], 1):
        near = _near(piece, [tile.cut], bands)
        if near.any():
            seam = piece.only(near)
            piece = _joined([piece.only(~near), solve(seam.rows, method, seam.labels)])
    return _settle(tile, piece, rounds)


def _settle(tile: Tile, piece: Piece, rounds: int) -> tuple[Piece, Piece]:
    near = _near(piece, tile.borders, rounds + 1)
    return piece.only(~near), piece.only(near)


def _near(piece: Piece, cuts: Sequence[Cut], bands: int) -> NDArray[np.bool_]:
    near = np.zeros(len(piece.groups), bool)
    with np.errstate(over="ignore", invalid="ignore"):
        for cut in cuts:
            gaps = abs(heights(Rows(piece.centres), cut.normal, Team()) - cut.level)
            near |= gaps <= np.minimum(bands * BAND * piece.extents, cut.width)
    return near


def _joined(pieces: Sequence[Piece]) -> Piece:
    first, second = pieces
    second = second._replace(labels=second.labels + len(first.groups))
    return Piece(*(np.concatenate(pair) for pair in zip(first, second, strict=True)))
