"""The lists of nearest groups, against brute force."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from kfree import _neighbours
from kfree._core.base.team import Team


def true_lists(points, width, reach):
    distances = cdist(points, points)
    np.fill_diagonal(distances, np.inf)
    nearest = distances.argsort(axis=1)[:, :width]
    return np.where(np.take_along_axis(distances, nearest, axis=1) < reach, nearest, -1)


def found_lists(points, width, reach, threads=1):
    with Team(threads) as team:
        return _neighbours.nearest_lists(points, width, reach, team)


@pytest.mark.parametrize("d", [1, 3, 5, 40])
@pytest.mark.parametrize("outlier", [0, 1e12])
def test_lists_hold_the_nearest_within_reach(d, outlier):
    points = np.random.default_rng(d).random((700, d)) + 1e6
    points[0] += outlier
    reach = np.median(np.sort(cdist(points, points), axis=1)[:, 8])
    expected = true_lists(points, 8, reach)
    assert 0 < np.mean(expected == -1) < 0.5
    # float32 may swap two that are all but tied.
    assert np.mean(found_lists(points, 8, reach) == expected) > 0.995


def test_cells_find_nearly_all_whatever_the_threads(monkeypatch):
    monkeypatch.setattr(_neighbours, "ALL_PAIRS_UP_TO", 100)
    rng = np.random.default_rng(0)
    points = rng.random((3000, 4)) @ rng.normal(size=(4, 50))
    monkeypatch.setattr(_neighbours, "CELL_SIZE", 60)
    found = found_lists(points, 8, np.inf)
    assert np.mean(found == true_lists(points, 8, np.inf)) > 0.98
    np.testing.assert_array_equal(found_lists(points, 8, np.inf, threads=2), found)
