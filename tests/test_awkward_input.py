"""Finite input that is hard to get right: `cluster` answers all of it."""

import numpy as np
import pytest

import kfree
import shapes
from contract import LARGEST, METRICS, assert_identical, checked_cluster, partition
from layouts import LAYOUTS, whole_points

pytestmark = pytest.mark.parametrize("effort", [0, 1])

RADII = {"euclidean": 9, "haversine": 1e6, "cosine": 1e-3}


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_dtype_and_layout_gives_the_result_of_float64(effort, layout, metric):
    points, options = whole_points(), {"metric": metric, "effort": effort}
    expected = checked_cluster(points, RADII[metric], **options)
    assert_identical(kfree.cluster(LAYOUTS[layout](points), RADII[metric], **options), expected)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize(("metric", "radius"), [("euclidean", 1.0), ("cosine", 0.01)])
def test_narrow_floats_in_many_dimensions(effort, dtype, metric, radius):
    points = shapes.sheet(np.random.default_rng(0), 600, 96).astype(dtype)
    assert 1 < checked_cluster(points, radius, metric=metric, effort=effort).n_clusters < 100


def test_booleans_and_flat_arrays(effort):
    assert checked_cluster(np.eye(3, dtype=bool)[[0, 1, 0]], 0.5, effort=effort).n_clusters == 2
    result = checked_cluster([0, 1, 5], 0.5, effort=effort)
    assert result.centers.tolist() == [[0.5], [5]]


@pytest.mark.parametrize("metric", METRICS)
def test_arguments_are_unchanged(effort, metric):
    points, weights = whole_points(), np.arange(300.0)
    kfree.cluster(points, RADII[metric], metric=metric, weights=weights, effort=effort)
    assert np.array_equal(points, whole_points())
    assert np.array_equal(weights, np.arange(300.0))


@pytest.mark.parametrize("metric", METRICS)
def test_no_points_give_no_groups(effort, metric):
    result = kfree.cluster(np.empty((0, 2)), 1, metric=metric, effort=effort)
    assert (result.n_clusters, result.centers.shape, result.groups()) == (0, (0, 2), [])
    assert result.labels.shape == result.radii.shape == result.representatives.shape == (0,)


def test_an_empty_list_gives_no_groups(effort):
    assert kfree.cluster([], 1, effort=effort).n_clusters == 0


@pytest.mark.parametrize("metric", METRICS)
def test_radius_zero_groups_identical_rows(effort, metric):
    rng = np.random.default_rng(0)
    which = rng.integers(40, size=500)
    result = checked_cluster(rng.random((40, 2))[which], 0, metric=metric, effort=effort)
    assert partition(result.labels) == partition(which)


def test_signed_zeros_are_identical(effort):
    assert checked_cluster([[0.0, -0.0], [-0.0, 0.0]], 0, effort=effort).n_clusters == 1


def test_a_tie_counts_as_inside(effort):
    pair = [[0, 0], [6, 8]]
    assert checked_cluster(pair, 5, effort=effort).n_clusters == 1
    assert checked_cluster(pair, np.nextafter(5, 0), effort=effort).n_clusters == 2


@pytest.mark.parametrize(
    ("points", "radius", "count"),
    [
        ([0.1] * 3, 0, 1),
        ([0.9] * 3, 0, 1),
        ([1.0] * 6, 0, 1),
        ([1e9] * 6, 1e-7, 1),
        ([1e17] * 11, 1, 1),
        ([0, 1e-200], 1e-210, 2),
        ([0, 1e-200], 1e-200, 1),
        ([0, 1e200], 1e201, 1),
        ([0, 1e200], 1e199, 2),
        ([0, 5e-324], 0, 2),
        ([-LARGEST, LARGEST], LARGEST, 1),
        ([-LARGEST, LARGEST], 1e308, 2),
        ([LARGEST, LARGEST / 2, LARGEST], np.inf, 1),
        ([0, 1e-300, 3e-300, 1e300], 6e-301, 3),
        ([[1e300, 0], [1e300, 1e-300], [1e300, 3e-300]], 6e-301, 2),
    ],
)
def test_extreme_magnitudes(effort, points, radius, count):
    assert checked_cluster(points, radius, effort=effort).n_clusters == count


@pytest.mark.parametrize("d", [2, 24])
@pytest.mark.parametrize("exponent", [-1000, -500, -100, 100, 500, 1000])
def test_groups_are_as_few_at_any_scale(effort, exponent, d):
    points, scale = shapes.sheet(np.random.default_rng(0), 500, d), 2.0**exponent
    radius = 0.1 * np.sqrt(d)
    scaled = checked_cluster(points * scale, radius * scale, effort=effort)
    assert scaled.n_clusters <= 1.1 * kfree.cluster(points, radius, effort=effort).n_clusters


def test_a_small_spread_far_from_the_origin(effort):
    for seed in range(50):
        points = 1e9 + np.random.default_rng(seed).uniform(0, 1e-5, 100)
        assert checked_cluster(points, 1e-6, effort=effort).n_clusters <= 9


@pytest.mark.parametrize("d", [2, 24])
@pytest.mark.parametrize("far", [1e9, 1e30, 1e300])
def test_one_far_outlier_does_not_spoil_the_rest(effort, far, d):
    points, radius = shapes.sheet(np.random.default_rng(0), 2000, d), 0.05 * np.sqrt(d)
    without = kfree.cluster(points, radius, effort=effort).n_clusters
    result = checked_cluster(np.vstack([points, np.full(d, far)]), radius, effort=effort)
    assert result.n_clusters <= 1.15 * without


def test_a_split_thousands_deep(effort):
    points = 2.0 ** np.arange(-1070, 1020)
    assert checked_cluster(points, 0, effort=effort).n_clusters == len(points)


def test_thousands_of_columns(effort):
    rng = np.random.default_rng(0)
    which = rng.integers(5, size=60)
    points = rng.normal(size=(5, 3000))[which] + rng.normal(0, 0.01, (60, 3000))
    assert partition(checked_cluster(points, 1, effort=effort).labels) == partition(which)
