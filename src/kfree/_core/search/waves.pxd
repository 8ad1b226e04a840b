from libcpp.pair cimport pair
from libcpp.vector cimport vector

from kfree._core.base.team cimport Job
from kfree._core.port.groups cimport Groups


cdef class Waves(Job):
    cdef Groups groups
    cdef const int[:, ::1] lists
    cdef int width
    cdef Py_ssize_t most_rows, rows_for_any, rows_per_member  # what `find_window` may take in

    cdef vector[vector[int]] regions  # the groups to visit in each; then those left for the waves
    cdef vector[int] windows          # of this wave: each one's length, then its groups
    cdef vector[pair[Py_ssize_t, size_t]] tasks  # each one's rows and start
    cdef vector[int] last_wave        # for each group
    cdef int wave
    cdef int[::1] changes             # for each group, in this round of `settle`

    cdef int visit(self, const int* ids, int count, int worker) except -1 nogil
    cdef int visit_all(self, const int[::1] order) except -1
    cdef smallest_first(self)
