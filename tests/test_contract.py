"""One contract for every combination of metric, weights, capacity and effort."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import kfree
import shapes
from contract import EARTH_RADIUS, METRICS, assert_identical, checked_cluster, embedded
from instruction_sets import on_each_instruction_set

WEIGHTS = {
    "unweighted": lambda rng, n: None,
    "whole": lambda rng, n: rng.integers(1, 5, n),
    "real": lambda rng, n: rng.lognormal(0, rng.choice([0.1, 1, 10]), n) * (rng.random(n) < 0.8),
}

pytestmark = [
    pytest.mark.parametrize("effort", [0, 1, 2]),
    pytest.mark.parametrize("limited", [False, True], ids=["unlimited", "capacity"]),
    pytest.mark.parametrize("weighting", WEIGHTS),
    pytest.mark.parametrize("metric", METRICS),
]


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


def assert_contract(rng, points, radius, effort, terms):
    """The promise holds, whatever the rows' order, the threads and the instruction set."""
    result = checked_cluster(points, radius, effort=effort, workers=1, **terms)

    for other in on_each_instruction_set(
        lambda: kfree.cluster(points, radius, effort=effort, workers=3, **terms)
    ).values():
        assert_identical(other, result)

    order = rng.permutation(len(points))
    weights = terms["weights"]
    moved_terms = {**terms, "weights": None if weights is None else weights[order]}
    shuffled = kfree.cluster(points[order], radius, effort=effort, **moved_terms)
    assert np.array_equal(shuffled.centers, result.centers)
    assert np.array_equal(shuffled.radii, result.radii)
    rows = points if weights is None else np.column_stack([points, weights])
    assert np.array_equal(labelled(rows[order], shuffled.labels), labelled(rows, result.labels))


def labelled(rows, labels):
    """Rows with their labels, sorted, so that exchanging identical rows changes nothing."""
    table = np.column_stack([rows, labels])
    return table[np.lexsort(table.T)]


@given(data=st.data())
def test_any_input(metric, weighting, limited, effort, data):
    rng, points, radius = data.draw(problems(metric))
    terms = terms_for(rng, len(points), metric, weighting, limited)
    assert_contract(rng, points, radius, effort, terms)


@pytest.mark.parametrize(("shape", "n", "d"), [(shapes.grid, 4000, 3), (shapes.sheet, 1000, 40)])
def test_inputs_large_enough_for_threads(metric, weighting, limited, effort, shape, n, d):
    rng = np.random.default_rng(effort)
    points = suited(rng, shape(rng, n, 2 if metric == "haversine" else d), metric)
    terms = terms_for(rng, n, metric, weighting, limited)
    assert_contract(rng, points, radius_holding(rng, points, metric, 15), effort, terms)
