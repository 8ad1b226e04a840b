"""Inputs large enough for the index, the bounds, the pruned farthest pair and the threads."""

import numpy as np
import pytest
from comparison import arbitrary_groups, assert_same, assert_same_stages, radii_on_the_edge

import shapes
from shapes import SHAPES, radius_holding


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "d"), [(2000, 1), (2000, 2), (1500, 3), (700, 9), (400, 64)])
def test_farthest_pair(cpp, shape, n, d):
    points = shape(np.random.default_rng(n + d), n, d)
    assert_same(cpp, "getmid", points)
    assert_same(cpp, "maxdis", points)


def test_farthest_pair_among_hundreds_of_exact_ties(cpp):
    corners = (np.arange(1024)[:, None] >> np.arange(10)) & 1
    whole_circle = np.array(
        [(x, y) for x in range(-1105, 1106) for y in [np.sqrt(1105**2 - x * x)] if y % 1 == 0]
    )
    for points in corners, np.tile(np.vstack([whole_circle, -whole_circle]), (8, 1)):
        for seed in range(3):
            assert_same(cpp, "maxdis", np.random.default_rng(seed).permutation(points) * 1.0)


def test_farthest_pair_among_thousands_of_repeats(cpp):
    for seed in range(3):
        assert_same(cpp, "maxdis", np.random.default_rng(seed).integers(2, size=(2500, 5)) * 0.1)


def test_farthest_pair_of_a_ring_large_enough_for_the_tree(cpp):
    assert_same(cpp, "maxdis", shapes.ring(np.random.default_rng(0), 16_400, 2))


@pytest.mark.parametrize(
    ("offset", "size"), [(0, 1), (2e-150, 1e-150), (2e-150, 1e-158), (2e-150, 3e-162), (0, 1e150)]
)
@pytest.mark.parametrize("d", [3, 40, 900])
def test_farthest_pair_that_float32_cannot_tell(cpp, offset, size, d):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        half = shapes.shell(rng, 50, d)
        points = np.vstack([half, -half]) * rng.uniform(1 - 1e-9, 1, (100, 1))
        assert_same(cpp, "maxdis", offset + size * rng.permutation(points))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("n", "d", "neighbours"), [(500, 1, 9), (1500, 2, 40), (900, 3, 30), (300, 12, 12)]
)
def test_stages(cpp, shape, n, d, neighbours):
    rng = np.random.default_rng(n + d)
    n = n // 4 if shape is shapes.many_scales else n  # most rows stay alone, which slows the C++
    points = shape(rng, n, d)
    assert_same_stages(cpp, points, radius_holding(rng, points, neighbours))


@pytest.mark.parametrize("shape", [shapes.uniform, shapes.grid, shapes.far_from_the_origin])
def test_hundreds_of_groups(cpp, shape):
    rng = np.random.default_rng(1)
    points = shape(rng, 1100, 2)
    split, merged, dissolved = assert_same_stages(cpp, points, radius_holding(rng, points, 4))
    assert len(split) > len(merged) > len(dissolved) > 200


@pytest.mark.parametrize(
    "shape", [shapes.uniform, shapes.lattice, shapes.far_from_the_origin, shapes.ring]
)
def test_groups_of_hundreds_that_tie_with_the_radius(cpp, shape):
    rng = np.random.default_rng(2)
    points = shape(rng, 1800, 2)
    largest = max(assert_same_stages(cpp, points, radius_holding(rng, points, 400))[-1], key=len)
    assert len(largest) > 200
    for radius in radii_on_the_edge(cpp, points, largest):
        assert_same(cpp, "getClass", points, radius)
        assert_same(cpp, "add", points, largest[1:], largest[0], radius)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "d", "count"), [(400, 2, 130), (1200, 3, 5), (150, 40, 30)])
def test_arbitrary_groups(cpp, shape, n, d, count):
    rng = np.random.default_rng(n + d)
    points = shape(rng, n, d)
    radius = radius_holding(rng, points, 2 * n // count)
    groups = arbitrary_groups(rng, points, count)
    assert_same(cpp, "pingClass", points, groups, radius)
    assert_same(cpp, "deepPingClass", points, groups, radius)
    for index in rng.integers(count, size=3):
        assert_same(cpp, "openClass", points, groups, index, radius)


@pytest.mark.parametrize(("shape", "n", "d"), [(shapes.uniform, 5000, 2), (shapes.sheet, 1000, 64)])
def test_the_whole_on_many_threads(cpp, shape, n, d):
    rng = np.random.default_rng(3)
    points = shape(rng, n, d)
    assert len(assert_same(cpp, "getClass", points, radius_holding(rng, points, 70))) > 10


def test_large_groups_whose_means_are_dragged_about(cpp):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        d = 1 + seed % 2
        sizes = rng.permutation([*rng.integers(200, 260, 3), *rng.integers(1, 30, 9)])
        blobs = [
            rng.uniform(-0.8, 0.8, d) + rng.uniform(0.1, 1) * rng.uniform(-1, 1, (size, d))
            for size in sizes
        ]
        points = np.vstack(blobs) / np.sqrt(d)
        groups = np.split(np.arange(len(points)), np.cumsum(sizes)[:-1])
        assert_same(cpp, "pingClass", points, groups, 1.0)
        assert_same(cpp, "deepPingClass", points, groups, 1.0)


def test_hundreds_of_candidates_for_every_point(cpp):
    # Pairs of opposite points far out: their means are within reach of all, but they take nothing.
    decoys = np.outer(np.outer(np.arange(1, 271), [10, -10]), np.eye(8)[0])
    for seed in range(6):
        scene = 1.6 * shapes.shell(np.random.default_rng(seed), 120, 8)
        groups = [*cpp.call("get2", scene, 1.0), *np.arange(120, 660).reshape(-1, 2)]
        assert_same(cpp, "deepPingClass", np.vstack([scene, decoys]), groups, 1.0)
