"""What each worker needs to find nearest centres, and how many rows it takes at a time."""

cimport cython

from kfree._core.base.simd cimport LANES
from kfree._core.base.team cimport chunks

cdef enum:
    TASK_WORK = 1 << 27   # coordinates compared at worst; Ctrl-C is heard between tasks
    CALL_WORK = 16        # what a float64 distance costs beside its coordinates
    TASKS_PER_WORKER = 4  # at least, so that none waits long for another
    APART = 16            # spare numbers between workers, so that they share no cache line
    SPARE_ROWS = 3        # a mean, and the two that `find_centre` works in


@cython.final
cdef class Desks:
    """Room for each worker's queries, whose points lie one after another."""

    def __init__(self, int workers, int size, int d):
        cdef size_t i
        self.size, self.d = size, d
        self.queries.resize(workers * size)
        self.points.resize(self.queries.size() * d + workers * APART)
        self.spares.resize(<size_t>workers * (SPARE_ROWS * d + APART))
        for i in range(self.queries.size()):
            self.queries[i].point = &self.points[i * d + i // size * APART]

    cdef Query* queries_of(self, int worker) noexcept nogil:
        return &self.queries[worker * self.size]

    cdef double* spare_of(self, int worker) noexcept nogil:
        return &self.spares[<size_t>worker * (SPARE_ROWS * self.d + APART)]


cdef int rows_per_task(Rows rows, int k, int most, Team team) noexcept nogil:
    """A multiple of sixteen. No result depends on it."""
    cdef Py_ssize_t bearable = chunks(TASK_WORK, <Py_ssize_t>k * (rows.d + CALL_WORK))
    cdef Py_ssize_t even = chunks(rows.n, TASKS_PER_WORKER * team.size if team.size > 1 else 1)
    return min(most, LANES * chunks(min(bearable, max(even, 1)), LANES))
