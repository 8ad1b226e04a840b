from libcpp.vector cimport vector

from kfree._core.base.rows cimport Rows
from kfree._core.base.simd cimport Line
from kfree._core.base.team cimport Job, Team
from kfree._core.kmeans.centres cimport Centres
from kfree._core.kmeans.desks cimport Desks


cdef struct Move:
    int row
    int source  # the label that it had


cdef class Bounds(Job):
    cdef Rows rows
    cdef Centres centres
    cdef Team team
    cdef Desks desks
    cdef int per_task
    cdef vector[int] labels
    cdef vector[Line] drifts  # by slot: at most how far each centre has moved since the last round

    cdef int prepare(self) except -1 nogil
    cdef int reassign(self, int start, int end, int worker, Move* moves) noexcept nogil
    cdef void forget(self, int row) noexcept nogil


cdef inline int relabel(Bounds bounds, int row, int label, Move* move) noexcept nogil:
    """If the label is new, write the move and return 1."""
    if label == bounds.labels[row]:
        return 0
    move[0], bounds.labels[row] = Move(row, bounds.labels[row]), label
    return 1
