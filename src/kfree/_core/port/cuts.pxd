from kfree._core.port.farthest cimport Pair
from kfree._core.port.rule cimport Rule


cdef bint sample_is_too_wide(Rule rule, const int* group, int count, Pair* ends,
                             double* spare) noexcept nogil
cdef int recut(Rule rule, int* group, int count, Pair ends, int near, bint halve) except -1 nogil
