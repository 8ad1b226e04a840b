"""The points as the kernels read them: float64 values, however they are stored."""

cimport cython
from cython cimport floating
from libc.math cimport INFINITY

from kfree._core.base.simd cimport Avx2, Avx512, Baseline, Lanes, isa, vectorized

DOUBT, UNDERFLOW = 1e-9, 1e-150

cdef enum:
    SMALL_BATCH = 96   # numbers that a search reads before it looks whether it may stop
    PARTIAL_SUMS = 16  # fixed, so that every instruction set adds in the same order


@cython.final
cdef class Rows:
    """Row i is points[index[i]] * scales[i], of mass masses[i].

    `points` is a C-ordered float32 or float64 array. It is copied only if it is not aligned, as
    happens to arrays that Dask has sent between processes.
    """

    def __init__(self, points, masses=None, index=None, scales=None):
        cdef const double[::1] mass_view = masses, scale_view = scales
        cdef const int[::1] index_view = index
        cdef const double[:, ::1] doubles
        cdef const float[:, ::1] singles
        points = points if points.flags.aligned else points.copy()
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
            return Rows(points.take(chosen, axis=0), masses)
        index = chosen.astype("intc") if index is None else index[chosen]
        return Rows(points, masses, index, scales)

    cdef void copy(self, int row, double* out) noexcept nogil:
        serve(self, COPY, &row, 1, NULL, out)

    cdef void gaps2(self, const int* rows, int count, const double* point,
                    double* out) noexcept nogil:
        serve(self, GAPS2, rows, count, point, out)

    cdef double total_mass(self, const int* rows, int count) noexcept nogil:
        cdef double total = 0 if self.masses else count
        cdef int i
        for i in range(count if self.masses else 0):
            total += self.masses[rows[i]]
        return total

    cdef double mean(self, const int* rows, int count, double* out) noexcept nogil:
        """The weighted mean, to rounding, into `out`. Returns the total mass."""
        cdef double total = self.total_mass(rows, count)
        cdef int i
        serve(self, SUM, rows, count, NULL, out)
        for i in range(self.d):
            out[i] /= total
        return total

    cdef Farthest farthest(self, const int* rows, int count, const double* point,
                           double enough2) noexcept nogil:
        """The first row farthest from the point; it may stop at one whose gap2 exceeds enough2."""
        cdef Farthest best = Farthest(-1, -1)
        cdef double far2[BATCH]
        cdef double most
        cdef int i, size, start = 0
        cdef int step = BATCH if enough2 == INFINITY else min(16, 1 + SMALL_BATCH // self.d)
        while start < count and best.gap2 <= enough2:
            size = min(step, count - start)
            serve(self, GAPS2, rows + start, size, point, far2)
            most = largest(far2, size)
            if most > best.gap2:
                i = 0
                while far2[i] != most:
                    i += 1
                best = Farthest(rows[start + i], most)
            start += size
        return best


cdef inline double largest(const double* values, int count) noexcept nogil:
    cdef double even = -1, odd = -1  # two chains, so that neither waits for the other
    cdef int i
    for i in range(count // 2):
        even, odd = max(even, values[2 * i]), max(odd, values[2 * i + 1])
    return max(even, odd, values[count - 1])


cdef enum Action:
    COPY
    SUM
    GAPS2


cdef inline void serve(Rows self, Action action, const int* rows, int count, const double* point,
                       double* out) noexcept nogil:
    if self.plain and self.d == 2 and action != COPY:
        read_plain(self, action, rows, count, point, out, 2)
    elif self.plain and self.d == 3 and action != COPY:
        read_plain(self, action, rows, count, point, out, 3)
    elif self.singles:
        vectorized(isa, read[Baseline, float], read[Avx2, float], read[Avx512, float],
                   <void*>self, self.singles, action, rows, count, point, out)
    else:
        vectorized(isa, read[Baseline, double], read[Avx2, double], read[Avx512, double],
                   <void*>self, self.doubles, action, rows, count, point, out)


cdef inline void read_plain(Rows self, Action action, const int* rows, int count,
                            const double* point, double* out, Py_ssize_t d) noexcept nogil:
    """With a constant d, the point or the sums stay in registers."""
    cdef const double* data = self.doubles
    cdef double held[3]
    cdef Py_ssize_t i, j
    for j in range(d):
        held[j] = point[j] if action == GAPS2 else 0
    if action == GAPS2:
        for i in range(count):
            out[i] = gap2(data + rows[i] * d, held, d)
        return
    for i in range(count):
        for j in range(d):
            held[j] += self.mass(rows[i]) * data[rows[i] * d + j]
    for j in range(d):
        out[j] = held[j]


cdef inline int read(Lanes* _, void* self, const floating* data, Action action, const int* rows,
                     int count, const double* point, double* out) noexcept nogil:
    cdef const int* index = (<Rows>self).index
    cdef const double* scales = (<Rows>self).scales
    cdef Py_ssize_t i, j, d = (<Rows>self).d
    cdef const floating* x
    cdef double scale
    for j in range(d if action == SUM else 0):
        out[j] = 0
    for i in range(count):
        x = data + (index[rows[i]] if index else rows[i]) * d
        scale = scales[rows[i]] if scales else 1
        if action == GAPS2:
            out[i] = sum_of_squares(x, scale, point, d)
        elif action == SUM:
            scale *= (<Rows>self).mass(rows[i])
            for j in range(d):
                out[j] += x[j] * scale
        else:
            for j in range(d):
                out[j] = x[j] * scale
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
        for s in range(8):
            sums[s] += sums[s + 8]
        for s in range(4):
            sums[s] += sums[s + 4]
        total = (sums[0] + sums[2]) + (sums[1] + sums[3])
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
