"""What `cluster` refuses, and that it says why."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest

import kfree
from contract import METRICS

POINTS = np.array([[10.0, 20], [11, 21], [12, 22], [13, 23]])


def assert_row_is_blamed(row, cause, points, **options):
    with pytest.raises(kfree.RowError, match=rf"row {row}\b") as caught:
        kfree.cluster(points, 1, **options)
    assert isinstance(caught.value, ValueError)
    assert caught.value.row == row
    assert re.search(cause, str(caught.value))


def with_row_2(row):
    return np.vstack([POINTS[:2], row, POINTS[3:]])


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_coordinate_that_is_not_finite(metric, value):
    assert_row_is_blamed(2, "finite", with_row_2([1, value]), metric=metric)


def test_the_first_bad_row_of_a_large_input_is_blamed():
    points = np.zeros((700_000, 3), np.float32)
    points[[654_321, 699_999], 2] = np.nan
    assert_row_is_blamed(654_321, "finite", points)


@pytest.mark.parametrize(
    "points",
    [
        [[1, 2], [3, None]],
        [[1, 2], [3, "four"]],
        [[1, 2], [3]],
        [[1, 2], [3, 10**400]],
        np.ma.array([[1, 2], [3, 4]], mask=[[0, 0], [0, 1]]),
        pd.DataFrame({"x": [1, 3], "y": [2, None]}, dtype="Int64"),
    ],
)
def test_a_value_that_is_missing_or_no_number(points):
    assert_row_is_blamed(1, "number|values", points)


@pytest.mark.parametrize("latitude", [90.0001, -91, 151.2])
def test_a_latitude_beyond_the_poles_suggests_swapped_columns(latitude):
    assert_row_is_blamed(2, "latitude.*swap", with_row_2([latitude, 0]), metric="haversine")


def test_a_zero_row_has_no_direction():
    assert_row_is_blamed(2, "zero", with_row_2([0, -0.0]), metric="cosine")


@pytest.mark.parametrize("weight", [-1, -1e-300, np.nan, np.inf])
def test_a_bad_weight(weight):
    assert_row_is_blamed(2, "weight", POINTS, weights=[1, 1, weight, 1])


def test_a_row_above_the_capacity():
    assert_row_is_blamed(2, "capacity", POINTS, weights=[1, 5, 5.5, 1], capacity=5)


def test_the_error_crosses_between_processes():
    with pytest.raises(kfree.RowError) as caught:
        kfree.cluster([0, np.nan], 1)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.row, str(copy)) == (1, str(caught.value))


@pytest.mark.parametrize("radius", [-1, -1e-300, np.nan, None, "wide", [1, 2]])
def test_a_bad_radius(radius):
    with pytest.raises(ValueError, match="radius"):
        kfree.cluster(POINTS, radius)


@pytest.mark.parametrize("points", [5.0, np.zeros((2, 2, 2)), np.zeros((3, 0)), [[1j, 2]]])
def test_points_that_are_no_table_of_real_numbers(points):
    with pytest.raises(ValueError, match="points"):
        kfree.cluster(points, 1)


@pytest.mark.parametrize("columns", [1, 3])
def test_haversine_says_which_columns_it_expects(columns):
    with pytest.raises(ValueError, match=r"lat.*lon"):
        kfree.cluster(np.zeros((4, columns)), 1, metric="haversine")


@pytest.mark.parametrize(
    ("option", "value", "expected"),
    [
        ("metric", "manhattan", "euclidean.*haversine.*cosine"),
        ("metric", None, "euclidean"),
        ("weights", [1, 2, 3], "weights.*4"),
        ("weights", np.ones((4, 2)), "weights.*4"),
        ("weights", 1.0, "weights.*4"),
        ("capacity", 0, "capacity"),
        ("capacity", 0.5, "capacity"),
        ("capacity", -1, "capacity"),
        ("capacity", np.nan, "capacity"),
        ("effort", -1, "effort"),
        ("effort", 1.5, "effort"),
        ("workers", 0, "workers"),
    ],
)
def test_a_bad_option_is_told_what_was_expected(option, value, expected):
    with pytest.raises(ValueError, match=expected):
        kfree.cluster(POINTS, 1, **{option: value})
