"""Every function against the C++ programs, on thousands of seeded small inputs."""

import numpy as np
import pytest
from comparison import arbitrary_groups, assert_same, assert_same_stages, radii_on_the_edge

from shapes import SHAPES, radius_holding

pytestmark = pytest.mark.parametrize("shape", SHAPES)


def inputs(cpp, shape, count):
    """Half in 1 to 4 dimensions and half in 1 to 64, and different ones for each program."""
    for seed in range(count):
        rng = np.random.default_rng([SHAPES.index(shape), count, seed, *cpp.program.name.encode()])
        d = 1 + int(rng.integers(64 if seed % 2 else 4))
        points = shape(rng, int(rng.integers(2, 70)), d)
        radius = radius_holding(rng, points, rng.integers(1, 16)) * rng.choice([0.5, 0.75, 1])
        yield rng, points, float(radius)


def test_geometry(cpp, shape):
    for rng, points, _ in inputs(cpp, shape, 50):
        assert_same(cpp, "dis", *rng.choice(points, 2))
        assert_same(cpp, "getmid", points)
        assert_same(cpp, "maxdis", points)


def test_stages(cpp, shape):
    counts = [
        [len(groups) for groups in assert_same_stages(cpp, points, radius)]
        for _, points, radius in inputs(cpp, shape, 90)
    ]
    split, merged, dissolved = np.sum(counts, axis=0)
    assert split > merged > dissolved, "these inputs leave a stage with nothing to do"


def test_stages_when_a_group_ties_with_the_radius(cpp, shape):
    for rng, points, radius in inputs(cpp, shape, 14):
        widest = max(assert_same_stages(cpp, points, radius)[rng.integers(3)], key=len)
        for edge in radii_on_the_edge(cpp, points, widest):
            assert_same_stages(cpp, points, edge)


def test_stages_on_arbitrary_groups(cpp, shape):
    opened = set()
    for rng, points, radius in inputs(cpp, shape, 44):
        groups = arbitrary_groups(rng, points, rng.integers(1, len(points) + 1))
        assert_same(cpp, "pingClass", points, groups, radius)
        assert_same(cpp, "deepPingClass", points, groups, radius)
        index = int(rng.integers(len(groups)))
        opened.add(assert_same(cpp, "openClass", points, groups, index, radius) is not None)
    assert opened == {True, False}


def test_radius_tests_on_either_side_of_the_edge(cpp, shape):
    verdicts = set()
    for rng, points, _ in inputs(cpp, shape, 24):
        a, b = arbitrary_groups(rng, points, 2)
        for radius in radii_on_the_edge(cpp, points, [*b[::-1], *a]):
            verdicts.add(assert_same(cpp, "isSum", points, a, b, radius))
            assert_same(cpp, "pingClass", points, [a, b], radius)
        for radius in radii_on_the_edge(cpp, points, [b[0], *a]):
            assert_same(cpp, "add", points, a, b[0], radius)
            assert_same(cpp, "openClass", points, [a, b[:1]], 1, radius)
    assert verdicts == {True, False}
