# A panel is sixteen points in float32, one to a lane: d lines of coordinates, then a line of half
# their squared lengths. Coordinates count from a nearby origin, which leaves float32 its precision.

from cython cimport floating
from libc.math cimport sqrt

from kfree._core.base.rows cimport Rows, length2
from kfree._core.base.simd cimport LANES, Avx512, Lanes, Line, floats


cdef struct Frame:  # a point x is held as (x - origin) * scale
    const double* origin
    double scale


cdef inline void seat_rows(Rows rows, const int* chosen, Py_ssize_t count, Frame frame,
                           Line* panel, Py_ssize_t d) noexcept nogil:
    """The first sixteen of the chosen rows. If there are fewer, the last fills the other lanes."""
    cdef Py_ssize_t starts[LANES]
    cdef double factors[LANES]
    cdef Py_ssize_t lane, row
    for lane in range(LANES):
        row = chosen[min(lane, count - 1)]
        starts[lane] = (rows.index[row] if rows.index else row) * d
        factors[lane] = rows.scales[row] if rows.scales else 1
    if rows.singles:
        seat(rows.singles, starts, factors, frame, panel, d)
    else:
        seat(rows.doubles, starts, factors, frame, panel, d)


cdef inline void seat_means(Lanes* _, const double* means, const int* ids, int count,
                            bint directions, Frame frame, Line* panel, int d) noexcept nogil:
    """Likewise some of the means, or their directions, with their lengths."""
    cdef Py_ssize_t starts[LANES]
    cdef double factors[LANES]
    cdef int lane
    for lane in range(LANES):
        starts[lane], factors[lane] = <Py_ssize_t>ids[min(lane, count - 1)] * d, 1
        if directions and lane < count:
            factors[lane] /= sqrt(length2(means + starts[lane], d))
    seat(means, starts, factors, frame, panel, d)
    set_lengths(_, panel, d)


cdef inline void seat(const floating* data, const Py_ssize_t* starts, const double* factors,
                      Frame frame, Line* panel, Py_ssize_t d) noexcept nogil:
    """Lane l gets the point at data + starts[l], times factors[l]."""
    cdef Py_ssize_t lane, j, square, squares = d // LANES
    cdef const floating* x
    cdef const double* origin
    cdef Line part
    for lane in range(LANES):  # sixteen columns at a time go in as lines, and are then turned
        for square in range(squares):
            x, origin = data + starts[lane] + square * LANES, frame.origin + square * LANES
            for j in range(LANES):
                part.lane[j] = <float>((x[j] * factors[lane] - origin[j]) * frame.scale)
            panel[square * LANES + lane] = part
    for square in range(squares):
        transpose(panel + square * LANES)
    for j in range(squares * LANES, d):
        for lane in range(LANES):
            panel[j].lane[lane] = <float>(frame.scale * (
                data[starts[lane] + j] * factors[lane] - frame.origin[j]))


cdef inline void transpose(Line* square) noexcept nogil:
    """Four perfect shuffles, which compilers turn into vector instructions."""
    cdef Line spare[LANES]
    cdef int _twice
    for _twice in range(2):
        shuffle(floats(square), floats(spare))
        shuffle(floats(spare), floats(square))


cdef inline void shuffle(const float* deck, float* out) noexcept nogil:
    cdef Py_ssize_t i, half = LANES * LANES // 2
    for i in range(half):
        out[2 * i], out[2 * i + 1] = deck[i], deck[half + i]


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
