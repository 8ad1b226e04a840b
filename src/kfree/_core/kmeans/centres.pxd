cimport cython
from libc.math cimport INFINITY
from libcpp.vector cimport vector

from kfree._core.base.rows cimport Rows
from kfree._core.base.simd cimport LANES, Lanes, Line, filled, lane_of, loaded, lowest_bit
from kfree._core.kmeans.desks cimport Query
from kfree._core.kmeans.frame cimport Frame
from kfree._core.kmeans.lanetree cimport MOST_LEVELS, LaneTree, box_gaps2, panel_gaps2


cdef struct Contest:  # between centres that float32 cannot tell apart
    int winner
    double own    # the winner's distance, or -1 if it has had no rival
    double other  # the least of the losers'


@cython.final
cdef class Centres:
    cdef int k, d
    cdef Frame frame
    cdef LaneTree tree
    cdef vector[double] exact

    cdef bint challenge(self, Contest* contest, const double* point, int rival) noexcept nogil
    cdef float move(self, int slot, const double* to, float* spare) noexcept nogil

    cdef inline double* centre(self, int number) noexcept nogil:
        return &self.exact[<Py_ssize_t>number * self.d]


cdef inline int search(Lanes* _, Centres centres, Rows rows, Query* query, float reach,
                       double* spare) noexcept nogil:
    """The nearest centre, the first of equals, by the tree. It settles the query.

    It may return -1 if none is within reach, which is in the frame's unit.
    """
    cdef Line path[MOST_LEVELS]  # gaps to the boxes not yet opened, at each level
    cdef int children[MOST_LEVELS]
    cdef int lane, number, depth = 0, node = centres.tree.root, d = centres.d
    cdef float limit = centres.frame.limit(reach, query.slack)
    cdef Contest contest = Contest(-1, -1, INFINITY)
    cdef unsigned hits
    cdef Lanes gaps2
    query.best, query.visits = INFINITY, 0
    while True:
        query.visits += 1
        if node >= centres.tree.n_panels:
            gaps2 = box_gaps2(_, centres.tree.box(node), d, query.point)
            gaps2.store(path[depth].lane)
            children[depth], depth = centres.tree.links[node].children, depth + 1
        else:
            gaps2 = panel_gaps2(_, centres.tree.panel(node), d, query.point)
            reach = min(reach, centres.frame.at_most(gaps2.least(), query.slack))
            limit = centres.frame.limit(reach, query.slack)
            gaps2.store(query.gaps2.lane)
            hits = gaps2.below(filled(_, limit))
            while hits:
                lane, hits = lowest_bit(hits), hits & hits - 1
                number = centres.tree.numbers[node * LANES + lane]
                if query.best >= limit:
                    contest.winner, contest.own, query.best = number, -1, query.gaps2.lane[lane]
                    continue
                if centres.challenge(&contest, rows.at(query.row, spare), number):
                    query.best = query.gaps2.lane[lane]
                reach = min(reach, centres.frame.above(contest.own) + query.slack)
                limit = centres.frame.limit(reach, query.slack)

        while depth and not loaded(_, &path[depth - 1]).below(filled(_, limit)):
            depth -= 1
        if not depth:
            break
        gaps2.load(path[depth - 1].lane)
        lane = lane_of(gaps2, gaps2.least())
        path[depth - 1].lane[lane] = INFINITY
        node = children[depth - 1] + lane

    if contest.own < 0:
        query.own, query.other = centres.frame.at_most(query.best, query.slack), 0
    else:
        query.own = centres.frame.above(contest.own)
        query.other = min(reach, centres.frame.below(contest.other))
    return contest.winner
