"""`dis`, `getmid` and the radius test, in the original's arithmetic to the last bit."""

import numpy as np

from libcpp.vector cimport vector

from kfree._core.base.simd cimport Avx2, Avx512, Baseline, Lanes, isa, vectorized

cdef double SMALLEST = 1e-150, LARGEST = 1e150


cdef int getmid(Rows rows, const int* group, int count, double* mid) except -1 nogil:
    cdef vector[double] spare = vector[double](rows.d)
    return vectorized(isa, sum_shares[Baseline], sum_shares[Avx2], sum_shares[Avx512], <void*>rows,
                      group, count, mid, spare.data())


cdef inline int sum_shares(Lanes* _, void* rows, const int* group, int count, double* mid,
                           double* spare) noexcept nogil:
    cdef const double* p
    cdef int i, j, d = (<Rows>rows).d
    for j in range(d):
        mid[j] = 0
    for i in range(count):
        p = (<Rows>rows).at(group[i], spare)
        for j in range(d):
            mid[j] += p[j] / count
    return 0


cdef double reach(Rows rows, const int* group, int count, double* mid) except -1 nogil:
    """The largest distance to the mean: the radius test of every stage."""
    cdef vector[double] spare = vector[double](rows.d)
    cdef double largest = 0
    cdef int i
    getmid(rows, group, count, mid)
    for i in range(count):
        largest = max(largest, dis(mid, rows.at(group[i], spare.data()), rows.d))
    return largest


def first_extreme(const double[::1] values):
    """Where the first value is whose square the original's arithmetic cannot hold, or -1."""
    cdef Py_ssize_t i = 0, count = values.shape[0]
    if count == 0 or not vectorized(isa, any_extreme[Baseline], any_extreme[Avx2],
                                    any_extreme[Avx512], &values[0], count):
        return -1
    while not is_extreme(values[i]):
        i += 1
    return i


cdef inline int any_extreme(Lanes* _, const double* values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i, found = 0
    for i in range(count):
        found += is_extreme(values[i])
    return found > 0


cdef inline bint is_extreme(double value) noexcept nogil:
    return (value != 0) & (not (SMALLEST <= abs(value)) & (abs(value) <= LARGEST))


def run_dis(const double[::1] p, const double[::1] q):
    return dis(&p[0], &q[0], len(p))


def run_getmid(Rows rows):
    cdef const int[::1] group = np.arange(rows.n, dtype=np.intc)
    cdef double[::1] mid = np.empty(rows.d)
    with nogil:
        getmid(rows, &group[0], rows.n, &mid[0])
    return np.asarray(mid)
