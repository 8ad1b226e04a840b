"""Hamerly's bounds for few dimensions, in which a cluster heeds only the centres near it.

A row's margin is at most how much nearer its own centre is than any other. Each round takes from
it what the centres in reach have drifted, and a row whose margin is spent looks at those alone.
"""

cimport cython
from libc.math cimport INFINITY
from libcpp.vector cimport vector

from kfree._core.bounds cimport Bounds, Move, relabel
from kfree._core.centres cimport Centres, Desks, Query, rows_per_task, search
from kfree._core.frame cimport FLT_EPSILON, sketch, slack_of
from kfree._core.lanetree cimport panel_gaps2, panels_within
from kfree._core.rows cimport Rows
from kfree._core.simd cimport (LANES, Avx2, Avx512, Baseline, Lanes, Line, borrow, filled, floats,
                               isa, lane_of, loaded, vectorized)
from kfree._core.team cimport Team, chunks

cdef enum:
    TASK_ROWS = 4096
    TASK_CENTRES = 64
    BATCH = 64       # rows that are read before any is measured, so that their cache misses overlap
    MOST_NEAR = 64   # panels; a row with more in reach is quicker through the tree


cdef struct Neighbourhood:
    float reach  # it lists every panel with a centre this near
    int count    # or -1 if they are too many
    int panels[MOST_NEAR]


@cython.final
cdef class Hamerly(Bounds):
    cdef vector[float] margins
    # A row's span is the distance to its own centre plus that to the next, as its margin has them.
    # A centre that stays farther than that from the row's own cannot spoil the margin.
    cdef vector[float] spans
    cdef vector[float] widest   # for each worker and cluster, at least the largest span
    cdef vector[float] threats  # for each cluster, what this round takes from its margins
    cdef vector[Neighbourhood] near
    cdef Py_ssize_t rounds
    cdef bint recounting

    def __init__(self, Rows rows, Centres centres, Team team):
        Bounds.__init__(self, rows, centres, team)
        self.per_task = rows_per_task(centres, TASK_ROWS)
        self.desks = Desks(team.size, BATCH, rows.d)
        self.margins.resize(rows.n, -1)
        self.spans.resize(rows.n)
        self.widest.resize(<size_t>team.size * centres.k)
        self.widest[0] = INFINITY  # every row starts in cluster 0
        self.threats.resize(centres.k)
        self.near.resize(centres.k)

    cdef int prepare(self) except -1 nogil:
        self.rounds += 1
        self.recounting = self.rounds & self.rounds - 1 == 0  # spans shrink fast, then slowly
        return self.team.run(self, chunks(self.centres.k, TASK_CENTRES))

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        return vectorized(isa, survey[Baseline], survey[Avx2], survey[Avx512],
                          borrow(<void*>self), task * TASK_CENTRES, min(self.centres.k, (task + 1) * TASK_CENTRES),
                          worker)

    cdef int reassign(self, int start, int end, int worker, Move* moves) noexcept nogil:
        return vectorized(isa, reassign[Baseline], reassign[Avx2], reassign[Avx512],
                          borrow(<void*>self), start, end, worker, moves)

    cdef void forget(self, int row) noexcept nogil:
        self.margins[row] = -1


