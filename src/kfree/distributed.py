"""`cluster` for a Dask array that no one process can hold. It needs the extra "dask"."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

try:
    import dask
    import dask.array as da

    from kfree._dask import graph
except ImportError as error:
    raise ImportError(
        'kfree.distributed needs Dask: install kfree with the extra "dask"'
    ) from error

import kfree
from kfree._checks import (
    MAX_ROWS,
    Floats,
    as_count,
    as_points,
    as_weights,
    check_points_shape,
    check_weights_shape,
)
from kfree._cluster import as_terms
from kfree._dask.parts import Records, Tasks, row_type
from kfree._result import Clustering
from kfree._tiling.plan import AXIS_COLUMNS
from kfree._workers import open_team

__all__ = ["DaskClustering", "cluster"]

PART_BYTES = 2**28  # by default a part's coordinates, and ROW_BYTES a row, come to this
ROW_BYTES = 100  # what the engine may take for each row
SPREAD = 16  # an input that would fit fewer parts still gets up to so many, to keep workers busy,
LEAST_PART = 100_000  # as long as each has so many rows
SAMPLE_PER_PART = 512  # rows; the parts' sizes then differ by some 5%
WIDE_SAMPLE_PER_PART = 128  # in many dimensions, where a sample is heavy to pass around
SAMPLE_NUMBERS = 2**24  # the most in the sample, which one process holds
FEW_GROUPS = 500  # in a part; with more, its seams cost too few to be worth another sweep
WORTH_REPEATING = 0.01  # of the groups; where a sweep has saved more, the next will save some too


@dataclass(frozen=True, eq=False, repr=False)
class DaskClustering(Clustering):
    """A `Clustering` whose labels stay with the workers."""

    labels: Any  # (n,) as a Dask array, in the input's row order

    def compute(self) -> Clustering:
        """The same result with the labels in this process."""
        return Clustering(**{**vars(self), "labels": self.labels.compute()})

    def groups(self) -> list[NDArray[np.intp]]:
        """The rows of each group, in ascending order. It brings all labels to this process."""
        return self.compute().groups()


def cluster(
    points: Any,
    radius: float,
    *,
    metric: str = "euclidean",
    weights: Any = None,
    capacity: float | None = None,
    effort: int = 1,
    workers: int | None = 1,
    progress: bool = False,
    parts: int | None = None,
) -> DaskClustering:
    """`kfree.cluster` on the current Dask scheduler. It returns once the groups are found.

    points   A Dask array of (n, d) numbers. It is read at least twice, and must not change.
    weights  (n,) numbers, as a Dask array or any other.
    workers  The most threads for each task; Dask already runs tasks side by side.
    parts    How many parts to cut space into. By default each takes about 256 MB to search.

    The other options are those of `kfree.cluster`.
    """
    terms = as_terms(radius, metric, capacity, effort)
    with open_team(workers, 0):  # refuses a bad count here, rather than in a task
        pass
    points = _as_dask_points(points)
    n, d = points.shape
    weights = None if weights is None else _as_dask_weights(weights, n)
    n_parts = _default_parts(points) if parts is None else as_count(parts, "parts", 1)
    if n > n_parts * MAX_ROWS:
        raise ValueError(f"a part may have at most {MAX_ROWS:,} rows: ask for more parts")
    if n == 0:
        empty = kfree.cluster(np.empty((0, d)), radius, metric=metric)
        return DaskClustering(**{**vars(empty), "labels": da.asarray(empty.labels)})

    per_part = SAMPLE_PER_PART if d <= AXIS_COLUMNS else WIDE_SAMPLE_PER_PART
    sample_size = min(per_part * max(n_parts, SPREAD), SAMPLE_NUMBERS // d)
    chunks = graph.Chunks(points, weights)
    sample = graph.checked_sample(chunks, terms, sample_size)
    tasks = Tasks(terms, workers, row_type(sample, weighted=weights is not None, labelled=False))
    found = graph.sweep(tasks, tasks.plan(sample, n_parts, 0), chunks, None, progress)

    # Parts with few groups are largely seam. Then other cuts bring other neighbours together.
    tasks = replace(tasks, row_type=row_type(sample, weighted=weights is not None, labelled=True))
    variant = 1
    while _worth_repeating(tasks, found, n_parts):
        space = tasks.plan(_centres_by_size(found.groups, sample_size), n_parts, variant)
        found, variant = graph.sweep(tasks, space, chunks, found, progress), variant + 1

    fields = {name: found.groups[name].copy() for name in found.groups.dtype.names or ()}
    return DaskClustering(labels=found.labels, **fields, metric=metric, radius=terms.radius)


def _worth_repeating(tasks: Tasks, found: graph.Found, n_parts: int) -> bool:
    sizes = found.groups["sizes"]
    if sizes.max() > sizes.sum() / n_parts:  # groups move whole, so parts would outgrow workers
        return False
    least = WORTH_REPEATING * len(sizes)
    if len(sizes) >= FEW_GROUPS * n_parts or found.n_saved <= least:
        return False
    return tasks.count_crowded(found.groups["centers"]) > least  # blobs that stand apart are done


def _centres_by_size(groups: Records, count: int) -> Floats:
    """A sample in which each row stands at the centre of its group."""
    ends = groups["sizes"].cumsum()
    return groups["centers"][ends.searchsorted(np.linspace(1, ends[-1], count))]


def _as_dask(values: Any, convert: Callable[[Any], Any]) -> Any:
    """With chunks of known sizes. What Dask cannot cut up unread, such as a list, is converted."""
    dtype = getattr(values, "dtype", None)
    plain = isinstance(dtype, np.dtype) and dtype.kind != "O"
    array = da.asarray(values if plain or dask.is_dask_collection(values) else convert(values))
    return array.copy().compute_chunk_sizes() if np.isnan(array.size) else array


def _as_dask_points(points: Any) -> Any:
    array = _as_dask(points, as_points)
    array = array[:, None] if array.ndim == 1 else array
    check_points_shape(array.shape)
    as_points(np.empty((0, array.shape[1]), array.dtype))  # the type, and the limit on columns
    return array


def _as_dask_weights(weights: Any, n: int) -> Any:
    array = _as_dask(weights, lambda values: as_weights(values, n))
    check_weights_shape(array.shape, n)
    return array


def _default_parts(points: Any) -> int:
    needed = math.ceil((points.nbytes + ROW_BYTES * len(points)) / PART_BYTES)
    return max(1, needed, min(SPREAD, len(points) // LEAST_PART))
