cimport cython
from libcpp.vector cimport vector

from kfree._core.base.rows cimport Rows
from kfree._core.base.simd cimport Line
from kfree._core.base.team cimport Team

cdef extern from * nogil:
    void prefetch "__builtin_prefetch" (const void*)

cdef enum:
    MOST_FETCHED = 4  # cache lines of a row; the processor foresees the rest by itself


cdef struct Query:  # a row in search of its nearest centre
    Line gaps2      # to the panel that holds the best so far
    int panel
    float best, second  # the least gap2, and the least in any other panel
    float latest        # the least since it was last reset
    float limit         # a centre with this gap2 or more cannot be the answer
    float own, other    # once it is settled: at most how far its centre is, at least any other
    int visits          # the nodes that its last `search` opened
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


cdef int rows_per_task(Rows rows, int k, int most, Team team) noexcept nogil


cdef inline void fetch(Rows rows, int row) noexcept nogil:
    """Start reading a row that will be needed soon. Those in doubt lie too scattered to foresee."""
    cdef size_t line, size = rows.d * (sizeof(double) if rows.doubles else sizeof(float))
    cdef char* start = <char*>rows.doubles if rows.doubles else <char*>rows.singles
    for line in range(min(size // sizeof(Line), <size_t>MOST_FETCHED)):
        prefetch(start + row * size + line * sizeof(Line))
    prefetch(start + row * size + size - 1)
