"""Plain k-means, for when the number of groups is known."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kfree._checks import Floats, Integers, RowError, as_count, as_points, as_weights, largest_of
from kfree._core.base.rows import Rows
from kfree._core.base.team import Team
from kfree._core.kmeans.centres import Centres
from kfree._core.kmeans.frame import Frame
from kfree._core.kmeans.hamerly import Hamerly
from kfree._core.kmeans.lloyd import Lloyd
from kfree._core.kmeans.nearest import nearest
from kfree._core.kmeans.seeding import TRIALS, Seeding
from kfree._core.kmeans.yinyang import Yinyang
from kfree._core.port.measure import Measure
from kfree._result import Clustering
from kfree._workers import open_team

FEW_COLUMNS = 4  # up to here, most centres are too far from a cluster to matter to it
FEW_NUMBERS = 1024  # in all the centres: measuring to all is quicker than a bound for each band
CHEAPER = 100  # comparing a number with a centre takes this much less than clustering it
COMPARED_AT_ONCE = 256  # numbers, in the search for distinct rows


@dataclass(frozen=True, eq=False, repr=False)
class KMeansClustering(Clustering):
    """What `kmeans` returns. Its `radius` is None."""

    inertia: float  # the weighted sum of squared distances to the centres
    n_iter: int  # rounds; the last changed no label, unless it was round `max_iter`


def kmeans(
    points: ArrayLike,
    k: int,
    *,
    init: ArrayLike | None = None,
    seed: int | None = 0,
    max_iter: int = 5000,
    weights: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> KMeansClustering:
    """Exactly k groups by Lloyd's algorithm, run until no label changes.

    Args:
        points: (n, d) numbers, or (n,) for points on a line.
        k: from 1 to the number of distinct points.
        init: (k, d) starting centres, whose order the groups keep. By default the start is greedy
            k-means++, and group 0 is the heaviest.
        seed: for k-means++; None draws a new start each time.
        max_iter: the most rounds.
        weights: (n,) masses in the means. A row of weight 0 only joins its nearest centre.
        workers: the most threads; by default one for each core. The result is the same for any.
        progress: show a progress bar.
    """
    array = as_points(points)
    masses = as_weights(weights, len(array))
    k, max_iter = as_count(k, "k", 1), as_count(max_iter, "max_iter", 1)
    seed = None if seed is None else as_count(seed, "seed", 0)
    start = None if init is None else _as_init(init, k, array.shape[1])
    fitted, fitted_masses, weighty = _weighty_rows(array, masses, k)

    with open_team(workers, array.size * k // CHEAPER, progress) as team:
        rows = Rows(fitted, fitted_masses)
        frame = Frame(rows, max(largest_of(array), 0 if start is None else largest_of(start)))
        if start is None:
            team.begin("seeding")
            draws = np.random.default_rng(seed).random((k, TRIALS))
            start = fitted[Seeding(rows, frame, k, team).choose(draws)]
        centres = Centres(Rows(start), frame, team)
        bounds = Hamerly if rows.d <= FEW_COLUMNS or start.size <= FEW_NUMBERS else Yinyang
        lloyd = Lloyd(bounds(rows, centres, team))
        n_iter = _converge(lloyd, fitted, k, max_iter, team)

        labels = lloyd.labels()
        if len(fitted) < len(array):  # weightless rows join their nearest centres
            labels = np.asarray(nearest(centres, Rows(array), np.inf, team), np.intc)
            labels[weighty] = lloyd.labels()
        inertia = _inertia(lloyd.distances(), fitted_masses)
        means = centres.to_array()
        radii, representatives = Measure(Rows(array), labels, k, team).find_radii(means)

    sizes = np.bincount(labels, minlength=k)
    totals = (sizes if masses is None else np.bincount(labels, masses, k)).astype(float)
    order = np.argsort(-totals, kind="stable") if init is None else np.arange(k)
    return KMeansClustering(
        labels=np.argsort(order).take(labels),
        centers=means[order],
        radii=radii[order],
        sizes=sizes[order],
        weights=totals[order],
        representatives=representatives[order].astype(np.intp),
        metric="euclidean",
        radius=None,
        inertia=inertia,
        n_iter=n_iter,
    )


def _converge(lloyd: Lloyd, points: Floats, k: int, max_iter: int, team: Team) -> int:
    """Returns the number of rounds."""
    for n_iter in range(1, max_iter + 1):
        team.begin(f"round {n_iter}")
        if not lloyd.assign():
            break
        while lloyd.update():
            _fill_empty(lloyd, points, k)
    return n_iter


def _inertia(distances: Floats, masses: Floats | None) -> float:
    # The mass comes in first, since a square may be out of range where the product is not.
    with np.errstate(over="ignore"):
        return float(((distances if masses is None else distances * masses) * distances).sum())


def _fill_empty(lloyd: Lloyd, points: Floats, k: int) -> None:
    """Give empty clusters the distinct rows that are farthest from their centres."""
    labels, distances = lloyd.labels(), lloyd.distances()
    sizes = np.bincount(labels, minlength=k)
    empty = np.flatnonzero(sizes == 0)
    distances[sizes[labels] == 1] = 0
    # Sorting every row is slow, and needed only if the farthest repeat themselves.
    for nearest_taken in (np.partition(distances, -len(empty))[-len(empty)], 0):
        far = np.flatnonzero((distances >= nearest_taken) & (distances > 0))
        rows = _first_distinct(points, far[np.argsort(-distances[far], kind="stable")], len(empty))
        if len(rows) == len(empty):
            break
    # In the order of the rows, like all moves, so that no sum depends on how tasks are cut.
    for row, cluster in sorted(zip(rows, empty.tolist(), strict=False)):
        lloyd.give(row, cluster)


def _first_distinct(points: Floats, rows: Integers | range, count: int) -> list[int]:
    """The first so many of these rows that differ from each other, or all that do."""
    found: dict[bytes, int] = {}
    step = max(count, COMPARED_AT_ONCE // max(1, points.shape[1]))
    for start in range(0, len(rows), step):
        part = np.asarray(rows[start : start + step])
        values = points[part] + 0.0  # -0.0 becomes 0.0
        keys = values.view(f"V{values[0].nbytes}").ravel().tolist()
        found.update(zip(keys, part.tolist(), strict=True))
        if len(found) >= count:
            break
    return list(found.values())[:count]


def _as_init(init: ArrayLike, k: int, d: int) -> Floats:
    expected = f"init must be an array of centres of the shape ({k}, {d})"
    if isinstance(init, str):
        raise ValueError(f"{expected}, or None for k-means++, not {init!r}")
    try:
        start = as_points(init)
    except RowError as error:
        raise ValueError(f"init, {error}") from None
    except ValueError as error:
        raise ValueError(f"{expected}: {error}") from None
    if start.shape != (k, d):
        raise ValueError(f"{expected}, not {np.shape(init)}")
    return start


def _weighty_rows(
    points: Floats, masses: Floats | None, k: int
) -> tuple[Floats, Floats | None, NDArray[np.bool_] | slice]:
    """The rows that move the means, their weights, and where they are."""
    where: NDArray[np.bool_] | slice = slice(None)
    kind = "points"
    if masses is not None and not masses.all():
        where, kind = masses > 0, "points with weight"
        points, masses = points[where], masses[where]
    distinct = len(_first_distinct(points, range(len(points)), k))
    if distinct < k:
        raise ValueError(f"k must be at most the number of distinct {kind}, {distinct}, not {k}")
    return points, masses, where
