"""`kfree.kmeans` beside scikit-learn and faiss, with the same threads on each side.

    python benchmarks/kmeans.py DATA_FOLDER [NAME ...] [-k K ...] [--only start|faiss|defaults]

Each ratio is the peer's time over ours.
"""

import argparse
import os
import signal
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean, mean

import faiss
import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

import kfree
from common import (
    Points,
    T,
    as_euclidean,
    duration,
    load_cases,
    print_header,
    print_machine,
    print_row,
    timed,
)

BUDGET = 0.2
REST = 0.1  # seconds; a library's threads spin for a while after a call, and slow the next one
FAISS_ROUNDS = 25  # its default. Bounds save least in the first rounds, so more would flatter us
SEEDS = 3

Outcome = tuple[list[object], dict[str, float]]  # cells, and the ratios that follow them


def rested(call: Callable[[], T], budget: float = BUDGET) -> tuple[float, T]:
    time.sleep(REST)
    return timed(call, budget)


def seconds_unless_over(limit: float, call: Callable[[], object]) -> float:
    """The call's time, but it is stopped at the limit."""

    def stop(*_: object) -> None:
        raise TimeoutError

    def limited() -> None:
        signal.setitimer(signal.ITIMER_REAL, limit)
        try:
            call()
            signal.setitimer(signal.ITIMER_REAL, 0)
        except TimeoutError:
            pass

    signal.signal(signal.SIGALRM, stop)
    return rested(limited)[0]


def random_rows(points: Points, k: int) -> Points:
    return np.random.default_rng(0).permutation(np.unique(points, axis=0))[:k]


def from_one_start(points: Points, k: int, workers: int) -> Outcome:
    """To convergence in float64, against the faster of scikit-learn's two algorithms."""
    init = random_rows(points, k)
    ours, result = rested(lambda: kfree.kmeans(points, k, init=init, workers=workers))
    peer = partial(KMeans, k, init=init, n_init=1, tol=0, max_iter=5000)
    lloyd, fitted = rested(lambda: peer(algorithm="lloyd").fit(points))
    theirs = min(lloyd, seconds_unless_over(lloyd, lambda: peer(algorithm="elkan").fit(points)))
    rounds = f"{result.n_iter} / {fitted.n_iter_}"
    return [rounds, duration(ours), duration(theirs)], {"ratio": theirs / ours}


def against_faiss(points: Points, k: int, workers: int) -> Outcome:
    """The same rounds on all the points, in float32."""
    singles, init = points.astype(np.float32), random_rows(points, k).astype(np.float32)
    fit = partial(kfree.kmeans, singles, k, init=init, workers=workers)
    rounds = fit(max_iter=FAISS_ROUNDS).n_iter
    everything = {"min_points_per_centroid": 1, "max_points_per_centroid": len(points)}
    peer = faiss.Kmeans(points.shape[1], k, niter=rounds, **everything)
    theirs, _ = rested(lambda: peer.train(singles, init_centroids=init))
    rounds = len(peer.iteration_stats)  # it may stop sooner
    ours, _ = rested(lambda: fit(max_iter=rounds))
    return [rounds, duration(ours), duration(theirs)], {"ratio": theirs / ours}


def by_default(points: Points, k: int, workers: int) -> Outcome:
    """Defaults against defaults, seeding included: the means over a few seeds."""
    fit = partial(kfree.kmeans, points, k, workers=workers)
    ours = [rested(partial(fit, seed=seed), BUDGET / SEEDS) for seed in range(SEEDS)]
    peers = [KMeans(k, random_state=seed) for seed in range(SEEDS)]
    theirs = [rested(partial(peer.fit, points), BUDGET / SEEDS) for peer in peers]
    our_time, their_time = (mean(run[0] for run in runs) for runs in (ours, theirs))
    inertia = sum(run[1].inertia for run in ours) / sum(peer.inertia_ for peer in peers)
    ratios = {"ratio": their_time / our_time, "inertia": inertia}
    return [duration(our_time), duration(their_time)], ratios


COMPARISONS = {
    "start": (from_one_start, ["rounds", "kfree", "scikit-learn", "ratio"]),
    "faiss": (against_faiss, ["rounds", "kfree", "faiss", "ratio"]),
    "defaults": (by_default, ["kfree", "scikit-learn", "ratio", "our inertia over theirs"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("-k", type=int, nargs="+", default=[8, 100, 1000])
    parser.add_argument("--only", nargs="+", choices=COMPARISONS, default=COMPARISONS)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    options = parser.parse_args()
    threadpool_limits(options.workers)
    cases = load_cases(options.data, options.names)
    print_machine()
    for name in options.only:
        compare, columns = COMPARISONS[name]
        print_header(str(compare.__doc__), ["set", "k", *columns])
        outcomes = []
        for case in cases:
            for k in options.k:
                cells, ratios = compare(as_euclidean(case)[0], k, options.workers)
                print_row([case.name, k, *cells, *(f"{ratio:.4g}" for ratio in ratios.values())])
                outcomes.append(ratios)
        for key in outcomes[0]:
            print(f"\nGeometric mean of {key}: {geometric_mean(o[key] for o in outcomes):.4g}")


if __name__ == "__main__":
    main()
