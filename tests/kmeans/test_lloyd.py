"""From a given start, k-means takes the very steps of a plain Lloyd."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

import kfree
from instruction_sets import on_each_instruction_set
from plain_lloyd import assert_like_lloyd, distinct_rows
from shapes import SHAPES, clumps, uniform

# (n, d, k): one panel of centres and many, more than a neighbourhood lists, and bands of one panel
# and of several.
SIZES = [(500, 1, 7), (2000, 2, 150), (2500, 3, 1100), (600, 9, 20), (1500, 5, 400), (500, 40, 50)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "d", "k"), SIZES)
def test_labels_equal_a_plain_lloyds(shape, n, d, k):
    rng = np.random.default_rng(k)
    points = shape(rng, n, d)
    assert_like_lloyd(points, distinct_rows(rng, points, k), max_iter=12)


@given(
    st.sampled_from(SHAPES),
    st.integers(1, 300),
    st.integers(1, 70),
    st.integers(1, 70),
    st.integers(0, 999),
)
def test_labels_equal_a_plain_lloyds_at_any_size(shape, n, d, k, seed):
    rng = np.random.default_rng(seed)
    points = shape(rng, n, d)
    assert_like_lloyd(points, distinct_rows(rng, points, k))


@pytest.mark.parametrize(("n", "d", "k"), [(30_000, 2, 300), (20_000, 3, 8), (8000, 12, 200)])
@pytest.mark.parametrize("weighted", [False, True])
@threadpool_limits.wrap(1)  # its threads spin, which crawls on a busy machine
def test_a_long_run_equals_scikit_learns(n, d, k, weighted):
    rng = np.random.default_rng(0)
    points = uniform(rng, n, d)
    weights = rng.uniform(0.1, 5, n) if weighted else None
    result = kfree.kmeans(points, k, init=points[:k], weights=weights)
    peer = KMeans(k, init=points[:k], n_init=1, tol=0, max_iter=5000).fit(points, None, weights)
    assert np.array_equal(result.labels, peer.labels_)
    assert result.n_iter == peer.n_iter_ > 20
    assert result.inertia == pytest.approx(peer.inertia_)
    np.testing.assert_allclose(result.centers, peer.cluster_centers_)


@pytest.mark.parametrize(("d", "k"), [(2, 10), (3, 300), (7, 40), (50, 70)])
def test_the_bits_depend_on_neither_threads_nor_instruction_set(d, k):
    rng = np.random.default_rng(0)
    points, weights = clumps(rng, 10_000, d), rng.random(10_000)

    def bits(workers=None):
        result = kfree.kmeans(points, k, weights=weights, workers=workers, max_iter=30)
        return result.labels.tobytes(), result.centers.tobytes(), result.inertia, result.n_iter

    assert len({bits(1), bits(2), bits(5), *on_each_instruction_set(bits).values()}) == 1


@pytest.mark.parametrize("d", [2, 30])
def test_float32_rows_are_read_as_they_are(d):
    points = uniform(np.random.default_rng(0), 2000, d).astype(np.float32)
    single, double = kfree.kmeans(points, 50), kfree.kmeans(points.astype(float), 50)
    assert np.array_equal(single.centers, double.centers)
