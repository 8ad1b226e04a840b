"""The fastest other methods that keep a radius. Both use data points as centres.

Each takes Euclidean points and a radius, and returns the centres and every point's label.
"""

import numpy as np
from deeptime.clustering import RegularSpace
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import cKDTree

from common import Points

Labels = NDArray[np.intp]

# Above this many dimensions a matrix product finds neighbours sooner than a tree does.
TREE_DIMENSIONS = 8
BLOCK_ROWS = 512


def regular_space(points: Points, radius: float) -> tuple[Points, Labels]:
    """deeptime's leader clustering: a point far from every centre so far becomes one."""
    model = RegularSpace(dmin=radius, max_centers=len(points)).fit(points).fetch_model()
    return model.cluster_centers, model.transform(points)


def greedy_cover(points: Points, radius: float) -> tuple[Points, Labels]:
    """Greedy set cover: the point that covers the most uncovered points becomes a centre."""
    distinct, inverse = _distinct_rows(points)
    near = _neighbours(distinct, radius)
    starts, neighbours = near.indptr, near.indices
    gain = np.diff(starts)
    labels = np.full(len(distinct), -1)
    centres: list[int] = []
    # Gains only fall, so one sweep over the points of the highest gain uses that gain up.
    while (highest := gain.max()) > 1:
        for centre in np.flatnonzero(gain == highest).tolist():
            if gain[centre] == highest:
                ball = neighbours[starts[centre] : starts[centre + 1]]
                covered = ball[labels[ball] < 0]
                labels[covered] = len(centres)
                centres.append(centre)
                losers = [neighbours[starts[row] : starts[row + 1]] for row in covered.tolist()]
                np.subtract.at(gain, np.concatenate(losers), gain.dtype.type(1))
    alone = np.flatnonzero(labels < 0)
    labels[alone] = len(centres) + np.arange(len(alone))
    return distinct[centres + alone.tolist()], labels[inverse]


def _distinct_rows(points: Points) -> tuple[Points, Labels]:
    """As `np.unique(axis=0)`, but several times sooner, by comparing rows as bytes."""
    rows = np.ascontiguousarray(points).view(f"V{points[0].nbytes}").ravel()
    _, first, inverse = np.unique(rows, return_index=True, return_inverse=True)
    return points[first], inverse


def _neighbours(points: Points, radius: float) -> sparse.csr_array:
    """Which points are within the radius of each point, itself included."""
    n, d = points.shape
    if d <= TREE_DIMENSIONS:
        first, second = cKDTree(points).query_pairs(radius, output_type="ndarray").T
    else:
        first, second = _pairs_by_products(points, radius)
    own = np.arange(n)
    rows = np.concatenate([first, second, own], dtype=np.int32)
    columns = np.concatenate([second, first, own], dtype=np.int32)
    pairs = sparse.coo_array((np.ones(len(rows), bool), (rows, columns)), shape=(n, n))
    pairs.has_canonical_format = True  # No pair stands twice, so spare SciPy sorting them.
    return pairs.tocsr()


def _pairs_by_products(points: Points, radius: float) -> Labels:
    """Each pair within the radius once, from the upper triangle of the Gram matrix."""
    half_norms = np.einsum("ij,ij->i", points, points) / 2
    pairs = []
    for start in range(0, len(points), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        products = points[block] @ points[start:].T
        products -= half_norms[start:]
        within = products >= half_norms[block, None] - radius**2 / 2
        found = np.array(np.divmod(np.flatnonzero(within), within.shape[1])) + start
        pairs.append(found[:, found[0] < found[1]])
    return np.hstack(pairs)


PEERS = {"greedy_cover": greedy_cover, "deeptime": regular_space}
