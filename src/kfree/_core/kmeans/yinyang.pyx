"""Yinyang bounds for many dimensions.

Each row keeps an upper bound on the distance to its own centre, and a lower bound for each band
of panels. It meets only the bands whose bound has sunk below its own.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libcpp.vector cimport vector

from kfree._core.base.rows cimport Rows
from kfree._core.base.simd cimport (
    LANES, Avx2, Avx512, Baseline, Lanes, Line, borrow, filled, floats, isa, loaded, lowest_bit,
    vectorized
)
from kfree._core.base.team cimport Team, chunks
from kfree._core.kmeans.bounds cimport Bounds, Move, relabel
from kfree._core.kmeans.centres cimport Centres
from kfree._core.kmeans.desks cimport Desks, Query, fetch, rows_per_task
from kfree._core.kmeans.frame cimport FLT_EPSILON, sketch
from kfree._core.kmeans.meeting cimport MOST_QUERIES, PAIR, decide, meet

ctypedef Query* QueryPointer

cdef enum:
    MEMORY_RATIO = 2  # the most that the lower bounds take, beside the rows


@cython.final
cdef class Yinyang(Bounds):
    cdef int n_bands, band_panels, width  # width: the lines that hold a float for each band
    cdef vector[float] uppers
    cdef Line* lowers
    cdef float[::1] memory
    cdef vector[int] bands          # of each centre
    cdef vector[float] own_drifts   # of each centre
    cdef vector[Line] band_drifts
    cdef vector[QueryPointer] queues  # for each worker and band, the queries that must meet it
    cdef vector[int] lengths          # of those queues; workers are a cache line apart

    def __init__(self, Rows rows, Centres centres, Team team):
        cdef int band, slot, n_panels = centres.tree.n_panels
        Bounds.__init__(self, rows, centres, team)
        self.per_task = rows_per_task(rows, centres.k, MOST_QUERIES, team)
        self.desks = Desks(team.size, self.per_task, rows.d)
        self.band_panels = chunks(n_panels, MEMORY_RATIO * rows.d * (2 if rows.doubles else 1))
        self.n_bands = chunks(n_panels, self.band_panels)
        self.width = chunks(self.n_bands, LANES)
        self.uppers.resize(rows.n, INFINITY)
        # NumPy's zeros cost nothing until the workers touch them.
        self.memory = np.zeros((<size_t>rows.n * self.width + 1) * LANES, np.float32)
        self.lowers = <Line*>((<size_t>&self.memory[0] | sizeof(Line) - 1) + 1)
        self.bands.resize(centres.k)
        for slot in range(centres.k):
            self.bands[centres.tree.numbers[slot]] = slot // LANES // self.band_panels
        self.own_drifts.resize(centres.k)
        self.band_drifts.resize(self.width)
        for band in range(self.n_bands, self.width * LANES):
            floats(&self.band_drifts[0])[band] = -INFINITY  # so an unused lane's bound is infinite
        self.queues.resize(<size_t>team.size * self.n_bands * self.per_task)
        self.lengths.resize(team.size * (self.n_bands + LANES))

    cdef inline float* lowers_of(self, int row) noexcept nogil:
        return floats(&self.lowers[<size_t>row * self.width])

    cdef int prepare(self) except -1 nogil:
        cdef float* band_drifts = floats(&self.band_drifts[0])
        cdef int band, slot, number
        for band in range(self.n_bands):
            band_drifts[band] = 0
        for slot in range(self.centres.k):
            number = self.centres.tree.numbers[slot]
            band, self.own_drifts[number] = self.bands[number], floats(&self.drifts[0])[slot]
            band_drifts[band] = max(band_drifts[band], self.own_drifts[number])
        return 0

    cdef int reassign(self, int start, int end, int worker, Move* moves) noexcept nogil:
        return vectorized(isa, reassign[Baseline], reassign[Avx2], reassign[Avx512],
                          borrow(<void*>self), start, end, worker, moves)

    cdef void forget(self, int row) noexcept nogil:
        cdef int band
        self.uppers[row] = INFINITY
        for band in range(self.n_bands):
            self.lowers_of(row)[band] = 0


cdef inline int reassign(Lanes* _, Yinyang self, int start, int end, int worker,
                         Move* moves) noexcept nogil:
    cdef Query* queries = self.desks.queries_of(worker)
    cdef Query* query
    cdef double* spare = self.desks.spare_of(worker)
    cdef int row, i, line, band, label, count = 0, moved = 0
    cdef unsigned hits
    cdef Lanes upper
    cdef bint doubts[MOST_QUERIES]
    for row in range(start, end):
        doubts[row - start] = loosen(_, self, row)
    for row in range(start, end):
        queries[count].row = row
        count += doubts[row - start]
    for i in range(count):
        fetch(self.rows, queries[i].row)

    for i in range(count):  # its own band first: that tightens the upper bound
        query = &queries[i]
        query.slack = sketch(_, self.centres.frame, self.rows, query.row, query.point, spare,
                             self.rows.d)
        query.best = query.second = INFINITY
        enqueue(self, worker, self.bands[self.labels[query.row]], query)
    meet_bands(_, self, worker)

    for i in range(count):
        query = &queries[i]
        upper.fill(self.centres.frame.at_most(query.best, query.slack))
        for line in range(self.width):
            hits = loaded(_, <Line*>self.lowers_of(query.row) + line).below(upper)
            while hits:
                band, hits = line * LANES + lowest_bit(hits), hits & hits - 1
                if band != self.bands[self.labels[query.row]]:
                    enqueue(self, worker, band, query)
    meet_bands(_, self, worker)

    for i in range(count):
        query = &queries[i]
        label = decide(_, self.centres, self.rows, query, spare)
        moved += relabel(self, query.row, label, &moves[moved])
        tighten(self, query, label)
    return moved


cdef inline void tighten(Yinyang self, Query* query, int label) noexcept nogil:
    """Take in what `decide` has learnt. The winner no longer counts towards its band's bound."""
    cdef float* lowers = self.lowers_of(query.row)
    cdef int band
    self.uppers[query.row] = query.own
    if query.latest < 0:
        for band in range(self.n_bands):
            lowers[band] = max(lowers[band], query.other)
        return
    cdef float gap2 = query.latest if self.band_panels == 1 else min(query.latest, query.second)
    lowers[self.bands[label]] = self.centres.frame.at_least(gap2, query.slack)


