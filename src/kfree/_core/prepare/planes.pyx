"""Where rows lie along a direction, with the same bits on every machine."""

import numpy as np

cimport cython
from libcpp.vector cimport vector

from kfree._core.base.rows cimport Rows
from kfree._core.base.team cimport Job, Team, chunks

cdef enum:
    NUMBERS_PER_TASK = 1 << 16


def heights(Rows rows, normal, Team team, const int[::1] chosen=None):
    """The dot product of `normal` with each chosen row; by default, with all."""
    cdef Heights job = Heights()
    job.rows, job.per_task = rows, max(1, NUMBERS_PER_TASK // rows.d)
    job.normal = np.require(normal, requirements=["ALIGNED"])
    if chosen is not None and len(chosen):
        job.chosen = &chosen[0]
    job.out = out = np.empty(rows.n if chosen is None else len(chosen))
    with nogil:
        team.run(job, chunks(job.out.shape[0], job.per_task))
    return out


@cython.final
cdef class Heights(Job):
    cdef Rows rows
    cdef const double[::1] normal
    cdef const int* chosen
    cdef int per_task
    cdef double[::1] out

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef vector[double] spare = vector[double](self.rows.d)
        cdef const double* x
        cdef double total
        cdef Py_ssize_t i, j
        for i in range(task * self.per_task, min(self.out.shape[0], (task + 1) * self.per_task)):
            x, total = self.rows.at(self.chosen[i] if self.chosen else i, spare.data()), 0
            for j in range(self.rows.d):
                total += x[j] * self.normal[j]
            self.out[i] = total
        return 0
