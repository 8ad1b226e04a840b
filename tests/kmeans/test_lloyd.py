"""From a given start, k-means takes the very steps of a plain Lloyd."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

import kfree
from instruction_sets import on_each_instruction_set
from plain_lloyd import assert_settled, distinct_rows, lloyd
from shapes import SHAPES, clumps, uniform

# (n, d, k): one panel of centres and many, more than a neighbourhood lists, and bands of one panel
# and of several.
SIZES = [(500, 1, 7), (2000, 2, 150), (2500, 3, 1100), (600, 9, 20), (1500, 5, 400), (500, 40, 50)]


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


@pytest.mark.parametrize(("d", "k"), [(2, 30), (2, 600), (24, 60)])
def test_float64_settles_what_float32_cannot_see(d, k):
    rng = np.random.default_rng(0)
    points = uniform(rng, 1500, d) + 1e7 * rng.integers(3, size=(1500, 1))
    assert_like_lloyd(points, points[:k])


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


@pytest.mark.parametrize("exponent", [-1000, -600, 600, 1020])
@pytest.mark.parametrize("d", [2, 30])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_power_of_two_changes_nothing(exponent, d, weighted):
    rng = np.random.default_rng(0)
    points = 1 + rng.random((1000, d))
    weights = np.r_[1e20, rng.random(999)] if weighted else None
    plain = kfree.kmeans(points, 40, weights=weights)
    scaled = kfree.kmeans(np.ldexp(points, exponent), 40, weights=weights)
    assert np.array_equal(scaled.labels, plain.labels)
    np.testing.assert_allclose(scaled.centers, np.ldexp(plain.centers, exponent), rtol=1e-15)


def test_huge_rows_that_pass_through_leave_no_trace_in_a_mean():
    rng = np.random.default_rng(0)
    points = np.r_[rng.random(50), 1e80 * (1 + rng.random(5)), 3e80][:, None]
    result = kfree.kmeans(points, 2, init=[[0], [4.5e80]])
    assert result.sizes.tolist() == [50, 6]
    assert_settled(points, result, 2)


def test_heavy_rows_that_pass_through_leave_no_trace_in_a_mean():
    rng = np.random.default_rng(0)
    points = np.r_[0.1 * rng.random(50), np.tile([-1, 1], 5), -1.2, 1.2]
    weights = np.r_[np.ones(50), 1e80 * rng.random(5).repeat(2), 1, 1]
    result = kfree.kmeans(points, 3, init=[0, -2.2, 2.2], weights=weights)
    assert result.sizes.tolist() == [50, 6, 6]
    assert result.centers[:, 0] == pytest.approx([points[:50].mean(), -1, 1])
