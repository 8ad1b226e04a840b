"""What the facade accepts, what it refuses, and the inputs on which the original fails."""

import numpy as np
import pytest
from comparison import assert_same, assert_same_stages, plain

from kfree import experiment
from layouts import LAYOUTS, whole_points
from programs import Crash

POINTS = np.array([[0.0, 0], [1, 0], [2, 0], [3, 0]])
# Each function that takes a radius, with its arguments between the points and the radius.
BETWEEN = {
    "get2": (),
    "isSum": ([0, 1], [2, 3]),
    "pingClass": ([[0, 1], [2, 3]],),
    "add": ([0, 1, 2], 3),
    "openClass": ([[0, 1], [2, 3]], 0),
    "deepPingClass": ([[0, 1], [2, 3]],),
    "getClass": (),
}
DRIFTING = [(3, 0.9, 0), (6, 1.0, 0), (6, 1e9, 1e-7), (11, 1e17, 1)]


def call(function, points, radius=1.0):
    arguments = (*BETWEEN[function], radius) if function in BETWEEN else ()
    return getattr(experiment, function)(points, *arguments)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_dtype_and_layout(reference, layout):
    points = LAYOUTS[layout](whole_points())
    assert_same_stages(reference, points, 9.0)
    assert_same(reference, "getmid", points)
    assert_same(reference, "maxdis", points)


def test_float32_is_computed_in_float64(reference):
    points = np.random.default_rng(0).random((500, 3), np.float32)
    assert_same(reference, "dis", points[0], points[1])
    assert_same(reference, "getmid", points)
    assert_same(reference, "maxdis", points)
    assert_same_stages(reference, points, 0.2)


def test_a_flat_array_is_points_on_a_line():
    assert plain(experiment.getClass([0, 1, 5], 0.5)) == [[2], [0, 1]]


def test_no_points_give_no_groups():
    none = np.empty((0, 2))
    assert experiment.get2(none, 1) == experiment.getClass(none, 1) == []
    assert experiment.getClass([], 1) == []
    assert experiment.pingClass(none, [], 1) == experiment.deepPingClass(POINTS, [], 1) == []


@pytest.mark.parametrize("function", ["getmid", "maxdis"])
def test_no_points_have_no_mean(function):
    with pytest.raises(ValueError, match=r"point|row"):
        call(function, np.empty((0, 2)))


@pytest.mark.parametrize("radius", [0.0, 1e-300, 1e300, np.inf])
def test_extreme_radii(cpp, radius):
    assert_same_stages(cpp, np.vstack([POINTS, POINTS]), radius)


def test_one_point_and_signed_zeros(cpp):
    for points in [[-0.0, 3.0]], [[-0.0], [0.0], [-0.0]]:
        assert_same(cpp, "getmid", points)
        assert assert_same(cpp, "maxdis", points) == [0, [0, 0]]
        assert_same_stages(cpp, points, 0.0)


@pytest.mark.parametrize(("count", "value", "radius"), DRIFTING)
def test_the_original_crashes_on_identical_points_whose_mean_drifts(oracle, count, value, radius):
    with pytest.raises(Crash):
        oracle.call("getClass", np.full((count, 1), value), radius)


@pytest.mark.parametrize(("count", "value", "radius"), DRIFTING)
def test_identical_points_stay_one_group(reference, count, value, radius):
    points = np.array([[value]] * count + [[-value]])
    groups = assert_same_stages(reference, points, radius)[-1]
    assert sorted(map(sorted, groups)) == [list(range(count)), [count]]


@pytest.mark.parametrize("scale", [1e-145, 1e-30, 1e30, 1e149])
def test_magnitudes_whose_squares_float64_holds(cpp, scale):
    assert_same_stages(cpp, np.random.default_rng(0).random((300, 2)) * scale, 0.1 * scale)


def test_differences_whose_squares_are_subnormal(cpp):
    for seed in range(20):
        points = 1e-149 + 1e-160 * np.random.default_rng(seed).random((200, 1 + seed % 3))
        assert_same(cpp, "maxdis", points)
        assert_same_stages(cpp, points, 2e-161)


def test_a_split_hundreds_deep(cpp):
    points = 3.0 ** np.arange(-200, 200)[:, None]
    assert len(assert_same(cpp, "get2", points, 0.0)) == len(points)


@pytest.mark.parametrize("function", ["get2", "getClass"])
@pytest.mark.parametrize(("far", "radius"), [(1e-200, 1e-210), (1e200, 1e201)])
def test_magnitudes_whose_squares_overflow_or_vanish_are_refused(function, far, radius):
    with pytest.raises(ValueError, match=r"overflow|underflow|vanish"):
        call(function, [[0.0], [far]], radius)


@pytest.mark.parametrize("function", BETWEEN)
@pytest.mark.parametrize("radius", [-1, -1e-300, np.nan])
def test_a_bad_radius_is_named(function, radius):
    with pytest.raises(ValueError, match=r"stddis|radius"):
        call(function, POINTS, radius)


@pytest.mark.parametrize("function", [*BETWEEN, "getmid", "maxdis"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_coordinate_that_is_not_finite_is_named_with_its_row(function, value):
    points = POINTS.copy()
    points[2, 1] = value
    with pytest.raises(ValueError, match=r"row 2\b.*finite"):
        call(function, points)


@pytest.mark.parametrize("q", [[1.0], [1.0, 2.0, 3.0], [np.nan, 0.0], [np.inf, 0.0]])
def test_dis_refuses_a_point_that_does_not_match_or_is_not_finite(q):
    with pytest.raises(ValueError):
        experiment.dis([0.0, 0.0], q)


@pytest.mark.parametrize("bad", [[], [4], [-1], [2**32 + 2], [2, 2], [2, 0], [2.5], [[2, 3]]])
def test_bad_groups_are_refused(bad):
    good = [0, 1]
    for function, arguments in {
        "isSum": (good, bad),
        "pingClass": ([good, bad],),
        "add": (bad, 0),
        "openClass": ([good, bad], 0),
        "deepPingClass": ([bad, good],),
    }.items():
        with pytest.raises(ValueError):
            getattr(experiment, function)(POINTS, *arguments, 1.0)


@pytest.mark.parametrize("outside", [-1, 4, 2**32])
def test_a_row_or_index_out_of_range_is_refused(outside):
    with pytest.raises(ValueError):
        experiment.add(POINTS, [1], outside, 1.0)
    with pytest.raises(ValueError):
        experiment.openClass(POINTS, [[0], [1], [2], [3]], outside, 1.0)


def test_results_share_no_memory_with_arguments():
    groups = [np.array([0, 1], np.int32), np.array([3], np.intp)]
    for function in experiment.pingClass, experiment.deepPingClass:
        results = function(POINTS, groups, 0.5)
        assert len(results) == 2
        assert not any(np.shares_memory(a, b) for a in results for b in groups)
