cimport cython
from libc.math cimport INFINITY
from libcpp.vector cimport vector

from kfree._core.base.rows cimport Rows
from kfree._core.base.simd cimport LANES, Lanes, Line, filled, lane_of, loaded, lowest_bit
from kfree._core.base.team cimport Team
from kfree._core.kmeans.frame cimport Frame
from kfree._core.kmeans.lanetree cimport (
    BLOCK, MOST_LEVELS, LaneTree, block_gaps2, box_gaps2, panel_gaps2
)


@cython.final
cdef class Centres:
    cdef int k, d
    cdef Frame frame
    cdef LaneTree tree
    cdef vector[double] exact

    cdef bint is_nearer(self, const double* point, int one, int other) noexcept nogil
    cdef float move(self, int slot, const double* to, float* spare) noexcept nogil

    cdef inline double* centre(self, int number) noexcept nogil:
        return &self.exact[<Py_ssize_t>number * self.d]


cdef struct Query:  # a row in search of its nearest centre
    Line gaps2      # to the panel that holds the best so far
    int panel
    float best, second  # the least gap2, and the least in any other panel
    float latest        # the least in its last meeting
    int row
    float* point
    float slack


@cython.final
cdef class Desks:
    cdef int size, d
    cdef vector[Query] queries
    cdef vector[float] points
    cdef vector[double] spares

    cdef Query* queries_of(self, int worker) noexcept nogil
    cdef double* spare_of(self, int worker) noexcept nogil


cdef int rows_per_task(Centres centres, int n, int most, Team team) noexcept nogil


cdef inline int search(Lanes* _, Centres centres, Rows rows, Query* query, float reach,
                       double* spare) noexcept nogil:
    """The nearest centre, the first of equals, by the tree. Its gap2 is left in `query.best`.

    It may return -1 if none is within reach, which is in the frame's unit.
    """
    cdef Line path[MOST_LEVELS]  # gaps to the boxes not yet opened, at each level
    cdef int children[MOST_LEVELS]
    cdef int lane, number, winner = -1, depth = 0, node = centres.tree.root, d = centres.d
    cdef float limit = centres.frame.limit(reach, query.slack)
    cdef unsigned hits
    cdef Lanes gaps2
    query.best = INFINITY
    while True:
        if node >= centres.tree.n_panels:
            gaps2 = box_gaps2(_, centres.tree.box(node), d, query.point)
            gaps2.store(path[depth].lane)
            children[depth], depth = centres.tree.links[node].children, depth + 1
        else:
            gaps2 = panel_gaps2(_, centres.tree.panel(node), d, query.point)
            reach = centres.frame.at_most(gaps2.least(), query.slack)
            limit = min(limit, centres.frame.limit(reach, query.slack))
            gaps2.store(query.gaps2.lane)
            hits = gaps2.below(filled(_, limit))
            while hits:
                lane, hits = lowest_bit(hits), hits & hits - 1
                number = centres.tree.numbers[node * LANES + lane]
                if query.best >= limit or centres.is_nearer(rows.at(query.row, spare), number,
                                                            winner):
                    winner, query.best = number, query.gaps2.lane[lane]

        while depth and not loaded(_, &path[depth - 1]).below(filled(_, limit)):
            depth -= 1
        if not depth:
            return winner
        gaps2.load(path[depth - 1].lane)
        lane = lane_of(gaps2, gaps2.least())
        path[depth - 1].lane[lane] = INFINITY
        node = children[depth - 1] + lane


cdef inline void meet(Lanes* _, LaneTree tree, int first, int last, Query** queries,
                      int count) noexcept nogil:
    """Let each query meet these panels. Where boxes prune little, this beats `search`."""
    cdef int i, panel = first
    for i in range(count):
        queries[i].latest = INFINITY
    while panel < last:
        for i in range((count + BLOCK - 1) // BLOCK):
            if panel + 1 < last:
                meet_block(_, tree, panel, 2, queries + i * BLOCK, count - i * BLOCK, BLOCK)
            elif count - i * BLOCK > BLOCK // 2:
                meet_block(_, tree, panel, 1, queries + i * BLOCK, count - i * BLOCK, BLOCK)
            else:
                meet_block(_, tree, panel, 1, queries + i * BLOCK, count - i * BLOCK, BLOCK // 2)
        panel += 2


cdef inline void meet_block(Lanes* _, LaneTree tree, int panel, int n_panels, Query** queries,
                            int count, int size) noexcept nogil:
    cdef const float* points[BLOCK]
    cdef Line gaps2[2 * BLOCK]
    cdef Query* query
    cdef float least
    cdef int i, p
    for i in range(size):
        points[i] = queries[min(i, count - 1)].point
    block_gaps2(_, tree.panel(panel), n_panels, points, size, tree.d, True, gaps2)
    for i in range(min(count, size)):
        query = queries[i]
        for p in range(n_panels):
            least = loaded(_, &gaps2[p * size + i]).least()
            query.latest = min(query.latest, least)
            query.second = min(query.second, max(query.best, least))
            if least < query.best:
                query.best, query.panel = least, panel + p
                loaded(_, &gaps2[p * size + i]).store(query.gaps2.lane)


cdef inline int decide(Lanes* _, Centres centres, Rows rows, Query* query,
                       double* spare) noexcept nogil:
    """The nearest centre, once the query has met every panel that might hold it.

    `query.latest` becomes the least gap2 to the others of its panel, or -1 after a close call.
    """
    cdef Lanes gaps2 = loaded(_, &query.gaps2)
    cdef float reach = centres.frame.at_most(query.best, query.slack)
    cdef Lanes limit = filled(_, centres.frame.limit(reach, query.slack))
    cdef unsigned hits = gaps2.below(limit)
    if hits & hits - 1 or query.second < centres.frame.limit(reach, query.slack):
        query.latest = -1
        return search(_, centres, rows, query, reach, spare)
    query.latest = gaps2.if_below(limit, filled(_, INFINITY), gaps2).least()
    return centres.tree.numbers[query.panel * LANES + lowest_bit(hits)]
