"""`maxdis`, and the farthest pair as a search of all pairs in order would find it."""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libcpp.vector cimport vector

from kfree._core.base.rows cimport BATCH, DOUBT, UNDERFLOW
from kfree._core.port.geometry cimport dis, reach
from kfree._core.port.rivals cimport Rivals, drop_repeats, measure_rivals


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
    cdef double least = max(0.0, length * (1 - DOUBT) - UNDERFLOW)
    cdef vector[int] outer, kept
    keep_outside(rows, group, count, mean, least - sqrt(rows.gap2(outermost, mean)), outer)
    cdef double reach2 = rows.farthest(outer.data(), outer.size(), middle, INFINITY).gap2
    keep_outside(rows, outer.data(), outer.size(), middle, least - sqrt(reach2), kept)
    drop_repeats(rows, kept, spare.data(), team, worker)

    cdef vector[double] longest2 = vector[double](kept.size())
    cdef Rivals rivals = Rivals(kept.data(), kept.size(), middle, length, least * least,
                                longest2.data(), spare.data())
    measure_rivals(rows, &rivals, team, worker)
    out[0] = first_longest(rows, kept, longest2.data(), spare.data())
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
