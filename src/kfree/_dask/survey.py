"""The first look at a Dask array, a chunk at a time: it checks the rows, and draws a sample."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kfree._checks import Floats, RowError, as_points, as_weights, blocks
from kfree._cluster import Terms, check_rows

MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, which scatters bits well


class Chunk(NamedTuple):
    """Some consecutive rows of the input."""

    rows: range  # their numbers
    points: ArrayLike
    weights: ArrayLike | None

    def read(self) -> tuple[Floats, Floats | None]:
        points = as_points(self.points)
        if len(points) != len(self.rows):
            raise ValueError(
                f"the chunk from row {self.rows.start} has {len(points):,} rows, "
                f"but the Dask array says {len(self.rows):,}"
            )
        return points, as_weights(self.weights, len(points))


class Survey(NamedTuple):
    """What has been found in some chunks."""

    error: RowError | None  # in the earliest bad row; if raised, any chunk's might come first
    weight: float
    sample: Floats  # the distinct rows with the least hashes, so their order cannot matter


def survey_chunk(chunk: Chunk, terms: Terms, sample_size: int) -> Survey:
    try:
        points, weights = chunk.read()
        check_rows(points, weights, terms)
    except RowError as error:
        return Survey(RowError(chunk.rows.start + error.row, error.problem), 0, np.empty(0))
    weight = 0 if weights is None else float(weights.sum())
    return Survey(None, weight, _sampled(points, sample_size))


def combine_surveys(surveys: list[Survey], sample_size: int) -> Survey:
    for survey in surveys:
        if survey.error:
            return survey
    sample = _sampled(np.concatenate([survey.sample for survey in surveys]), sample_size)
    return Survey(None, sum(survey.weight for survey in surveys), sample)


def _sampled(points: Floats, size: int) -> Floats:
    hashes = np.concatenate([_hashes(points[block]) for block in blocks(*points.shape)])
    ranked = np.sort(hashes)
    least = ranked[np.append(True, ranked[1:] > ranked[:-1])][:size]
    chosen = np.flatnonzero(hashes <= least[-1])
    return points.take(chosen[np.unique(hashes[chosen], return_index=True)[1]], axis=0)


def _hashes(points: Floats) -> NDArray[np.uint64]:
    bits = np.add(points, 0.0, dtype=np.float64).view(np.uint64)  # -0 + 0 is 0
    bits += MIXER * np.arange(points.shape[1], dtype=np.uint64)
    for _ in range(2):
        bits ^= bits >> np.uint64(32)
        bits *= MIXER
    return np.asarray(np.einsum("ij->i", bits))  # `sum` is slow along short rows
