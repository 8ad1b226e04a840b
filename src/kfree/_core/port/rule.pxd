cimport cython
from libc.float cimport DBL_EPSILON

from kfree._core.base.rows cimport DOUBT, Rows


cdef inline double rounding(Py_ssize_t terms) noexcept nogil:
    """A generous bound on the relative error of a sum, however it was ordered or updated."""
    return 8 * DBL_EPSILON * (terms + 8)


cdef struct Bounds:
    # Up to `inner` the rule surely holds, and beyond `outer` it is surely broken.
    double inner, outer


cdef struct Extent:
    double mass
    double reach   # the largest distance from the mean
    int outermost  # the member at that distance


@cython.final
cdef class Rule:
    cdef readonly Rows rows
    cdef readonly double radius, capacity
    cdef readonly bint sphere, faithful
    cdef readonly bint limited  # by a capacity

    cdef double limit(self, double length) noexcept nogil
    cdef Bounds bounds(self, const double* mean, Py_ssize_t count) noexcept nogil
    cdef Bounds bounds_at(self, double length, Py_ssize_t count) noexcept nogil
    cdef Bounds load_bounds(self, Py_ssize_t count) noexcept nogil
    cdef Extent measure(self, const int* group, int count, double* mean) noexcept nogil
    cdef int fits(self, const int* group, int count, double* mean, Extent* extent) except -1 nogil
    cdef int fits_exactly(self, const int* group, int count) except -1 nogil

    cdef inline double diameter2(self) noexcept nogil:
        """Rows with a larger squared distance never share a group."""
        return 4 * self.radius * self.radius * (1 + DOUBT)
