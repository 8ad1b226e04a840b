"""Holds the facade to a C++ program, bit for bit."""

import copy

import numpy as np

from instruction_sets import on_each_instruction_set
from kfree import experiment
from programs import Crash


def plain(value):
    """Arrays and tuples as lists, and NumPy's numbers as Python's."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def assert_same(cpp, function, points, *arguments):
    """The port answers as the C++ does, on each instruction set, and changes no argument."""
    expected = cpp.call(function, points, *arguments)
    points_before, arguments_before = np.array(points), copy.deepcopy(arguments)
    results = on_each_instruction_set(lambda: getattr(experiment, function)(points, *arguments))
    for instruction_set, result in results.items():
        assert plain(result) == expected, f"{function} on {instruction_set}"
        assert repr(plain(result)) == repr(expected), "a zero's sign or a number's type differs"
    assert np.array_equal(points, points_before)
    assert plain(arguments) == plain(arguments_before)
    return expected


def assert_same_stages(cpp, points, radius):
    """Each stage and the whole agree. Returns the groups after each stage."""
    try:
        split = assert_same(cpp, "get2", points, radius)
    except Crash:
        assert_crash_is_explained(cpp, points, radius)
        split = plain(experiment.get2(points, radius))
    else:
        assert_same(cpp, "getClass", points, radius)
    merged = assert_same(cpp, "pingClass", points, split, radius)
    return split, merged, assert_same(cpp, "deepPingClass", points, merged, radius)


def assert_crash_is_explained(cpp, points, radius):
    """The original dies on identical points whose rounded mean is beyond the radius."""
    groups = [points[group] for group in experiment.get2(points, radius)]
    too_wide = [rows for rows in groups if cpp.call("maxdis", rows)[0] > radius]
    assert too_wide
    assert all((rows == rows[0]).all() for rows in too_wide)


def radii_on_the_edge(cpp, points, group):
    """The least radius that the group fits, and the float below it."""
    mean = cpp.call("getmid", points[group])
    farthest = np.argsort(np.linalg.norm(points[group] - mean, axis=1))[-4:]
    reach = max(cpp.call("dis", point, mean) for point in points[group][farthest])
    return reach, float(np.nextafter(reach, 0))


def arbitrary_groups(rng, points, count):
    """Groups that no stage would make: cells around random rows, in any order, some rows in none.

    Many of them break the radius.
    """
    rows = rng.permutation(len(points))[: max(count, int(len(points) * rng.uniform(0.8, 1.1)))]
    seeds = points[rows[:count]]
    cell = np.array([np.linalg.norm(seeds - points[row], axis=1).argmin() for row in rows])
    cell[:count] = np.arange(count)
    return [rng.permutation(rows[cell == index]) for index in range(count)]
