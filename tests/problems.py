"""Random problems for the property-based tests: points, a radius, weights and a capacity."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import shapes
from contract import EARTH_RADIUS, LARGEST, embedded

WEIGHTS = {
    "unweighted": lambda rng, n: None,
    "whole": lambda rng, n: rng.integers(1, 5, n),
    "real": lambda rng, n: rng.lognormal(0, rng.choice([0.1, 1, 10]), n) * (rng.random(n) < 0.8),
}


def suited(rng, points, metric):
    """The shape, made valid for the metric; on the globe, anywhere and from metres to all of it."""
    if metric == "haversine":
        scaled = points / max(abs(points).max(), 1e-300) * 10 ** rng.uniform(-5, 2.3)
        lat, lon = (scaled + np.array([rng.choice([0, 48, 90, -90]), rng.choice([0, 11, 180])])).T
        west = rng.choice([0, -180])
        return np.column_stack([lat.clip(-90, 90), (lon - west) % 360 + west])
    if metric == "cosine":
        return np.where(points.any(axis=1, keepdims=True), points, 1.0)
    return points


def radius_holding(rng, points, metric, count):
    """As `shapes.radius_holding`, in the metric's unit."""
    chord = shapes.radius_holding(rng, embedded(points, metric), count)
    if metric == "haversine":
        return 2 * EARTH_RADIUS * float(np.arcsin(min(chord / 2, 1)))
    return chord**2 / 2 if metric == "cosine" else chord


def terms_for(rng, n, metric, weighting, limited):
    weights = WEIGHTS[weighting](rng, n)
    heaviest = 1 if weights is None else weights.max() or 1
    capacity = float(heaviest * rng.choice([1, 1.5, 3, 7, 20])) if limited else None
    return {"metric": metric, "weights": weights, "capacity": capacity}


@st.composite
def problems(draw, metric):
    """A generator for the remaining choices, points and a radius."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    d = 2 if metric == "haversine" else draw(st.sampled_from([1, 2, 3, 4, 7, 16, 33, 100]))
    if shape := draw(st.sampled_from([*shapes.SHAPES, None, None, None])):
        points = shape(rng, draw(st.sampled_from([2, 3, 9, 30, 100, 300])), d)
    else:
        any_float = st.floats(allow_nan=False, allow_infinity=False)
        points = draw(arrays(np.float64, (draw(st.integers(1, 20)), d), elements=any_float))
    points = suited(rng, points, metric)
    fitting = st.integers(1, 40).map(lambda count: radius_holding(rng, points, metric, count))
    return rng, points, draw(st.one_of(fitting, fitting, fitting, st.floats(min_value=0)))


def with_outliers(rng, points):
    points[rng.integers(len(points), size=2)] *= 10 ** rng.uniform(3, 300)
    return points


def near_the_limit_of(dtype):
    return lambda rng, points: points * np.finfo(dtype).max * rng.choice([1, 0.5, 1e-3])


def subnormal_in(dtype):
    smallest = float(np.finfo(dtype).smallest_subnormal)
    return lambda rng, points: points * 10 ** rng.uniform(0, 9) * smallest


# Each takes points from -1 to 1.
MAGNITUDES = {
    "plain": lambda rng, points: points,
    "any scale": lambda rng, points: points * 10 ** rng.uniform(-310, 308),
    "by column": lambda rng, points: points * 10 ** rng.uniform(-200, 200, points.shape[1]),
    "by row": lambda rng, points: points * 10 ** rng.uniform(-300, 300, (len(points), 1)),
    "outliers": with_outliers,
    "huge": near_the_limit_of(np.float64),
    "huge for float32": near_the_limit_of(np.float32),
    "subnormal": subnormal_in(np.float64),
    "subnormal for float32": subnormal_in(np.float32),
}
EXTREME_WEIGHTS = {
    **WEIGHTS,
    "heavy": lambda rng, n: rng.random(n) * (LARGEST / n),
    "light": lambda rng, n: rng.integers(4, size=n) * 5e-324,
    "of every size": lambda rng, n: 10 ** rng.uniform(-320, 300, n),
    "one giant": lambda rng, n: np.where(np.arange(n) == rng.integers(n), 1e30, 1.0),
    "nearly all 0": lambda rng, n: rng.random(n) < 0.05,
}
MOST_NUMBERS = 40_000


@st.composite
def extreme_problems(draw, metric):
    """As `problems`, with weights: up to thousands of rows or hundreds of columns, of any size."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    columns = [1, 2, 2, 3, 4, 5, 8, 9, 17, 64, 130, 700]
    d = 2 if metric == "haversine" else draw(st.sampled_from(columns))
    n = min(draw(st.sampled_from([1, 2, 16, 17, 65, 250, 1000, 4000])), MOST_NUMBERS // d)
    points = draw(st.sampled_from(shapes.SHAPES))(rng, n, d)
    magnitude = MAGNITUDES[draw(st.sampled_from(list(MAGNITUDES)))]
    points = suited(rng, magnitude(rng, points / (abs(points).max() or 1)), metric)
    if draw(st.booleans()) and abs(points).max() <= np.finfo(np.float32).max:
        points = points.astype(np.float32)
        points[~points.any(axis=1)] = metric == "cosine"  # rows that underflow have no direction
    count = draw(st.sampled_from([0, 1, 3, 10, 40, 300, n]))
    weights = EXTREME_WEIGHTS[draw(st.sampled_from(list(EXTREME_WEIGHTS)))](rng, n)
    return rng, points, radius_holding(rng, points, metric, count), weights
