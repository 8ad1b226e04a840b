"""Each cluster's weighted sum, kept up to date as rows come and go.

The sums carry their own rounding errors, which doubles their precision. So a mean does not depend
on who has passed through, a far origin costs nothing, and identical rows are their own mean.
"""

cimport cython
from libc.math cimport fabs, fma, isfinite
from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memcpy

from kfree._core.base.memory cimport lengthen
from kfree._core.base.simd cimport Avx2, Avx512, Baseline, Lanes, borrow, isa, vectorized
from kfree._core.base.team cimport Team

cdef double SWAMPED = 2.0 ** -30  # a sum this far below a term that has left may have lost digits
cdef double LEAST_TERM = 2.0 ** -960  # the rounding error of a smaller product may underflow


@cython.final
cdef class Sums:
    def __init__(self, Rows rows, int k, Team team):
        self.rows = rows
        self.tallies.resize(k)
        lengthen[double](self.numbers, 2 * <size_t>k * (rows.d + 1), 0, team, 0)

    cdef void clear(self, int cluster) noexcept nogil:
        cdef int j
        self.tallies[cluster] = Tally(0, True, False, 0, 0)
        for j in range(2 * (self.rows.d + 1)):
            self.of(cluster)[j] = 0

    cdef void add(self, const Term* terms, int count, double* spare) noexcept nogil:
        vectorized(isa, add_terms[Baseline], add_terms[Avx2], add_terms[Avx512],
                   borrow(<void*>self), terms, count, spare)

    cdef bint mean(self, int cluster, double* out) noexcept nogil:
        """Returns false if the sums have lost digits, or have left the range of float64."""
        cdef Tally* tally = &self.tallies[cluster]
        cdef const double* sums = self.of(cluster)
        cdef int d = self.rows.d
        if sums[d] < SWAMPED * tally.heaviest or largest(sums, d) < SWAMPED * tally.longest:
            return False
        vectorized(isa, divide[Baseline], divide[Avx2], divide[Avx512], sums, d, out)
        return not tally.underflowed and isfinite(largest(out, d))


cdef inline double largest(const double* values, int d) noexcept nogil:
    """The largest magnitude, or NaN. Compilers vectorise this for integers alone."""
    cdef int64_t bits, most = 0
    cdef double result
    cdef int j
    for j in range(d):
        memcpy(&bits, &values[j], sizeof(double))
        most = max(most, bits & INT64_MAX)
    memcpy(&result, &most, sizeof(double))
    return result


cdef inline void accumulate(double* total, double* error, double term) noexcept nogil:
    """Knuth's two-sum."""
    cdef double before = total[0], after = before + term, taken = after - before
    total[0] = after
    error[0] += (before - (after - taken)) + (term - taken)


cdef inline int add_terms(Lanes* _, Sums self, const Term* terms, int count,
                          double* spare) noexcept nogil:
    cdef int i
    for i in range(count):
        if self.rows.d == 2:  # a constant unrolls the loops
            add_term(self, terms[i], spare, 2)
        elif self.rows.d == 3:
            add_term(self, terms[i], spare, 3)
        else:
            add_term(self, terms[i], spare, self.rows.d)
    return 0


cdef inline void add_term(Sums self, Term term, double* spare, int d) noexcept nogil:
    cdef const double* point = self.rows.at(term.row, spare)
    cdef Tally* tally = &self.tallies[term.cluster]
    cdef double* sums = self.of(term.cluster)
    cdef double* errors = sums + d + 1
    cdef double mass = term.sign * self.rows.mass(term.row)
    cdef int j, tiny = 0
    for j in range(d):
        accumulate(&sums[j], &errors[j], mass * point[j])
    accumulate(&sums[d], &errors[d], mass)
    if self.rows.masses:
        for j in range(d):
            errors[j] += fma(mass, point[j], -(mass * point[j]))
            tiny |= (point[j] != 0) & (fabs(mass * point[j]) < LEAST_TERM)
        tally.underflowed |= tiny
    tally.size, tally.changed = tally.size + term.sign, True
    if term.sign < 0:
        tally.heaviest = max(tally.heaviest, -mass)
        tally.longest = max(tally.longest, -mass * largest(point, d))


cdef inline int divide(Lanes* _, const double* sums, int d, double* out) noexcept nogil:
    cdef const double* errors = sums + d + 1
    cdef double rough, mass = sums[d] + errors[d]
    cdef int j
    for j in range(d):
        rough = (sums[j] + errors[j]) / mass
        out[j] = rough + (fma(-rough, sums[d], sums[j]) + (errors[j] - rough * errors[d])) / mass
    return 0
