from libcpp.pair cimport pair

from kfree._core.base.rows cimport Rows
from kfree._core.base.team cimport Team

ctypedef pair[int, int] Pair


cdef Pair far_pair(Rows rows, const int* group, int count, int outermost,
                   double* spare) noexcept nogil
cdef int farthest_pair(Rows rows, const int* group, int count, const double* mean, int outermost,
                       Pair* out, Team team, int worker) except -1 nogil
