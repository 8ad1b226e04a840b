"""The promise of `kfree.cluster`, recomputed with formulas that share nothing with the package.

They work in extended precision, whose range also holds the square of any float64. Distances on a
sphere are compared as chords, which stay accurate from a millimetre to opposite points.
"""

import numpy as np

import kfree

Wide = np.longdouble
EARTH_RADIUS = 6_371_008.8
PI = 4 * np.arctan(Wide(1))
EPSILON = np.finfo(np.float64).eps
SMALLEST = np.finfo(np.float64).smallest_subnormal
LARGEST = np.finfo(np.float64).max
METRICS = ["euclidean", "haversine", "cosine"]


def length(vectors):
    return np.sqrt((vectors * vectors).sum(axis=-1))


def embedded(points, metric):
    """Rows as points in the Euclidean space in which the mean is taken."""
    points = np.asarray(points, Wide)
    if metric == "haversine":
        lat, lon = points.T * PI / 180
        return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    return points / length(points)[:, None] if metric == "cosine" else points


def straight(distance, metric):
    """A distance in the metric's unit, as a straight line in that space."""
    distance = np.asarray(distance, Wide)
    if metric == "haversine":
        return 2 * np.sin(np.minimum(distance / EARTH_RADIUS, PI) / 2)
    return np.sqrt(2 * distance) if metric == "cosine" else distance


def assert_promise(result, points, radius, metric="euclidean", weights=None, capacity=None):
    """Every row is labelled and within the radius of its group's mean, and the result says so."""
    points = np.asarray(points, np.float64)
    points = points[:, None] if points.ndim == 1 else points
    masses = np.ones(len(points), Wide) if weights is None else np.asarray(weights, Wide)
    k, labels = result.n_clusters, result.labels

    assert labels.shape == (len(points),)
    assert np.array_equal(np.unique(labels), np.arange(k))
    assert np.array_equal(result.sizes, np.bincount(labels))
    assert result.centers.shape == (k, points.shape[1])
    assert result.centers.dtype == result.radii.dtype == np.float64
    assert np.isfinite(result.centers).all()
    assert (result.metric, result.radius) == (metric, radius)

    groups = _ByGroup(labels, result.sizes)
    assert (abs(result.weights - groups.sum(masses)) <= 1e-12 * groups.sum(masses)).all()
    assert (np.diff(result.weights) <= 0).all(), "group 0 is the largest"
    assert capacity is None or (result.weights <= capacity).all()

    rows, centres = embedded(points, metric), embedded(result.centers, metric)
    _assert_radii(result, groups, length(rows - centres[labels]))
    _assert_means(groups, rows, masses, centres, on_sphere=metric != "euclidean")

    identical = (groups.max(points) == groups.min(points)).all(axis=1)
    assert (result.radii[identical] == 0).all()
    if metric == "cosine":
        assert (abs(length(result.centers.astype(Wide)) - 1) < 1e-14).all()
    else:
        assert np.array_equal(result.centers[identical], groups.max(points)[identical])


def _assert_radii(result, groups, distances):
    reach = groups.max(distances)
    rounding = 1e-13 * reach + (SMALLEST if result.metric == "euclidean" else 16 * EPSILON)
    assert (result.radii <= result.radius).all()
    assert (reach <= straight(result.radius, result.metric) + rounding).all()
    stated = straight(result.radii, result.metric)
    assert (abs(stated - reach) <= rounding)[reach <= LARGEST].all()

    # Distances beyond float64 are all infinite, so none of them is the nearer.
    nearest = np.minimum(distances[result.representatives], LARGEST)
    assert (nearest <= groups.min(distances) + rounding).all()
    assert np.array_equal(result.labels[result.representatives], np.arange(result.n_clusters))


def _assert_means(groups, rows, masses, centres, on_sphere):
    weightless = groups.sum(masses) == 0
    masses = np.where(weightless[groups.labels], 1, masses)[:, None]
    corner = groups.min(rows)
    means = corner + groups.sum(masses * (rows - corner[groups.labels])) / groups.sum(masses)
    rounding = 1e-12 * length(groups.max(rows) - corner)
    if on_sphere:
        assert (length(means) > 64 * EPSILON).all(), "a mean that vanishes has no direction"
        assert (length(centres * length(means)[:, None] - means) <= rounding + 16 * EPSILON).all()
    else:
        ulps = 2 * EPSILON * abs(means) + SMALLEST
        assert (abs(centres - means) <= rounding[:, None] + ulps).all()


class _ByGroup:
    """Reduces one value for each row to one for each group."""

    def __init__(self, labels, sizes):
        self.labels = labels
        self._order = np.argsort(labels)
        self._starts = np.cumsum(sizes) - sizes

    def sum(self, values):
        return np.add.reduceat(values[self._order], self._starts)

    def min(self, values):
        return np.minimum.reduceat(values[self._order], self._starts)

    def max(self, values):
        return np.maximum.reduceat(values[self._order], self._starts)


def assert_identical(a, b):
    """Two results on the same rows agree to the bit."""
    for field in "labels", "centers", "radii", "sizes", "weights", "representatives":
        assert np.array_equal(getattr(a, field), getattr(b, field)), field


def partition(labels):
    """The groups as a set of sets of rows, whatever their numbering."""
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in np.unique(labels)}


def checked_cluster(points, radius, *, effort=1, workers=None, **terms):
    """`kfree.cluster`'s result, once it has been held to the promise."""
    result = kfree.cluster(points, radius, effort=effort, workers=workers, **terms)
    assert_promise(result, points, radius, **terms)
    return result