cdef inline bint loosen(Lanes* _, Yinyang self, int row) noexcept nogil:
    """Allow for the drifts, rounding outward. Returns whether the label is now in doubt."""
    cdef Line* lowers = <Line*>self.lowers_of(row)
    cdef float upper = self.uppers[row] + self.own_drifts[self.labels[row]]
    upper += upper * FLT_EPSILON
    cdef Lanes lower, least = filled(_, INFINITY)
    cdef int line
    for line in range(self.width):
        lower = (loaded(_, &lowers[line]) - self.band_drifts[line]) * <float>(1 - FLT_EPSILON)
        lower.store(lowers[line].lane)
        least = least.min(lower)
    self.uppers[row] = upper
    return least.below(filled(_, upper)) != 0


cdef inline void enqueue(Yinyang self, int worker, int band, Query* query) noexcept nogil:
    cdef int* length = &self.lengths[worker * (self.n_bands + LANES) + band]
    self.queues[(<size_t>worker * self.n_bands + band) * self.per_task + length[0]] = query
    length[0] += 1


cdef inline void meet_bands(Lanes* _, Yinyang self, int worker) noexcept nogil:
    """Empty the queues, and renew the lower bounds of the bands that were met."""
    cdef int* lengths = &self.lengths[worker * (self.n_bands + LANES)]
    cdef Query** queue
    cdef int band, i, panel, last
    for band in range(self.n_bands):
        queue = &self.queues[(<size_t>worker * self.n_bands + band) * self.per_task]
        for i in range(lengths[band]):
            queue[i].latest = INFINITY
        panel = band * self.band_panels
        last = min(panel + self.band_panels, self.centres.tree.n_panels)
        while panel < last:
            meet(_, self.centres, panel, last, queue, lengths[band], NULL)
            panel += PAIR
        for i in range(lengths[band]):
            self.lowers_of(queue[i].row)[band] = self.centres.frame.at_least(queue[i].latest,
                                                                             queue[i].slack)
        lengths[band] = 0
