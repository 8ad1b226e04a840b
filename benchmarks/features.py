"""Every feature through every interface, beside its fastest peer or a stated baseline.

    python benchmarks/features.py [--only PART ...] [--rows N ...] [--columns D ...]

The inputs have 10, 10,000 and a million rows, in 1 to 1,536 columns. A cell has kfree's time, and
how many times as fast as the other that is. A peer is left out where it would take minutes or too
much memory. A million rows of 384 and 1,536 columns take an hour, so they run only if --columns
names them; they are float32, and the commands get them as .npy. The port against the original is
in port.py.
"""

import argparse
import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist, euclidean, pdist
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import pairwise_distances_argmin

import kfree
import peers
from common import (
    Case,
    Points,
    as_euclidean,
    clumped,
    duration,
    places,
    print_header,
    print_machine,
    print_row,
    timed,
)
from kfree import experiment
from kfree._checks import blocks
from kfree.estimator import KFree

ROWS = [10, 10_000, 1_000_000]
COLUMNS = [1, 2, 8, 32, 384, 1536]
SEED = 2718  # no other script uses it, so nothing was tuned to these points
BUDGET = 0.1
HUGE = 32_000_000  # numbers
MOST_COPIED = 10**9  # numbers; the copies that some methods make of more do not fit in 24 GB
QUADRATIC_ROWS = 10_000  # the most for a method that compares all pairs
INNER_COLUMNS = 8
NEIGHBOURS = 40
K = 100

Call = Callable[[], object]
Race = tuple[str, Call, str, Call | None]  # our name and call, then the peer's


