"""The k-means article's two functions. As in Julia, columns are points and tags count from 1."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kfree._checks import RowError, as_count, as_size, blocks
from kfree._kmeans import kmeans


def get_random_points(
    n: int, d: int = 2, r: float = 4, k: int = 2, sigma: float = 1.0, *, seed: int | None = None
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """(d, n) points in k cubes of side sigma, and the (d, k) lowest corners of those cubes.

    The corners lie in a cube of side r around the origin. Each takes the next n // k points, and
    the last takes the rest too.
    """
    d, k = as_count(d, "d", 1), as_count(k, "k", 1)
    n = as_count(n, "n, which k groups share,", k)
    r, sigma = as_size(r, "r"), as_size(sigma, "sigma")
    if np.isinf(r + sigma):
        raise ValueError(f"r and sigma must be finite, not {r} and {sigma}")
    rng = np.random.default_rng(seed)
    centroids = (rng.random((d, k)) - 0.5) * r
    points = rng.uniform(0, sigma, (d, n))
    corner_of = np.minimum(np.arange(n) // (n // k), k - 1)
    for block in blocks(d, n):
        points[block] += centroids[block].take(corner_of, axis=1)
    return points, centroids


def k_means_clustering(points: ArrayLike, k: int, *, seed: int | None = None) -> NDArray[np.intp]:
    """A tag from 1 to k for each column of the (d, n) points, by `kfree.kmeans`."""
    try:
        return kmeans(np.transpose(points), k, seed=seed).labels + 1
    except RowError as error:
        raise ValueError(f"column {error.row}: {error.problem}") from None
