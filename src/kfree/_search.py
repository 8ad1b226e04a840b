"""The search for few groups: the article's three stages, then refinement."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kfree._checks import Integers
from kfree._core.base.team import Team
from kfree._core.port import split
from kfree._core.port.groups import Groups
from kfree._core.port.rule import Rule
from kfree._core.search import blobs, exact, stages
from kfree._core.search.refine import refine
from kfree._core.search.tidy import tidy
from kfree._core.search.trade import trade
from kfree._neighbours import nearest_lists

FEW_COLUMNS = 3  # in more dimensions a group has many more neighbours
FEW_NEIGHBOURS, MANY_NEIGHBOURS = 12, 32
SPARE_NEIGHBOURS = 6  # stand in for those that a pass does away with
FRESH = 0.95  # lists serve again while this share of their groups remains, none relocated
REACH = 4  # radii; groups farther apart rarely help each other


class Pass(NamedTuple):
    """The settings of one pass; `refine` explains them."""

    width: int
    patience: int
    hope: float
    relocate: bool


# Tuned for the fewest groups per unit of work.
QUICK = Pass(width=16, patience=20, hope=1.15, relocate=False)
THOROUGH = Pass(width=24, patience=30, hope=2.6, relocate=True)
BRISK = Pass(width=16, patience=20, hope=1.75, relocate=True)


def passes(effort: int) -> Iterator[Pass]:
    """Each effort starts with all the passes of the one before, so it cannot end worse."""
    yield QUICK
    for _ in range(effort * (effort - 1) // 2):
        yield from [THOROUGH, BRISK]


def search(rule: Rule, effort: int, team: Team, start: Integers | None = None) -> Integers:
    """A label for each row. Given the labels of groups that fit, it improves on those."""
    team.begin("split")
    groups = split_groups(rule, team) if start is None else Groups(rule, *_listed(start), team)
    if len(groups) == 1:
        return groups.labels()
    if effort > 0 and rule.rows.n <= exact.MOST_ROWS:
        return only_tidy(rule, effort, team, exact.fewest(rule, team))

    team.begin("merge")
    lists = _neighbours(groups, _width(rule), team)
    stages.merge(groups, lists)
    team.begin("dissolve")
    stages.dissolve(groups, lists)
    if effort == 0:
        return groups.labels()

    old: Integers | None = lists
    for number, settings in enumerate(passes(effort), 1):
        team.begin(f"refine, pass {number}")
        lists = _neighbours(groups, settings.width + SPARE_NEIGHBOURS, team, old)
        if number == 1:
            blobs.join_blobs(groups, lists)
        refine(groups, lists, *settings)
        old = None if settings.relocate else lists
    team.begin("tidy")
    return _tidy_up(groups, team, old)


def split_groups(rule: Rule, team: Team) -> Groups:
    return Groups(rule, *split.get2(rule, team), team)


def only_tidy(rule: Rule, effort: int, team: Team, start: Integers | None) -> Integers:
    """Like `search` from a start, but with its last step alone."""
    assert start is not None
    groups = Groups(rule, *_listed(start), team)
    return _tidy_up(groups, team) if effort > 0 else groups.labels()


def _tidy_up(groups: Groups, team: Team, old: Integers | None = None) -> Integers:
    width = _width(groups.rule)
    lists = _neighbours(groups, width, team, old)
    if groups.rule.limited:  # moves fill the groups that have room, and trades free more moves
        tidy(groups, lists, width)
        trade(groups, lists)
    tidy(groups, lists, width)
    return groups.labels()


def _width(rule: Rule) -> int:
    """How many neighbours a group may exchange rows with."""
    return FEW_NEIGHBOURS if rule.rows.d <= FEW_COLUMNS else MANY_NEIGHBOURS


def _listed(labels: Integers) -> tuple[Integers, Integers]:
    """The members and starts, as `Groups` takes them."""
    sizes = np.bincount(labels)
    members = np.argsort(labels, kind="stable").astype(np.intc)
    return members, np.append(0, sizes[sizes > 0]).cumsum(dtype=np.intc)


def _neighbours(groups: Groups, width: int, team: Team, old: Integers | None = None) -> Integers:
    """New lists, unless the old ones will do."""
    if old is not None and old.shape[1] >= width:
        remaining = np.count_nonzero(groups.sizes())
        if remaining >= FRESH * len(old):
            return old
    return nearest_lists(groups.current_means(), width, REACH * groups.rule.radius, team)
