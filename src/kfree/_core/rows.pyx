"""The points as the kernels read them: float64 values, however they are stored."""

cimport cython
from cython cimport floating
from libc.math cimport INFINITY

from kfree._core.simd cimport Avx2, Avx512, Baseline, Lanes, isa, vectorized


@cython.final
cdef class Rows:
    """Row i is points[index[i]] * scales[i], of mass masses[i].

    `points` is a C-ordered float32 or float64 array, and is not copied.
    """

    def __init__(self, points, masses=None, index=None, scales=None):
        cdef const double[::1] mass_view = masses, scale_view = scales
        cdef const int[::1] index_view = index
        cdef const double[:, ::1] doubles
        cdef const float[:, ::1] singles
        self.owners = (points, masses, index, scales)
        self.n = len(points if index is None else index)
        self.d = points.shape[1]
        if self.n == 0:
            return
        if points.itemsize == sizeof(double):
            doubles = points
            self.doubles = &doubles[0, 0]
        else:
            singles = points
            self.singles = &singles[0, 0]
        if masses is not None:
            self.masses = &mass_view[0]
        if index is not None:
            self.index = &index_view[0]
        if scales is not None:
            self.scales = &scale_view[0]
        self.plain = self.d <= NARROW and not (self.singles or self.index or self.scales)

    def weighed(self, masses):
        """The same rows with other masses."""
        points, _, index, scales = self.owners
        return Rows(points, masses, index, scales)

    def subset(self, chosen):
        """The chosen rows, which share the points of these."""
        points, masses, index, scales = self.owners
        masses, scales = (None if a is None else a[chosen] for a in (masses, scales))
        if self.plain:
            return Rows(points[chosen], masses)
        index = chosen.astype("intc") if index is None else index[chosen]
        return Rows(points, masses, index, scales)

    cdef void copy(self, int row, double* out) noexcept nogil:
        cdef Request request = Request(COPY, &row, 1, out, 0, Farthest(-1, -1))
        serve(self, &request)

    cdef double indirect_gap2(self, int row, const double* point) noexcept nogil:
        return self.farthest(&row, 1, point, INFINITY).gap2

    cdef double mean(self, const int* rows, int count, double* out) noexcept nogil:
        """The weighted mean, to rounding, into `out`. Returns the total mass."""
        cdef Request request = Request(MEAN, rows, count, out, 0, Farthest(-1, -1))
        if self.plain and self.d == 2:
            return plain_mean(self, rows, count, out, 2)
        if self.plain and self.d == 3:
            return plain_mean(self, rows, count, out, 3)
        serve(self, &request)
        return request.number

    cdef Farthest farthest(self, const int* rows, int count, const double* point,
                           double enough2) noexcept nogil:
        """The first row farthest from the point, or the first whose gap2 exceeds `enough2`."""
        cdef Request request = Request(FARTHEST, rows, count, <double*>point, enough2,
                                       Farthest(-1, -1))
        if self.plain and self.d == 2:
            return plain_farthest(self, rows, count, point, enough2, 2)
        if self.plain and self.d == 3:
            return plain_farthest(self, rows, count, point, enough2, 3)
        serve(self, &request)
        return request.farthest


# In two and three dimensions, these are inlined with a constant d and stay in registers.

cdef inline double plain_mean(Rows self, const int* rows, int count, double* out,
                              Py_ssize_t d) noexcept nogil:
    cdef double sums[3]
    cdef double mass, total = 0
    cdef int i, j
    for j in range(d):
        sums[j] = 0
    for i in range(count):
        mass = self.mass(rows[i])
        total += mass
        for j in range(d):
            sums[j] += mass * self.doubles[rows[i] * d + j]
    for j in range(d):
        out[j] = sums[j] / total
    return total


