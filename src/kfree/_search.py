"""The search for few groups: the article's three stages, then refinement."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kfree._checks import Integers
from kfree._core import blobs, dissolve, exact, merge, split
from kfree._core.candidates import Listed
from kfree._core.groups import Groups
from kfree._core.refine import refine
from kfree._core.rule import Rule
from kfree._core.team import Team
from kfree._core.tidy import tidy
from kfree._neighbours import nearest_lists

EXACT_ROWS = 16  # so few are solved exactly within a few milliseconds
FEW_COLUMNS = 3  # in more dimensions a group has many more neighbours
REACH = 4  # radii; groups farther apart rarely help each other


class Pass(NamedTuple):
    """The settings of one pass of `refine`."""

    width: int
    patience: int
    hope: float
    relocate: bool = False
    again: bool = False  # visit only the groups that the pass before has changed


FIRST = Pass(width=16, patience=20, hope=1.35)
WIDER = Pass(width=24, patience=30, hope=3, relocate=True)


def passes(effort: int) -> Iterator[Pass]:
    """Each effort starts with all the passes of the one before, so it cannot end worse."""
    yield FIRST
    for _ in range(effort - 1):
        yield from [WIDER, WIDER]


def search(rule: Rule, effort: int, team: Team) -> Integers:
    """A label for each row."""
    if effort > 0 and rule.rows.n <= EXACT_ROWS:
        return exact.fewest(rule)

    team.begin("split")
    groups = Groups(rule, *split.get2(rule, team), team)
    team.begin("merge")
    candidates = Listed(groups, _neighbours(groups, 12 if rule.rows.d <= FEW_COLUMNS else 32, team))
    merge.pingClass(groups, candidates)
    team.begin("dissolve")
    dissolve.deepPingClass(groups, candidates)
    if effort > 0:
        improve(groups, effort, team)
    return groups.labels()


def improve(groups: Groups, effort: int, team: Team) -> None:
    for number, settings in enumerate(passes(effort), 1):
        team.begin(f"refine, pass {number}")
        lists = _neighbours(groups, settings.width + 6, team)
        if number == 1:
            blobs.join_blobs(groups, lists)
        order = np.argsort(groups.sizes(), kind="stable").astype(np.intc)
        due = np.ones(len(groups), np.uint8)
        refine(groups, lists, order, due, *settings[:4])
    team.begin("tidy")
    width = 12 if groups.rule.rows.d <= FEW_COLUMNS else 32
    tidy(groups, _neighbours(groups, width, team), width, np.ones(len(groups), np.uint8))


def _neighbours(groups: Groups, width: int, team: Team) -> Integers:
    return nearest_lists(groups.current_means(), width, REACH * groups.rule.radius, team)
