from kfree._core.base.rows cimport Rows

cdef double SHORTEST_MEAN

cdef double distance(const double* p, const double* q, int d) noexcept nogil
cdef bint find_centre(Rows rows, const int* group, int count, bint sphere, double* centre,
                      double* spare) noexcept nogil
