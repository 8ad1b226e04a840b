"""Rows to their nearest centres, with nothing remembered from an earlier round."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, isfinite
from libcpp.algorithm cimport sort
from libcpp.atomic cimport atomic

from kfree._core.base.rows cimport Rows
from kfree._core.base.simd cimport Avx2, Avx512, Baseline, Lanes, borrow, isa, vectorized
from kfree._core.base.team cimport Job, Team, chunks
from kfree._core.kmeans.centres cimport Centres, search
from kfree._core.kmeans.desks cimport Desks, Query, rows_per_task
from kfree._core.kmeans.frame cimport sketch
from kfree._core.kmeans.lanetree cimport STRETCH, boxes_pay
from kfree._core.kmeans.meeting cimport PAIR, decide, meet
from kfree._core.port.measure cimport distance

cdef enum:
    BATCH = 256             # queries that meet a panel while it is in the cache
    MOST_PASSES = 16        # over the panels; more gain nothing
    PASS_NUMBERS = 1 << 15  # of the centres, at least: enough to dwarf the sort that follows


def nearest(Centres centres, Rows rows, double reach, Team team):
    """Each row's nearest centre, the first of equals, or -1 if that is beyond reach.

    Returns None if a row is not finite.
    """
    if rows.d != centres.d:
        raise ValueError(f"the rows have {rows.d} columns, but the centres have {centres.d}")
    cdef Prediction job = Prediction()
    job.centres, job.rows, job.reach, job.team = centres, rows, reach, team
    job.by_tree = boxes_pay(centres.k, rows.d)
    job.desks = Desks(team.size, rows_per_task(rows.n, centres.exact.size(), BATCH, team), rows.d)
    job.labels = labels = np.empty(rows.n, np.intp)
    with nogil:
        team.run(job, chunks(rows.n, job.desks.size))
    return None if job.refused.load() else labels


@cython.final
cdef class Prediction(Job):
    cdef Centres centres
    cdef Rows rows
    cdef Team team
    cdef Desks desks
    cdef double reach
    cdef bint by_tree
    cdef atomic[int] refused
    cdef Py_ssize_t[::1] labels

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef int start = task * self.desks.size
        cdef int end = min(self.rows.n, (task + 1) * self.desks.size)
        while start < end:
            start += vectorized(isa, predict[Baseline], predict[Avx2], predict[Avx512],
                                borrow(<void*>self), start, end - start, worker)
            if start < end:
                self.team.poll(worker, self.centres.exact.size())
        return 0


cdef inline int predict(Lanes* _, Prediction job, int start, int count, int worker) noexcept nogil:
    """Returns how many rows it took: it stops after one beyond the frame's edge, which is slow."""
    cdef Query* queries[BATCH]
    cdef Query* query
    cdef Query* desk = job.desks.queries_of(worker)
    cdef double* spare = job.desks.spare_of(worker)
    cdef float reach = job.centres.frame.above(job.reach)
    cdef int i, label
    for i in range(count):
        queries[i] = query = desk + i
        query.row, query.best, query.second = start + i, INFINITY, INFINITY
        query.slack = sketch(_, job.centres.frame, job.rows, query.row, query.point, spare,
                             job.rows.d)
        query.limit = job.centres.frame.limit(reach, query.slack)
        if not job.centres.frame.is_inside(0, query.slack):
            if not is_finite(job.rows.at(query.row, spare), job.rows.d):
                job.refused.store(True)
                return count
            count = i + 1
            break
    if not job.by_tree:
        meet_all(_, job.centres, queries, count)

    for i in range(count):
        query = queries[i]
        if job.by_tree:
            label = search(_, job.centres, job.rows, query, reach, spare)
        elif query.best < query.limit:
            label = decide(_, job.centres, job.rows, query, spare)
        else:
            label = -1
        if label >= 0 and job.reach < INFINITY and is_beyond(job, query, label, spare):
            label = -1
        job.labels[query.row] = label
    return count


cdef inline void meet_all(Lanes* _, Centres centres, Query** queries, int count) noexcept nogil:
    """A block leaves a panel after a few columns, once all its queries know of nearer centres.

    So each pass is spread over all the panels, to find a near one soon, and between passes the
    queries are regrouped, so that few hold up their block.
    """
    cdef int i, passes = 1
    if centres.d > STRETCH:
        passes = min(MOST_PASSES, chunks(centres.exact.size(), PASS_NUMBERS))
    for i in range(passes):
        if i:
            sort(queries, queries + count, has_lower_limit)
        meet(_, centres, i * PAIR, centres.tree.n_panels, passes * PAIR, queries, count, True)


cdef inline bint has_lower_limit(Query* one, Query* other) noexcept nogil:
    return one.limit < other.limit


cdef inline bint is_finite(const double* point, int d) noexcept nogil:
    cdef int j
    for j in range(d):
        if not isfinite(point[j]):
            return False
    return True


cdef inline bint is_beyond(Prediction job, Query* query, int label, double* spare) noexcept nogil:
    if query.own < job.centres.frame.below(job.reach):
        return False
    return distance(job.rows.at(query.row, spare), job.centres.centre(label),
                    job.rows.d) > job.reach