@dataclass
class Input:
    """Clumps of n points in d columns."""

    n: int
    d: int

    @cached_property
    def points(self) -> Points:
        """As with real data, many columns hold a few dimensions and some noise."""
        inner = clumped(self.n, min(self.d, INNER_COLUMNS), SEED) - 0.5
        if self.d <= INNER_COLUMNS:
            return inner
        rng = np.random.default_rng(SEED)
        points = np.empty((self.n, self.d), np.float32 if self.is_huge else float)
        for block in blocks(self.n, self.d):
            points[block] = rng.normal(0, 0.02, points[block].shape)
        mixing = rng.normal(size=(INNER_COLUMNS, self.d))
        for block in blocks(self.n, self.d):
            points[block] += inner[block] @ mixing
        return points

    @property
    def is_huge(self) -> bool:
        return self.n * self.d > HUGE

    @property
    def may_be_copied(self) -> bool:
        return self.n * self.d <= MOST_COPIED

    @cached_property
    def radius(self) -> float:
        return typical_radius(self.points)

    @cached_property
    def result(self) -> kfree.Clustering:
        return kfree.cluster(self.points, self.radius, effort=0)

    @property
    def k(self) -> int:
        return min(K, self.n // 3)

    def fits(self, most_columns: int = peers.TREE_DIMENSIONS) -> bool:
        """Whether a method is in time that compares all pairs beyond so many columns."""
        return self.n <= QUADRATIC_ROWS or self.d <= most_columns


def typical_radius(points: Points) -> float:
    """Within it, the median point has NEIGHBOURS others, or a third of all if those are fewer."""
    rank = min(NEIGHBOURS, len(points) // 3)
    distances = np.hstack([cdist(points[:9], points[block]) for block in blocks(*points.shape)])
    return float(np.median(np.partition(distances, rank)[:, rank]))


def fastest_cover(points: Points, radius: float) -> Call | None:
    """Leader clustering compares each row with every centre, so it is only tried on few rows."""
    if len(points) > QUADRATIC_ROWS:
        in_time = points.shape[1] <= peers.TREE_DIMENSIONS
        return partial(peers.greedy_cover, points, radius) if in_time else None
    calls = [partial(peer, points, radius) for peer in peers.PEERS.values()]
    return min(calls, key=lambda call: timed(call, BUDGET)[0])


def cluster(data: Input) -> Iterator[Race]:
    peer = "the faster peer", fastest_cover(data.points, data.radius)
    call = partial(kfree.cluster, data.points, data.radius)
    yield "`cluster`, effort 0", partial(call, effort=0), *peer
    yield "`cluster`", call, *peer


def options(data: Input) -> Iterator[Race]:
    plain = partial(kfree.cluster, data.points, data.radius)
    weights = np.random.default_rng(SEED).lognormal(size=data.n)
    yield "weights", partial(plain, weights=weights), "no weights", plain
    capacity = np.median(data.result.sizes[data.result.labels])
    yield "capacity", partial(plain, capacity=capacity), "no capacity", plain
    spheres = {"cosine": data.points} if data.d > 1 else {}
    if data.d == 2:
        spheres["haversine"] = places(data.n, SEED)
    for metric, points in spheres.items():
        embedded, _ = as_euclidean(Case(metric, points, metric, 0))
        chord = typical_radius(embedded)
        radius = chord**2 / 2 if metric == "cosine" else chord * kfree.EARTH_RADIUS
        call = partial(kfree.cluster, points, radius, metric=metric)
        yield metric, call, "Euclidean on unit vectors", partial(kfree.cluster, embedded, chord)


def predict(data: Input) -> Iterator[Race]:
    centres, call = data.result.centers, partial(data.result.predict, data.points)
    if data.d <= peers.TREE_DIMENSIONS:
        query = partial(cKDTree(centres).query, data.points, distance_upper_bound=data.radius)
        search = partial(query, workers=-1 if data.n > 1000 else 1)
    else:
        search = partial(pairwise_distances_argmin, data.points, centres)
    yield "`predict`", call, "cKDTree or scikit-learn", search if data.fits() else None


def scan(data: Input) -> Iterator[Race]:
    radii: list[float] = []

    def call() -> None:  # it is timed first, so the baseline finds the radii there
        radii[:] = kfree.scan(data.points, effort=0).radii

    def each() -> list[kfree.Clustering]:
        return [kfree.cluster(data.points, radius, effort=0) for radius in radii]

    yield "`scan`, effort 0", call, "`cluster` at its radii", each


def kmeans(data: Input) -> Iterator[Race]:
    peer = "scikit-learn", partial(KMeans(data.k, n_init=1, random_state=0).fit, data.points)
    yield "`kmeans`", partial(kfree.kmeans, data.points, data.k), *peer
    if data.may_be_copied:
        tags = partial(experiment.k_means_clustering, data.points.T.copy(), data.k, seed=0)
        yield "`k_means_clustering`", tags, *peer


def articles(data: Input) -> Iterator[Race]:
    points, radius = data.points, data.radius
    generate = partial(experiment.get_random_points, data.n, data.d)
    yield "`get_random_points`", generate, "make_blobs", partial(make_blobs, data.n, data.d)
    pair = points[0], points[1]
    yield "`dis`", partial(experiment.dis, *pair), "SciPy", partial(euclidean, *pair)
    yield "`getmid`", partial(experiment.getmid, points), "NumPy", partial(points.mean, axis=0)
    if not data.fits(most_columns=3):  # the exact farthest pair cannot be pruned
        return
    all_pairs = (lambda: pdist(points).argmax()) if data.n**2 * data.d < 5e9 else None
    yield "`maxdis`", partial(experiment.maxdis, points), "pdist", all_pairs
    stages = partial(kfree.cluster, points, radius, effort=0)
    yield "`getClass`", partial(experiment.getClass, points, radius), "`cluster`, effort 0", stages


def estimator(data: Input) -> Iterator[Race]:
    model = KFree(data.radius, effort=0).fit(data.points)
    function = partial(kfree.cluster, data.points, data.radius, effort=0)
    yield "`KFree.fit`, effort 0", partial(model.fit, data.points), "`cluster`", function
    method = partial(data.result.predict, data.points)
    yield "`KFree.predict`", partial(model.predict, data.points), "`predict`", method


def as_png(draw: Callable[[Axes], object]) -> None:
    figure = Figure()
    draw(figure.add_subplot())
    figure.savefig(io.BytesIO(), format="png")


def plots(data: Input) -> Iterator[Race]:
    points, result = data.points, data.result
    ours = partial(as_png, lambda ax: kfree.plot.groups(points, result, ax))
    plain = partial(as_png, lambda ax: ax.scatter(*points.T[[0, -1]], s=1, c=result.labels))
    yield "`plot.groups`", ours, "scatter of two columns", plain
    if data.d == 1:  # a scan's picture does not depend on the columns
        curve = kfree.scan(points, effort=0)
        ours = partial(as_png, lambda ax: kfree.plot.scan(curve, ax))
        plain = partial(as_png, lambda ax: ax.loglog(curve.radii, curve.n_clusters))
        yield "`plot.scan`", ours, "loglog", plain


def python(*arguments: str) -> Call:
    return partial(subprocess.run, [sys.executable, *arguments], capture_output=True, check=True)


def commands(data: Input) -> Iterator[Race]:
    """The baseline is the script that a user would write with pandas and the same function."""
    r, k = data.radius, data.k
    scripts = {
        f"cluster -r {r} --effort 0": f"t.assign(cluster=kfree.cluster(t, {r}, effort=0).labels)",
        f"kmeans -k {k}": f"t.assign(cluster=kfree.kmeans(t, {k}).labels)",
        f"scan --radii {r} --effort 0": f"pd.Series(kfree.scan(t, [{r}], effort=0).n_clusters)",
    }
    with tempfile.TemporaryDirectory() as folder:
        suffix = "npy" if data.is_huge else "csv"
        source, target = (f"{folder}/{name}.{suffix}" for name in ("in", "out"))
        if data.is_huge:
            np.save(source, data.points)
            del data.points  # the command needs the memory
            read, write = "pd.DataFrame(np.load(source), copy=False)", "np.save(target, t)"
        else:
            pd.DataFrame(data.points.round(6)).add_prefix("c").to_csv(source, index=False)
            read, write = "pd.read_csv(source)", "t.to_csv(target, index=False)"
        start = f"import kfree, numpy as np, pandas as pd; source, target = {source!r}, {target!r}"
        for line, script in scripts.items():
            ours = python("-m", "kfree", *line.split(), source, "--columns", "c*", "-o", target)
            theirs = python("-c", f"{start}; t = {read}; t = {script}; {write}")
            yield f"`kfree {line.split()[0]}`", ours, "a pandas script", theirs
    if data.d == 1:
        numpy = python("-c", "import numpy")
        yield "`kfree experiment`", python("-m", "kfree", "experiment"), "`import numpy`", numpy


PARTS = {
    part.__name__: part
    for part in (cluster, options, predict, scan, kmeans, articles, estimator, plots, commands)
}


def race(part: str, data: Input) -> Iterator[tuple[tuple[str, str], str]]:
    """Each feature with what it stands beside, and its cell of the table."""
    seconds_of: dict[Call, float] = {}  # a peer may stand in several races
    for name, ours, peer, other in PARTS[part](data):
        theirs = other if data.may_be_copied else None
        for call in ours, theirs:
            if call is not None and call not in seconds_of:
                time.sleep(BUDGET)  # the threads of the last call spin for a while
                seconds_of[call], _ = timed(call, BUDGET)
        ratio = "" if theirs is None else f" ({two_digits(seconds_of[theirs] / seconds_of[ours])}×)"
        yield (name, peer), duration(seconds_of[ours]) + ratio


def two_digits(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"


def run(parts: list[str], n: int, columns: list[int]) -> None:
    print_header(f"{n:,} rows", ["feature", "beside", *(f"d = {d:,}" for d in columns)])
    inputs = [Input(n, d) for d in columns]
    for part in parts:
        cells = [dict(race(part, data)) for data in inputs]
        for row in dict.fromkeys(row for column in cells for row in column):
            print_row([*row, *(column.get(row, "") for column in cells)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    parser.add_argument("--rows", type=int, nargs="+", default=ROWS)
    parser.add_argument("--columns", type=int, nargs="+")
    args = parser.parse_args()
    print_machine()
    for n in args.rows:
        run(args.only, n, args.columns or [d for d in COLUMNS if not Input(n, d).is_huge])


if __name__ == "__main__":
    main()
