"""Tens of millions of points on one machine, and Dask.

Each part takes long at its full size, so run them one at a time: docs/scale.md has the commands.
Memory is read from /proc, so it needs Linux. The part `parts` also reads the data sets in the
folder that the variable KFREE_DATA names, if it is set.
"""

import logging
import multiprocessing
import os
import signal
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray

import kfree
from common import (
    Case,
    clumped,
    duration,
    load_cases,
    memory,
    places,
    print_header,
    print_row,
    radius_for,
    run_parts,
    timed,
    uniform,
    unit_rows,
    with_peak_memory,
)
from kfree import _neighbours
from shapes import seconds_to_stop

Input = tuple[NDArray[Any], float, dict[str, Any]]  # points, radius and options

COLUMNS = 384
TOPIC_ROWS = 200
TOPIC_DIMENSIONS = 48  # of the space that the topics lie in
LOCAL_DIMENSIONS = 12  # of the spread within one topic
COSINE_RADIUS = 0.18


def topics(n: int) -> NDArray[np.float32]:
    """Rows like sentence embeddings: each topic spreads in a few directions, with a little noise.

    More rows bring more topics, not denser ones.
    """
    rng = np.random.default_rng(0)
    axes = unit_rows(rng.normal(size=(TOPIC_DIMENSIONS, COLUMNS)))
    directions = unit_rows(rng.normal(size=(4 * COLUMNS, COLUMNS)))
    points = np.empty((n, COLUMNS), np.float32)
    for rows in np.array_split(rng.permutation(n), max(1, n // TOPIC_ROWS)):
        centre = unit_rows(rng.normal(size=(1, TOPIC_DIMENSIONS)) @ axes)
        own = directions[rng.integers(len(directions), size=LOCAL_DIMENSIONS)]
        spread = rng.uniform(0.5, 1.0) / LOCAL_DIMENSIONS**0.5
        offsets = rng.normal(0, spread, (len(rows), LOCAL_DIMENSIONS)) @ own
        noise = (rng.random((len(rows), COLUMNS)) - 0.5) * 0.04
        points[rows] = unit_rows(centre + offsets + noise)
    return points


def evenly(generate: Callable[[int, int], NDArray[Any]], d: int, n: int) -> Input:
    return generate(n, d), radius_for(n, d), {}


def embedded(n: int) -> Input:
    return topics(n), COSINE_RADIUS, {"metric": "cosine"}


def hot_spot(n: int) -> Input:
    points = uniform(n)
    points[n // 10 :] = 0.5 + (points[n // 10 :] - 0.5) * 3 * radius_for(n)
    return points, radius_for(n), {}


def outlier(n: int) -> Input:
    points = uniform(n)
    points[0] = 1e15
    return points, radius_for(n), {}


def duplicates(n: int) -> Input:
    points = uniform(n)
    points[n // 100 :] = 0.5
    return points, radius_for(n), {}


def mapped(n: int) -> Input:
    with tempfile.TemporaryFile() as file:
        uniform(n).tofile(file)
        file.flush()
        points = np.memmap(file, np.float64, "r", shape=(n, 2))
    points.sum()  # its pages count as resident once read, and they are the input
    return points, radius_for(n), {}


SHAPES: dict[str, Callable[[int], Input]] = {
    "uniform": partial(evenly, uniform, 2),
    "memory-mapped": mapped,
    "hot spot with 90% of the points": hot_spot,
    "far outlier": outlier,
    "99% duplicates": duplicates,
    "every point alone": lambda n: (uniform(n), radius_for(n) / 1e5, {}),
    "every point alone, 3-D": lambda n: (uniform(n, 3), 0, {}),
    "every point alone, on the globe": lambda n: (places(n), 0, {"metric": "haversine"}),
    "two points to a group": lambda n: (uniform(n), radius_for(n) / 9, {}),
    "2,000 points to a group": lambda n: (uniform(n), radius_for(n) * 6, {}),
    "a few huge groups": lambda n: (uniform(n), 0.34, {}),
    "weights": lambda n: (uniform(n), radius_for(n), {"weights": uniform(n, 1, seed=1)[:, 0]}),
    "capacity 100, no radius": lambda n: (uniform(n), np.inf, {"capacity": 100}),
}
GROWING: dict[str, Callable[[int], Input]] = {
    "uniform_2d": partial(evenly, uniform, 2),
    "clumped_2d": partial(evenly, clumped, 2),
    "uniform_3d": partial(evenly, uniform, 3),
    "clumped_3d": partial(evenly, clumped, 3),
    "embeddings": embedded,
}
INPUTS = SHAPES | GROWING


class Run(NamedTuple):
    groups: int
    seconds: float
    extra_bytes: int  # at the peak, beyond the input and the result
    input_bytes: int


def run_here(name: str, n: int) -> Run:
    points, radius, options = INPUTS[name](n)
    call = partial(kfree.cluster, points, radius, **options)
    peak, (seconds, result) = with_peak_memory(partial(timed, call, 0))
    kept = sum(getattr(field, "nbytes", 0) for field in vars(result).values())
    return Run(result.n_clusters, seconds, peak - kept, points.nbytes)


def run(name: str, n: int) -> Run:
    """One call, the first of a new process, so that neither its time nor its peak gets any help."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(run_here, name, n).result()


def growth(name: str, n: int) -> None:
    """Every size is timed alike, by the mean of single calls.

    Larger sizes run between smaller ones, so that a drift in the machine's speed cancels out.
    """
    small, middle = n // 100, n // 10
    runs = defaultdict(list)
    for size in small, small, middle, small, n, small, middle, small, small:
        runs[size].append(run(name, size))

    columns = ["points", "groups", "time", "÷ row above", "extra bytes a point", "÷ input"]
    print_header(name, columns)
    last = None
    for size, these in runs.items():
        seconds = fmean(this.seconds for this in these)
        most = max(these, key=lambda this: this.extra_bytes)
        step = f"{seconds / last:.1f}" if last else ""
        extra = f"{most.extra_bytes / size:,.0f}", f"{most.extra_bytes / most.input_bytes:.2f}"
        print_row([f"{size:,}", f"{most.groups:,}", duration(seconds), step, *extra])
        last = seconds


def growth_of(name: str) -> Callable[[int], None]:
    def part(n: int) -> None:
        growth(name, n)

    part.__name__ = name
    return part


def shapes(n: int) -> None:
    print_header(f"Shapes, on {n:,} points", ["input", "groups", "time", "extra bytes a point"])
    for name in SHAPES:
        this = run(name, n)
        print_row([name, f"{this.groups:,}", duration(this.seconds), round(this.extra_bytes / n)])


def exact_neighbours(n: int) -> None:
    points, radius, options = embedded(n)
    print_header(f"Neighbour lists for {n:,} embeddings", ["lists", "groups", "time"])
    for name, most_groups in ("exact", n), ("approximate", _neighbours.ALL_PAIRS_UP_TO):
        with patch.object(_neighbours, "ALL_PAIRS_UP_TO", most_groups):
            seconds, result = timed(partial(kfree.cluster, points, radius, **options), 0)
        print_row([name, f"{result.n_clusters:,}", duration(seconds)])


def ctrl_c(n: int) -> None:
    """The longest that one call would keep Ctrl-C waiting, and how long it then takes to stop."""
    call = partial(kfree.cluster, uniform(n), radius_for(n))
    heard = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: heard.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    call()
    signal.setitimer(signal.ITIMER_REAL, 0)
    wait = seconds_to_stop(call, min(4, (heard[-1] - heard[0]) / 2))
    print_header(f"Ctrl-C on {n:,} points", ["longest deaf spell", "time to stop while searching"])
    print_row([duration(np.diff(heard).max()), "had ended" if wait is None else duration(wait)])


def parts(n: int) -> None:
    import dask.array as da

    folder = os.environ.get("KFREE_DATA")
    cases = load_cases(Path(folder)) if folder else []
    cases.append(Case("generated embeddings", topics(n).astype(float), "cosine", COSINE_RADIUS))
    print_header("Groups with 16 parts", ["set", "shape", "one machine", "Dask", "difference"])
    for case in cases:
        one = kfree.cluster(case.points, case.radius, metric=case.metric).n_clusters
        chunked = da.from_array(case.points, chunks=(len(case.points) // 8 + 1, -1))
        many = kfree.distributed.cluster(chunked, case.radius, metric=case.metric, parts=16)
        shape = "{:,} × {}".format(*case.points.shape)
        counts = f"{one:,}", f"{many.n_clusters:,}", f"{many.n_clusters / one - 1:+.1%}"
        print_row([case.name, shape, *counts])


def workers(n: int) -> None:
    import dask.array as da
    from distributed import Client, LocalCluster

    def call(size: int) -> int:
        points = da.random.default_rng(0).random((size, 2), chunks=(size // 16 + 1, 2))
        result = kfree.distributed.cluster(points, radius_for(size))
        return int(result.labels.max().compute()) + 1

    columns = ["workers", "groups", "time", "peak memory of a worker"]
    print_header(f"One-thread workers on {n:,} uniform 2-D points", columns)
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    no_dashboard = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    for count in 1, 2, 2, 1:  # in turns, since a machine's speed drifts
        with (
            LocalCluster(
                n_workers=count, scheduler_kwargs=no_dashboard, silence_logs=logging.ERROR, **local
            ) as cluster,
            Client(cluster) as client,
        ):
            call(200_000)  # the workers import what they need
            seconds, groups = timed(partial(call, n), 0)
            peak = max(client.run(memory).values())
        print_row([count, f"{groups:,}", duration(seconds), f"{peak / 1e6:.0f} MB"])


if __name__ == "__main__":
    others = [shapes, exact_neighbours, ctrl_c, parts, workers]
    run_parts(__doc__, [*map(growth_of, GROWING), *others], n=100_000)
