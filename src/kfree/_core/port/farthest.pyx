"""`maxdis`, and the farthest pair as a search of all pairs in order would find it."""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libcpp.vector cimport vector

from kfree._core.base.rows cimport BATCH, DOUBT, UNDERFLOW
from kfree._core.base.tree cimport PRUNED_COLUMNS, Tree
from kfree._core.port.geometry cimport dis, dis2, reach

cdef enum:
    FEW_RIVALS = 128  # comparing all their pairs is cheaper than building a tree
    AT_ONCE = 32      # rivals that stay in the cache while they meet all the others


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

    cdef vector[double] longest2 = vector[double](rivals.size())
    if rivals.size() > FEW_RIVALS and rows.d <= PRUNED_COLUMNS:
        with gil:
            measure_by_tree(rows, rivals, length * length, longest2.data(), team, worker)
    else:
        measure_all_pairs(rows, rivals, length * length, longest2.data(), team, worker)
    out[0] = first_longest(rows, rivals, longest2.data(), spare.data())
    return 0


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


# Both ways to measure give, for each rival, the longest pair that it starts. Where that is shorter
# than a pair already seen, any value up to the latter's will do.

cdef int measure_by_tree(Rows rows, vector[int]& rivals, double best2, double* longest2, Team team,
                         int worker) except -1:
    cdef Tree tree = Tree(rows.d)
    cdef vector[double] spare = vector[double](rows.d)
    cdef size_t i
    with nogil:
        for i in range(rivals.size()):
            tree.add(rivals[i], rows.at(rivals[i], spare.data()))
        tree.build()
        for i in range(rivals.size()):
            longest2[i] = best2 = tree.farthest(rows.at(rivals[i], spare.data()), best2)
            team.poll(worker, rivals.size())
    return 0


cdef int measure_all_pairs(Rows rows, vector[int]& rivals, double best2, double* longest2,
                           Team team, int worker) except -1 nogil:
    cdef vector[double] spare = vector[double](2 * rows.d)
    cdef double rough2[AT_ONCE]
    cdef double exact2
    cdef const double* q
    cdef Py_ssize_t i, j, size, start = 0, count = rivals.size()
    while start < count:
        for j in range(start + 1, count):
            q, size = rows.at(rivals[j], &spare[0]), min(<Py_ssize_t>AT_ONCE, j - start)
            rows.gaps2(&rivals[start], size, q, rough2)
            for i in range(start, start + size):
                if rough2[i - start] >= best2 * (1 - DOUBT) - UNDERFLOW * UNDERFLOW:
                    exact2 = dis2(rows.at(rivals[i], &spare[rows.d]), q, rows.d)
                    longest2[i], best2 = max(longest2[i], exact2), max(best2, exact2)
            team.poll(worker, size * rows.d)
        start += AT_ONCE
    return 0


cdef Pair first_longest(Rows rows, vector[int]& rivals, const double* longest2,
                        double* spare) noexcept nogil:
    """The original compares roots, and two squares may share one."""
    cdef size_t i, first = 0, second = 0
    for i in range(rivals.size()):
        if sqrt(longest2[i]) > sqrt(longest2[first]):
            first = i
    cdef const double* p = rows.at(rivals[first], spare)
    while dis(p, rows.at(rivals[second], spare + rows.d), rows.d) != sqrt(longest2[first]):
        second += 1
    return Pair(rivals[first], rivals[second])
