"""The k-means article's two functions keep its conventions, and lose its faults."""

import numpy as np
import pytest

from kfree.experiment import get_random_points, k_means_clustering


def test_the_generator_fills_cubes_in_turn_and_the_last_takes_the_rest():
    points, corners = get_random_points(3002, 3, 100, 3, 0.5, seed=0)
    assert (points.shape, corners.shape) == ((3, 3002), (3, 3))
    deviations = points - corners.repeat([1000, 1000, 1002], axis=1)
    assert 0 <= deviations.min() < 0.001
    assert 0.499 < deviations.max() <= 0.5


def test_the_generators_defaults():
    points, corners = get_random_points(10, seed=1)
    assert np.array_equal(points, get_random_points(10, 2, 4, 2, 1.0, seed=1)[0])
    assert not np.array_equal(corners, get_random_points(10)[1])
    _, corners = get_random_points(2000, k=2000, seed=1)
    assert 1.99 < -corners.min() <= 2
    assert 1.99 < corners.max() <= 2


@pytest.mark.parametrize("offset", [0, 100, 1e9])
def test_the_articles_example_never_collapses(offset):
    for seed in range(300):
        points = get_random_points(100, 2, 2, 3, seed=seed)[0] + offset
        tags = k_means_clustering(points, 3, seed=seed)
        assert set(tags) == {1, 2, 3}
        means = [(points[:, tags == tag] - offset).mean(axis=1) for tag in (1, 2, 3)]
        distances = [np.linalg.norm(points.T - offset - mean, axis=1) for mean in means]
        assert np.array_equal(tags, np.argmin(distances, axis=0) + 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: get_random_points(2, k=3), "n, which k groups share, must be .* at least 3"),
        (lambda: get_random_points(5, sigma=-1), "sigma must be"),
        (lambda: get_random_points(5, r=np.inf), "must be finite"),
        (lambda: k_means_clustering([[0, 1, 2], [0, 1, np.nan]], 2), "column 2: .* nan"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
