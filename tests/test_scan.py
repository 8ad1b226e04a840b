"""`kfree.scan`."""

import numpy as np
import pytest

import kfree
from kfree._scan import _choose_radii
from test_process import capped, in_a_process, plain_allocator, reads_proc

POINTS = np.random.default_rng(0).uniform(-1, 1, (300, 2))


def test_each_count_is_that_of_cluster_with_the_same_options():
    options = {"weights": np.arange(300) % 5, "capacity": 90, "effort": 0}
    radii = [0.5, 0, 0.1, np.inf]
    scan = kfree.scan(POINTS, radii, **options)
    assert scan.radii.tolist() == radii
    assert scan.n_clusters.tolist() == [
        kfree.cluster(POINTS, r, **options).n_clusters for r in radii
    ]


@pytest.mark.parametrize("metric", ["euclidean", "haversine", "cosine"])
@pytest.mark.parametrize("copies", [1, 3])
def test_default_radii_run_from_small_groups_to_one(metric, copies):
    scan = kfree.scan(np.tile(POINTS, (copies, 1)), metric=metric)
    assert scan.metric == metric
    assert len(scan.radii) == 12
    assert (np.diff(scan.radii) > 0).all()
    assert all(float(f"{radius:.2g}") == radius for radius in scan.radii)
    assert 120 < scan.n_clusters[0] < 300
    assert scan.n_clusters[-1] == 1


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_default_radii_follow_the_scale(scale):
    counts = kfree.scan(POINTS * scale).n_clusters
    assert counts[0] > 120
    assert counts[-1] == 1


def test_a_far_outlier_does_not_hide_the_small_radii():
    assert kfree.scan([*POINTS, [1e200, 0]]).n_clusters[0] > 120


@pytest.mark.parametrize(("points", "count"), [(np.empty((0, 2)), 0), ([[1, 2]] * 3, 1)])
def test_points_with_no_spread(points, count):
    scan = kfree.scan(points)
    assert (scan.radii.tolist(), scan.n_clusters.tolist()) == ([0], [count])


@pytest.mark.parametrize("radius", [-1, np.nan, "wide"])
def test_a_bad_radius_is_refused(radius):
    with pytest.raises(ValueError, match="a radius must be"):
        kfree.scan(POINTS, [1, radius])


def test_progress_is_one_bar_over_the_radii(capsys):
    kfree.scan(POINTS, [0.1, 0.2, 0.3], progress=True)
    assert "/3" in capsys.readouterr().err


def radii_chosen_with_room_for(sets_of_centres):
    points = np.random.default_rng(0).standard_normal((20_000, 768), np.float32)
    with capped(int(sets_of_centres * points.size * 8)):
        return _choose_radii(points, "euclidean", 1)


@reads_proc
@plain_allocator
def test_choosing_radii_holds_one_set_of_centres_at_a_time():
    assert len(in_a_process("spawn", radii_chosen_with_room_for, 1.6)) > 1
