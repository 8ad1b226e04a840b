cimport cython
from libc.math cimport INFINITY, fabsf, sqrtf
from libcpp.vector cimport vector

from kfree._core.base.rows cimport Rows
from kfree._core.base.simd cimport LANES, Lanes, filled

cdef extern from "<float.h>":
    const float FLT_EPSILON, FLT_MAX


@cython.final
cdef class Frame:
    cdef int d
    cdef double scale
    cdef vector[double] origin  # scaled already
    cdef float grow, shrink     # factors that cover the rounding of a distance summed in float32
    cdef float least_slack      # covers underflow
    cdef float longest          # the squares of a longer point might overflow

    cdef inline float coordinate(self, double value, Py_ssize_t column) noexcept nogil:
        return <float>(value * self.scale - self.origin[column])

    cdef inline float at_most(self, float gap2, float slack) noexcept nogil:
        """An upper bound on the distance, in the frame's unit."""
        return sqrtf(gap2) * self.grow + slack

    cdef inline float at_least(self, float gap2, float slack) noexcept nogil:
        """A finite lower bound, even if there was nothing to measure and gap2 is infinite."""
        return max(min(sqrtf(gap2), self.longest) * self.shrink - slack, <float>0)

    cdef inline float limit(self, float distance, float slack) noexcept nogil:
        """Everything within the distance has a gap2 below this, and no empty lane has."""
        cdef float root = (distance + slack) * self.grow
        return min(root * root, FLT_MAX)


cdef inline float sketch(Lanes* _, Frame frame, Rows rows, int row, float* out,
                         double* spare, int d) noexcept nogil:
    """Write the row in float32, and return its slack. A constant d unrolls the loops."""
    cdef Py_ssize_t j, start = <Py_ssize_t>row * d
    cdef const double* point
    if rows.index or rows.scales:
        point = rows.at(row, spare)
    else:
        point = rows.doubles + start if rows.doubles else NULL
    for j in range(d):
        out[j] = frame.coordinate(point[j] if point else rows.singles[start + j], j)
    cdef float slack = slack_of(_, frame, out, d)
    if slack > FLT_MAX:  # far outside the frame: float64 must decide everything
        for j in range(d):
            out[j] = 0
    return slack


cdef inline float slack_of(Lanes* _, Frame frame, const float* point, int d) noexcept nogil:
    """The absolute error of distances from the point, which grows with its length."""
    cdef int j, whole = d - d % LANES
    cdef Lanes part, lengths = filled(_, 0)
    cdef float length = 0
    if whole:
        for j in range(whole // LANES):
            part.load(point + j * LANES)
            lengths = lengths + part.max(part * -1)
        length = lengths.total()
    for j in range(whole, d):
        length += fabsf(point[j])
    if not length < frame.longest:
        return INFINITY
    return FLT_EPSILON * (length + length) + frame.least_slack
