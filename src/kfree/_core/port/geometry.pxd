from libc.math cimport sqrt

from kfree._core.base.rows cimport Rows


cdef inline double dis2(const double* p, const double* q, int d) noexcept nogil:
    cdef double total = 0
    cdef int j
    for j in range(d):
        total += (p[j] - q[j]) * (p[j] - q[j])
    return total


cdef inline double dis(const double* p, const double* q, int d) noexcept nogil:
    return sqrt(dis2(p, q, d))


cdef int getmid(Rows rows, const int* group, int count, double* mid) except -1 nogil
cdef double reach(Rows rows, const int* group, int count, double* mid) except -1 nogil
