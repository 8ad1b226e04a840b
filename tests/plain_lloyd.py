"""Lloyd's algorithm and the nearest centre, as slowly and plainly as they can be stated."""

import math

import numpy as np
from scipy.spatial.distance import cdist

import kfree


def exact_mean(points):
    """Rounded about once, so that a tie between two centres is a tie here too."""
    mean = np.array([math.fsum(column) for column in points.T]) / len(points)
    residual = [
        math.fsum([*column, *[-m] * len(points)]) for column, m in zip(points.T, mean, strict=True)
    ]
    return mean + np.array(residual) / len(points)


def lloyd(points, centres, max_iter=5000):
    """Labels, centres and rounds; or None if a cluster empties."""
    labels, rounds = None, 0
    while rounds < max_iter:
        previous, labels, rounds = labels, cdist(points, centres).argmin(axis=1), rounds + 1
        if np.array_equal(previous, labels):
            break
        if len(np.unique(labels)) < len(centres):
            return None
        centres = np.array([exact_mean(points[labels == group]) for group in range(len(centres))])
    return labels, centres, rounds


def distinct_rows(rng, points, k):
    """k different rows, or as many as there are."""
    return rng.permutation(np.unique(points, axis=0))[:k]


def assert_settled(points, result, k):
    """k groups, each centre its group's mean, and no row nearer to another centre."""
    assert np.array_equal(np.unique(result.labels), np.arange(k))
    means = [exact_mean(points[rows]) for rows in result.groups()]
    np.testing.assert_allclose(result.centers, means, rtol=1e-13, atol=1e-300)
    distances = cdist(points, result.centers)
    assert np.array_equal(distances[np.arange(len(points)), result.labels], distances.min(axis=1))


def assert_like_lloyd(points, init, max_iter=5000):
    result = kfree.kmeans(points, len(init), init=init, max_iter=max_iter)
    expected = lloyd(points, init, max_iter)
    if expected is None:
        if result.n_iter < max_iter:
            assert_settled(points, result, len(init))
        assert result.sizes.all()
        return
    labels, centres, rounds = expected
    assert np.array_equal(result.labels, labels)
    assert result.n_iter == rounds
    np.testing.assert_allclose(result.centers, centres, rtol=1e-13)
