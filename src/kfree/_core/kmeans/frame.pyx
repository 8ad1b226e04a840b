"""A float32 view of the points, with bounds on what its rounding does to a distance.

Float32 fills twice the lanes, and settles nearly every comparison. The bounds tell which ones it
leaves to float64. A point beyond the frame's edge is drawn in to it. That lengthens no distance, so
lower bounds still hold; upper bounds then take float64.
"""

cimport cython
from libc.math cimport fabs, ilogb, ldexp
from libcpp.algorithm cimport nth_element, sort, unique

cdef double MOST_SPREAD = 2.0 ** 32  # between the quartiles of rows that have a usual size

cdef enum:
    SAMPLE = 15  # rows that give the origin and the usual size, which no outlier may sway
    # Powers of two, in the frame's unit. Float32 has room for sums of squares of all these.
    EDGE_BITS = 48
    LARGEST_BITS = 23  # of the largest coordinate, so that the longest row is within the edge,
    USUAL_BITS = -16   # unless a usual row would then be shorter than this
    UNDERFLOW_BITS = -55
    MOST_SCALE_BITS = 1000  # the scale itself must be a float64


@cython.final
cdef class Frame:
    """An origin among the rows, and a power of two that suits coordinates up to `largest`."""

    def __init__(self, Rows rows, double largest):
        cdef int i, count = min(rows.n, SAMPLE), d = rows.d
        cdef vector[double] sample
        sample.resize(count * d)
        for i in range(count):
            rows.copy(<Py_ssize_t>i * rows.n // count, &sample[i * d])
        self.half_origin.resize(d)
        for i in range(d):
            self.half_origin[i] = median(&sample[i], count, d) / 2

        cdef double usual = usual_size(sample.data(), count, self.half_origin.data(), d)
        cdef int bits = LARGEST_BITS - ilogb(largest) if largest else 0
        if usual:
            bits = max(bits, USUAL_BITS - ilogb(usual))
        self.scale = ldexp(1, min(bits, MOST_SCALE_BITS))
        self.edge, self.least_slack = ldexp(1, EDGE_BITS), ldexp(1, UNDERFLOW_BITS)
        # Half an ulp for each term of the sum, and some for the steps before and after it.
        self.grow, self.shrink = 1 + (d + 16) * FLT_EPSILON / 2, 1 - (d + 16) * FLT_EPSILON / 2


cdef double median(const double* values, int count, int stride) noexcept:
    cdef double column[SAMPLE]
    cdef int i
    for i in range(count):
        column[i] = values[i * stride]
    nth_element(&column[0], &column[count // 2], &column[0] + count)
    return column[count // 2]


cdef double usual_size(const double* sample, int count, const double* half_origin, int d) except -1:
    """The upper quartile of half the rows' offsets, or 0 if they are of every magnitude.

    Equal ones, such as a sentinel makes, count once.
    """
    cdef vector[double] sizes
    cdef int i, j
    sizes.resize(count)
    for i in range(count):
        for j in range(d):
            sizes[i] = max(sizes[i], fabs(sample[i * d + j] / 2 - half_origin[j]))
    sort(sizes.begin(), sizes.end())
    count = unique(sizes.begin(), sizes.end()) - sizes.begin()
    cdef double low = sizes[(count + 2) // 4], high = sizes[(count - 1) * 3 // 4]
    return high if high < low * MOST_SPREAD else 0
