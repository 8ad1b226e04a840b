# A panel is sixteen points in float32, one to a lane: d lines of coordinates, then a line of half
# their squared lengths.

from kfree._core.base.simd cimport LANES, Avx512, Lanes, Line


cdef inline void set_lengths(Lanes* _, Line* panel, int d) noexcept nogil:
    cdef Lanes column, total
    cdef int j
    total.fill(0)
    for j in range(d):
        column.load(panel[j].lane)
        total = total + column * column
    (total * <float>0.5).store(panel[d].lane)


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
