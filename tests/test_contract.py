"""One contract for every combination of metric, weights, capacity and effort."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kfree
import shapes
from contract import METRICS, assert_identical, checked_cluster
from instruction_sets import on_each_instruction_set
from problems import WEIGHTS, problems, radius_holding, suited, terms_for

pytestmark = [
    pytest.mark.parametrize("effort", [0, 1, 2]),
    pytest.mark.parametrize("limited", [False, True], ids=["unlimited", "capacity"]),
    pytest.mark.parametrize("weighting", WEIGHTS),
    pytest.mark.parametrize("metric", METRICS),
]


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