cdef inline Farthest plain_farthest(Rows self, const int* rows, int count, const double* point,
                                    double enough2, Py_ssize_t d) noexcept nogil:
    cdef Farthest best = Farthest(-1, -1)
    cdef int i
    for i in range(count):
        if keep_farther(&best, rows[i], gap2(self.doubles + rows[i] * d, point, d)) > enough2:
            break
    return best


cdef inline double keep_farther(Farthest* best, int row, double far2) noexcept nogil:
    best.row = row if far2 > best.gap2 else best.row
    best.gap2 = max(best.gap2, far2)
    return far2


# All other rows go through one vector kernel.

cdef enum Action:
    COPY
    MEAN
    FARTHEST

cdef struct Request:
    Action action
    const int* rows
    int count
    double* point
    double number  # the total mass, or `enough2`
    Farthest farthest

cdef enum:
    PARTIAL_SUMS = 16  # fixed, so that every instruction set adds in the same order


cdef inline void serve(Rows self, Request* request) noexcept nogil:
    if self.singles:
        vectorized(isa, read[Baseline, float], read[Avx2, float], read[Avx512, float],
                   <void*>self, self.singles, request)
    else:
        vectorized(isa, read[Baseline, double], read[Avx2, double], read[Avx512, double],
                   <void*>self, self.doubles, request)


cdef inline int read(Lanes* _, void* rows, const floating* data, Request* request) noexcept nogil:
    cdef Py_ssize_t i, j, d = (<Rows>rows).d
    cdef double* point = request.point
    cdef const floating* x
    cdef double scale
    cdef int row
    for j in range(d if request.action == MEAN else 0):
        point[j] = 0
    for i in range(request.count):
        row = request.rows[i]
        x = data + ((<Rows>rows).index[row] if (<Rows>rows).index else row) * d
        scale = (<Rows>rows).scales[row] if (<Rows>rows).scales else 1
        if request.action == COPY:
            for j in range(d):
                point[j] = x[j] * scale
        elif request.action == MEAN:
            request.number += (<Rows>rows).mass(row)
            scale *= (<Rows>rows).mass(row)
            for j in range(d):
                point[j] += x[j] * scale
        elif keep_farther(&request.farthest, row, sum_of_squares(x, scale, point, d)) > request.number:
            break
    for j in range(d if request.action == MEAN else 0):
        point[j] /= request.number
    return 0


cdef inline double sum_of_squares(const floating* x, double scale, const double* point,
                                  Py_ssize_t d) noexcept nogil:
    """Of x * scale - point."""
    cdef double sums[PARTIAL_SUMS]
    cdef double step, total = 0
    cdef Py_ssize_t j, s, whole = d - d % PARTIAL_SUMS
    if whole:
        for s in range(PARTIAL_SUMS):
            sums[s] = 0
        for j in range(whole // PARTIAL_SUMS):
            for s in range(PARTIAL_SUMS):
                step = x[j * PARTIAL_SUMS + s] * scale - point[j * PARTIAL_SUMS + s]
                sums[s] += step * step
        for s in range(4):
            total += (sums[s] + sums[s + 8]) + (sums[s + 4] + sums[s + 12])
    for j in range(whole, d):
        step = x[j] * scale - point[j]
        total += step * step
    return total


cdef double wide_gap2(const double* p, const double* q, int d) noexcept nogil:
    cdef double result = 0
    vectorized(isa, two_points[Baseline], two_points[Avx2], two_points[Avx512], p, q, d, &result)
    return result


cdef inline int two_points(Lanes* _, const double* p, const double* q, int d,
                           double* result) noexcept nogil:
    result[0] = sum_of_squares(p, 1, q, d)
    return 0


cdef double wide_length2(const double* p, int d) noexcept nogil:
    cdef double result = 0
    vectorized(isa, one_point[Baseline], one_point[Avx2], one_point[Avx512], p, d, &result)
    return result


cdef inline int one_point(Lanes* _, const double* p, int d, double* result) noexcept nogil:
    result[0] = sum_of_squares(p, 0, p, d)  # of 0 - p
    return 0
