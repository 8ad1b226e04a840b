"""What k-means remembers of distances, so that a round need not measure most of them again."""

from kfree._core.base.simd cimport LANES
from kfree._core.base.team cimport chunks


cdef class Bounds(Job):
    """Bounds only save work: every label is the nearest centre by float64, the first of equals."""

    def __init__(self, Rows rows, Centres centres, Team team):
        self.rows, self.centres, self.team = rows, centres, team
        self.labels.resize(chunks(rows.n, LANES) * LANES)
        self.drifts.resize(centres.tree.n_panels)

    cdef int prepare(self) except -1 nogil:
        """Take in the drifts, before a round."""
        raise NotImplementedError

    cdef int reassign(self, int start, int end, int worker, Move* moves) noexcept nogil:
        """Bring the labels of at most `per_task` rows up to date. Returns how many have moved."""
        return 0

    cdef void forget(self, int row) noexcept nogil:
        """The row has been given a label by other means."""
