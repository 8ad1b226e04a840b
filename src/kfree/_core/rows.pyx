"""The points as the kernels read them: float64 values, however they are stored."""

cimport cython
from cython cimport floating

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
        read(self, COPY, row, 1, out)

    cdef double indirect_gap2(self, int row, const double* point) noexcept nogil:
        return read(self, GAP2, row, 1, <double*>point)

    cdef double mean(self, const int* rows, int count, double* out) noexcept nogil:
        """The weighted mean, to rounding, into `out`. Returns the total mass."""
        cdef double total = 0
        cdef int i, j
        if self.plain and self.d == 2:
            return plain_mean(self, rows, count, out, 2)
        if self.plain and self.d == 3:
            return plain_mean(self, rows, count, out, 3)
        if self.plain:
            return plain_mean(self, rows, count, out, self.d)
        for j in range(self.d):
            out[j] = 0
        for i in range(count):
            total += self.mass(rows[i])
            read(self, ADD, rows[i], self.mass(rows[i]), out)
        for j in range(self.d):
            out[j] /= total
        return total

    cdef Farthest farthest(self, const int* rows, int count, const double* point,
                           double enough2) noexcept nogil:
        """The first row farthest from the point, or the first whose gap2 exceeds `enough2`."""
        cdef Farthest best = Farthest(-1, -1)
        cdef double far2
        cdef int i
        for i in range(count):
            far2 = self.gap2(rows[i], point)
            if far2 > best.gap2:
                best = Farthest(rows[i], far2)
                if far2 > enough2:
                    break
        return best


cdef inline double plain_mean(Rows self, const int* rows, int count, double* out,
                              int d) noexcept nogil:
    """Inlined with a constant d, its sums stay in registers."""
    cdef double sums[NARROW]
    cdef double mass, total = 0
    cdef int i, j
    for j in range(d):
        sums[j] = 0
    for i in range(count):
        mass = self.mass(rows[i])
        total += mass
        for j in range(d):
            sums[j] += mass * self.doubles[<Py_ssize_t>rows[i] * d + j]
    for j in range(d):
        out[j] = sums[j] / total
    return total


cdef enum Action:
    COPY
    ADD
    GAP2  # from the origin, if there is no other point

cdef enum:
    PARTIAL_SUMS = 16  # fixed, so that every instruction set adds in the same order


cdef inline double read(Rows self, Action action, int row, double factor,
                        double* other) noexcept nogil:
    """Copy or add factor * row to `other`, or return its squared distance from `other`."""
    cdef Py_ssize_t start = <Py_ssize_t>(self.index[row] if self.index else row) * self.d
    cdef double result = 0
    if self.scales:
        factor *= self.scales[row]
    if self.singles:
        vectorized(isa, act[Baseline, float], act[Avx2, float], act[Avx512, float],
                   action, self.singles + start, factor, other, self.d, &result)
    else:
        vectorized(isa, act[Baseline, double], act[Avx2, double], act[Avx512, double],
                   action, self.doubles + start, factor, other, self.d, &result)
    return result


cdef double wide_gap2(const double* p, const double* q, int d) noexcept nogil:
    cdef double result = 0, factor = 1
    vectorized(isa, act[Baseline, double], act[Avx2, double], act[Avx512, double],
               GAP2, p, factor, <double*>q, d, &result)
    return result


cdef inline int act(Lanes* _, Action action, const floating* row, double factor, double* other,
                    Py_ssize_t d, double* result) noexcept nogil:
    cdef double sums[PARTIAL_SUMS]
    cdef double step, total = 0
    cdef Py_ssize_t j, s, at, whole = d - d % PARTIAL_SUMS
    if action == COPY:
        for j in range(d):
            other[j] = row[j] * factor
    elif action == ADD:
        for j in range(d):
            other[j] += row[j] * factor
    else:
        for s in range(PARTIAL_SUMS):
            sums[s] = 0
        for j in range(whole // PARTIAL_SUMS):
            for s in range(PARTIAL_SUMS):
                at = j * PARTIAL_SUMS + s
                step = row[at] * factor - (other[at] if other else 0)
                sums[s] += step * step
        for s in range(4):
            total += (sums[s] + sums[s + 8]) + (sums[s + 4] + sums[s + 12])
        for j in range(whole, d):
            step = row[j] * factor - (other[j] if other else 0)
            total += step * step
        result[0] = total
    return 0
