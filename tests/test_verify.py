"""The final check keeps the promise even if the search does not."""

import numpy as np
import pytest

from contract import checked_cluster
from kfree._tiling import tiles


@pytest.mark.parametrize(
    ("radius", "terms"),
    [
        (20, {}),
        (np.inf, {"capacity": 7}),
        (2e6, {"metric": "haversine"}),
        (0.1, {"metric": "cosine"}),
    ],
)
def test_a_group_that_fails_is_split(monkeypatch, radius, terms):
    searches = []

    def all_in_one(rule, *_):
        searches.append(rule)
        return np.zeros(rule.rows.n, np.intc)

    monkeypatch.setattr(tiles, "search", all_in_one)
    points = np.random.default_rng(0).uniform(-80, 80, (200, 2))
    assert checked_cluster(points, radius, **terms).n_clusters > 1
    assert searches
