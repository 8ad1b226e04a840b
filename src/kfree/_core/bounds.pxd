from libcpp.vector cimport vector

from kfree._core.centres cimport Centres, Desks
from kfree._core.rows cimport Rows
from kfree._core.simd cimport Line
from kfree._core.team cimport Job, Team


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
    """Returns 1 if the label is new, and only then is `move` worth keeping."""
    move.row, move.source = row, bounds.labels[row]
    bounds.labels[row] = label
    return label != move.source
