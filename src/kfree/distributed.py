"""`cluster` for a Dask array that no one process can hold. It needs the extra "dask".

This module only builds the graph of tasks. Dask schedules them, moves the rows and retries.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

try:
    import dask
    import dask.array as da
    import dask.dataframe as dd
    import pandas as pd
    from dask.delayed import Delayed
    from distributed import futures_of
    from distributed import progress as show_progress
except ImportError as error:
    raise ImportError(
        'kfree.distributed needs Dask: install kfree with the extra "dask"'
    ) from error

import kfree
from kfree._checks import MAX_ROWS, Integers, as_count, as_points, refuse_endless_sum
from kfree._cluster import as_terms
from kfree._result import Clustering
from kfree._tiling import parts as _parts
from kfree._tiling.cuts import AXIS_COLUMNS, Tile
from kfree._tiling.parts import LABELLED, Records, Tasks
from kfree._workers import open_team

__all__ = ["DaskClustering", "cluster"]

PART_BYTES = 2**28  # by default a part's coordinates, and ROW_BYTES a row, come to this
ROW_BYTES = 100  # what the engine may take for each row
SPREAD = 16  # an input that would fit fewer parts still gets up to so many, to keep workers busy,
LEAST_PART = 100_000  # as long as each has so many rows
SAMPLE_PER_PART = 512  # rows; the parts' sizes then differ by some 5%
WIDE_SAMPLE_PER_PART = 128  # in many dimensions, where a sample is heavy to pass around
SAMPLE_NUMBERS = 2**24  # the most in the sample, which one process holds
FAN_IN = 8  # surveys that one task combines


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

    points   A Dask array of (n, d) numbers. It is read twice.
    weights  (n,) numbers, as a Dask array or any other.
    workers  The most threads for each task; Dask already runs tasks side by side.
    parts    How many parts to cut space into. By default each takes about 256 MB to search.

    The other options are those of `kfree.cluster`.
    """
    terms = as_terms(radius, metric, capacity, effort)
    with open_team(workers, 0):  # refuses a bad count here, rather than in a task
        pass
    points, weights = _as_dask_points(points), None if weights is None else _known(weights)
    n, d = points.shape
    if weights is not None and weights.shape != (n,):
        raise ValueError(
            f"weights must have the shape ({n},), one for each row, not {weights.shape}"
        )
    n_parts = _default_parts(points) if parts is None else as_count(parts, "parts", 1)
    if n > n_parts * MAX_ROWS:
        raise ValueError(f"a part may have at most {MAX_ROWS:,} rows: ask for more parts")
    if n == 0:
        empty = kfree.cluster(np.empty((0, d)), radius, metric=metric)
        return DaskClustering(**{**vars(empty), "labels": da.asarray(empty.labels)})

    per_part = SAMPLE_PER_PART if d <= AXIS_COLUMNS else WIDE_SAMPLE_PER_PART
    sample_size = min(per_part * max(n_parts, SPREAD), SAMPLE_NUMBERS // d)
    tasks = Tasks(terms, workers, n_parts, sample_size)
    sizes = tuple(size for size in points.chunks[0] if size)
    starts = np.cumsum([0, *sizes[:-1]])
    chunks = [
        points.rechunk((sizes, -1)).to_delayed().ravel(),
        [None] * len(sizes) if weights is None else weights.rechunk((sizes,)).to_delayed(),
        starts.tolist(),
    ]
    survey = _survey(tasks, list(zip(*chunks, strict=True)))
    space = tasks.cut(survey.sample)
    row_type = _parts.row_type(survey.sample, weighted=weights is not None)
    shared_space = _task(space, traverse=False)
    routed = [_task(tasks.route)(shared_space, *chunk) for chunk in zip(*chunks, strict=True)]
    outcomes = _solve(tasks, space, _shuffled(routed, row_type, len(space.levels()[0])))

    with _shown(progress):
        groups, labelled = dask.persist(*([outcome[i] for outcome in outcomes] for i in (0, 1)))
        if progress and futures_of(groups):
            show_progress(groups)
        table = np.concatenate(dask.compute(*groups))
    order = _parts.heaviest_first(table["weights"])
    return DaskClustering(
        labels=_labels(groups, labelled, starts, sizes),
        **{name: table[name][order] for name in table.dtype.names or ()},
        metric=metric,
        radius=terms.radius,
    )


def _task(function: Any, **options: Any) -> Any:
    return dask.delayed(function, pure=False, **options)


def _known(values: Any) -> Any:
    """As a Dask array whose chunks have known sizes."""
    array = da.asarray(values)
    return array.copy().compute_chunk_sizes() if np.isnan(array.size) else array


def _as_dask_points(points: Any) -> Any:
    array = _known(points)
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or (array.shape[1] == 0 and len(array)):
        raise ValueError(f"points must have the shape (n, d) with d >= 1, not {array.shape}")
    as_points(np.empty((0, array.shape[1]), array.dtype))  # the type, and the limit on columns
    return array


def _default_parts(points: Any) -> int:
    needed = math.ceil((points.nbytes + ROW_BYTES * len(points)) / PART_BYTES)
    return max(1, needed, min(SPREAD, len(points) // LEAST_PART))


def _survey(tasks: Tasks, chunks: Sequence[tuple[Any, ...]]) -> _parts.Survey:
    """Check every row, and draw the sample."""
    surveys = [_task(tasks.survey)(*chunk) for chunk in chunks]
    while len(surveys) > 1:
        batches = (surveys[i : i + FAN_IN] for i in range(0, len(surveys), FAN_IN))
        surveys = [_task(tasks.combine)(*batch) for batch in batches]
    survey: _parts.Survey = surveys[0].compute()
    if survey.error:
        raise survey.error
    refuse_endless_sum(survey.weight)
    return survey


def _solve(tasks: Tasks, space: Tile, parts: Sequence[Delayed]) -> list[Delayed]:
    """The outcome of each tile."""
    whole, *cut = space.levels()
    outcomes = {
        tile: _task(tasks.solve_part)(_task(tile, traverse=False), rows)
        for tile, rows in zip(whole, parts, strict=True)
    }
    for tiles in cut:
        for tile in tiles:
            halves = [outcomes[half].unsettled for half in tile.halves]
            alone = _task(replace(tile, halves=()), traverse=False)
            outcomes[tile] = _task(tasks.mend_seam)(alone, halves)
    return list(outcomes.values())


def _labels(
    groups: Sequence[Delayed], labelled: Sequence[Delayed], starts: Integers, sizes: Sequence[int]
) -> Any:
    """The Dask array of labels: each row's goes back to the chunk that the row came from."""
    final = _task(_parts.final_labels)(*(table["weights"] for table in groups))
    sent = [_task(_parts.send_home)(rows, final[i], starts) for i, rows in enumerate(labelled)]
    arrived = zip(_shuffled(sent, LABELLED, len(sizes)), starts.tolist(), sizes, strict=True)
    return da.concatenate(
        [
            da.from_delayed(_task(_parts.in_row_order)(rows, start), (size,), np.intp)
            for rows, start, size in arrived
        ]
    )


def _shuffled(sent: Sequence[Delayed], dtype: np.dtype[np.void], n_places: int) -> list[Delayed]:
    """From pairs of records and their places, the records of each place.

    Dask shuffles data frames, so records travel as columns of 64-bit words.
    """
    nothing = _as_frame((np.empty(0, dtype), np.empty(0, np.int64)))
    frames = dd.from_delayed([_task(_as_frame)(pair) for pair in sent], nothing)
    arrived = frames.set_index("place", divisions=list(range(n_places + 1))).to_delayed()
    return [_task(_as_records)(frame, dtype) for frame in arrived]


def _as_frame(pair: tuple[Records, Integers]) -> pd.DataFrame:
    records, places = pair
    words = records.view(np.uint64).reshape(len(records), records.itemsize // 8)
    return pd.DataFrame(words, columns=list(map(str, range(words.shape[1])))).assign(place=places)


def _as_records(frame: pd.DataFrame, dtype: np.dtype[np.void]) -> Records:
    return np.ascontiguousarray(frame.to_numpy(np.uint64)).ravel().view(dtype)


@contextmanager
def _shown(progress: bool) -> Iterator[None]:
    """A progress bar for Dask's local schedulers."""
    if not progress:
        yield
        return
    from tqdm.dask import TqdmCallback

    with TqdmCallback(desc="search", leave=False):
        yield
