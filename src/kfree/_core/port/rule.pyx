"""Whether rows may form one group: the only place that knows the radius, sphere and capacity."""

cimport cython
from libc.math cimport INFINITY, sqrt
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from kfree._core.base.rows cimport UNDERFLOW, length2
from kfree._core.port.geometry cimport reach
from kfree._core.port.measure cimport SHORTEST_MEAN, distance, find_centre


@cython.final
cdef class Rule:
    """On a sphere the rows are unit vectors, and `radius` is a chord from the mean's direction.

    `faithful` asks for the original's arithmetic and choices, rather than those of `cluster`.
    """

    def __init__(self, Rows rows, double radius, double capacity=INFINITY, bint sphere=False,
                 bint faithful=False):
        self.rows, self.radius, self.capacity = rows, radius, capacity
        self.sphere, self.faithful, self.limited = sphere, faithful, capacity < INFINITY

    cdef double limit(self, double length) noexcept nogil:
        """How far a member may be from a mean of that length."""
        if not self.sphere:
            return self.radius
        return sqrt(self.radius * self.radius * length + (1 - length) * (1 - length))

    cdef Bounds bounds(self, const double* mean, Py_ssize_t count) noexcept nogil:
        """The limit, give or take all that rounding can do to a mean of so many rows."""
        return self.bounds_at(sqrt(length2(mean, self.rows.d)), count)

    cdef Bounds bounds_at(self, double length, Py_ssize_t count) noexcept nogil:
        cdef double limit = self.limit(length), doubt = rounding(count + self.rows.d)
        if self.sphere and length < 2 * SHORTEST_MEAN:
            return Bounds(-1, INFINITY)
        return Bounds(limit * (1 - doubt) - length * doubt - UNDERFLOW,
                      limit * (1 + doubt) + length * doubt + UNDERFLOW)

    cdef Bounds load_bounds(self, Py_ssize_t count) noexcept nogil:
        cdef double doubt = rounding(count) if self.rows.masses else 0
        return Bounds(self.capacity * (1 - doubt), self.capacity * (1 + doubt))

    cdef Extent measure(self, const int* group, int count, double* mean) noexcept nogil:
        cdef double mass = self.rows.mean(group, count, mean)
        outermost = self.rows.farthest(group, count, mean, INFINITY)
        return Extent(mass, sqrt(outermost.gap2), outermost.row)

    cdef int fits(self, const int* group, int count, double* mean, Extent* extent) except -1 nogil:
        """Measure the group, and settle the test by bounds where they can."""
        extent[0] = self.measure(group, count, mean)
        cdef Bounds bounds = self.bounds(mean, count), load = self.load_bounds(count)
        if count == 1 or (extent.reach <= bounds.inner and extent.mass <= load.inner):
            return True
        if extent.reach > bounds.outer or extent.mass > load.outer:
            return False
        return self.fits_exactly(group, count)

    cdef int fits_exactly(self, const int* group, int count) except -1 nogil:
        """The deciding test: the original's, or the one by which `cluster` verifies its result."""
        cdef int row, d = self.rows.d
        cdef vector[double] centre = vector[double](3 * d)
        if self.faithful:
            return reach(self.rows, group, count, &centre[0]) <= self.radius

        cdef vector[int] in_order
        cdef double load = 0
        in_order.assign(<int*>group, <int*>group + count)
        sort(in_order.begin(), in_order.end())
        if not find_centre(self.rows, in_order.data(), count, self.sphere, &centre[0], &centre[d]):
            return False
        for row in in_order:
            load += self.rows.mass(row)
            if distance(self.rows.at(row, &centre[d]), &centre[0], d) > self.radius:
                return False
        return load <= self.capacity
