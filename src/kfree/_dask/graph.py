"""The graphs of tasks that `kfree.distributed` runs. Dask schedules them and retries."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed
from distributed import as_completed, futures_of
from distributed import progress as show_progress
from tqdm.dask import TqdmCallback

from kfree._checks import Floats, refuse_endless_sum
from kfree._cluster import Terms
from kfree._dask import parts
from kfree._dask.parts import Records, Tasks
from kfree._dask.shuffle import shuffled
from kfree._dask.survey import Chunk, combine_surveys, survey_chunk
from kfree._tiling.plan import Tile

FAN_IN = 8  # surveys that one task combines

task = partial(dask.delayed, pure=False)  # or Dask might hash the arguments to name it
constant = partial(task, traverse=False)  # Dask keeps it once, and does not look inside


class Found(NamedTuple):
    """What a sweep has found."""

    groups: Records  # heaviest first
    labels: Any  # a Dask array
    n_saved: int  # the groups that mending did away with, and searching if it had a start


class Chunks:
    """The input in chunks of whole rows, none of them empty."""

    def __init__(self, points: Any, weights: Any) -> None:
        self.sizes = tuple(size for size in points.chunks[0] if size)
        self.rows = [range(*ends) for ends in pairwise(accumulate(self.sizes, initial=0))]
        columns = (
            points.rechunk((self.sizes, -1)).to_delayed().ravel(),
            [None] * len(self.sizes) if weights is None else self.split(weights),
        )
        self.delayed = [task(Chunk)(*chunk) for chunk in zip(self.rows, *columns, strict=True)]

    def split(self, values: Any) -> Sequence[Delayed]:
        """A Dask array with one value for each row, in the same chunks."""
        return list(values.rechunk((self.sizes,)).to_delayed())


def checked_sample(chunks: Chunks, terms: Terms, size: int) -> Floats:
    """Check every row, and draw the sample."""
    shared = constant(terms)
    surveys = [task(survey_chunk)(chunk, shared, size) for chunk in chunks.delayed]
    while len(surveys) > 1:
        batches = (surveys[i : i + FAN_IN] for i in range(0, len(surveys), FAN_IN))
        surveys = [task(combine_surveys)(batch, size) for batch in batches]
    error, weight, sample = surveys[0].compute()
    if error:
        raise error
    refuse_endless_sum(weight)
    return np.asarray(sample)


def sweep(tasks: Tasks, space: Tile, chunks: Chunks, start: Found | None, progress: bool) -> Found:
    """Search every part, afresh or from a start, and mend the seams."""
    if start is None:
        shared = constant(space)
        sent = [task(tasks.send_rows)(chunk, shared) for chunk in chunks.delayed]
    else:
        places = constant(tasks.locate(space, start.groups["centers"]))
        pairs = zip(chunks.delayed, chunks.split(start.labels), strict=True)
        sent = [task(tasks.send_groups)(*pair, places) for pair in pairs]
    outcomes = _outcomes(tasks, space, sent)

    groups, labelled, saved = _run(
        [outcome.groups for outcome in outcomes],
        [outcome.labelled for outcome in outcomes],
        [outcome.n_saved for outcome in outcomes],
        progress=progress,
    )
    tables, counts = dask.compute(groups, saved)
    table = np.concatenate(tables)
    in_order = table[parts.heaviest_first(table["weights"])]
    return Found(in_order, _labels(groups, labelled, chunks), sum(counts))


def _outcomes(tasks: Tasks, space: Tile, sent: Sequence[Delayed]) -> list[Delayed]:
    """One for each tile."""
    whole, *levels = space.levels()
    arrived = shuffled(sent, tasks.row_type, len(whole))
    outcomes = {
        tile: task(tasks.solve_part)(constant(tile), rows)
        for tile, rows in zip(whole, arrived, strict=True)
    }
    for tiles in levels:
        for tile in tiles:
            halves = [outcomes[half].unsettled for half in tile.halves]
            outcomes[tile] = task(tasks.mend_seam)(constant(replace(tile, halves=())), halves)
    return list(outcomes.values())


def _run(*wanted: list[Delayed], progress: bool) -> Any:
    """The same lists, once the scheduler holds their values."""
    with TqdmCallback(desc="search", leave=False) if progress else nullcontext():
        kept = dask.persist(*wanted)  # a local scheduler finishes here; a cluster only starts
    if futures := futures_of(kept):
        try:
            if progress:
                show_progress(futures)
            for future in as_completed(futures):
                if future.status == "error":
                    future.result()  # raises it, without waiting for the other parts
        except BaseException:  # a traceback would keep the futures, and so the cluster, going
            futures[0].client.cancel(futures)
            raise
    return kept


def _labels(groups: Sequence[Delayed], labelled: Sequence[Delayed], chunks: Chunks) -> Any:
    """The Dask array of labels: each row's goes back to the chunk that the row came from."""
    starts = constant(np.array([rows.start for rows in chunks.rows]))
    final = task(parts.final_labels)(*(table["weights"] for table in groups))
    sent = [task(parts.send_home)(rows, final[i], starts) for i, rows in enumerate(labelled)]
    arrived = shuffled(sent, parts.LABELLED, len(chunks.rows))
    return da.concatenate(
        [
            da.from_delayed(task(parts.in_row_order)(records, rows.start), (len(rows),), np.intp)
            for records, rows in zip(arrived, chunks.rows, strict=True)
        ]
    )
