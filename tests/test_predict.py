"""`predict` against brute force."""

import dataclasses
import gc
import weakref
from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

import kfree
from instruction_sets import on_each_instruction_set
from layouts import LAYOUTS, whole_points
from shapes import SHAPES, clumps, duplicates, grid, sheet, uniform

# (d, k): one panel, an odd and an even number of them, and trees of two and three levels.
SIZES = [(1, 1), (2, 17), (3, 40), (1, 900), (2, 5000), (6, 3000), (20, 100), (130, 33)]


def with_centres(centres, radius=None, metric="euclidean"):
    template = kfree.cluster([0], 1)
    return dataclasses.replace(
        template, centers=np.array(centres, float), radius=radius, metric=metric
    )


def nearest(distances, radius=np.inf):
    return np.where(distances.min(axis=1) <= radius, distances.argmin(axis=1), -1)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("d", "k"), SIZES)
def test_the_first_nearest_centre_within_the_radius(shape, d, k):
    rng = np.random.default_rng(k)
    centres, points = np.split(rng.permutation(shape(rng, k + 301, d)), [k])
    distances = cdist(points, centres)
    radius = np.median(distances.min(axis=1))  # an actual distance: a tie counts as inside
    for labels in on_each_instruction_set(lambda: with_centres(centres).predict(points)).values():
        assert np.array_equal(labels, nearest(distances))
    for reach in (0, np.nextafter(radius, 0), radius, np.inf):
        labels = with_centres(centres, reach).predict(points)
        assert np.array_equal(labels, nearest(distances, reach))


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("d", [2, 40])
def test_many_rows_on_any_number_of_threads(workers, d):
    centres, points = np.split(np.random.default_rng(0).random((10_500, d)), [9000])
    labels = with_centres(centres).predict(points, workers=workers)
    assert np.array_equal(labels, nearest(cdist(points, centres)))


@pytest.mark.parametrize("k", [20, 3000])
@pytest.mark.parametrize("radius", [0.01, 1e5, 3e6, 3e7])
def test_metres_on_the_globe(k, radius):
    rng = np.random.default_rng(0)
    centres = rng.uniform([-90, -180], [90, 180], (k, 2))
    points = centres[rng.integers(k, size=500)] + rng.normal(0, radius / 1e5, (500, 2))
    points = np.column_stack([points[:, 0].clip(-90, 90), points[:, 1] % 360])
    metres = haversine_distances(np.radians(points), np.radians(centres)) * kfree.EARTH_RADIUS
    labels = with_centres(centres, radius, "haversine").predict(points)
    assert np.array_equal(labels, nearest(metres, radius))


@pytest.mark.parametrize("d", [3, 50])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, float])
def test_cosine_ignores_length(d, dtype):
    rng = np.random.default_rng(0)
    result = kfree.cluster(rng.normal(size=(300, d)), 0.2, metric="cosine")
    points = (rng.normal(size=(400, d)) * rng.uniform(0.1, 100, (400, 1))).astype(dtype)
    distances = cdist(points.astype(float), result.centers, "cosine")
    radius = np.median(distances.min(axis=1))
    labels = dataclasses.replace(result, radius=radius).predict(points)
    assert np.array_equal(labels, nearest(distances, radius))


@pytest.mark.parametrize("metric", ["euclidean", "haversine", "cosine"])
def test_the_farthest_member_is_inside_to_the_bit(metric):
    for seed in range(30):
        points = np.random.default_rng(seed).uniform(10, 11, (5, 2))
        result = kfree.cluster(points, np.inf, metric=metric)
        radius = result.radii[0]
        assert dataclasses.replace(result, radius=radius).predict(points).min() == 0
        assert dataclasses.replace(result, radius=np.nextafter(radius, 0)).predict(points).min() < 0


@pytest.mark.parametrize("scale", [1e-310, 1e-200, 1e200, 1e305])
@pytest.mark.parametrize("k", [10, 1000])
def test_extreme_magnitudes(scale, k):
    centres = np.arange(k)[:, None] * scale
    labels = with_centres(centres, 0.3 * scale).predict(np.array([3.2, 4.5, 6.9, -9]) * scale)
    assert labels.tolist() == [3, -1, 7, -1]


@pytest.mark.parametrize("k", [10, 1000])
def test_points_far_outside_the_centres(k):
    points = np.array([[1e13], [-1e13], [1e300], [-1.7e308]])
    centres = np.arange(k)[:, None]
    assert with_centres(centres).predict(points).tolist() == [k - 1, 0, 0, 0]  # two are all ties
    assert with_centres(centres, 1e100).predict(points).tolist() == [k - 1, 0, -1, -1]


def test_distances_that_overflow_are_still_compared():
    centres = [[1.7e308, 1.7e308], [1.7e308, 1.6999999e308]]
    assert with_centres(centres).predict([[-1.7e308, -1.7e308]]).tolist() == [1]


@pytest.mark.parametrize(("d", "k"), [(2, 20), (2, 900), (40, 100)])
@pytest.mark.parametrize("radius", [np.inf, 2, 1e35])
def test_sentinels_among_centres_and_points(d, k, radius):
    rng = np.random.default_rng(0)
    rows = rng.random((k + 300, d))
    marked = rng.random(rows.shape) < 0.2 / d
    rows[marked] = rng.choice([1e30, -1e30, 1e40], marked.sum())
    labels = with_centres(rows[:k], radius).predict(rows[k:])
    assert np.array_equal(labels, nearest(cdist(rows[k:], rows[:k]), radius))


@pytest.mark.parametrize("shape", [clumps, duplicates, grid, sheet, uniform])
def test_many_wide_centres(shape):
    """Most are left after a few columns; those of a sheet are found by the tree."""
    centres, points = np.split(shape(np.random.default_rng(0), 1400, 150), [1100])
    distances = cdist(points, centres)
    for radius in np.median(distances.min(axis=1)), np.inf:
        predict = partial(with_centres(centres, radius).predict, points)
        for labels in on_each_instruction_set(predict).values():
            assert np.array_equal(labels, nearest(distances, radius))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout(layout):
    points = whole_points()
    labels = with_centres(points[:9]).predict(LAYOUTS[layout](points))
    assert np.array_equal(labels, nearest(cdist(points, points[:9])))


def test_no_points_and_no_centres():
    assert with_centres([[0, 0]]).predict([]).tolist() == []
    assert kfree.cluster(np.empty((0, 2)), 1).predict([[0, 0]]).tolist() == [-1]


def test_it_follows_changed_centres_and_lets_the_result_go():
    result = with_centres([[0], [10]])
    assert result.predict([9]) == 1
    result.centers[0] = 9
    assert result.predict([9]) == 0
    watcher = weakref.ref(result)
    del result
    gc.collect()
    assert watcher() is None


@pytest.mark.parametrize(
    ("metric", "points", "message"),
    [
        ("euclidean", np.zeros((4, 3)), r"shape \(n, 2\), as the centres do, not \(4, 3\)"),
        ("euclidean", [1, 2], r"shape \(n, 2\), as the centres do, not \(2,\)"),
        ("euclidean", np.array([[0, 0], [0, np.nan]]), "row 1: a coordinate is nan"),
        ("euclidean", np.array([[0, 0], [np.inf, 0]], np.float32), "row 1: a coordinate is inf"),
        ("haversine", [[0, 0], [120, 40]], "row 1: .* swapped"),
        ("cosine", [[1, 0], [0, 0]], "row 1: it is all zeros"),
    ],
)
def test_bad_input_names_its_cause(metric, points, message):
    with pytest.raises(ValueError, match=message):
        with_centres([[1, 0]], 1, metric).predict(points)
