"""What the benchmarks share: timing, tables, data sets and generated points."""

import argparse
import csv
import os
import platform
import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
T = TypeVar("T")

EARTH_RADIUS = 6_371_008.8
CLUMP_SIZE = 1000


def timed(call: Callable[[], T], budget: float = 1.0) -> tuple[float, T]:
    """The least seconds that `call` takes, repeated for about `budget` seconds, and its result."""
    deadline = time.perf_counter() + budget
    best = float("inf")
    while True:
        start = time.perf_counter()
        result = call()
        end = time.perf_counter()
        best = min(best, end - start)
        if end + best > deadline:
            return best, result


def memory(field: str = "VmHWM") -> int:
    """Bytes from Linux's account of this process; by default, the peak of those resident."""
    (kilobytes,) = re.findall(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024


def with_peak_memory(call: Callable[[], T]) -> tuple[int, T]:
    """The most bytes that `call` adds to this process, and its result.

    Memory that was freed earlier may be used again unseen, so it is best run in a new process.
    """
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = memory("VmRSS")
    result = call()
    return memory() - before, result


def duration(seconds: float) -> str:
    """Seconds to three digits, in the unit that suits them."""
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size * 0.9995:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def print_row(cells: Iterable[object]) -> None:
    """One row of a Markdown table, shown at once because the next may take long."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(title: str, columns: Sequence[str]) -> None:
    """A Markdown heading and the head of a table."""
    print(f"\n### {title}\n")
    print_row(columns)
    print_row("---" for _ in columns)


def print_machine() -> None:
    """What the figures that follow were measured on."""
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, NumPy {np.__version__}"
    )


def run_parts(description: str | None, parts: Sequence[Callable[[int], None]], n: int) -> None:
    """The command line of a benchmark whose parts each take a number of points."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="+", choices=by_name, default=by_name, help="parts to run")
    parser.add_argument("-n", type=int, default=n, help=f"number of points (default: {n:,})")
    arguments = parser.parse_args()
    print_machine()
    for name in arguments.only:
        by_name[name](arguments.n)


@dataclass(frozen=True)
class Case:
    """A data set with the metric and radius to cluster it by."""

    name: str
    points: Points
    metric: str
    radius: float


def read_tsv(path: Path) -> list[dict[str, str]]:
    """The rows of a tab-separated file with a header."""
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def load_cases(folder: Path, names: Sequence[str] = ()) -> list[Case]:
    """The named sets of a data folder, or all of them.

    The folder holds `cases.tsv`, with the columns name, metric and radius, and for each of its
    rows `NAME.npz` with the array `points`.
    """
    rows = {row["name"]: row for row in read_tsv(folder / "cases.tsv")}
    return [
        Case(
            name,
            np.load(folder / f"{name}.npz")["points"].astype(np.float64),
            rows[name]["metric"],
            float(rows[name]["radius"]),
        )
        for name in names or rows
    ]


def uniform(n: int, d: int = 2, seed: int = 0) -> Points:
    """Uniform in the unit cube."""
    return np.random.default_rng(seed).random((n, d))


def clumped(n: int, d: int = 2, seed: int = 0) -> Points:
    """Gaussian clumps in the unit cube. More points bring more clumps, not denser ones."""
    rng = np.random.default_rng(seed)
    centres = rng.random((max(1, n // CLUMP_SIZE), d))
    spread = 0.15 * len(centres) ** (-1 / d)
    return centres[rng.integers(len(centres), size=n)] + rng.normal(0, spread, (n, d))


def unit_rows(points: Points) -> Points:
    """Each row scaled to length 1."""
    return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True))


def sphere(n: int, d: int = 3, seed: int = 0) -> Points:
    """Uniform on the surface of the unit sphere: a ring, if `d` is 2."""
    return unit_rows(np.random.default_rng(seed).normal(size=(n, d)))


def embeddings(n: int, d: int = 384, seed: int = 0) -> Points:
    """Unit rows around topics, a hundred to a topic, some topics tighter than others."""
    rng = np.random.default_rng(seed)
    topics = unit_rows(rng.normal(size=(max(1, n // 100), d)))
    spread = rng.uniform(0.3, 0.8, (len(topics), 1))
    topic = rng.integers(len(topics), size=n)
    return unit_rows(topics[topic] + spread[topic] * unit_rows(rng.normal(size=(n, d))))


def places(n: int, seed: int = 0) -> Points:
    """Clumps of latitude and longitude, in degrees, over a continent."""
    return np.asarray(clumped(n, 2, seed) * [25.0, 50.0] + [35.0, -10.0])


def on_unit_sphere(lat_lon: Points) -> Points:
    """Latitude and longitude in degrees as 3-D unit vectors."""
    lat, lon = np.radians(lat_lon).T
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def radius_for(n: int, d: int = 2) -> float:
    """The radius at which the three stages put about 40 of `n` uniform points in a group."""
    return {2: 4.7, 3: 3.05}[d] * float(n ** (-1 / d))


def as_euclidean(case: Case) -> tuple[Points, float]:
    """The points and radius for a method that knows only straight lines: a sphere and a chord."""
    if case.metric == "haversine":
        return on_unit_sphere(case.points), float(2 * np.sin(case.radius / EARTH_RADIUS / 2))
    if case.metric == "cosine":
        return unit_rows(case.points), float(np.sqrt(2 * case.radius))
    return case.points, case.radius
