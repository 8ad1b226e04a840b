"""`KFree` behaves as scikit-learn expects, and clusters as `kfree.cluster` does."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_clusterer
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import kfree
from contract import assert_identical, assert_promise
from kfree.estimator import KFree

POINTS = np.random.default_rng(0).random((400, 2)) * [1, 50]
WEIGHTS = np.arange(400) % 4

CONTRADICT_THE_PROMISE = {
    "check_sample_weight_equivalence_on_dense_data": (
        "it takes a weight of 0 for a removed row, but such a row must still be within the radius"
    ),
    "check_all_zero_sample_weights_error": (
        "it wants an error, but a group of weightless rows has its plain mean as its centre"
    ),
}


@parametrize_with_checks([KFree()], expected_failed_checks=lambda _: CONTRADICT_THE_PROMISE)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("radius", "options"),
    [(2, {}), (2, {"effort": 0}), (2e5, {"metric": "haversine", "capacity": 9, "workers": 1})],
)
def test_it_gives_the_functions_result(radius, options):
    model = KFree(radius, **options).fit(POINTS, sample_weight=WEIGHTS)
    expected = kfree.cluster(POINTS, radius, weights=WEIGHTS, **options)
    assert is_clusterer(model)
    assert_identical(model.clustering_, expected)
    assert np.array_equal(model.labels_, expected.labels)
    assert np.array_equal(model.cluster_centers_, expected.centers)
    assert model.n_clusters_ == expected.n_clusters


def test_predict_marks_samples_beyond_the_radius():
    with pytest.raises(NotFittedError):
        KFree().predict([[0]])
    assert KFree(1).fit([[0], [1], [10]]).predict([[1.5], [5], [9]]).tolist() == [0, -1, 1]


def test_in_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), KFree()).set_params(kfree__radius=0.5)
    labels = pipeline.fit_predict(POINTS, kfree__sample_weight=WEIGHTS)
    assert np.array_equal(labels, pipeline[-1].labels_)
    assert_promise(pipeline[-1].clustering_, pipeline[0].transform(POINTS), 0.5, weights=WEIGHTS)
    assert pipeline.predict(POINTS).min() == 0


def test_with_data_frames():
    frame = pd.DataFrame({"lat": POINTS[:, 0], "lon": POINTS[:, 1], "load": WEIGHTS})
    model = KFree(1e5, metric="haversine").fit(frame[["lat", "lon"]], sample_weight=frame["load"])
    assert_promise(model.clustering_, POINTS, 1e5, "haversine", WEIGHTS)
    assert model.feature_names_in_.tolist() == ["lat", "lon"]
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[["lon", "lat"]])


def test_a_bad_parameter_is_refused_by_fit():
    model = KFree(radius=-1)
    with pytest.raises(ValueError, match="radius"):
        model.fit(POINTS)
