"""Hamerly's bounds for few dimensions, in which a cluster heeds only the centres near it.

A row's margin is at most how much nearer its own centre is than any other. Each round takes from
it what the centres in reach have drifted, and a row whose margin is spent looks at those alone.
"""

cimport cython
from libc.math cimport INFINITY, NAN
from libcpp.vector cimport vector

from kfree._core.bounds cimport Bounds, Move, relabel
from kfree._core.centres cimport Centres, Desks, Query, rows_per_task, search
from kfree._core.frame cimport FLT_EPSILON, sketch, slack_of
from kfree._core.lanetree cimport panel_gaps2, panels_within
from kfree._core.rows cimport Rows
from kfree._core.simd cimport (LANES, Avx2, Avx512, Baseline, Lanes, Line, borrow, filled, floats,
                               isa, loaded, lowest_bit, vectorized)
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
    cdef vector[Line] margins
    # A row's span is the distance to its own centre plus that to the next, as its margin has them.
    # A centre that stays farther than that from the row's own cannot spoil the margin.
    cdef vector[float] spans
    cdef vector[float] widest   # for each worker and cluster, at least the largest span
    cdef vector[float] threats  # for each cluster, what this round takes from its margins
    cdef vector[Neighbourhood] near
    cdef Py_ssize_t rounds
    cdef bint recounting

    def __init__(self, Rows rows, Centres centres, Team team):
        cdef size_t row
        Bounds.__init__(self, rows, centres, team)
        self.per_task = rows_per_task(centres, TASK_ROWS)
        self.desks = Desks(team.size, BATCH, rows.d)
        self.margins.resize(chunks(rows.n, LANES))
        for row in range(self.labels.size()):
            floats(&self.margins[0])[row] = -1 if row < <size_t>rows.n else NAN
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
        floats(&self.margins[0])[row] = -1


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
            near.reach, slack_of(_, self.centres.frame, query.point, self.rows.d))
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
    cdef float* widest = &self.widest[<size_t>worker * self.centres.k]
    cdef Lanes threats
    cdef int line, row, batch, size, count = 0, moved = 0
    for line in range(start // LANES, chunks(end, LANES)):
        threats.gather(self.threats.data(), &self.labels[line * LANES])
        (loaded(_, &self.margins[line]) - threats).store(self.margins[line].lane)
    for line in range(start // LANES, chunks(end, LANES)):
        count += loaded(_, &self.margins[line]).list_negative(line * LANES, &spent[count])

    for batch in range(chunks(count, BATCH)):
        size = min(BATCH, count - batch * BATCH)
        if self.rows.d == 2:
            moved += renew(_, self, &spent[batch * BATCH], size, worker, moves + moved, 2)
        elif self.rows.d == 3:
            moved += renew(_, self, &spent[batch * BATCH], size, worker, moves + moved, 3)
        else:
            moved += renew(_, self, &spent[batch * BATCH], size, worker, moves + moved, self.rows.d)
    if self.recounting:
        for row in range(start, end):
            widest[self.labels[row]] = max(widest[self.labels[row]], self.spans[row])
    return moved


cdef inline int renew(Lanes* _, Hamerly self, const int* rows, int count, int worker, Move* moves,
                      int d) noexcept nogil:
    """Measure labels, margins and spans afresh: in short loops, whose steps can overlap."""
    cdef Query* queries = self.desks.queries_of(worker)
    cdef double* spare = self.desks.spare_of(worker)
    cdef float* widest = &self.widest[<size_t>worker * self.centres.k]
    cdef const Neighbourhood* nears[BATCH]
    cdef float slacks[BATCH]
    cdef float owns[BATCH]
    cdef float others[BATCH]
    cdef unsigned winners[BATCH]
    cdef int labels[BATCH]
    cdef int i, lane, moved = 0
    cdef float outside
    for i in range(count):
        nears[i] = &self.near[self.labels[rows[i]]]
        slacks[i] = sketch(_, self.centres.frame, self.rows, rows[i], queries[i].point, spare, d)
    for i in range(count):
        winners[i] = scan(_, self, nears[i], &queries[i], &owns[i], &others[i], d)
    for i in range(count):
        owns[i] = self.centres.frame.at_most(owns[i], slacks[i])
        others[i] = self.centres.frame.at_least(others[i], slacks[i])

    for i in range(count):
        if owns[i] < others[i] and not winners[i] & winners[i] - 1:
            lane = lowest_bit(winners[i])
            labels[i] = self.centres.tree.numbers[
                nears[i].panels[<int>queries[i].gaps2.lane[lane]] * LANES + lane]
            # The centres that it has not met are beyond the reach of its old one.
            outside = nears[i].reach * <float>0.5
            if labels[i] == self.labels[rows[i]]:
                outside = nears[i].reach - owns[i]
            others[i] = max(owns[i], min(others[i], outside))
        else:
            queries[i].row, queries[i].slack = rows[i], slacks[i]
            labels[i] = search(_, self.centres, self.rows, &queries[i], owns[i], spare)
            owns[i] = others[i] = self.centres.frame.at_most(queries[i].best, slacks[i])
    for i in range(count):
        floats(&self.margins[0])[rows[i]] = others[i] - owns[i]
        self.spans[rows[i]] = others[i] + owns[i]
        if others[i] + owns[i] > widest[labels[i]]:
            widest[labels[i]] = others[i] + owns[i]
        moved += relabel(self, rows[i], labels[i], &moves[moved])
    return moved


cdef inline unsigned scan(Lanes* _, Hamerly self, const Neighbourhood* near, Query* query,
                          float* own2, float* other2, int d) noexcept nogil:
    """The two least gap2 nearby. Returns the lanes of the least, whose place is in the query."""
    cdef Lanes gaps2, best = filled(_, INFINITY), second = best, places = filled(_, 0)
    cdef int i
    for i in range(near.count):
        gaps2 = panel_gaps2(_, self.centres.tree.panel(near.panels[i]), d, query.point)
        places = gaps2.if_below(best, filled(_, i), places)
        second, best = second.min(best.max(gaps2)), best.min(gaps2)
    places.store(query.gaps2.lane)
    own2[0] = best.least()
    other2[0] = filled(_, own2[0]).if_below(best, best, second).least()
    return filled(_, own2[0]).below(best) ^ (1 << LANES) - 1
