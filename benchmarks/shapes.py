"""How `getClass` and `cluster` scale, whether any radius or shape is a cliff, and small calls.

The part on scaling goes from n / 10 to 10 n points, and Ctrl-C interrupts calls on 10 n.
"""

import signal
import time
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from scipy.cluster.hierarchy import fclusterdata

import kfree
from common import (
    Points,
    clumped,
    duration,
    embeddings,
    print_header,
    print_row,
    radius_for,
    run_parts,
    sphere,
    timed,
    uniform,
)

# Each returns the number of groups.
METHODS: dict[str, Callable[[Points, float], int]] = {
    "getClass": lambda points, radius: len(kfree.experiment.getClass(points, radius)),
    "cluster": lambda points, radius: kfree.cluster(points, radius).n_clusters,
}
BUDGET = 0.5


def typical_seconds(call: Callable[[], object]) -> float:
    """The mean of repeats. Their best would favour short calls, which can dodge a noisy moment."""
    start, repeats = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < BUDGET:
        call()
        repeats += 1
    return elapsed / repeats


def scaling(n: int) -> None:
    sizes = [n // 10, n, n * 10]
    columns = ["function", "points", *(f"{size:,}" for size in sizes), "worst step of 10×"]
    print_header("Ten times the points at the same density", columns)
    for name, method in METHODS.items():
        for generate, d in (uniform, 2), (uniform, 3), (clumped, 2), (clumped, 3):
            calls = [partial(method, generate(size, d), radius_for(size, d)) for size in sizes]
            seconds = np.min([list(map(typical_seconds, calls)) for _ in range(3)], axis=0)
            step = max(seconds[1] / seconds[0], seconds[2] / seconds[1])
            shape = f"{generate.__name__} {d}-D"
            print_row([f"`{name}`", shape, *map(duration, seconds), f"{step:.1f}×"])


def against_uniform(title: str, n: int, inputs: Iterable[tuple[str, Points, float]]) -> None:
    """Each input's time as a multiple of that of uniform points in as many dimensions."""
    usual = {
        (name, d): timed(partial(method, uniform(n, d), radius_for(n, d)), BUDGET)[0]
        for name, method in METHODS.items()
        for d in (2, 3)
    }
    columns = [column for name in METHODS for column in (f"`{name}` groups", "time", "÷ uniform")]
    print_header(f"{title}, on {n:,} points", ["input", *columns])
    for label, points, radius in inputs:
        cells = [label]
        for name, method in METHODS.items():
            seconds, groups = timed(partial(method, points, radius), BUDGET)
            ratio = seconds / usual[name, points.shape[1]]
            cells += [f"{groups:,}", duration(seconds), f"{ratio:.2f}"]
        print_row(cells)


def radii(n: int) -> None:
    inputs = [
        (f"uniform {d}-D, radius {radius:.2g}", uniform(n, d), radius)
        for d, two_groups in ((2, 0.7), (3, 0.85))
        for radius in [0.0, *np.geomspace(radius_for(n, d) / 30, two_groups, 10).tolist()]
    ]
    against_uniform("From every point alone to two huge groups", n, inputs)


def shapes(n: int) -> None:
    side = round(n**0.5)
    grid = np.column_stack(np.divmod(np.arange(n), side)) / side
    line = uniform(n, 1) * [0.6, 0.8]
    inputs = [
        ("one point, repeated", np.ones((n, 2)), 0.0),
        ("each point 100 times", np.tile(uniform(n // 100), (100, 1)), radius_for(n)),
        ("each point 5 times", np.tile(uniform(n // 5), (5, 1)), radius_for(n)),
        ("grid", grid, radius_for(n)),
        ("line", line, 25 / n),
        ("line, sorted", np.sort(line, axis=0), 25 / n),
        ("ring", sphere(n, 2), 160 / n),
        ("ring, huge groups", sphere(n, 2), 0.9),
        ("sphere", sphere(n), 16 / n**0.5),
        ("sphere, huge groups", sphere(n), 0.95),
    ]
    against_uniform("Awkward shapes", n, inputs)


def small(_: int) -> None:
    points = np.array([[x, 0] for x in (0.4, 1, 2.5, 3.1, 1.5, 1.55, 2, 1.95)])
    calls = {name: partial(method, points, 0.6) for name, method in METHODS.items()}
    calls["fclusterdata"] = partial(fclusterdata, points, 1.2, "distance", method="complete")
    print_header("The eight points", ["function", "time"])
    for name, call in calls.items():
        print_row([f"`{name}`", duration(timed(call, BUDGET)[0])])


def seconds_to_stop(call: Callable[[], object], after: float) -> float | None:
    """How long the call goes on after an interrupt, or None if it has ended by then."""
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    due = time.perf_counter() + after
    try:
        signal.setitimer(signal.ITIMER_REAL, after)
        call()
        signal.setitimer(signal.ITIMER_REAL, 0)
    except KeyboardInterrupt:
        return time.perf_counter() - due
    return None


def ctrl_c(n: int) -> None:
    moments = [0.03, 0.1, 0.3, 1.0, 2.0]
    flat, rich = uniform(10 * n), embeddings(n)
    calls: dict[str, Callable[[], object]] = {
        "`maxdis`, embeddings": partial(kfree.experiment.maxdis, rich),
        "`getClass`, sphere": partial(kfree.experiment.getClass, sphere(10 * n), 0.01),
        "`cluster`, uniform": partial(kfree.cluster, flat, radius_for(10 * n), effort=3),
        "`cluster`, capacity": partial(kfree.cluster, flat, np.inf, capacity=1000),
        "`cluster`, embeddings": partial(kfree.cluster, rich, 0.18, metric="cosine"),
        "`cluster`, huge groups": partial(kfree.cluster, rich, 1.0, effort=3),
        "`scan`": partial(kfree.scan, flat),
        "`kmeans`, uniform": partial(kfree.kmeans, flat, n),
        "`kmeans`, embeddings": partial(kfree.kmeans, rich, n // 10),
        "`predict`": partial(kfree.cluster(rich[: n // 2], 0).predict, rich[n // 2 :]),
    }
    print_header("Time to stop after Ctrl-C", ["call", *(f"at {at:g} s" for at in moments)])
    for name, call in calls.items():
        waits = (seconds_to_stop(call, after) for after in moments)
        print_row([name, *("had ended" if wait is None else duration(wait) for wait in waits)])


if __name__ == "__main__":
    run_parts(__doc__, [scaling, radii, shapes, small, ctrl_c], n=100_000)
