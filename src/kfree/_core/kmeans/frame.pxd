cimport cython
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, fabsf, sqrtf
from libcpp.vector cimport vector

from kfree._core.base.rows cimport Rows
from kfree._core.base.simd cimport LANES, Lanes, filled

cdef extern from "<float.h>":
    const float FLT_EPSILON, FLT_MAX


# A gap2 is a squared distance as float32 gives it. A point's slack is the absolute error of
# distances from it, which grows with its length. All floats are in the frame's unit.
@cython.final
cdef class Frame:
    cdef double scale
    cdef vector[double] half_origin  # no difference of halves overflows
    cdef float grow, shrink          # factors that cover the rounding of a distance
    cdef float least_slack           # covers underflow
    cdef float edge                  # no coordinate is larger

    cdef inline float coordinate(self, double value, Py_ssize_t column) noexcept nogil:
        return <float>((value / 2 - self.half_origin[column]) * (2 * self.scale))

    cdef inline bint is_inside(self, float distance, float slack) noexcept nogil:
        """Whether all that lies so near to a point of that slack is short of the edge."""
        return distance + slack / FLT_EPSILON < self.edge

    cdef inline float at_most(self, float gap2, float slack) noexcept nogil:
        """An upper bound on the distance."""
        cdef float distance = sqrtf(gap2) * self.grow + slack
        return distance if self.is_inside(distance, slack) else <float>INFINITY

    cdef inline float at_least(self, float gap2, float slack) noexcept nogil:
        """A finite lower bound, even if there was nothing to measure and gap2 is infinite."""
        return max(min(sqrtf(gap2), self.edge) * self.shrink - slack, <float>0)

    cdef inline float limit(self, float distance, float slack) noexcept nogil:
        """Everything within the distance has a gap2 below this, and no empty lane has."""
        cdef float root = (distance + slack) * self.grow
        return min(root * root, FLT_MAX)

    cdef inline float above(self, double distance) noexcept nogil:
        """An upper bound on a distance that float64 has measured, in the input's unit."""
        return <float>(distance * self.scale) * self.grow + self.least_slack

    cdef inline float below(self, double distance) noexcept nogil:
        """A finite lower bound on it."""
        cdef float scaled = <float>min(min(distance, DBL_MAX) * self.scale, self.edge)
        return scaled * self.shrink - self.least_slack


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
    return confine(_, frame, out, d)


cdef inline float confine(Lanes* _, Frame frame, float* point, int d) noexcept nogil:
    """Draw the point in to the edge, if it is beyond or NaN. Returns its slack."""
    cdef float length = taxicab_length(_, point, d)
    cdef int j
    if not length < frame.edge:
        for j in range(d):
            point[j] = max(point[j], -frame.edge) if point[j] < frame.edge else frame.edge
        length = taxicab_length(_, point, d)
    return FLT_EPSILON * (length + length) + frame.least_slack


cdef inline float taxicab_length(Lanes* _, const float* point, int d) noexcept nogil:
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
    return length
