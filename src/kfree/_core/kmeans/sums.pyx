"""Each cluster's weighted sum, kept up to date as rows come and go.

The sums carry their own rounding errors, which doubles their precision. So a mean does not depend
on who has passed through, a far origin costs nothing, and identical rows are their own mean.
"""

cimport cython
from libc.math cimport fma
from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memcpy

from kfree._core.base.simd cimport Avx2, Avx512, Baseline, Lanes, borrow, isa, vectorized

cdef double SWAMPED = 2.0 ** -30  # a sum this far below a term that has left may have lost digits
cdef double HUGE_SCALE = 2.0 ** -950  # below it, 2 ** 31 coordinates could overflow a sum
cdef double LIGHT = 2.0 ** -40        # unless they weigh this little
cdef double HEAVY = 2.0 ** 900        # the masses must have a finite sum too


@cython.final
cdef class Sums:
    """`scale` is that of a frame, which brings the largest coordinate to about 2 ** 30."""

    def __init__(self, Rows rows, int k, double scale):
        self.rows = rows
        self.unit = LIGHT if scale < HUGE_SCALE else min(max(scale, 1), HEAVY)
        self.tallies.resize(k)
        self.numbers.resize(2 * <size_t>k * (rows.d + 1))

    cdef void clear(self, int cluster) noexcept nogil:
        cdef int j
        self.tallies[cluster] = Tally(0, True, 0, 0)
        for j in range(2 * (self.rows.d + 1)):
            self.of(cluster)[j] = 0

    cdef void add(self, const Term* terms, int count, double* spare) noexcept nogil:
        vectorized(isa, add_terms[Baseline], add_terms[Avx2], add_terms[Avx512],
                   borrow(<void*>self), terms, count, spare)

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
    """The largest magnitude. Compilers vectorise this for integers alone."""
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
    cdef double mass = term.sign * self.unit * self.rows.mass(term.row)
    cdef int j
    for j in range(d):
        accumulate(&sums[j], &errors[j], mass * point[j])
    accumulate(&sums[d], &errors[d], mass)
    if self.rows.masses:
        for j in range(d):
            errors[j] += fma(mass, point[j], -(mass * point[j]))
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
