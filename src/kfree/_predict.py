"""New points to the nearest centres of a result."""

import bisect
import math
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kfree._checks import Floats, as_matrix, as_points, blocks, largest_of
from kfree._core.base.rows import Rows
from kfree._core.base.team import Team
from kfree._core.kmeans.centres import Centres
from kfree._core.kmeans.frame import Frame
from kfree._core.kmeans.nearest import nearest
from kfree._kmeans import CHEAPER
from kfree._metrics import WHOLE_SPHERE, Haversine, Metric, as_metric
from kfree._result import Clustering
from kfree._workers import open_team


@dataclass(frozen=True)
class _Index:
    source: Floats  # a copy of the centres, to notice if the user has written to them
    centres: Centres
    reach: float


# Kept beside the results, not in them, so that they pickle and copy as plain arrays.
_indexes: WeakKeyDictionary[Clustering, _Index] = WeakKeyDictionary()


def predict(result: Clustering, points: ArrayLike, workers: int | None = None) -> NDArray[np.intp]:
    """The nearest centre to each point, the first of equals, or -1 if that is beyond the radius."""
    metric = as_metric(result.metric)
    # With few centres, a pass to check the values would take longer than the search, which
    # notices bad ones anyway.
    array = as_points(points) if metric.sphere else as_matrix(points)
    k, d = result.centers.shape
    if len(array) == 0 or k == 0:
        return np.full(len(as_points(array)), -1, np.intp)
    if array.shape[1] != d:
        raise ValueError(
            f"points must have the shape (n, {d}), as the centres do, not {np.shape(points)}"
        )
    metric.check(array)
    with open_team(workers, (array.size + d) * k // CHEAPER) as team:
        index = _indexes.get(result)
        if index is None or not np.array_equal(index.source, result.centers):
            index = _indexes[result] = _build_index(result, metric, team)
        rows = metric.embed(array, team) if metric.sphere else Rows(array)
        labels = nearest(index.centres, rows, index.reach, team)
    if labels is None:
        as_points(array)  # it names the row
        raise ValueError("points must be finite numbers")
    return labels


def _build_index(result: Clustering, metric: Metric, team: Team) -> _Index:
    centers = as_points(result.centers)
    source = np.empty_like(centers)
    for block in blocks(*centers.shape):  # so that Ctrl-C is heard
        source[block] = centers[block]
    # The others' centres are Euclidean already, and embedding them again would round them.
    rows = metric.embed(source, team) if isinstance(metric, Haversine) else Rows(source)
    frame = Frame(rows, 1.0 if metric.sphere else largest_of(source))
    return _Index(source, Centres(rows, frame, team), _reach(metric, result.radius))


def _reach(metric: Metric, radius: float | None) -> float:
    """The longest chord that the metric's formula puts within the radius."""
    if radius is None:
        return math.inf
    if not metric.sphere:
        return radius

    def distance(bits: int) -> float:  # positive floats are in the order of their bits
        return float(metric.from_chords(np.array([bits], np.int64).view(float))[0])

    chords = range(np.float64(WHOLE_SPHERE).view(np.int64))
    return float(np.int64(bisect.bisect_right(chords, radius, key=distance) - 1).view(float))
