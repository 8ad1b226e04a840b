"""The port against the original C++ program, built with -O2 on its real unordered_set.

The points are uniform in the unit square, about 40 to a group. The original is timed inside its
own process, around the function alone. The port is timed from Python, with its checks.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from common import Points, duration, print_header, print_row, radius_for, run_parts, timed, uniform
from kfree import experiment

sys.path.append(str(Path(__file__).parents[1] / "reference_cpp"))
import programs

COLUMNS = ["original", "port", "speed-up"]


@contextmanager
def original(*flags: str) -> Iterator[programs.Driver]:
    if not programs.LISTING.is_file():
        sys.exit(f"This benchmark {programs.HOW_TO_SUPPLY}")
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(programs.Driver(programs.build_oracle(Path(folder), *flags))) as driver,
    ):
        yield driver


def race(stock: programs.Driver, function: str, points: Points, *arguments: Any) -> list[str]:
    """The cells under COLUMNS for one call."""
    inside: list[float] = []

    def call_original() -> None:
        stock.call(function, points, *arguments)
        inside.append(stock.seconds())

    timed(call_original, 0.3)
    port, _ = timed(lambda: getattr(experiment, function)(points, *arguments), 0.3)
    ratio = min(inside) / port
    shown = f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.2g}×"
    return [duration(min(inside)), duration(port), shown]


def scaling(n: int) -> None:
    print_header("getClass", ["points", "groups", *COLUMNS])
    with original("-DSTOCK") as stock:
        for size in n // 8, n // 4, n // 2, n:
            points, radius = uniform(size), radius_for(size)
            groups = len(experiment.getClass(points, radius))
            print_row([f"{size:,}", groups, *race(stock, "getClass", points, radius)])


def functions(n: int) -> None:
    points, radius = uniform(n), radius_for(n)
    split = experiment.get2(points, radius)
    merged = experiment.pingClass(points, split, radius)
    # The functions on one or two groups get only their points, as the original's do.
    pair = points[np.concatenate(merged[:2])]
    a, b = np.split(np.arange(len(pair)), [len(merged[0])])
    calls: list[tuple[str, str, Points, tuple[Any, ...]]] = [
        ("dis", "two points", points[0], (points[1],)),
        ("getmid", f"{n:,} points", points, ()),
        ("maxdis", f"{n:,} points", points, ()),
        ("get2", f"{n:,} points", points, (radius,)),
        ("isSum", f"groups of {len(a)} and {len(b)}", pair, (a, b, radius)),
        ("pingClass", f"{len(split)} groups", points, (split, radius)),
        ("add", f"a group of {len(a)}", pair, (a, b[0], radius)),
        ("openClass", f"{len(merged)} groups", points, (merged, 0, radius)),
        ("deepPingClass", f"{len(merged)} groups", points, (merged, radius)),
    ]
    print_header("Each function", ["function", "input", *COLUMNS])
    with original("-DSTOCK") as stock:
        for function, size, rows, arguments in calls:
            print_row([f"`{function}`", size, *race(stock, function, rows, *arguments)])


def exactness(n: int) -> None:
    points, radius = uniform(n), radius_for(n)
    with original() as oracle:
        expected = oracle.call("getClass", points, radius)
    if [group.tolist() for group in experiment.getClass(points, radius)] != expected:
        sys.exit(f"On {n:,} points the port's groups are not the oracle's.")
    print(f"\nOn {n:,} points the port gives the oracle's {len(expected)} groups, in its order.")


if __name__ == "__main__":
    run_parts(__doc__, [scaling, functions, exactness], n=16_000)
