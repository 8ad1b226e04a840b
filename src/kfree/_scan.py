"""The number of groups over a range of radii, to help choose one."""

import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kfree._checks import Floats, as_points, as_size
from kfree._cluster import as_terms, check_rows, cluster, workload
from kfree._prepare import make_rule, prepare
from kfree._search import split_groups
from kfree._verify import verified
from kfree._workers import open_team

N_RADII = 12
MOST_SPLIT = 0.6  # groups for each distinct row; the later stages bring that to about a half
ROUNDING_ROOM = 1.06  # rounding to two digits takes off at most 5%


@dataclass(frozen=True, eq=False)
class Scan:
    """`n_clusters[i]` is the number of groups that `cluster` finds at `radii[i]`."""

    radii: NDArray[np.float64]
    n_clusters: NDArray[np.intp]
    metric: str


def scan(
    points: ArrayLike, radii: ArrayLike | None = None, *, progress: bool = False, **options: Any
) -> Scan:
    """Run `cluster` at each radius, with its `options`, and count the groups.

    The default is up to twelve round radii, evenly spaced on a log scale, from one that leaves
    about two distinct points to a group up to one that holds all the points.
    """
    points = as_points(points)
    metric = options.get("metric", "euclidean")
    if radii is None:
        radii = _choose_radii(points, metric, options.get("workers"))
    checked = [as_size(radius, "a radius") for radius in np.ravel(radii).tolist()]
    steps: Any = checked
    if progress:
        from tqdm.auto import tqdm  # `import kfree` loads only NumPy

        steps = tqdm(checked, desc="scanning", unit="radius", leave=False)
    counts = [cluster(points, radius, **options).n_clusters for radius in steps]
    return Scan(np.array(checked, np.float64), np.array(counts, np.intp), metric)


def _choose_radii(points: Floats, metric: str, workers: int | None) -> list[float]:
    if len(points) == 0:
        return [0.0]
    terms = as_terms(math.inf, metric, capacity=None, effort=0)
    check_rows(points, None, terms)
    with open_team(workers, workload(points)) as team:
        prepared = prepare(points, None, terms.metric, team, fold=True)

        def split(radius: float) -> tuple[int, float]:
            """How many groups splitting alone leaves, and the widest one's radius."""
            labels = split_groups(make_rule(prepared, radius, math.inf, team), team).labels()
            result = verified(prepared, labels, radius, math.inf, team)
            return result.n_clusters, float(result.radii.max())

        count, widest = split(math.inf)
        smallest = largest = min(widest * ROUNDING_ROOM, sys.float_info.max / 2)
        while count <= MOST_SPLIT * prepared.rows.n and widest / 2 > 0:
            # Halving the widest group, not the last radius, jumps the gap below a far outlier.
            smallest = min(smallest, widest) / 2
            count, widest = split(smallest)
    if largest == 0:  # identical points, or on a sphere those that have no mean direction
        return [0.0]
    return sorted({float(f"{radius:.2g}") for radius in np.geomspace(smallest, largest, N_RADII)})
