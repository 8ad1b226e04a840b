cimport cython
from libcpp.vector cimport vector

from kfree._core.base.tree cimport Found
from kfree._core.port.groups cimport Groups


cdef class Candidates:
    cdef Groups groups
    cdef int worker
    cdef double limit          # no member of a group that fits is farther from its mean
    cdef vector[int] around    # the groups around the one in focus
    cdef vector[Found] likely  # those that `shortlist` kept, in the order to try; then spare room

    cdef int focus(self, int g, double margin) except -1 nogil
    cdef int shortlist(self, const double* mean, double mass) except -1 nogil
    cdef int find_around(self, int g, double reach) except -1 nogil


@cython.final
cdef class Given(Candidates):
    cdef const int* ids
    cdef int count


cdef inline bint may_join(double far2, double mass, double other, double limit) noexcept nogil:
    """Whether the lighter of two means, that far apart, ends up within the limit of their mean."""
    cdef double share = max(mass, other) / (mass + other)
    return far2 * share * share <= limit * limit
