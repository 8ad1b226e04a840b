"""New points to the nearest centres of a result."""

import bisect
import math
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kfree._checks import Floats, as_points
from kfree._core.centres import Centres
from kfree._core.frame import Frame
from kfree._core.team import Team
from kfree._kmeans import largest_of
from kfree._metrics import WHOLE_SPHERE, Metric, as_metric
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
    array, metric = as_points(points), as_metric(result.metric)
    k, d = result.centers.shape
    if len(array) == 0 or k == 0:
        return np.full(len(array), -1, np.intp)
    if array.shape[1] != d:
        raise ValueError(
            f"points must have the shape (n, {d}), as the centres do, not {np.shape(points)}"
        )
    metric.check(array)
    with open_team(workers, array.size + k) as team:
        index = _indexes.get(result)
        if index is None or not np.array_equal(index.source, result.centers):
            index = _indexes[result] = _build_index(result, metric, team)
        return index.centres.nearest(metric.embed(array, team), index.reach, team)


def _build_index(result: Clustering, metric: Metric, team: Team) -> _Index:
    source = as_points(result.centers).copy()
    rows = metric.embed(source, team)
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
