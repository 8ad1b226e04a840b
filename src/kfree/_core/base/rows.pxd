cimport cython

cpdef enum:
    NARROW = 8  # up to this many columns, plain loops beat a call to a vector kernel

cdef enum:
    BATCH = 256  # rows that callers hand to `gaps2` at once

cdef double DOUBT      # far more than the relative rounding of any distance
cdef double UNDERFLOW  # the most that vanishing squares can take off a distance


cdef double wide_gap2(const double* p, const double* q, int d) noexcept nogil
cdef double wide_length2(const double* p, int d) noexcept nogil


cdef inline double gap2(const double* p, const double* q, int d) noexcept nogil:
    """The squared distance. Beyond NARROW columns it is summed in another order than `dis`."""
    cdef double total = 0
    cdef int j
    if d == 2:
        return (p[0] - q[0]) * (p[0] - q[0]) + (p[1] - q[1]) * (p[1] - q[1])
    if d == 3:
        total = (p[0] - q[0]) * (p[0] - q[0]) + (p[1] - q[1]) * (p[1] - q[1])
        return total + (p[2] - q[2]) * (p[2] - q[2])
    if d > NARROW:
        return wide_gap2(p, q, d)
    for j in range(d):
        total += (p[j] - q[j]) * (p[j] - q[j])
    return total


cdef inline double length2(const double* p, int d) noexcept nogil:
    cdef double total = 0
    cdef int j
    if d > NARROW:
        return wide_length2(p, d)
    for j in range(d):
        total += p[j] * p[j]
    return total


cdef struct Farthest:
    int row
    double gap2


@cython.final
cdef class Rows:
    cdef readonly int n, d
    cdef tuple owners
    cdef const double* doubles  # one of these two is set
    cdef const float* singles
    cdef const int* index
    cdef const double* scales
    cdef const double* masses
    cdef bint plain  # narrow float64 rows, read in place

    cdef void copy(self, int row, double* out) noexcept nogil
    cdef void gaps2(self, const int* rows, int count, const double* point,
                    double* out) noexcept nogil
    cdef double total_mass(self, const int* rows, int count) noexcept nogil
    cdef double mean(self, const int* rows, int count, double* out) noexcept nogil
    cdef Farthest farthest(self, const int* rows, int count, const double* point,
                           double enough2) noexcept nogil

    cdef inline double mass(self, int row) noexcept nogil:
        return self.masses[row] if self.masses else 1

    cdef inline const double* at(self, int row, double* spare) noexcept nogil:
        """The row's coordinates: in place if they are stored as such, else in `spare`."""
        cdef int j
        if self.plain:
            return self.doubles + <Py_ssize_t>row * self.d
        if self.scales or (self.singles and self.d > NARROW):
            self.copy(row, spare)
            return spare
        row = self.index[row] if self.index else row
        if self.doubles:
            return self.doubles + <Py_ssize_t>row * self.d
        for j in range(self.d):
            spare[j] = self.singles[<Py_ssize_t>row * self.d + j]
        return spare

    cdef inline double gap2(self, int row, const double* point) noexcept nogil:
        cdef double far2
        if self.plain:
            return gap2(self.doubles + <Py_ssize_t>row * self.d, point, self.d)
        self.gaps2(&row, 1, point, &far2)
        return far2
