"""Seeded point sets of awkward shapes. Each takes a generator, n and d."""

import numpy as np


def uniform(rng, n, d):
    return rng.random((n, d))


def clumps(rng, n, d):
    """Blobs whose spreads differ a hundredfold."""
    count = rng.integers(1, 12)
    clump = rng.integers(count, size=n)
    spread = 10 ** rng.uniform(-3, -1, (count, 1))
    return rng.normal(size=(count, d))[clump] + spread[clump] * rng.normal(size=(n, d))


def grid(rng, n, d):
    """Full of exact ties; at a step of 0.1, of ties that rounding breaks by an ulp."""
    side = max(2, round(n ** (1 / d)))
    return rng.integers(side, size=(n, d)) * rng.choice([1.0, 0.1, 1 / 3])


def lattice(rng, n, d):
    """Every node of a grid once, in order."""
    axes = min(d, 3)
    side = int(np.ceil(n ** (1 / axes)))
    points = np.zeros((n, d))
    points[:, :axes] = np.transpose(np.unravel_index(np.arange(n), (side,) * axes))
    return points * rng.choice([1.0, 0.1])


def duplicates(rng, n, d):
    distinct = rng.normal(size=(max(2, n // 3), d))
    return distinct[rng.integers(len(distinct), size=n)]


def far_from_the_origin(rng, n, d):
    """The spread is down to some fifty ulps, so the mean's rounding rivals the radius."""
    offset = 10 ** rng.uniform(3, 17)
    return offset * (rng.choice([-1, 1], d) + 10 ** rng.uniform(-14, -8) * rng.random((n, d)))


def ring(rng, n, d):
    """A regular polygon: every point has a rival for the farthest pair."""
    angle = 2 * np.pi * rng.permutation(n) / n
    points = np.zeros((n, d))
    points[:, :2] = np.column_stack([np.cos(angle), np.sin(angle)])[:, :d]
    return points


def shell(rng, n, d):
    points = rng.normal(size=(n, d))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def line(rng, n, d):
    return np.outer(np.sort(rng.random(n)), rng.normal(size=d))


def sheet(rng, n, d):
    """A plane at a slant, so that groups merge and dissolve even in many dimensions."""
    return rng.random((n, 2)) @ rng.normal(size=(2, d))


def many_scales(rng, n, d):
    """Each split peels off a few points, so the recursion runs deep."""
    return rng.normal(size=(n, d)) * 2.0 ** rng.uniform(-30, 30, (n, 1))


SHAPES = [
    uniform,
    clumps,
    grid,
    lattice,
    duplicates,
    far_from_the_origin,
    ring,
    shell,
    line,
    sheet,
    many_scales,
]


def radius_holding(rng, points, count):
    """A radius within which a typical point has about `count` others; often an actual distance."""
    sample = points[rng.integers(len(points), size=5)]
    distances = np.sort(np.linalg.norm(points - sample[:, None], axis=2))
    return float(np.median(distances[:, min(count, len(points) - 1)]))
