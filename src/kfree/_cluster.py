"""`cluster`: check, prepare, search, verify."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kfree._checks import Floats, Integers, as_count, as_points, as_size, as_weights, refuse_rows
from kfree._core.base.team import Team
from kfree._metrics import Metric, as_metric
from kfree._prepare import make_rule, prepare
from kfree._result import Clustering
from kfree._tiling.seams import Method
from kfree._tiling.tiles import search_in_tiles
from kfree._verify import verified
from kfree._workers import open_team


def cluster(
    points: ArrayLike,
    radius: float,
    *,
    metric: str = "euclidean",
    weights: ArrayLike | None = None,
    capacity: float | None = None,
    effort: int = 1,
    workers: int | None = None,
    progress: bool = False,
) -> Clustering:
    """Put the rows in as few groups as can be found, each within `radius` of its group's mean.

    points    (n, d) numbers; a 1-D array is n points on a line.
    radius    From 0 to infinity. A row at exactly this distance is inside.
    metric    "euclidean"; "haversine", for rows of latitude and longitude in degrees and a radius
              in metres; or "cosine", for a radius of 1 − cos.
    weights   (n,) numbers of at least 0, which weigh the mean.
    capacity  The most that a group may weigh; without weights, its most rows.
    effort    0 runs split, merge and dissolve alone. Each step up takes longer, and never gives
              more groups.
    workers   The most threads to use; by default one a core. The result does not depend on it.
    progress  Show a progress bar.
    """
    terms = as_terms(radius, metric, capacity, effort)
    array = as_points(points)
    masses = as_weights(weights, len(array))

    with open_team(workers, workload(array), progress) as team:
        if len(array) == 0:
            rows, numbers = np.empty(0, np.intp), np.empty(0)
            centres = np.empty((0, array.shape[1]))
            return Clustering(rows, centres, numbers, rows, numbers, rows, metric, terms.radius)
        check_rows(array, masses, terms)
        return solve(array, masses, terms, team)


class Terms(NamedTuple):
    """The checked options that a result depends on."""

    radius: float
    metric: Metric
    capacity: float
    effort: int


def as_terms(radius: float, metric: str, capacity: float | None, effort: int) -> Terms:
    limit = math.inf if capacity is None else as_size(capacity, "capacity")
    return Terms(as_size(radius, "radius"), as_metric(metric), limit, as_count(effort, "effort", 0))


def workload(points: Floats) -> int:
    """As many numbers in two columns would take as long: vectors make wide rows cheap."""
    return len(points) * math.isqrt(points.shape[1] + 2)


def check_rows(points: Floats, weights: Floats | None, terms: Terms) -> None:
    """Refuse rows that no group could hold."""
    terms.metric.check(points)
    loads = np.ones(1) if weights is None else weights
    problem = f"its weight {{}} alone is above the capacity {terms.capacity}"
    refuse_rows(loads > terms.capacity, loads, problem)


def solve(
    points: Floats,
    weights: Floats | None,
    terms: Terms,
    team: Team,
    method: Method = search_in_tiles,
    start: Integers | None = None,
) -> Clustering:
    """The result for checked rows. The method may start from the labels of groups that fit."""
    team.begin("sort")
    prepared = prepare(points, weights, terms.metric, team, fold=terms.capacity == math.inf)
    rule = make_rule(prepared, terms.radius, terms.capacity, team)
    labels = method(rule, terms.effort, team, None if start is None else start[prepared.firsts])
    del rule
    team.begin("verify")
    result = verified(prepared, labels, terms.radius, terms.capacity, team)
    if terms.effort == 0 or result.n_clusters == labels.max() + 1:
        return result
    # The check has split a group, as it may under extreme weights, so less effort could do better.
    lesser = solve(points, weights, terms._replace(effort=terms.effort - 1), team, method, start)
    return lesser if lesser.n_clusters < result.n_clusters else result