cdef inline int survey(Lanes* _, Hamerly self, int start, int end, int worker) noexcept nogil:
    """Find the neighbourhood and the threat of the centres in these slots."""
    cdef Query* query = self.desks.queries_of(worker)
    cdef Neighbourhood* near
    cdef Lanes gaps2, limit, most
    cdef float drift, span
    cdef int slot, number, i, panel, count, k = self.centres.k
    for slot in range(start, end):
        number, drift, span = self.centres.tree.numbers[slot], floats(&self.drifts[0])[slot], 0
        for i in range(self.team.size):
            span = max(span, self.widest[<size_t>i * k + number])
            if self.recounting:
                self.widest[<size_t>i * k + number] = 0
        near = &self.near[number]
        near.reach = (span + 2 * drift) * (1 + 4 * FLT_EPSILON)

        self.centres.tree.get(slot, query.point)
        query.best = self.centres.frame.limit(
            near.reach, slack_of(_, self.centres.frame, query.point))
        count = panels_within(_, self.centres.tree, query.point, query.best, NULL, near.panels,
                              MOST_NEAR)
        if count < 0:
            near.count, self.threats[number] = -1, INFINITY
            continue
        near.count, limit, most = 0, filled(_, query.best), filled(_, 0)
        for i in range(count):
            panel = near.panels[i]
            gaps2 = panel_gaps2(_, self.centres.tree.panel(panel), self.rows.d, query.point)
            most = gaps2.if_below(limit, most.max(loaded(_, &self.drifts[panel])), most)
            near.panels[near.count] = panel
            near.count += gaps2.below(limit) != 0
        drift += most.most()
        self.threats[number] = drift + FLT_EPSILON * near.reach if drift else 0
    return 0


cdef inline int reassign(Lanes* _, Hamerly self, int start, int end, int worker,
                         Move* moves) noexcept nogil:
    cdef int spent[TASK_ROWS]
    cdef Query* queries = self.desks.queries_of(worker)
    cdef double* spare = self.desks.spare_of(worker)
    cdef float* widest = &self.widest[<size_t>worker * self.centres.k]
    cdef float* margins = self.margins.data()
    cdef const float* threats = self.threats.data()
    cdef const int* labels = self.labels.data()
    cdef int row, i, batch, label, count = 0, moved = 0
    for row in range(start, end):
        margins[row] -= threats[labels[row]]
        spent[count] = row
        count += margins[row] < 0

    for batch in range(chunks(count, BATCH)):
        for i in range(min(BATCH, count - batch * BATCH)):
            queries[i].row = row = spent[batch * BATCH + i]
            queries[i].slack = sketch(_, self.centres.frame, self.rows, row, queries[i].point, spare)
        for i in range(min(BATCH, count - batch * BATCH)):
            row, label = queries[i].row, renew(_, self, &queries[i], spare)
            moved += relabel(self, row, label, &moves[moved])
            widest[label] = max(widest[label], self.spans[row])
    if self.recounting:
        for row in range(start, end):
            widest[labels[row]] = max(widest[labels[row]], self.spans[row])
    return moved


cdef inline int renew(Lanes* _, Hamerly self, Query* query, double* spare) noexcept nogil:
    """Measure the row's margin and span afresh. Returns its nearest centre."""
    cdef const Neighbourhood* near = &self.near[self.labels[query.row]]
    cdef Lanes gaps2, best = filled(_, INFINITY), second = best, places = filled(_, 0)
    cdef float least, own = INFINITY, other = 0
    cdef int i, lane, label = -1
    cdef Line place
    for i in range(near.count):
        gaps2 = panel_gaps2(_, self.centres.tree.panel(near.panels[i]), self.rows.d, query.point)
        places = gaps2.if_below(best, filled(_, i), places)
        second, best = second.min(best.max(gaps2)), best.min(gaps2)

    if near.count > 0:
        least = best.least()
        lane = lane_of(best, least)
        places.store(place.lane)
        label = self.centres.tree.numbers[near.panels[<int>place.lane[lane]] * LANES + lane]
        own = self.centres.frame.at_most(least, query.slack)
        second = loaded(_, &ONE_HOT[lane]).if_below(filled(_, 1), best, second)
        other = self.centres.frame.at_least(second.least(), query.slack)
        # Centres outside the neighbourhood are as far as its reach from the row's old centre.
        other = min(other, near.reach - own if label == self.labels[query.row] else near.reach / 2)
    if not own < other:
        label = search(_, self.centres, self.rows, query, own, spare)
        own = other = self.centres.frame.at_most(query.best, query.slack)
    self.margins[query.row], self.spans[query.row] = other - own, other + own
    return label


cdef Line ONE_HOT[LANES]
for hot in range(LANES):
    ONE_HOT[hot].lane[hot] = 1
