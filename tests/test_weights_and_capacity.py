"""Weights are masses in the mean, and a capacity limits each group's total."""

import math

import numpy as np
import pytest

import kfree
import shapes
from contract import checked_cluster, partition

pytestmark = pytest.mark.parametrize("effort", [0, 1])


def test_the_centre_is_the_weighted_mean(effort):
    assert checked_cluster([0, 4], 3, weights=[3, 1], effort=effort).centers.tolist() == [[1]]
    assert checked_cluster([0, 4], 2.5, weights=[3, 1], effort=effort).n_clusters == 2


def test_group_0_is_the_heaviest(effort):
    result = checked_cluster([0, 0.1, 0.2, 9], 1, weights=[1, 1, 1, 5], effort=effort)
    assert result.labels.tolist() == [1, 1, 1, 0]


@pytest.mark.parametrize(
    ("metric", "d", "radius"),
    [("euclidean", 2, 0.1), ("euclidean", 20, 1.1), ("haversine", 2, 1e4), ("cosine", 5, 0.03)],
)
def test_whole_weights_equal_repeated_rows(effort, metric, d, radius):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        points = rng.random((200, d))[rng.integers(200, size=300)]
        weights = rng.integers(1, 6, 300)
        weighted = checked_cluster(points, radius, metric=metric, weights=weights, effort=effort)
        repeated = kfree.cluster(points.repeat(weights, 0), radius, metric=metric, effort=effort)
        assert 1 < weighted.n_clusters < 150
        assert partition(weighted.labels.repeat(weights)) == partition(repeated.labels)


def test_a_weightless_row_moves_no_mean_but_must_be_inside(effort):
    assert checked_cluster([0, 2], 2, weights=[1, 0], effort=effort).centers.tolist() == [[0]]
    assert checked_cluster([0, 2], 1.5, weights=[1, 0], effort=effort).n_clusters == 2


def test_a_group_of_weightless_rows_uses_its_plain_mean(effort):
    result = checked_cluster([0, 0, 3, 50], 2, weights=[0, 0, 0, 1], effort=effort)
    assert result.centers.tolist() == [[50], [1]]


@pytest.mark.parametrize("weight", [0, 5e-324, 1e-300, 1e-30, 1e30, 1e300])
def test_equal_weights_of_any_size_do_as_well_as_none(effort, weight):
    points = shapes.uniform(np.random.default_rng(0), 2000, 2)
    result = checked_cluster(points, 0.05, weights=np.full(2000, weight), effort=effort)
    assert result.n_clusters <= 1.1 * kfree.cluster(points, 0.05, effort=effort).n_clusters


def test_weights_of_every_size_at_once(effort):
    rng = np.random.default_rng(0)
    weights = 10 ** rng.uniform(-300, 300, 1000)
    result = checked_cluster(rng.random((1000, 2)), 0.1, weights=weights, effort=effort)
    assert result.n_clusters < 150


def test_identical_rows_part_where_they_must(effort):
    result = checked_cluster(np.ones((25, 2)), 0, capacity=10, effort=effort)
    assert result.n_clusters == 3
    weighted = checked_cluster(np.ones(4), 0, weights=[6, 4, 6, 4], capacity=10, effort=effort)
    assert weighted.weights.tolist() == [10, 10]


def test_a_group_may_weigh_exactly_the_capacity(effort):
    assert checked_cluster([0, 1, 2], 5, capacity=3, effort=effort).n_clusters == 1
    assert checked_cluster([0, 1], 5, weights=[7, 0], capacity=7, effort=effort).n_clusters == 1


def test_a_sum_that_rounds_above_the_capacity_does_not_pass(effort):
    points, weights = shapes.uniform(np.random.default_rng(0), 300, 2), np.full(300, 0.1)
    result = checked_cluster(points, np.inf, weights=weights, capacity=0.3, effort=effort)
    assert result.n_clusters <= 152


def test_an_infinite_capacity_is_none(effort):
    points = shapes.uniform(np.random.default_rng(0), 500, 2)
    result = checked_cluster(points, 0.1, capacity=np.inf, effort=effort)
    assert partition(result.labels) == partition(kfree.cluster(points, 0.1, effort=effort).labels)


@pytest.mark.parametrize("shape", [shapes.uniform, shapes.clumps, shapes.duplicates])
@pytest.mark.parametrize("capacity", [1, 2, 7, 7.5, 50, 999, 3000])
@pytest.mark.parametrize(("metric", "d"), [("euclidean", 2), ("haversine", 2), ("cosine", 20)])
def test_where_only_the_capacity_binds_the_groups_are_full(effort, shape, capacity, metric, d):
    points = shape(np.random.default_rng(0), 2000, d)
    result = checked_cluster(points, np.inf, metric=metric, capacity=capacity, effort=effort)
    assert result.n_clusters <= 1.01 * math.ceil(2000 / math.floor(capacity))


def test_full_groups_are_compact(effort):
    points = shapes.uniform(np.random.default_rng(0), 5000, 2)
    result = checked_cluster(points, np.inf, capacity=50, effort=effort)
    # A hundred equal squares tile the unit square with a mean squared distance of 1/600.
    mean_square = ((points - result.centers[result.labels]) ** 2).sum(axis=1).mean()
    assert mean_square < (1.1 if effort else 1.5) / 600
