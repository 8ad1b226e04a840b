from libcpp.vector cimport vector

from kfree._core.groups cimport Groups


cdef class Candidates:
    cdef Groups groups

    cdef int find(self, int g, const double* point, vector[int]& out) except -1 nogil
    cdef int absorbed(self, int g, int h) except -1 nogil
    cdef double reach(self, const double* point) noexcept nogil
