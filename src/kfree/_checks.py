"""Turns what users pass into arrays that the engine can trust, or says what is wrong."""

import math
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[Any]  # float32 or float64
Integers = NDArray[np.integer[Any]]

MAX_ROWS = 2**31 - 1  # rows are numbered in 32 bits
MAX_COLUMNS = 2**20
BLOCK = 2**20  # numbers that NumPy gets at once: it bounds temporaries, and the wait for Ctrl-C


class RowError(ValueError):
    """Bad input in one row, counted from 0."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row = row
        self.problem = problem

    def __str__(self) -> str:
        return f"row {self.row}: {self.problem}"


def blocks(n: int, d: int = 1) -> Iterator[slice]:
    """Slices that cover n rows of d numbers."""
    step = max(1, BLOCK // max(d, 1))
    return (slice(start, start + step) for start in range(0, n, step))


def largest_of(array: Floats) -> float:
    """The largest magnitude, without a copy."""
    return float(max(array.max(initial=0), -array.min(initial=0)))


def refuse_rows(bad: NDArray[np.bool_], values: Floats, problem: str, first_row: int = 0) -> None:
    """Raise for the first bad value, which takes the place of {} in the problem."""
    if bad.any():
        where = np.unravel_index(bad.argmax(), bad.shape)
        raise RowError(first_row + int(where[0]), problem.format(values[where]))


def as_points(points: ArrayLike) -> Floats:
    """A C-ordered (n, d) array of finite float32 or float64, copied only if it must be."""
    array = as_matrix(points)
    for block in blocks(*array.shape):
        if not (finite := np.isfinite(array[block])).all():
            problem = "a coordinate is {}, not a finite number"
            refuse_rows(~finite, array[block], problem, block.start)
    return array


def as_matrix(points: ArrayLike) -> Floats:
    """As `as_points`, for callers that will look at every value anyway."""
    array = _as_numbers(points, "points")
    if array.ndim == 1:
        array = array[:, None]
    check_points_shape(array.shape)
    n, d = array.shape
    if n > MAX_ROWS or d > MAX_COLUMNS:
        raise ValueError(
            f"points may have at most {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns, "
            f"not {n:,} and {d:,}"
        )
    return _as_floats(array, np.float32 if np.can_cast(array.dtype, np.float32) else np.float64)


def as_weights(weights: ArrayLike | None, n: int) -> Floats | None:
    """One finite float64 of at least 0 for each of n rows, or None."""
    if weights is None:
        return None
    array = _as_numbers(weights, "weights")
    check_weights_shape(array.shape, n)
    result = _as_floats(array, np.float64)
    bad = ~np.isfinite(result) | (result < 0)
    refuse_rows(bad, result, "the weight is {}, not a finite number of at least 0")
    with np.errstate(over="ignore"):
        refuse_endless_sum(result.sum())
    return result


def check_points_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or (shape[1] == 0 and shape[0]):
        raise ValueError(f"points must have the shape (n, d) with d >= 1, not {shape}")


def check_weights_shape(shape: tuple[int, ...], n: int) -> None:
    if shape != (n,):
        raise ValueError(f"weights must have the shape ({n},), one for each row, not {shape}")


def refuse_endless_sum(total_weight: float) -> None:
    if math.isinf(total_weight):
        raise ValueError("the weights must have a finite sum: scale them down")


def as_size(value: float, name: str) -> float:
    """A float from 0 to infinity, such as a radius."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not number >= 0:
        raise ValueError(f"{name} must be a number of at least 0, not {value!r}")
    return number


def as_count(value: int, name: str, least: int) -> int:
    """A whole number of at least `least`."""
    if not hasattr(value, "__index__") or operator.index(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return operator.index(value)


def _as_numbers(values: ArrayLike, name: str) -> NDArray[Any]:
    if hasattr(values, "toarray"):
        raise ValueError(f"{name} must be dense, not sparse: pass {name}.toarray()")
    if type(values) is not np.ndarray and hasattr(values, "filled"):  # a masked array
        values = values.astype(float).filled(np.nan)  # type: ignore[union-attr]
    try:
        array = np.asarray(values)
    except ValueError:
        lengths = [np.size(row) for row in values]  # type: ignore[union-attr]
        row = next((i for i, length in enumerate(lengths) if length != lengths[0]), 0)
        raise RowError(row, f"it has {lengths[row]} values, but row 0 has {lengths[0]}") from None
    if array.dtype.kind not in "biufOUS":
        raise ValueError(f"{name} must be real numbers, not {array.dtype}")
    return array


def _as_floats(array: NDArray[Any], dtype: type[np.floating[Any]]) -> Floats:
    try:
        with np.errstate(over="ignore"):
            return np.require(array, dtype, ["C", "ALIGNED"])
    except (TypeError, ValueError, OverflowError) as error:
        if len(array) == 1:
            raise RowError(0, f"a value is not a number ({error})") from None
    half = len(array) // 2  # find the row by halving
    _as_floats(array[:half], dtype)
    try:
        return _as_floats(array[half:], dtype)
    except RowError as error:
        raise RowError(half + error.row, error.problem) from None
