from libcpp.vector cimport vector

from kfree._core.base.rows cimport Rows
from kfree._core.base.team cimport Team


cdef struct Rivals:  # the rows that may be an end of the farthest pair
    const int* rows
    Py_ssize_t count
    const double* middle  # of a long pair, one of whose ends is the farthest row from the other
    double length         # of that pair
    double best2          # the farthest pair's squared length is at least this
    # For each rival, the squared length of its longest pair. It is exact at the first rival of a
    # farthest pair; elsewhere it is only no larger, and before that rival smaller.
    double* longest2
    double* spare         # for two points


cdef int drop_repeats(Rows rows, vector[int]& chosen, double* spare, Team team,
                      int worker) except -1 nogil
cdef int measure_rivals(Rows rows, Rivals* rivals, Team team, int worker) except -1 nogil
