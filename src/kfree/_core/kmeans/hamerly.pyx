"""Hamerly's bounds for few dimensions, in which a cluster heeds only the centres near it.

A row's margin is at most how much nearer its own centre is than any other. Each round takes from
it what the centres in reach have drifted, and a row whose margin is spent looks at those alone.
"""

cimport cython
from libc.math cimport INFINITY, NAN
from libcpp.vector cimport vector

from kfree._core.base.rows cimport Rows
from kfree._core.base.simd cimport (
    LANES, Avx2, Avx512, Baseline, Lanes, Line, borrow, filled, floats, isa, loaded, lowest_bit,
    vectorized
)
from kfree._core.base.team cimport Team, chunks
from kfree._core.kmeans.bounds cimport Bounds, Move, relabel
from kfree._core.kmeans.centres cimport Centres, search
from kfree._core.kmeans.desks cimport Desks, Query, fetch, rows_per_task
from kfree._core.kmeans.frame cimport FLT_EPSILON, confine, sketch
from kfree._core.kmeans.lanetree cimport panel_gaps2, panels_within

cdef enum:
    TASK_ROWS = 4096   # most rows cost a nanosecond, so a task needs many
    TASK_CENTRES = 64  # each costs a search of the tree
    BATCH = 64         # rows read before any is measured, so that their cache misses overlap
    MOST_NEAR = 64     # panels; a row with more in reach is quicker through the tree
    SWEPT_CENTRES = 128  # up to so many centres and columns, meeting all is quicker than choosing
    SWEPT_COLUMNS = 32


cdef struct Batch:
    float slacks[BATCH]
    float owns[BATCH]    # to the nearest centre: first as gap2, then as a bound on the distance
    float others[BATCH]  # and to the next
    float places[BATCH]  # the labels, as lanes hold them
    int labels[BATCH]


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
    cdef vector[float] points   # the centres, one after another
    cdef Py_ssize_t rounds
    cdef bint recounting        # whether this round measures `widest` afresh
    cdef bint sweeping          # whether rows meet every centre, and not their neighbourhood's

    def __init__(self, Rows rows, Centres centres, Team team):
        cdef size_t row
        Bounds.__init__(self, rows, centres, team)
        self.per_task = rows_per_task(rows, centres.k, TASK_ROWS, team)
        self.desks = Desks(team.size, BATCH, rows.d)
        self.margins.resize(chunks(rows.n, LANES))
        for row in range(self.labels.size()):
            floats(&self.margins[0])[row] = -1 if row < <size_t>rows.n else NAN  # never spent
        self.spans.resize(rows.n)
        self.widest.resize(<size_t>team.size * centres.k)
        self.widest[0] = INFINITY  # every row starts in cluster 0
        self.threats.resize(centres.k)
        self.near.resize(centres.k)
        self.points.resize(<size_t>centres.k * rows.d)
        self.sweeping = centres.k <= SWEPT_CENTRES and rows.d <= SWEPT_COLUMNS

    cdef int prepare(self) except -1 nogil:
        self.rounds += 1
        self.recounting = self.rounds & self.rounds - 1 == 0  # spans shrink fast, then slowly
        return self.team.run(self, chunks(self.centres.k, TASK_CENTRES))

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef int end = min(self.centres.k, (task + 1) * TASK_CENTRES)
        return vectorized(isa, survey[Baseline], survey[Avx2], survey[Avx512],
                          borrow(<void*>self), task * TASK_CENTRES, end)

    cdef int reassign(self, int start, int end, int worker, Move* moves) noexcept nogil:
        return vectorized(isa, reassign[Baseline], reassign[Avx2], reassign[Avx512],
                          borrow(<void*>self), start, end, worker, moves)

    cdef void forget(self, int row) noexcept nogil:
        floats(&self.margins[0])[row] = -1


