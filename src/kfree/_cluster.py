"""`cluster`: check, prepare, search, verify."""

import math

import numpy as np
from numpy.typing import ArrayLike

from kfree._checks import as_count, as_points, as_size, as_weights, refuse_rows
from kfree._metrics import as_metric
from kfree._prepare import make_rule, prepare
from kfree._result import Clustering
from kfree._search import search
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
    space = as_metric(metric)
    radius = as_size(radius, "radius")
    limit = math.inf if capacity is None else as_size(capacity, "capacity")
    effort = as_count(effort, "effort", 0)
    array = as_points(points)
    masses = as_weights(weights, len(array))

    with open_team(workers, array.size, progress) as team:
        if len(array) == 0:
            rows, numbers = np.empty(0, np.intp), np.empty(0)
            centres = np.empty((0, array.shape[1]))
            return Clustering(rows, centres, numbers, rows, numbers, rows, metric, radius)
        space.check(array)
        loads = np.ones(1) if masses is None else masses
        refuse_rows(loads > limit, loads, f"its weight {{}} alone is above the capacity {limit}")

        team.begin("sort")
        prepared = prepare(array, masses, space, team, fold=limit == math.inf)
        labels = search(make_rule(prepared, radius, limit, team), effort, team)
        team.begin("verify")
        return verified(prepared, labels, radius, limit, team)
