"""How few and how natural the groups are."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import kfree
import shapes
from contract import checked_cluster, partition


def true_minimum(points, radius, metric="euclidean", weights=None, capacity=None):
    """The fewest groups of any partition, by trying them all, one group more at a time.

    Part of a valid group need not be valid, so this is a partition and not a cover.
    """
    n = len(points)
    subsets = np.arange(1, 2**n)
    member = (subsets[:, None] >> np.arange(n)) & 1
    masses = member * (1 if weights is None else weights)
    loads = masses.sum(axis=1)
    reaches = (cdist(masses @ points / loads[:, None], points, metric) * member).max(axis=1)
    valid = subsets[(reaches <= radius) & (loads <= (capacity or np.inf))]
    placed, count = np.array([0]), 0
    while placed[-1] != 2**n - 1:
        taken = placed[:, None]
        first_free = ~taken & (taken + 1)
        placed = np.unique((taken | valid)[(taken & valid == 0) & (first_free & valid != 0)])
        count += 1
    return count


def test_the_exact_solver():
    assert true_minimum(np.array([[1, 6], [1, 3], [2, 0], [4, 5]]), 2) == 2
    assert true_minimum(np.array([[0.4, 1, 2.5, 3.1, 1.5, 1.55, 2, 1.95]]).T, 0.6) == 3
    assert true_minimum(np.array([[0], [0], [2]]), 1) == 2
    assert true_minimum(np.array([[0], [0], [2], [2]]), 1) == 1


def test_the_default_finds_the_true_minimum_on_14_points():
    excess = []
    for seed in range(400):
        rng = np.random.default_rng(seed)
        points, radius = rng.random((14, 2 + seed % 2)), rng.uniform(0.2, 0.4)
        excess.append(checked_cluster(points, radius).n_clusters - true_minimum(points, radius))
    assert min(excess) == 0
    assert np.mean(np.equal(excess, 0)) >= 0.99


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("d", [3, 40])
def test_the_minimum_is_true_under_every_option(metric, d):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        points = shapes.shell(rng, 10, d)
        radius = rng.uniform(0.3, 0.7) * np.median(cdist(points, points, metric))
        weights, capacity = rng.uniform(0.1, 2, 10), [None, 3.5][seed % 2]
        terms = {"metric": metric, "weights": weights, "capacity": capacity}
        found = checked_cluster(points, radius, **terms).n_clusters
        assert found == true_minimum(points, radius, **terms)


@pytest.mark.parametrize("shape", shapes.SHAPES)
@pytest.mark.parametrize("terms", [{}, {"capacity": 12}, {"weights": np.arange(400) % 5}])
def test_more_effort_never_gives_more_groups(shape, terms):
    for d in 2, 3, 12:
        rng = np.random.default_rng(d)
        points = shape(rng, 400, d)
        radius = shapes.radius_holding(rng, points, 12)
        counts = [checked_cluster(points, radius, effort=e, **terms).n_clusters for e in range(4)]
        assert counts == sorted(counts, reverse=True)


def test_more_effort_never_gives_more_groups_under_weights_of_every_magnitude():
    for seed in range(80):
        rng = np.random.default_rng(seed)
        points, weights = rng.random((40, 2)), 10 ** rng.uniform(-300, 0, 40)
        results = [kfree.cluster(points, 0.3, weights=weights, effort=e) for e in range(3)]
        counts = [result.n_clusters for result in results]
        assert counts == sorted(counts, reverse=True)


def test_the_default_leaves_far_fewer_groups_than_the_three_stages():
    points = shapes.uniform(np.random.default_rng(0), 10_000, 2)
    three_stages = checked_cluster(points, 0.047, effort=0).n_clusters
    assert kfree.cluster(points, 0.047).n_clusters < 0.87 * three_stages


def separated_blobs(rng, d):
    """Blobs that just fit a radius of 1, packed little more than 2 apart, and each row's blob."""
    blobs = []
    for _ in range(25):
        blob = rng.normal(size=(rng.integers(1, 40), d)) * rng.random(d)
        blob -= blob.mean(axis=0)
        blob *= 0.999 / max(np.linalg.norm(blob, axis=1).max(), 0.1)
        step = 0.05 * shapes.shell(rng, 1, d)
        while blobs and cdist(blob, np.vstack(blobs)).min() <= 2.001:
            blob += step
        blobs.append(blob)
    return np.vstack(blobs), np.repeat(np.arange(len(blobs)), [len(blob) for blob in blobs])


@pytest.mark.parametrize("d", [1, 2, 3, 30])
def test_separated_blobs_come_back_as_they_are(d):
    for seed in range(4):
        points, blob = separated_blobs(np.random.default_rng(seed), d)
        assert partition(checked_cluster(points, 1).labels) == partition(blob)


def test_separated_blobs_come_back_on_the_globe():
    points, blob = separated_blobs(np.random.default_rng(0), 2)
    degrees = np.degrees(points * 500 / 6_371_008.8) + np.array([0, 180])
    assert partition(checked_cluster(degrees, 500, metric="haversine").labels) == partition(blob)


@pytest.mark.parametrize(
    ("shape", "d"), [(shapes.uniform, 2), (shapes.uniform, 3), (shapes.sheet, 20)]
)
def test_no_row_could_move_to_a_nearer_centre(shape, d):
    rng = np.random.default_rng(0)
    points = shape(rng, 3000, d)
    radius = shapes.radius_holding(rng, points, 30)
    result = checked_cluster(points, radius)

    def fits(rows):
        return cdist(points[rows], [points[rows].mean(axis=0)]).max() < radius * (1 - 1e-6)

    distances = cdist(points, result.centers)
    own = distances[np.arange(len(points)), result.labels]
    groups = result.groups()
    movable = [
        (row, nearer)
        for row, nearer in np.argwhere(distances < own[:, None] - 1e-6 * radius)
        if fits(np.append(groups[nearer], row))
        and fits(np.setdiff1d(groups[result.labels[row]], row))
    ]
    assert movable == []
