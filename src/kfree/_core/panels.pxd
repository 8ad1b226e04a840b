cimport cython
from libcpp.vector cimport vector

from kfree._core.simd cimport LANES, Avx512, Lanes, Line


@cython.final
cdef class Panels:
    cdef readonly int n, d
    cdef vector[Line] lines  # for each panel: d coordinates, then half the squared lengths

    cdef void put(self, int i, const double* point, const double* origin,
                  double scale) noexcept nogil

    cdef inline Line* panel(self, int number) noexcept nogil:
        return &self.lines[<Py_ssize_t>number * (self.d + 1)]


cdef inline void half_gaps2(Lanes* _, const Line* queries, const Line* others, int d,
                            Line* out) noexcept nogil:
    """out[q].lane[l] is half the squared distance from query q to other l, from dot products."""
    cdef Lanes dots[LANES]
    cdef Lanes column
    cdef int part, q, j, at_once = 4  # as many sums as the registers hold
    if Lanes is Avx512:
        at_once = LANES
    for part in range(LANES // at_once):
        for q in range(at_once):
            dots[q].fill(0)
        for j in range(d):
            column.load(others[j].lane)
            for q in range(at_once):
                dots[q] = dots[q] + column * queries[j].lane[part * at_once + q]
        column.load(others[d].lane)
        for q in range(at_once):
            (column + queries[d].lane[part * at_once + q] - dots[q]).store(
                out[part * at_once + q].lane)
