cimport cython
from libcpp.vector cimport vector

from kfree._core.base.rows cimport Rows


cdef struct Term:
    int row, cluster
    int sign  # -1 takes the row out


cdef struct Tally:
    int size
    bint changed      # since its mean was last taken
    bint underflowed  # a term has, since it was last cleared
    double heaviest   # the largest mass that has left since then
    double longest    # and the largest term


@cython.final
cdef class Sums:
    cdef Rows rows
    cdef vector[Tally] tallies
    cdef vector[double] numbers  # for each cluster: d sums and the mass, then their rounding errors

    cdef void clear(self, int cluster) noexcept nogil
    cdef void add(self, const Term* terms, int count, double* spare) noexcept nogil
    cdef bint mean(self, int cluster, double* out) noexcept nogil

    cdef inline double* of(self, int cluster) noexcept nogil:
        return &self.numbers[2 * <size_t>cluster * (self.rows.d + 1)]
