cimport cython
from libcpp.vector cimport vector

from kfree._core.base.simd cimport Line
from kfree._core.base.team cimport Team


cdef struct Query:  # a row in search of its nearest centre
    Line gaps2      # to the panel that holds the best so far
    int panel
    float best, second  # the least gap2, and the least in any other panel
    float latest        # the least in its last meeting
    float limit         # a centre with this gap2 or more cannot be the answer
    float own, other    # once it is settled: at most how far its centre is, at least any other
    int row
    float* point
    float slack


@cython.final
cdef class Desks:
    cdef int size, d
    cdef vector[Query] queries
    cdef vector[float] points
    cdef vector[double] spares

    cdef Query* queries_of(self, int worker) noexcept nogil
    cdef double* spare_of(self, int worker) noexcept nogil


cdef int rows_per_task(int n, Py_ssize_t work_per_row, int most, Team team) noexcept nogil
