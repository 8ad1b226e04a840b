"""The number of groups over a range of radii, to help choose one."""

import math
import sys
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kfree._checks import Floats, as_points, as_size
from kfree._cluster import cluster

N_RADII = 12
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
    probe = partial(cluster, points, metric=metric, effort=0, workers=workers)
    n_distinct = probe(0.0).n_clusters
    if n_distinct <= 1:
        return [0.0]
    result = probe(math.inf)
    smallest = largest = min(float(result.radii.max()) * ROUNDING_ROOM, sys.float_info.max / 2)
    if largest == 0:  # on a sphere, points that have no mean direction
        return [0.0]
    while result.n_clusters <= n_distinct / 2 and result.radii.max() / 2 > 0:
        # Halving the widest group, not the last radius, jumps the gap below a far outlier.
        smallest = min(smallest, result.radii.max()) / 2
        result = probe(smallest)
    return sorted({float(f"{radius:.2g}") for radius in np.geomspace(smallest, largest, N_RADII)})
