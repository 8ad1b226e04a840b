"""Each cluster's weighted sum, kept up to date as rows come and go.

The sums carry their own rounding errors, which doubles their precision. So a mean does not depend
on who has passed through, a far origin costs nothing, and identical rows are their own mean.
"""

cimport cython
from libc.math cimport fabs, fma

from kfree._core.simd cimport Avx2, Avx512, Baseline, Lanes, isa, vectorized

cdef double SWAMPED = 2.0 ** -30  # a sum this far below a term that has left may have lost digits


@cython.final
cdef class Sums:
    def __init__(self, Rows rows, int k):
        self.rows = rows
        self.tallies.resize(k)
        self.numbers.resize(2 * <size_t>k * (rows.d + 1))

    cdef void clear(self, int cluster) noexcept nogil:
        cdef int j
        self.tallies[cluster] = Tally(0, True, 0, 0)
        for j in range(2 * (self.rows.d + 1)):
            self.of(cluster)[j] = 0

    cdef void add(self, int cluster, int row, int sign, double* spare) noexcept nogil:
        """Add the row, or take it out if the sign is -1."""
        cdef const double* point = self.rows.at(row, spare)
        cdef Tally* tally = &self.tallies[cluster]
        cdef double mass = self.rows.mass(row)
        cdef int j
        vectorized(isa, add_row[Baseline], add_row[Avx2], add_row[Avx512],
                   self.of(cluster), point, self.rows.d, sign * mass)
        tally.size, tally.changed = tally.size + sign, True
        if sign < 0:
            tally.heaviest = max(tally.heaviest, mass)
            tally.longest = max(tally.longest, mass * largest(point, self.rows.d))

    cdef bint mean(self, int cluster, double* out) noexcept nogil:
        """Returns false instead if the cluster must be cleared and summed again."""
        cdef Tally* tally = &self.tallies[cluster]
        cdef const double* sums = self.of(cluster)
        cdef int d = self.rows.d
        if sums[d] < SWAMPED * tally.heaviest or largest(sums, d) < SWAMPED * tally.longest:
            return False
        vectorized(isa, divide[Baseline], divide[Avx2], divide[Avx512], sums, d, out)
        tally.changed = False
        return True


cdef inline double largest(const double* values, int d) noexcept nogil:
    cdef double most = 0
    cdef int j
    for j in range(d):
        most = max(most, fabs(values[j]))
    return most


cdef inline void accumulate(double* total, double* error, double term) noexcept nogil:
    """Knuth's two-sum."""
    cdef double before = total[0], after = before + term, taken = after - before
    total[0] = after
    error[0] += (before - (after - taken)) + (term - taken)


cdef inline int add_row(Lanes* _, double* sums, const double* point, int d,
                        double mass) noexcept nogil:
    cdef double* errors = sums + d + 1
    cdef int j
    for j in range(d):
        accumulate(&sums[j], &errors[j], mass * point[j])
    accumulate(&sums[d], &errors[d], mass)
    if fabs(mass) != 1:
        for j in range(d):
            errors[j] += fma(mass, point[j], -(mass * point[j]))
    return 0


cdef inline int divide(Lanes* _, const double* sums, int d, double* out) noexcept nogil:
    cdef const double* errors = sums + d + 1
    cdef double rough, mass = sums[d] + errors[d]
    cdef int j
    for j in range(d):
        rough = (sums[j] + errors[j]) / mass
        out[j] = rough + (fma(-rough, sums[d], sums[j]) + (errors[j] - rough * errors[d])) / mass
    return 0
