# Where boxes prune little, blocks of queries meet whole panels, and the nearest is decided after.

from libc.math cimport INFINITY

from kfree._core.base.rows cimport Rows
from kfree._core.base.simd cimport LANES, Lanes, Line, filled, loaded, lowest_bit
from kfree._core.kmeans.centres cimport Centres, search
from kfree._core.kmeans.desks cimport Query
from kfree._core.kmeans.lanetree cimport BLOCK, block_gaps2

cdef enum:
    MOST_QUERIES = 256  # that meet a panel while it is in the cache
    PAIR = 2            # panels met together, so that a query's coordinates are read half as often
    STRETCH = 32        # columns between looks at the limits; a look costs as much as two or three
    STEP = 16           # by which the first look moves, in columns
    FEW = 3             # a first look is too early if fewer than one query in so many leaves


cdef inline void meet(Lanes* _, Centres centres, int panel, int last, Query** queries, int count,
                      int* first_look) noexcept nogil:
    """Let the queries meet the panel, and the next too if that is before the last.

    Given a column for the first look, a query leaves as soon as the columns so far put all these
    centres beyond its limit. That column is moved for the next meeting, to where some leave.
    """
    if panel + PAIR <= last:
        meet_panels(_, centres, panel, PAIR, queries, count, first_look)
    else:
        meet_panels(_, centres, panel, 1, queries, count, first_look)


cdef inline void meet_panels(Lanes* _, Centres centres, int panel, int n_panels, Query** queries,
                             int count, int* first_look) noexcept nogil:
    cdef Line gaps2[PAIR * MOST_QUERIES]
    cdef Query* staying[MOST_QUERIES]
    cdef int i, p, kept, start = 0, d = centres.d, end = min(first_look[0], d) if first_look else d
    while count and start < d:
        add_columns(_, centres.tree.panel(panel), n_panels, queries, count, d, start, end, gaps2)
        if first_look:
            kept = keep_within(_, queries, count, gaps2, n_panels, staying)
            if start == 0:
                first_look[0] = max(STEP, end + (STEP if FEW * (count - kept) < count else -STEP))
            queries, count = staying, kept
        start, end = end, min(end + STRETCH, d)
    for i in range(count):
        for p in range(n_panels):
            note(_, centres, queries[i], panel + p, &gaps2[i * n_panels + p], first_look != NULL)


cdef inline void add_columns(Lanes* _, const Line* panels, int n_panels, Query** queries, int count,
                             int d, int start, int end, Line* gaps2) noexcept nogil:
    cdef const float* points[BLOCK]
    cdef int i
    while count > 0:
        for i in range(BLOCK):
            points[i] = queries[min(i, count - 1)].point
        if count > BLOCK // 2:
            block_gaps2(_, panels, n_panels, points, BLOCK, d, start, end, True, gaps2)
        else:
            block_gaps2(_, panels, n_panels, points, BLOCK // 2, d, start, end, True, gaps2)
        queries, count, gaps2 = queries + BLOCK, count - BLOCK, gaps2 + BLOCK * n_panels


cdef inline int keep_within(Lanes* _, Query** queries, int count, Line* gaps2, int n_panels,
                            Query** kept) noexcept nogil:
    """List the queries that have a gap2 below their limit, and close up the gaps2 to match."""
    cdef Lanes first, last
    cdef int i, n_kept = 0
    for i in range(count):
        first, last = loaded(_, &gaps2[i * n_panels]), loaded(_, &gaps2[(i + 1) * n_panels - 1])
        first.store(gaps2[n_kept * n_panels].lane)
        last.store(gaps2[(n_kept + 1) * n_panels - 1].lane)
        kept[n_kept] = queries[i]
        n_kept += first.min(last).below(filled(_, queries[i].limit)) != 0
    return n_kept


cdef inline void note(Lanes* _, Centres centres, Query* query, int panel, const Line* gaps2,
                      bint limited) noexcept nogil:
    cdef float reach, least = loaded(_, gaps2).least()
    query.latest = min(query.latest, least)
    query.second = min(query.second, max(query.best, least))
    if least < query.best:
        query.best, query.panel = least, panel
        loaded(_, gaps2).store(query.gaps2.lane)
        if limited:
            reach = centres.frame.at_most(least, query.slack)
            query.limit = min(query.limit, centres.frame.limit(reach, query.slack))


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
