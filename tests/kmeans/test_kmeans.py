"""What `kmeans` promises: k groups from any start, a good start of its own, and clear errors."""

import os
import pickle
import signal
import threading

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

import kfree
from plain_lloyd import assert_settled
from shapes import SHAPES, clumps, uniform

POINTS = np.random.default_rng(0).random((200, 2))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("d", "k"), [(1, 5), (2, 200), (20, 60)])
@pytest.mark.parametrize("start", ["seeded", "far away"])
def test_there_are_k_settled_groups(shape, d, k, start):
    points = shape(np.random.default_rng(0), 700, d)
    k = min(k, len(np.unique(points, axis=0)))
    init = None if start == "seeded" else np.full((k, d), -1e12)
    assert_settled(points, kfree.kmeans(points, k, init=init), k)


@pytest.mark.parametrize("init", [None, np.zeros((40, 2))])
def test_k_distinct_points_are_their_own_centres(init):
    points = np.random.default_rng(0).permutation(POINTS[:40].repeat(np.arange(1, 41), axis=0))
    result = kfree.kmeans(points, 40, init=init)
    assert np.array_equal(result.centers[result.labels], points)
    assert result.inertia == 0


def test_the_result_describes_its_groups():
    weights = np.random.default_rng(1).random(len(POINTS))
    result = pickle.loads(pickle.dumps(kfree.kmeans(POINTS, 6, weights=weights)))
    distances = np.linalg.norm(POINTS - result.centers[result.labels], axis=1)
    assert isinstance(result, kfree.Clustering)
    assert (result.radius, result.n_clusters) == (None, 6)
    assert result.inertia == pytest.approx(weights @ distances**2)
    assert result.weights.tolist() == sorted(result.weights, reverse=True)
    assert np.array_equal(result.predict(POINTS), result.labels)
    for group, rows in enumerate(result.groups()):
        assert result.sizes[group] == len(rows)
        assert result.weights[group] == pytest.approx(weights[rows].sum())
        assert result.radii[group] == pytest.approx(distances[rows].max())
        assert result.representatives[group] == rows[distances[rows].argmin()]


def test_whole_weights_act_as_repeated_rows():
    counts = np.random.default_rng(1).integers(0, 4, len(POINTS))
    weighted = kfree.kmeans(POINTS, 9, init=POINTS[:9], weights=counts)
    repeated = kfree.kmeans(POINTS.repeat(counts, axis=0), 9, init=POINTS[:9])
    assert np.array_equal(weighted.centers, repeated.centers)
    assert np.array_equal(weighted.labels, cdist(POINTS, weighted.centers).argmin(axis=1))
    assert weighted.inertia == pytest.approx(repeated.inertia)


def test_the_seed_chooses_the_start():
    first, again, other = (kfree.kmeans(POINTS, 20, seed=seed).centers for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(("d", "k"), [(2, 30), (2, 200), (20, 30)])
@pytest.mark.parametrize("apart", [0, 1e12])
def test_the_start_finds_every_tight_clump(d, k, apart):
    rng = np.random.default_rng(0)
    sites = rng.random((k, d)) * 1000 + apart * rng.integers(2, size=(k, 1))
    truth = np.r_[np.arange(k), rng.integers(5, size=3000)]
    result = kfree.kmeans(sites[truth] + rng.normal(0, 0.001, (len(truth), d)), k, max_iter=1)
    assert len(set(zip(truth, result.labels, strict=True))) == k


@pytest.mark.parametrize(("d", "k"), [(2, 20), (2, 150), (10, 20)])
@threadpool_limits.wrap(1)  # its threads spin, which crawls on a busy machine
def test_the_start_is_as_good_as_scikit_learns(d, k):
    rng = np.random.default_rng(0)
    points, weights = clumps(rng, 2000, d), rng.random(2000) ** 8
    ours = [kfree.kmeans(points, k, seed=seed, weights=weights).inertia for seed in range(8)]
    theirs = [KMeans(k, random_state=seed).fit(points, None, weights).inertia_ for seed in range(8)]
    assert np.mean(ours) < 1.02 * np.mean(theirs)


@pytest.mark.parametrize("init", [False, True])
def test_ctrl_c_stops_it_and_the_next_call_works(init):
    points = np.random.default_rng(0).random((200_000, 64), np.float32)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            kfree.kmeans(points, 2000, init=points[:2000] if init else None)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
    assert kfree.kmeans(points[:500], 3).n_clusters == 3


def test_progress_names_the_stages(capsys):
    kfree.kmeans(uniform(np.random.default_rng(0), 100, 2), 3, progress=True)
    shown = capsys.readouterr().err
    assert "seeding" in shown
    assert "round 2" in shown


@pytest.mark.parametrize(
    ("points", "k", "options", "message"),
    [
        (POINTS, 0, {}, "k must be a whole number of at least 1"),
        (POINTS, 2.5, {}, "k must be a whole number"),
        (POINTS, 10**30, {}, "distinct points, 200, not"),
        ([], 1, {}, "distinct points, 0, not 1"),
        ([0.0, -0.0, 1, 1], 3, {}, "distinct points, 2, not 3"),
        ([1, 2, 3], 3, {"weights": [1, 0, 1]}, "distinct points with weight, 2, not 3"),
        ([1, 2, 3], 1, {"weights": [0, 0, 0]}, "distinct points with weight, 0, not 1"),
        ([1, 2, 3], 1, {"weights": [1, -1, 1]}, "row 1: the weight is -1"),
        ([1, 2, np.nan], 2, {}, "row 2: a coordinate is nan"),
        (POINTS, 2, {"init": np.zeros((3, 2))}, r"init .* \(2, 2\), not \(3, 2\)"),
        (POINTS, 2, {"init": np.zeros((2, 2, 1))}, r"init .* \(2, 2\)"),
        (POINTS, 2, {"init": [[0, 0], [0, np.inf]]}, "init, row 1: a coordinate is inf"),
        (POINTS, 2, {"init": "random"}, "init .* not 'random'"),
        (POINTS, 2, {"max_iter": 0}, "max_iter must be"),
        (POINTS, 2, {"seed": -1}, "seed must be"),
        (POINTS, 2, {"workers": 0}, "workers must be"),
    ],
)
def test_bad_input_names_its_cause(points, k, options, message):
    with pytest.raises(ValueError, match=message):
        kfree.kmeans(points, k, **options)
