# Where boxes prune little, blocks of queries meet whole panels, and the nearest is decided after.

from libc.math cimport INFINITY

from kfree._core.base.rows cimport Rows
from kfree._core.base.simd cimport LANES, Lanes, Line, filled, loaded, lowest_bit
from kfree._core.kmeans.centres cimport Centres, search
from kfree._core.kmeans.desks cimport Query
from kfree._core.kmeans.lanetree cimport BLOCK, block_gaps2

cdef enum:
    PAIR = 2  # panels that are met together, so that each coordinate of a query is read less often


cdef inline void meet(Lanes* _, Centres centres, int first, int last, int step, Query** queries,
                      int count, bint limited) noexcept nogil:
    """Let each query meet the pairs of panels that start at range(first, last, step).

    If `limited`, a query may turn away from panels that are beyond its limit, which shrinks.
    """
    cdef Query** block
    cdef int i, left, panel = first
    for i in range(count):
        queries[i].latest = INFINITY
    while panel < last:
        for i in range((count + BLOCK - 1) // BLOCK):
            block, left = queries + i * BLOCK, count - i * BLOCK
            if panel + PAIR <= last:
                meet_block(_, centres, panel, PAIR, block, left, BLOCK, limited)
            elif left > BLOCK // 2:
                meet_block(_, centres, panel, 1, block, left, BLOCK, limited)
            else:
                meet_block(_, centres, panel, 1, block, left, BLOCK // 2, limited)
        panel += step


cdef inline void meet_block(Lanes* _, Centres centres, int panel, int n_panels, Query** queries,
                            int count, int size, bint limited) noexcept nogil:
    cdef const float* points[BLOCK]
    cdef float limits[BLOCK]
    cdef Line gaps2[PAIR * BLOCK]
    cdef Query* query
    cdef float least
    cdef int i, p
    for i in range(size):
        query = queries[min(i, count - 1)]
        points[i], limits[i] = query.point, query.limit
    if not block_gaps2(_, centres.tree.panel(panel), n_panels, points, size, centres.d, True,
                       &limits[0] if limited else NULL, gaps2):
        return
    for i in range(min(count, size)):
        query = queries[i]
        for p in range(n_panels):
            least = loaded(_, &gaps2[p * size + i]).least()
            query.latest = min(query.latest, least)
            query.second = min(query.second, max(query.best, least))
            if least < query.best:
                query.best, query.panel = least, panel + p
                loaded(_, &gaps2[p * size + i]).store(query.gaps2.lane)
                if limited:
                    query.limit = min(query.limit, centres.frame.limit(
                        centres.frame.at_most(least, query.slack), query.slack))


cdef inline int decide(Lanes* _, Centres centres, Rows rows, Query* query,
                       double* spare) noexcept nogil:
    """The nearest centre, once the query has met every panel that might hold it.

    `query.latest` becomes the least gap2 to the others of its panel, or -1 after a `search`.
    """
    cdef Lanes gaps2 = loaded(_, &query.gaps2)
    query.own = centres.frame.at_most(query.best, query.slack)
    cdef float limit = centres.frame.limit(query.own, query.slack)
    cdef unsigned hits = gaps2.below(filled(_, limit))
    if hits & hits - 1 or query.second < limit:
        query.latest = -1
        return search(_, centres, rows, query, query.own, spare)
    query.latest = gaps2.if_below(filled(_, limit), filled(_, INFINITY), gaps2).least()
    return centres.tree.numbers[query.panel * LANES + lowest_bit(hits)]
