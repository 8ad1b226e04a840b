"""Rows to their nearest centres, with nothing remembered from an earlier round."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, isfinite
from libcpp.atomic cimport atomic

from kfree._core.base.rows cimport Rows
from kfree._core.base.simd cimport Avx2, Avx512, Baseline, Lanes, borrow, isa, vectorized
from kfree._core.base.team cimport Job, Team, chunks
from kfree._core.kmeans.centres cimport Centres, search
from kfree._core.kmeans.desks cimport Desks, Query, rows_per_task
from kfree._core.kmeans.frame cimport sketch
from kfree._core.kmeans.lanetree cimport boxes_pay
from kfree._core.kmeans.meeting cimport MOST_QUERIES, PAIR, STEP, decide, meet
from kfree._core.port.measure cimport distance

cdef enum:
    PASSES = 16           # over the panels; about one of them is spent before limits bite
    MOST_PROBES = 16      # rows that try the tree first
    ROWS_PER_PROBE = 128  # at least, so that probes cost little even where they fail
    VISIT_COST = 8        # a node of a search takes as long as so many panels met in a block


def nearest(Centres centres, Rows rows, double reach, Team team):
    """Each row's nearest centre, the first of equals, or -1 if that is beyond reach.

    Returns None if a row is not finite.
    """
    if rows.d != centres.d:
        raise ValueError(f"the rows have {rows.d} columns, but the centres have {centres.d}")
    cdef Prediction job = Prediction()
    job.centres, job.rows, job.reach, job.team = centres, rows, reach, team
    job.rough_reach = centres.frame.above(reach)
    cdef int size = rows_per_task(rows, centres.k, MOST_QUERIES, team)
    job.desks = Desks(team.size, size, rows.d)
    job.labels = labels = np.empty(rows.n, np.intp)
    with nogil:
        job.by_tree = boxes_pay(centres.k, rows.d) or vectorized(
            isa, probe[Baseline], probe[Avx2], probe[Avx512], borrow(<void*>job))
        team.run(job, chunks(rows.n, size))
    return None if job.refused.load() else labels


@cython.final
cdef class Prediction(Job):
    cdef Centres centres
    cdef Rows rows
    cdef Team team
    cdef Desks desks
    cdef double reach
    cdef float rough_reach  # at least that, in the frame's unit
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


cdef inline int probe(Lanes* _, Prediction job) noexcept nogil:
    """Whether boxes pay after all, as they do if the columns hold few dimensions."""
    cdef Query* query = job.desks.queries_of(0)
    cdef double* spare = job.desks.spare_of(0)
    cdef Py_ssize_t i, probes = min(<int>MOST_PROBES, job.rows.n // ROWS_PER_PROBE)
    cdef Py_ssize_t share = job.centres.tree.n_panels // VISIT_COST, budget = probes * share
    for i in range(probes):
        if budget <= 0:
            break
        if pose(_, job, query, i * job.rows.n // probes, spare):
            search(_, job.centres, job.rows, query, job.rough_reach, spare)
            budget -= query.visits
        else:  # it tells nothing of the others
            budget -= share
    return budget > 0


cdef inline bint pose(Lanes* _, Prediction job, Query* query, int row,
                      double* spare) noexcept nogil:
    """Make the row a query. Returns whether it is short of the frame's edge, and so finite."""
    query.row = row
    query.best = query.second = query.latest = INFINITY
    query.slack = sketch(_, job.centres.frame, job.rows, row, query.point, spare, job.rows.d)
    query.limit = job.centres.frame.limit(job.rough_reach, query.slack)
    return job.centres.frame.is_inside(0, query.slack)


cdef inline int predict(Lanes* _, Prediction job, int start, int count, int worker) noexcept nogil:
    """Returns how many rows it took: it stops after one beyond the frame's edge, which is slow."""
    cdef Query* queries[MOST_QUERIES]
    cdef Query* query = job.desks.queries_of(worker)
    cdef double* spare = job.desks.spare_of(worker)
    cdef int i, label
    for i in range(count):
        queries[i] = query + i
        if not pose(_, job, queries[i], start + i, spare):
            if not is_finite(job.rows.at(start + i, spare), job.rows.d):
                job.refused.store(True)
                return count
            count = i + 1
            break
    if not job.by_tree:
        meet_all(_, job.centres, queries, count)

    for i in range(count):
        query = queries[i]
        if job.by_tree:
            label = search(_, job.centres, job.rows, query, job.rough_reach, spare)
        elif query.best < query.limit:
            label = decide(_, job.centres, job.rows, query, spare)
        else:
            label = -1
        if label >= 0 and job.reach < INFINITY and is_beyond(job, query, label, spare):
            label = -1
        job.labels[query.row] = label
    return count


cdef inline void meet_all(Lanes* _, Centres centres, Query** queries, int count) noexcept nogil:
    """Each pass is spread over all the panels, so that a query soon finds a near centre."""
    cdef int turn, panel, n_panels = centres.tree.n_panels
    cdef int first_look = max(centres.d // 2, <int>STEP)
    if n_panels <= PAIR:  # one meeting has no earlier one to learn from
        meet(_, centres, 0, n_panels, queries, count, NULL)
        return
    for turn in range(PASSES):
        panel = turn * PAIR
        while panel < n_panels:
            meet(_, centres, panel, n_panels, queries, count, &first_look)
            panel += PASSES * PAIR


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
