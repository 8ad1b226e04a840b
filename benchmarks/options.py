"""What the options of `cluster` cost: haversine, weights, capacity, and the estimator.

The part on capacity uses n / 20 points, because its peer takes long.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import kfree
from common import (
    Case,
    Points,
    as_euclidean,
    clumped,
    duration,
    places,
    print_header,
    print_row,
    radius_for,
    run_parts,
    timed,
    uniform,
)
from kfree.estimator import KFree


def haversine(n: int) -> None:
    columns = ["effort", "haversine", "groups", "Euclidean in 3-D", "groups", "ratio of times"]
    print_header(f"Haversine on {n:,} places", columns)
    case = Case("places", places(n), "haversine", 3e6 * radius_for(n))
    on_globe = partial(kfree.cluster, case.points, case.radius, metric=case.metric)
    in_space = partial(kfree.cluster, *as_euclidean(case))
    for effort in 0, 1:
        seconds, result = timed(partial(on_globe, effort=effort))
        plain_seconds, plain = timed(partial(in_space, effort=effort))
        cells = [duration(seconds), result.n_clusters, duration(plain_seconds), plain.n_clusters]
        print_row([effort, *cells, f"{seconds / plain_seconds:.2f}"])


def weights(n: int) -> None:
    print_header(f"Weights on {n:,} uniform points", ["weights", "groups", "time", "÷ none"])
    rng = np.random.default_rng(1)
    options: dict[str, dict[str, Any]] = {
        "none": {},
        "whole, 1 to 5": {"weights": rng.integers(1, 6, n)},
        "log-normal, a fifth 0": {"weights": rng.lognormal(0, 2, n) * (rng.random(n) > 0.2)},
        "none, capacity 45": {"capacity": 45},
        "whole, capacity 135": {"weights": rng.integers(1, 6, n), "capacity": 135},
    }
    call = partial(kfree.cluster, uniform(n), radius_for(n))
    runs = {name: timed(partial(call, **option)) for name, option in options.items()}
    for name, (seconds, result) in runs.items():
        print_row([name, result.n_clusters, duration(seconds), f"{seconds / runs['none'][0]:.2f}"])


def sum_of_squares(points: Points, labels: NDArray[Any]) -> float:
    groups = (points[labels == label] for label in np.unique(labels))
    return float(sum(((group - group.mean(axis=0)) ** 2).sum() for group in groups))


def capacity(n: int) -> None:
    from k_means_constrained import KMeansConstrained  # slow to import, and only needed here

    n //= 20
    columns = ["points", "capacity", "least groups", "groups", "time", "peer's time", "speed-up"]
    title = f"Only a capacity, on {n:,} points, against one start of k-means-constrained"
    print_header(title, [*columns, "sum of squares ÷ peer's"])
    for generate, limit in (uniform, 50), (uniform, 500), (clumped, 50), (clumped, 500):
        points, least = generate(n), -(-n // limit)
        seconds, result = timed(partial(kfree.cluster, points, np.inf, capacity=limit))
        peer = KMeansConstrained(least, size_max=limit, n_init=1, random_state=0)
        peer_seconds, peer_labels = timed(partial(peer.fit_predict, points))
        squares = sum_of_squares(points, result.labels) / sum_of_squares(points, peer_labels)
        times = [duration(seconds), duration(peer_seconds), f"{peer_seconds / seconds:.0f}×"]
        print_row([generate.__name__, limit, least, result.n_clusters, *times, f"{squares:.3f}"])


def estimator(n: int) -> None:
    print_header("The estimator", ["points", "`cluster`", "`KFree.fit`", "ratio"])
    for size in 10, n // 10, n:
        points, radius = uniform(size), radius_for(size)
        plain, _ = timed(partial(kfree.cluster, points, radius))
        fitted, _ = timed(partial(KFree(radius).fit, points))
        print_row([f"{size:,}", duration(plain), duration(fitted), f"{fitted / plain:.2f}"])


if __name__ == "__main__":
    run_parts(__doc__, [haversine, weights, capacity, estimator], n=100_000)
