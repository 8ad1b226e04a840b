"""The two articles' functions under their own names, with the C++ program's exact results.

Points are rows, a group is an array of row indices, and groups are a list. Both are in the order
in which the original visits them. No function changes its arguments.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kfree._checks import Floats, Integers, RowError, as_count, as_matrix, as_points, as_size
from kfree._core.base.rows import Rows
from kfree._core.base.team import Team
from kfree._core.port import dissolve, farthest, geometry, merge, split
from kfree._core.port.candidates import AllInReach
from kfree._core.port.groups import Groups
from kfree._core.port.rule import Rule
from kfree._core.port.trial import Trial
from kfree._julia import get_random_points as get_random_points
from kfree._julia import k_means_clustering as k_means_clustering
from kfree._workers import open_team

Group = NDArray[np.intp]


def dis(p: ArrayLike, q: ArrayLike) -> float:
    """The Euclidean distance between two points."""
    points = _checked([np.ravel(p), np.ravel(q)])
    return geometry.run_dis(points[0], points[1])


def getmid(points: ArrayLike) -> Floats:
    """The mean of the rows: each is divided by their number, then they are summed in order."""
    return geometry.run_getmid(_some_rows(points))


def maxdis(points: ArrayLike) -> tuple[float, tuple[int, int]]:
    """The largest distance to the mean, and the rows of the first farthest pair."""
    return farthest.maxdis(_some_rows(points), Team())


def get2(points: ArrayLike, stddis: float) -> list[Group]:
    """The groups after splitting."""
    with _setting(points, stddis) as (rule, team):
        return _as_list(*split.get2(rule, team))[::-1]  # newest first


def isSum(points: ArrayLike, a: ArrayLike, b: ArrayLike, stddis: float) -> bool:
    """Whether two groups fit together."""
    with _setting(points, stddis) as (rule, team):
        return bool(merge.isSum(Trial(_as_groups([a, b], rule, team)), 0, 1))


def pingClass(points: ArrayLike, groups: Iterable[ArrayLike], stddis: float) -> list[Group]:
    """The groups after merging."""
    with _setting(points, stddis) as (rule, team):
        state = _as_groups(groups, rule, team)
        merge.pingClass(state, AllInReach(state))
        return _as_list(*state.listed())


def add(points: ArrayLike, group: ArrayLike, row: int, stddis: float) -> Group | None:
    """The group with the row, or None if that does not fit."""
    with _setting(points, stddis) as (rule, team):
        trial = Trial(_as_groups([group, [as_count(row, "row", 0)]], rule, team))
        return np.append(row, group).astype(np.intp) if dissolve.add(trial, 0, row) else None


def openClass(
    points: ArrayLike, groups: Iterable[ArrayLike], index: int, stddis: float
) -> list[Group] | None:
    """The groups once groups[index] is shared out among the others, or None if it cannot be."""
    groups = list(groups)
    if as_count(index, "index", 0) >= len(groups):
        raise ValueError(f"index must be below the number of groups, {len(groups)}, not {index}")
    with _setting(points, stddis) as (rule, team):
        state = _as_groups(groups, rule, team)
        opened = dissolve.run_openClass(state, AllInReach(state), index)
        return _as_list(*state.listed()) if opened else None


def deepPingClass(points: ArrayLike, groups: Iterable[ArrayLike], stddis: float) -> list[Group]:
    """The groups after dissolving."""
    with _setting(points, stddis) as (rule, team):
        state = _as_groups(groups, rule, team)
        dissolve.deepPingClass(state, AllInReach(state))
        return _as_list(*state.listed())


def getClass(points: ArrayLike, stddis: float) -> list[Group]:
    """The groups after all three stages."""
    with _setting(points, stddis) as (rule, team):
        order, starts = split.get2(rule, team)
        # The later stages read a copy in which each group's points lie together in memory.
        copy = Rule(rule.rows.subset(order), rule.radius, faithful=True)
        state = Groups(copy, np.arange(len(order), dtype=np.intc), starts, team, backward=True)
        merge.pingClass(state, AllInReach(state))
        dissolve.deepPingClass(state, AllInReach(state))  # a new tree, without those merged
        members, starts = state.listed()
        return _as_list(order.take(members), starts)


def _checked(points: ArrayLike) -> Floats:
    array = as_matrix(points).astype(np.float64, copy=False)
    at = geometry.first_extreme(array.ravel())
    if at >= 0:
        as_points(array)  # it has its own words for what is not finite
        value = array.flat[at]
        fate = "overflow" if abs(value) > 1 else "vanish"
        problem = f"the square of {value} would {fate}; kfree.cluster takes it"
        raise RowError(at // array.shape[1], problem)
    return array


def _some_rows(points: ArrayLike) -> Rows:
    rows = Rows(_checked(points))
    if rows.n == 0:
        raise ValueError("there are no points, so they have no mean")
    return rows


@contextmanager
def _setting(points: ArrayLike, stddis: float) -> Iterator[tuple[Rule, Team]]:
    """What the original keeps in global variables."""
    array = _checked(points)
    rule = Rule(Rows(array), as_size(stddis, "the radius stddis"), faithful=True)
    with open_team(None, array.size) as team:
        yield rule, team


def _as_groups(groups: Iterable[ArrayLike], rule: Rule, team: Team) -> Groups:
    arrays = [np.asarray(group) for group in groups]
    for g, array in enumerate(arrays):
        if array.size == 0:
            raise ValueError(f"group {g} is empty")
        if array.ndim != 1 or array.dtype.kind not in "iu":
            raise ValueError(f"group {g} must be a list of whole row indices")
    members = np.concatenate([np.empty(0, np.int64), *arrays], dtype=np.int64, casting="unsafe")
    outside = members[(members < 0) | (members >= rule.rows.n)]
    if len(outside):
        raise ValueError(f"row {outside[0]} is out of range for {rule.rows.n} points")
    twice = np.flatnonzero(np.bincount(members) > 1)
    if len(twice):
        raise ValueError(f"row {twice[0]} is in the groups twice")
    starts = np.cumsum([0, *map(len, arrays)], dtype=np.intc)
    return Groups(rule, members.astype(np.intc), starts, team)


def _as_list(members: Integers, starts: Integers) -> list[Group]:
    rows = members.astype(np.intp)
    return [rows[start:end] for start, end in pairwise(starts.tolist())]
