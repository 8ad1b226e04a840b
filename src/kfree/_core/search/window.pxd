cimport cython
from libcpp.vector cimport vector

from kfree._core.base.simd cimport Line
from kfree._core.port.groups cimport Groups
from kfree._core.search.scene cimport Block, Scene


@cython.final
cdef class Window:
    cdef Groups groups
    cdef Scene scene
    cdef vector[int] ids, rows  # the group in each slot, and the row of each point
    cdef double unit, mass_unit

    cdef vector[Block] blocks   # the scene's memory
    cdef vector[Line] points, tables
    cdef vector[float] vectors

    cdef vector[double] new_means
    cdef vector[vector[int]] new_members

    cdef int load(self, const int* ids, int count) except -1 nogil
    cdef int commit(self) except -1 nogil
