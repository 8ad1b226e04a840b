"""`maxdis`, and the farthest pair as a search of all pairs in order would find it."""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libcpp.vector cimport vector

from kfree._core.base.rows cimport BATCH
from kfree._core.base.tree cimport Tree
from kfree._core.port.geometry cimport dis, dis2, reach

cdef double DOUBT = 1e-9      # far more than the relative rounding of any distance
cdef double UNDERFLOW = 1e-150  # below this, squared distances lose their precision

cdef enum:
    FEW_RIVALS = 128    # comparing all their pairs is cheaper than building a tree
    TREE_COLUMNS = 12   # in more dimensions boxes prune nothing


def maxdis(Rows rows, Team team):
    cdef const int[::1] group = np.arange(rows.n, dtype=np.intc)
    cdef double[::1] mid = np.empty(rows.d)
    cdef Pair pair
    with nogil:
        largest = reach(rows, &group[0], rows.n, &mid[0])
        outermost = rows.farthest(&group[0], rows.n, &mid[0], INFINITY).row
        farthest_pair(rows, &group[0], rows.n, &mid[0], outermost, &pair, team, 0)
    return largest, (pair.first, pair.second)


cdef Pair far_pair(Rows rows, const int* group, int count, int outermost,
                   double* spare) noexcept nogil:
    """The member farthest from the mean, and the one farthest from that. Nearly the farthest."""
    return Pair(outermost, rows.farthest(group, count, rows.at(outermost, spare), INFINITY).row)


cdef int farthest_pair(Rows rows, const int* group, int count, const double* mean, int outermost,
                       Pair* out, Team team, int worker) except -1 nogil:
    """The first of the farthest pairs; the first member twice if all are identical."""
    cdef vector[double] spare = vector[double](3 * rows.d)
    cdef Pair guess = far_pair(rows, group, count, outermost, &spare[0])
    cdef const double* p = rows.at(guess.first, &spare[0])
    cdef const double* q = rows.at(guess.second, &spare[rows.d])
    cdef double length = dis(p, q, rows.d)
    cdef int j
    out[0] = Pair(group[0], group[0])
    if length == 0:
        return 0

    # Both ends of a pair at least as long as the guess lie far out, seen from any point.
    cdef double* middle = &spare[2 * rows.d]
    for j in range(rows.d):
        middle[j] = (p[j] + q[j]) / 2
    length = max(0.0, length * (1 - DOUBT) - UNDERFLOW)
    cdef vector[int] outer, rivals
    keep_outside(rows, group, count, mean, length - sqrt(rows.gap2(outermost, mean)), outer)
    cdef double reach2 = rows.farthest(outer.data(), outer.size(), middle, INFINITY).gap2
    keep_outside(rows, outer.data(), outer.size(), middle, length - sqrt(reach2), rivals)

    if rivals.size() > FEW_RIVALS and rows.d <= TREE_COLUMNS:
        with gil:
            return search_with_tree(rows, rivals, length, out, team, worker)
    return search(rows, rivals, length, None, out, team, worker)


cdef int keep_outside(Rows rows, const int* group, int count, const double* point, double least,
                      vector[int]& kept) except -1 nogil:
    cdef double least2 = least * least if least > 0 else 0
    cdef double far2[BATCH]
    cdef int chosen[BATCH]
    cdef Py_ssize_t start = 0, size, i, found
    while start < count:
        size, found = min(<Py_ssize_t>BATCH, count - start), 0
        rows.gaps2(group + start, size, point, far2)
        for i in range(size):
            chosen[found] = group[start + i]
            found += far2[i] >= least2
        kept.insert(kept.end(), &chosen[0], &chosen[0] + found)
        start += size
    return 0


cdef int search_with_tree(Rows rows, vector[int]& rivals, double length, Pair* out, Team team,
                          int worker) except -1:
    cdef Tree tree = Tree(rows.d)
    cdef vector[double] spare = vector[double](rows.d)
    cdef int row
    with nogil:
        for row in rivals:
            tree.add(row, rows.at(row, spare.data()))
        tree.build()
        return search(rows, rivals, length, tree, out, team, worker)


cdef int search(Rows rows, vector[int]& rivals, double length, Tree tree, Pair* out, Team team,
                int worker) except -1 nogil:
    """Find the first rival that ends a farthest pair, then its first partner."""
    cdef vector[double] spare = vector[double](2 * rows.d)
    cdef double best2 = length * length, best = sqrt(best2)
    cdef const double* p
    cdef size_t i, j
    for i in range(rivals.size()):
        p = rows.at(rivals[i], &spare[0])
        if tree is not None:
            best2 = tree.farthest(p, best2)
        else:
            for j in range(i + 1, rivals.size()):
                if rows.gap2(rivals[j], p) >= best2 * (1 - DOUBT) - UNDERFLOW * UNDERFLOW:
                    best2 = max(best2, dis2(p, rows.at(rivals[j], &spare[rows.d]), rows.d))
        if sqrt(best2) > best:  # the original compares roots, and two squares may share one
            best, out.first = sqrt(best2), rivals[i]
        team.poll(worker, rivals.size())

    p = rows.at(out.first, &spare[0])
    for j in range(rivals.size()):
        if dis(p, rows.at(rivals[j], &spare[rows.d]), rows.d) == best:
            out.second = rivals[j]
            break
    return 0
