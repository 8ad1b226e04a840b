cimport cython
from libcpp.queue cimport priority_queue
from libcpp.vector cimport vector

from kfree._core.port.candidates cimport Candidates
from kfree._core.port.groups cimport Groups
from kfree._core.port.trial cimport Trial


cdef struct Watch:
    vector[int] used_by  # groups whose failed attempts placed a row in this one
    vector[int] seen_by  # groups that have it around them
    int announced        # its own size when it entered itself in the `seen_by` of others
    int rows             # of its own members, those that its failed attempts got to


@cython.final
cdef class Agenda:
    cdef Groups groups
    cdef Trial trial
    cdef Candidates candidates
    cdef vector[unsigned char] marks   # for each group
    cdef int untried[2]                # for each direction, the first place that was never tried
    cdef priority_queue[int] woken[2]  # earlier places, negated so that the first is on top
    cdef vector[Watch] watches         # for each group
    cdef vector[int] seeing_all        # failed groups with too many around them to tell each
    cdef double limit                  # the largest of any attempt

    cdef bint pop(self, int* g) noexcept nogil
    cdef int failed(self, int g) except -1 nogil
    cdef int succeeded(self, int g) except -1 nogil
