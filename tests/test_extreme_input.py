"""Every public function keeps its promise on extreme input, and in every dtype and layout.

For a long search: pytest tests/test_extreme_input.py --hypothesis-profile=long
"""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import kfree
from contract import (
    EPSILON,
    LARGEST,
    METRICS,
    SMALLEST,
    Wide,
    assert_identical,
    checked_cluster,
    embedded,
    length,
    straight,
)
from instruction_sets import on_each_instruction_set
from layouts import LAYOUTS
from problems import extreme_problems

each_metric = pytest.mark.parametrize("metric", METRICS)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:kfree")

SAMPLE = 30  # rows that brute force checks


def assert_nearest(labels, points, result):
    """To rounding, each label is the nearest centre's, or -1 if that is beyond the radius."""
    metric = result.metric
    distances = length(embedded(points, metric)[:, None] - embedded(result.centers, metric))
    distances = np.minimum(distances, LARGEST)  # beyond it, none is the nearer
    least = distances.min(axis=1)
    rounding = 1e-13 * least + (SMALLEST if metric == "euclidean" else 16 * EPSILON)
    reach = np.inf if result.radius is None else straight(result.radius, metric)
    own = distances[np.arange(len(labels)), labels]
    assert (own <= np.minimum(least, reach) + rounding)[labels >= 0].all()
    assert (least >= reach - rounding)[labels < 0].all()


@each_metric
@given(data=st.data(), room=st.sampled_from([None, None, 1, 2.5, 30]))
def test_cluster(metric, data, room):
    _, points, radius, weights = data.draw(extreme_problems(metric))
    capacity = room and room * (1.0 if weights is None else float(weights.max()))
    terms = {"metric": metric, "weights": weights, "capacity": capacity}
    efforts = [0, 1, 2, 6] if points.size <= 1000 else [0, 1, 2]
    results = [checked_cluster(points, radius, effort=e, workers=1, **terms) for e in efforts]
    assert all(a.n_clusters >= b.n_clusters for a, b in pairwise(results))
    assert_identical(kfree.cluster(points.astype(float), radius, workers=2, **terms), results[1])


@each_metric
@given(data=st.data())
def test_predict(metric, data):
    rng, points, radius, _ = data.draw(extreme_problems(metric))
    result = kfree.cluster(points[::2], radius, metric=metric, effort=0)
    first, *others = on_each_instruction_set(lambda: result.predict(points)).values()
    assert all(np.array_equal(labels, first) for labels in others)
    assert (first[::2] >= 0).all(), "a fitted row is within the radius of a centre"
    sample = rng.integers(len(points), size=SAMPLE)
    assert_nearest(first[sample], points[sample], result)

    strangers = np.resize(data.draw(extreme_problems(metric))[1], (SAMPLE, points.shape[1]))
    assume(metric != "cosine" or strangers.any(axis=1).all())
    assert_nearest(result.predict(strangers), strangers, result)


@given(data=st.data(), k=st.sampled_from([1, 2, 5, 17, 40, 150, 600]), seeded=st.booleans())
def test_kmeans(data, k, seeded):
    rng, points, _, weights = data.draw(extreme_problems("euclidean"))
    masses = np.ones(len(points), Wide) if weights is None else weights.astype(Wide)
    k = min(k, len(np.unique(points[masses > 0] + 0.0, axis=0)))
    k = min(k, 10**6 // points.size)  # rows of every magnitude meet every centre in every round
    assume(k > 0)
    options = {"weights": weights, "init": None if seeded else rng.choice(points, k)}
    result = kfree.kmeans(points, k, workers=1, **options)
    for other in on_each_instruction_set(lambda: kfree.kmeans(points, k, **options)).values():
        assert_identical(other, result)

    assert result.n_iter < 5000, "it went round in circles"
    assert np.array_equal(np.unique(result.labels), np.arange(k))
    assert not np.isnan(result.inertia)
    sample = rng.integers(len(points), size=SAMPLE)
    assert_nearest(result.labels[sample], points[sample], result)
    for centre, rows in zip(result.centers[:SAMPLE], result.groups(), strict=False):
        members = points[rows].astype(Wide)
        mean = np.average(members, axis=0, weights=masses[rows])
        assert length(centre - mean) <= 1e-12 * length(members).max() + SMALLEST * len(mean)


@each_metric
@given(data=st.data())
def test_scan(metric, data):
    rng, points, _, weights = data.draw(extreme_problems(metric))
    options = {"metric": metric, "weights": None if weights is None else weights[:100]}
    scan = kfree.scan(points[:100], effort=0, **options)
    assert np.isfinite(scan.radii).all()
    assert (np.diff(scan.radii) > 0).all()
    i = rng.integers(len(scan.radii))
    expected = kfree.cluster(points[:100], scan.radii[i], effort=0, **options)
    assert scan.n_clusters[i] == expected.n_clusters


@each_metric
@given(data=st.data())
def test_the_estimator(metric, data):
    _, points, radius, weights = data.draw(extreme_problems(metric))
    model = kfree.estimator.KFree(radius, metric=metric, effort=0)
    expected = kfree.cluster(points, radius, metric=metric, effort=0, weights=weights)
    assert_identical(model.fit(points, sample_weight=weights).clustering_, expected)
    assert np.array_equal(model.predict(points), expected.predict(points))


def answers(points, weights, radius):
    """What each public function makes of the points."""
    result = kfree.cluster(points, radius, weights=weights)
    yield from (result.labels, result.centers, result.predict(points))
    yield kfree.cluster(points, radius / 1000, metric="cosine").centers
    yield kfree.kmeans(points, 1, weights=weights).centers
    yield kfree.scan(points, [radius], effort=0).n_clusters
    yield kfree.estimator.KFree(radius).fit(points).predict(points)
    yield np.concatenate(kfree.experiment.getClass(points, radius))


@given(
    layout=st.sampled_from(list(LAYOUTS)),
    shape=st.tuples(st.integers(1, 300), st.integers(1, 20)),
    radius=st.integers(0, 150),
    seed=st.integers(0, 2**32),
)
def test_dtype_and_layout_change_nothing(layout, shape, radius, seed):
    points = np.random.default_rng(seed).integers(1, 90, shape).astype(float)
    given_as = LAYOUTS[layout](points)
    plain = answers(points, points[:, 0].copy(), radius)
    for a, b in zip(answers(given_as, np.asarray(given_as)[:, 0], radius), plain, strict=True):
        assert np.array_equal(a, b)


def test_light_weights_on_subnormal_points_keep_their_mean():
    points = np.array([0, 8, 16]) * 5e-324
    result = kfree.cluster(points, 1, weights=[1e-9, 1e-9, 1e-9])
    assert result.centers.tolist() == [[8 * 5e-324]]


def test_a_scan_of_the_widest_points_does_not_overflow():
    largest = float(LARGEST)
    assert kfree.scan([-largest, largest, largest / 2]).n_clusters.min() <= 2