cdef inline int survey(Lanes* _, Hamerly self, int start, int end) noexcept nogil:
    """Find the neighbourhood and the threat of the centres in these slots."""
    cdef float* point
    cdef Neighbourhood* near
    cdef Lanes gaps2, limits, most
    cdef float drift, span, limit
    cdef int slot, number, i, panel, count, k = self.centres.k, d = self.rows.d
    for slot in range(start, end):
        number, drift, span = self.centres.tree.numbers[slot], floats(&self.drifts[0])[slot], 0
        for i in range(self.team.size):
            span = max(span, self.widest[<size_t>i * k + number])
            if self.recounting:
                self.widest[<size_t>i * k + number] = 0
        near = &self.near[number]
        near.reach = (span + 2 * drift) * (1 + 4 * FLT_EPSILON)

        point = &self.points[<size_t>number * d]
        self.centres.tree.get(slot, point)
        limit = self.centres.frame.limit(near.reach, confine(_, self.centres.frame, point, d))
        count = panels_within(_, self.centres.tree, point, limit, NULL, near.panels, MOST_NEAR)
        if count < 0:
            near.count, self.threats[number] = -1, INFINITY
            continue
        near.count, limits, most = 0, filled(_, limit), filled(_, 0)
        for i in range(count):
            panel = near.panels[i]
            gaps2 = panel_gaps2(_, self.centres.tree.panel(panel), d, point)
            most = gaps2.if_below(limits, most.max(loaded(_, &self.drifts[panel])), most)
            near.panels[near.count] = panel
            near.count += gaps2.below(limits) != 0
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
        for row in range((batch + 1) * BATCH, min((batch + 2) * BATCH, count)):
            fetch(self.rows, spent[row])
        if self.rows.d == 2:  # a constant unrolls the loops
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
    cdef Batch batch
    cdef float own, other
    cdef int i, label, moved = 0
    for i in range(count):
        batch.slacks[i] = sketch(_, self.centres.frame, self.rows, rows[i], queries[i].point, spare,
                                 d)
    if self.sweeping:
        sweep(_, self, queries, count, &batch, d)
    else:
        scan(_, self, rows, queries, count, &batch, d)
    for i in range(count):
        batch.owns[i] = self.centres.frame.at_most(batch.owns[i], batch.slacks[i])
        batch.others[i] = self.centres.frame.at_least(batch.others[i], batch.slacks[i])

    for i in range(count):
        own, other = batch.owns[i], batch.others[i]
        if own < other:
            label = batch.labels[i]
            if not self.sweeping:
                other = max(own, min(other, unmet(self, rows[i], label, own)))
        else:  # a close call, or no list
            queries[i].row, queries[i].slack = rows[i], batch.slacks[i]
            label = search(_, self.centres, self.rows, &queries[i], own, spare)
            own, other = queries[i].own, max(queries[i].own, queries[i].other)
        floats(&self.margins[0])[rows[i]] = other - own if own < other else 0  # never inf - inf
        self.spans[rows[i]] = other + own
        if other + own > widest[label]:
            widest[label] = other + own
        moved += relabel(self, rows[i], label, &moves[moved])
    return moved


cdef inline float unmet(Hamerly self, int row, int label, float own) noexcept nogil:
    """At most the distance from the row to any centre outside its old neighbourhood."""
    cdef float reach = self.near[self.labels[row]].reach
    return reach - own if label == self.labels[row] else reach * <float>0.5


cdef inline void sweep(Lanes* _, Hamerly self, const Query* queries, int count, Batch* batch,
                       int d) noexcept nogil:
    """Sixteen rows, one to a lane, meet every centre."""
    cdef Line panel[SWEPT_COLUMNS]
    cdef Lanes gaps2, best, second, place, number
    cdef int i, j, part
    cdef int offsets[LANES]
    for i in range(LANES):
        offsets[i] = i * d
    for part in range(chunks(count, LANES)):  # the last lanes may hold earlier rows
        for j in range(d):
            gaps2.gather(queries[part * LANES].point + j, offsets)
            gaps2.store(panel[j].lane)
        best = second = filled(_, INFINITY)
        place = number = filled(_, 0)
        for i in range(self.centres.k):
            gaps2 = panel_gaps2(_, panel, d, &self.points[i * d])
            place, number = gaps2.if_below(best, number, place), number + <float>1
            second, best = second.min(best.max(gaps2)), best.min(gaps2)
        best.store(&batch.owns[part * LANES])
        second.store(&batch.others[part * LANES])
        place.store(&batch.places[part * LANES])
    for i in range(count):
        batch.labels[i] = <int>batch.places[i]


cdef inline void scan(Lanes* _, Hamerly self, const int* rows, Query* queries, int count,
                      Batch* batch, int d) noexcept nogil:
    """Each row meets the panels of its neighbourhood, whose centres are one to a lane."""
    cdef const Neighbourhood* nears[BATCH]
    cdef unsigned winners[BATCH]
    cdef Lanes gaps2, best, second, place
    cdef int i, p, lane
    for i in range(count):
        nears[i] = &self.near[self.labels[rows[i]]]
    for i in range(count):
        best = second = filled(_, INFINITY)
        place = filled(_, 0)
        for p in range(nears[i].count):
            gaps2 = panel_gaps2(_, self.centres.tree.panel(nears[i].panels[p]), d, queries[i].point)
            place = gaps2.if_below(best, filled(_, p), place)
            second, best = second.min(best.max(gaps2)), best.min(gaps2)
        place.store(queries[i].gaps2.lane)
        batch.owns[i] = best.least()
        batch.others[i] = filled(_, batch.owns[i]).if_below(best, best, second).least()
        winners[i] = filled(_, batch.owns[i]).below(best) ^ (1 << LANES) - 1
    for i in range(count):
        if winners[i] & winners[i] - 1:
            batch.others[i] = 0
        else:
            lane = lowest_bit(winners[i])
            p = nears[i].panels[<int>queries[i].gaps2.lane[lane]]
            batch.labels[i] = self.centres.tree.numbers[p * LANES + lane]
