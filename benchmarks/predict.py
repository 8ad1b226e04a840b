"""`Clustering.predict` beside SciPy's k-d tree and scikit-learn's blocked search.

    python benchmarks/predict.py [--workers N] [--columns D ...]

The peers get their best case: the tree is built before the clock starts. `first call` is kfree
with the building of its own index.
"""

import argparse
import dataclasses
import os
import time

import numpy as np
from scipy.spatial import cKDTree
from sklearn.metrics import pairwise_distances_argmin
from threadpoolctl import threadpool_limits

import kfree
from common import (
    Points,
    clumped,
    duration,
    embeddings,
    print_header,
    print_machine,
    print_row,
    timed,
    uniform,
)

BUDGET = 0.3
FEW_COLUMNS = 8
FEW = (10, 1000, 100_000, 1_000_000)
MANY = (10, 1000, 10_000)
CENTRES = {2: FEW, 3: FEW, 8: FEW[:3], 32: MANY, 384: MANY, 1536: MANY[:2]}


def with_centres(centres: Points) -> kfree.Clustering:
    """A result with no radius, so that every point has a nearest centre, as for the peers."""
    return dataclasses.replace(kfree.kmeans(centres[:1], 1), centers=centres)


def compare(shape: str, points: Points, k: int, workers: int) -> None:
    """The first k points are the centres, and the rest the queries."""
    centres, queries = points[:k], points[k:]
    time.sleep(BUDGET)  # the last peer's threads spin for a while
    first, _ = timed(lambda: with_centres(centres).predict(queries, workers=workers), BUDGET)
    result = with_centres(centres)
    result.predict(queries[:1])
    ours, labels = timed(lambda: result.predict(queries, workers=workers), BUDGET)
    if points.shape[1] <= FEW_COLUMNS:
        name, tree = "cKDTree", cKDTree(centres)
        theirs, expected = timed(lambda: tree.query(queries, workers=workers)[1], BUDGET)
    else:
        name = "scikit-learn"
        with threadpool_limits(workers):
            theirs, expected = timed(lambda: pairwise_distances_argmin(queries, centres), BUDGET)
    np.testing.assert_array_equal(labels, expected)
    sizes = [points.shape[1], f"{k:,}", f"{len(queries):,}"]
    times = [duration(first), duration(ours), name, duration(theirs), f"{theirs / ours:.1f}"]
    print_row([shape, *sizes, *times])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--columns", type=int, nargs="+", choices=CENTRES, default=CENTRES)
    options = parser.parse_args()
    print_machine()
    print_header(
        f"predict on {options.workers} threads",
        ["points", "d", "centres", "queries", "first call", "kfree", "peer", "its time", "ratio"],
    )
    for d in options.columns:
        n = 200_000 if d < FEW_COLUMNS else 10_000
        for shape in uniform, clumped if d <= FEW_COLUMNS else embeddings:
            for k in CENTRES[d]:
                compare(shape.__name__, shape(k + n, d), k, options.workers)


if __name__ == "__main__":
    main()
