"""The nearest centre to a point: float32 lanes find it, and float64 settles the close calls."""

import numpy as np

cimport cython

from kfree._core.base.memory cimport lengthen
from kfree._core.base.simd cimport Baseline
from kfree._core.base.team cimport Team
from kfree._core.kmeans.frame cimport confine
from kfree._core.port.measure cimport distance

cdef double SHRINK = 2.0 ** -600  # brings the square of any distance below overflow


@cython.final
cdef class Centres:
    """The rows as centres. Several threads may search them at once."""

    def __init__(self, Rows rows, Frame frame, Team team):
        cdef int i
        self.k, self.d, self.frame = rows.n, rows.d, frame
        self.tree = LaneTree(rows, frame, rows.n > LANES, team)
        lengthen[double](self.exact, <size_t>self.k * self.d, 0, team, 0)
        for i in range(self.k):
            rows.copy(i, self.centre(i))
            team.poll(0, self.d)

    def to_array(self):
        cdef double[:, ::1] view = <double[:self.k, :self.d]>self.exact.data()
        return np.array(view)

    cdef bint challenge(self, Contest* contest, const double* point, int rival) noexcept nogil:
        """Returns whether the rival wins: it is nearer, or as near and earlier."""
        if contest.own < 0:
            contest.own = distance(point, self.centre(contest.winner), self.d)
        cdef double own = contest.own, far = distance(point, self.centre(rival), self.d)
        contest.own, contest.other = min(own, far), min(contest.other, max(own, far))
        if contest.own == INFINITY:
            own = shrunk_gap2(point, self.centre(contest.winner), self.d)
            far = shrunk_gap2(point, self.centre(rival), self.d)
        if far < own or far == own and rival < contest.winner:
            contest.winner = rival
        return contest.winner == rival

    cdef float move(self, int slot, const double* to, float* spare) noexcept nogil:
        """Returns at most how far it went, in the frame's unit. The boxes must be fitted again."""
        cdef double* centre = self.centre(self.tree.numbers[slot])
        cdef double drift = distance(centre, to, self.d)
        cdef int j
        for j in range(self.d):
            centre[j] = to[j]
            spare[j] = self.frame.coordinate(to[j], j)
        confine(<Baseline*>NULL, self.frame, spare, self.d)
        self.tree.put(slot, spare)
        return self.frame.above(drift) if drift else 0


cdef double shrunk_gap2(const double* p, const double* q, int d) noexcept nogil:
    cdef double step, total = 0
    cdef int j
    for j in range(d):
        step = p[j] * SHRINK - q[j] * SHRINK
        total += step * step
    return total
