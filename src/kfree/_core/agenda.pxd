cimport cython
from libcpp.queue cimport priority_queue
from libcpp.vector cimport vector

from kfree._core.candidates cimport Candidates
from kfree._core.groups cimport Groups


cdef struct Watcher:  # a failed attempt, as known to one of the groups around it
    int group
    int rows     # the members that it got to, or 0 if it tried the watched group
    double limit


@cython.final
cdef class Agenda:
    cdef Groups groups
    cdef Candidates candidates
    cdef int untried[2]                # for each direction, the first place that was never tried
    cdef priority_queue[int] woken[2]  # earlier places, negated so that the first is on top
    cdef vector[unsigned char] marks   # for each group
    cdef vector[vector[Watcher]] watchers  # for each group, and last for any group
    cdef vector[int] tried             # the groups that this attempt has tried
    cdef int rows_tried
    cdef vector[double] spare

    cdef bint pop(self, int* g) noexcept nogil
    cdef int begin(self, int g) except -1 nogil
    cdef int shortlist(self, int row) except -1 nogil
    cdef int failed(self, int g) except -1 nogil
    cdef int succeeded(self, int g) except -1 nogil
