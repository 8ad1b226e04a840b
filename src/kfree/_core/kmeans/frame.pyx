"""A float32 view of the points, with bounds on what its rounding does to a distance.

Float32 fills twice the lanes, and settles nearly every comparison. The bounds tell which ones it
leaves to float64.
"""

cimport cython
from libc.math cimport frexp, ldexp
from libcpp.algorithm cimport nth_element

cdef enum:
    SAMPLE = 15         # rows whose median is the origin, so that an outlier cannot drag it away
    TOP_EXPONENT = 30   # of the largest coordinate: float32 has room for squares above and below
    MOST_GROWTH = 1000  # the scale itself must be a float64


@cython.final
cdef class Frame:
    """An origin among the rows, and a power of two that suits coordinates up to `largest`."""

    def __init__(self, Rows rows, double largest):
        cdef int i, j, exponent, d = rows.d, count = min(rows.n, SAMPLE)
        cdef double column[SAMPLE]
        cdef vector[double] sample
        frexp(largest, &exponent)
        self.d, self.scale = d, ldexp(1, min(TOP_EXPONENT - exponent, MOST_GROWTH))
        self.grow, self.shrink = 1 + (d + 16) * FLT_EPSILON / 2, 1 - (d + 16) * FLT_EPSILON / 2
        self.least_slack, self.longest = ldexp(1, -50), ldexp(1, 55)

        sample.resize(count * d)
        self.origin.resize(d)
        for i in range(count):
            rows.copy(<Py_ssize_t>i * rows.n // count, &sample[i * d])
        for j in range(d):
            for i in range(count):
                column[i] = sample[i * d + j]
            nth_element(&column[0], &column[count // 2], &column[0] + count)
            self.origin[j] = column[count // 2] * self.scale
