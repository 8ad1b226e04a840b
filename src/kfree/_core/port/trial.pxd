cimport cython
from libcpp.vector cimport vector

from kfree._core.base.rows cimport Rows
from kfree._core.port.groups cimport Groups
from kfree._core.port.rule cimport Extent, Rule


cdef struct Snapshot:  # a group before it took in a row
    int group
    size_t count
    Extent extent


@cython.final
cdef class Trial:
    cdef Groups groups
    cdef Rule rule
    cdef Rows rows
    cdef int d, worker
    cdef vector[double] joint_mean, spare  # of the last union that was tested
    cdef double joint_reach
    cdef vector[Snapshot] history
    cdef vector[double] past_means

    cdef int fit_together(self, int g, int h) except -1 nogil
    cdef int absorb(self, int g, int h) except -1 nogil
    cdef int has_room(self, int g, int row) except -1 nogil
    cdef int admit(self, int g, int row) except -1 nogil
    cdef void undo(self) noexcept nogil
    cdef void forget(self) noexcept nogil
