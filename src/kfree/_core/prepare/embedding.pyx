"""The work for each row that takes it into the space where the engine works."""

import numpy as np

cimport cython
from libc.math cimport M_PI, cos, sin, sqrt
from libcpp.vector cimport vector

from kfree._core.base.rows cimport Rows, length2
from kfree._core.base.team cimport Job, Team, chunks

cdef enum:
    NUMBERS_PER_TASK = 1 << 13

ctypedef void (*Map)(const double* row, int d, double* out) noexcept nogil


def gathered(Rows rows, Team team):
    """The rows as a plain float64 array."""
    return mapped(rows, copy, rows.d, team)


def unit_vectors(Rows degrees, Team team):
    """Latitude and longitude as points on the unit sphere."""
    return mapped(degrees, unit_vector, 3, team)


def inverse_lengths(Rows rows, Team team):
    return mapped(rows, inverse_length, 1, team)[:, 0]


cdef void copy(const double* row, int d, double* out) noexcept nogil:
    cdef int j
    for j in range(d):
        out[j] = row[j]


cdef void unit_vector(const double* row, int d, double* out) noexcept nogil:
    # One place gets one vector, however its longitude is written, and at the poles too.
    cdef double longitude = row[1] - 360 if row[1] >= 180 else row[1]
    longitude = longitude + 360 if longitude < -180 else longitude
    cdef double up = row[0] * (M_PI / 180), around = longitude * (M_PI / 180)
    cdef double height = sin(up), ring = cos(up)
    ring = 0 if abs(row[0]) == 90 else ring
    out[0], out[1], out[2] = ring * cos(around), ring * sin(around), height


cdef void inverse_length(const double* row, int d, double* out) noexcept nogil:
    out[0] = 1 / sqrt(length2(row, d))


cdef mapped(Rows rows, Map function, int width, Team team):
    cdef Mapping job = Mapping()
    job.rows, job.function, job.per_task = rows, function, max(1, NUMBERS_PER_TASK // rows.d)
    job.out = out = np.empty((rows.n, width))
    with nogil:
        team.run(job, chunks(rows.n, job.per_task))
    return out


@cython.final
cdef class Mapping(Job):
    cdef Rows rows
    cdef Map function
    cdef int per_task
    cdef double[:, ::1] out

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef vector[double] spare = vector[double](self.rows.d)
        cdef int i
        for i in range(task * self.per_task, min(self.rows.n, (task + 1) * self.per_task)):
            self.function(self.rows.at(i, spare.data()), self.rows.d, &self.out[i, 0])
        return 0
