"""k-means on coordinates and weights that float32, or a plain float64 sum, cannot hold."""

import numpy as np
import pytest

import kfree
from contract import LARGEST
from plain_lloyd import assert_like_lloyd, assert_settled
from shapes import uniform


@pytest.mark.parametrize(("d", "k"), [(2, 30), (2, 600), (24, 60)])
def test_float64_settles_what_float32_cannot_see(d, k):
    rng = np.random.default_rng(0)
    points = uniform(rng, 1500, d) + 1e7 * rng.integers(3, size=(1500, 1))
    assert_like_lloyd(points, points[:k])


@pytest.mark.parametrize(("d", "k"), [(2, 30), (2, 300), (24, 60)])
@pytest.mark.parametrize("sentinel", [-1e9, 1e30])
@pytest.mark.parametrize("share", [0.002, 0.2])
def test_rows_with_a_sentinel_take_a_plain_lloyds_steps(d, k, sentinel, share):
    rng = np.random.default_rng(0)
    points = uniform(rng, 1500, d)
    points[rng.random(1500) < share, 0] = sentinel
    points[:2, 0] = sentinel
    assert_like_lloyd(points, points[:k])


@pytest.mark.parametrize(("d", "k"), [(2, 30), (2, 200), (20, 30)])
def test_an_outlier_does_not_blind_the_start(d, k):
    points = uniform(np.random.default_rng(0), 2000, d)
    inertias = []
    for outlier in 1e6, 1e60:
        points[1] = outlier
        inertias.append(kfree.kmeans(points, k, max_iter=1).inertia)
    assert inertias[1] < 1.1 * inertias[0]


def test_rows_of_every_magnitude_settle_soon():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(500, 2)) * 10 ** rng.uniform(-300, 300, (500, 1))
    assert kfree.kmeans(points, 100, max_iter=200).n_iter < 200


def test_points_of_every_magnitude_stay_apart():
    points = [-1.7e308, -1, 0, 1e-200, 2e-200, 1, 1 + 2**-52, 1e200, 1.7e308]
    result = kfree.kmeans(points, len(points))
    assert result.centers[result.labels, 0].tolist() == points


@pytest.mark.parametrize("seed", range(5))
def test_a_lone_row_is_its_own_centre_whatever_it_weighs(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(20, 3)) * 10 ** rng.uniform(-300, 300, (20, 1))
    result = kfree.kmeans(points, 20, weights=10 ** rng.uniform(-320, 300, 20))
    assert np.array_equal(result.centers[result.labels], points)
    assert result.n_iter == 2


def test_light_groups_of_tiny_rows_keep_their_means():
    points, weights = [1e-200, 2e-200, 1e-190, 1e200], [3e-200, 1e-200, 1e-200, 1]
    result = kfree.kmeans(points, 3, init=[0, 1e-190, 1e200], weights=weights)
    np.testing.assert_allclose(result.centers[:, 0], [1.25e-200, 1e-190, 1e200], rtol=1e-15)


def test_the_mean_of_the_largest_numbers_is_finite():
    largest = float(LARGEST)
    for seed in range(20):
        weights = np.random.default_rng(seed).random(3)
        assert kfree.kmeans([largest] * 3, 1, weights=weights).centers.tolist() == [[largest]]


def test_inertia_is_in_range_where_the_squares_are_not():
    for size, weight in (1e200, 1e-300), (1e-200, 1e300):
        inertia = kfree.kmeans([-size, size], 1, weights=[weight] * 2).inertia
        np.testing.assert_allclose(inertia, 2 * size * weight * size)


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


def test_filling_empty_clusters_rounds_alike_on_any_number_of_threads():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        points, weights = rng.integers(2, size=(250, 17)), rng.lognormal(0, 30, 250)
        options = {"init": rng.choice(points, 150), "weights": weights}
        one, two = (kfree.kmeans(points, 150, workers=n, **options) for n in (1, 2))
        assert np.array_equal(one.centers, two.centers)
