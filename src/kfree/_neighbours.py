"""Lists of each group's nearest groups. They only guide the search, so they may miss some."""

import math

import numpy as np

from kfree._checks import Floats, Integers, largest_of
from kfree._core.base.rows import Rows
from kfree._core.base.team import Team
from kfree._core.port.measure import Measure
from kfree._core.search.lists_by_panels import Nearest
from kfree._core.search.lists_by_tree import nearest_in_tree

TREE_COLUMNS = 4  # in more dimensions, comparing panels beats a tree
ALL_PAIRS_UP_TO = 12_000  # groups; more are compared only with those in the cells nearest to them
CELL_SIZE = 400
PROBES = 12  # cells
HOSTS_AT_ONCE = 512  # their panels stay in the cache
PANEL = 16  # hosts; a task with fewer would take as long
LEAST_TASKS = 8  # so that few means keep several threads busy too
SAMPLE = 32  # means; they show the scale of the distances


def nearest_lists(means: Floats, width: int, reach: float, team: Team) -> Integers:
    """For each mean, up to `width` others within reach, nearest first, then -1s."""
    k, d = means.shape
    if d <= TREE_COLUMNS:
        return nearest_in_tree(means, width, reach, team)
    sample = means[:: 1 + k // SAMPLE]
    unit = min(reach, largest_of(sample - sample[0])) or 1.0
    if k <= ALL_PAIRS_UP_TO:
        return _among_all(means, means, width, reach, unit, team)

    cells = _nearest_cells(means, unit, team)
    nearest = Nearest(means, means, width, reach, unit, team)
    guests, guest_starts = _by_cell(cells[:, 0], cells.max() + 1)
    for probed in cells.T:
        hosts, host_starts = _by_cell(probed, len(guest_starts) - 1)
        nearest.meet(hosts, guests, _meetings(host_starts, guest_starts, HOSTS_AT_ONCE))
    return nearest.lists()


def _among_all(
    points: Floats, others: Floats, width: int, reach: float, unit: float, team: Team
) -> Integers:
    n, m = len(points), len(others)
    nearest = Nearest(points, others, width, reach, unit, team)
    at_once = min(HOSTS_AT_ONCE, PANEL * math.ceil(n / (PANEL * LEAST_TASKS)))
    meetings = _meetings(np.array([0, n]), np.array([0, m]), at_once)
    nearest.meet(np.arange(n, dtype=np.intc), np.arange(m, dtype=np.intc), meetings)
    return nearest.lists()


def _nearest_cells(means: Floats, unit: float, team: Team) -> Integers:
    """Each mean's nearest cells, from two rounds of k-means. Splitting left the means in runs."""
    size = max(CELL_SIZE, math.isqrt(len(means)))
    cells: Integers = np.arange(len(means), dtype=np.intc)[:, None] // size
    for width in 1, PROBES:
        _, labels = np.unique(cells[:, 0], return_inverse=True)
        measure = Measure(Rows(means), labels.astype(np.intc), labels.max() + 1, team)
        cells = _among_all(means, measure.find_centres(False), width, math.inf, unit, team)
    return cells


def _by_cell(cells: Integers, count: int) -> tuple[Integers, Integers]:
    """The points in the order of their cells, and where each cell starts. -1 is in none."""
    order = np.argsort(cells, kind="stable").astype(np.intc)
    return order, np.searchsorted(cells[order], np.arange(count + 1))


def _meetings(host_starts: Integers, guest_starts: Integers, at_once: int) -> Integers:
    """Each cell's hosts, so many at once, with its guests."""
    hosts, guests = host_starts.tolist(), guest_starts.tolist()
    rows = [
        (start, min(start + at_once, hosts[cell + 1]), guests[cell], guests[cell + 1])
        for cell in range(len(hosts) - 1)
        for start in range(hosts[cell], hosts[cell + 1], at_once)
    ]
    return np.array(rows, np.intc).reshape(-1, 4)
