"""The two steps of Lloyd's algorithm: rows to their nearest centres, centres to their means."""

import numpy as np

cimport cython
from libcpp.vector cimport vector

from kfree._core.base.rows cimport Rows
from kfree._core.base.simd cimport floats
from kfree._core.base.team cimport Job, Team, chunks
from kfree._core.kmeans.bounds cimport Bounds, Move, relabel
from kfree._core.kmeans.centres cimport Centres
from kfree._core.kmeans.sums cimport Sums, Term
from kfree._core.port.measure cimport distance

cdef enum:
    SHARED_NUMBERS = 1 << 14  # threads share the sums when at least so many numbers move
    SHARED_COLUMNS = 8        # and a row takes longer to add than to pass over


cdef enum Step:
    ASSIGN
    UPDATE
    MEASURE


@cython.final
cdef class Lloyd(Job):
    cdef Bounds bounds
    cdef Rows rows
    cdef Centres centres
    cdef Team team
    cdef Sums sums
    cdef Step step
    cdef vector[int] slots            # of each centre in the tree
    cdef vector[vector[Move]] moves   # of each task, since the last update
    cdef vector[Move] buffers
    cdef vector[Term] terms
    cdef vector[char] stale           # clusters to be summed from nothing
    cdef Py_ssize_t n_tasks, n_moved, shares
    cdef bint summed
    cdef double[::1] measured

    def __init__(self, Bounds bounds):
        cdef int slot, k = bounds.centres.k
        self.bounds, self.rows, self.centres = bounds, bounds.rows, bounds.centres
        self.team, self.sums = bounds.team, Sums(bounds.rows, k, self.centres.frame.scale)
        self.n_tasks = chunks(self.rows.n, bounds.per_task)
        self.moves.resize(self.n_tasks)
        self.buffers.resize(self.team.size * bounds.per_task)
        self.terms.resize(2 * self.buffers.size())
        self.stale.resize(k, True)
        self.slots.resize(k)
        for slot in range(k):
            self.slots[self.centres.tree.numbers[slot]] = slot

    def assign(self):
        """Give each row its nearest centre. Returns how many have changed: at first, all."""
        cdef int i
        with nogil:
            self.bounds.prepare()
            self.take(ASSIGN, self.n_tasks)
        for i in range(self.centres.k):
            floats(&self.bounds.drifts[0])[i] = 0
        self.n_moved = 0 if self.summed else self.rows.n
        for i in range(self.n_tasks):
            self.n_moved += self.moves[i].size()
        return self.n_moved

    def give(self, int row, int cluster):
        """Move a row, between two updates, to a cluster that is empty."""
        cdef Move move
        relabel(self.bounds, row, cluster, &move)
        self.moves[row // self.bounds.per_task].push_back(move)
        self.bounds.forget(row)

    def update(self):
        """Move each centre to its cluster's mean. Returns how many clusters are empty."""
        cdef int i, d = self.rows.d, empty = 0
        self.shares = 1
        if d >= SHARED_COLUMNS and self.n_moved * d >= SHARED_NUMBERS:
            self.shares = min(self.team.size, self.centres.k)
        with nogil:
            self.take(UPDATE, self.shares)
            self.centres.tree.fit_boxes()
        self.summed = True
        for i in range(self.n_tasks):
            self.moves[i].clear()
        for i in range(self.centres.k):
            empty += self.sums.tallies[i].size == 0
        return empty

    def labels(self):
        return np.array(<int[:self.rows.n]>self.bounds.labels.data())

    def distances(self):
        """From each row to its centre."""
        self.measured = distances = np.empty(self.rows.n)
        with nogil:
            self.take(MEASURE, self.n_tasks)
        return distances

    cdef int take(self, Step step, Py_ssize_t n_tasks) except -1 nogil:
        self.step = step
        return self.team.run(self, n_tasks)

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef int row, count, size = self.bounds.per_task, k = self.centres.k
        cdef Move* moves = &self.buffers[worker * size]
        cdef double* spare = self.bounds.desks.spare_of(worker)
        if self.step == UPDATE:
            return self.update_share(task * k // self.shares, (task + 1) * k // self.shares, worker)
        cdef int start = task * size, end = min(self.rows.n, (task + 1) * size)
        if self.step == ASSIGN:
            count = self.bounds.reassign(start, end, worker, moves)
            if self.summed:
                self.moves[task].assign(moves, moves + count)
            return 0
        for row in range(start, end):
            self.measured[row] = distance(self.rows.at(row, spare),
                                          self.centres.centre(self.bounds.labels[row]), self.rows.d)
        return 0

    cdef int update_share(self, int first, int last, int worker) except -1 nogil:
        """Each cluster takes its rows in one order, however the clusters are shared out."""
        cdef const int* labels = self.bounds.labels.data()
        cdef Py_ssize_t task, size = self.bounds.per_task
        cdef Term* terms = &self.terms[2 * worker * size]
        cdef Move move
        cdef int row, count
        for task in range(self.n_tasks):
            count = 0
            for move in self.moves[task]:
                if first <= move.source < last:
                    terms[count], count = Term(move.row, move.source, -1), count + 1
                if first <= labels[move.row] < last:
                    terms[count], count = Term(move.row, labels[move.row], 1), count + 1
            self.add(terms, count, worker)

        while not self.move_centres(first, last, worker):
            for task in range(self.n_tasks):
                count = 0
                for row in range(task * size, min(self.rows.n, (task + 1) * size)):
                    if first <= labels[row] < last and self.stale[labels[row]]:
                        terms[count], count = Term(row, labels[row], 1), count + 1
                self.add(terms, count, worker)
            for row in range(first, last):
                self.stale[row] = False
        return 0

    cdef inline int add(self, const Term* terms, int count, int worker) except -1 nogil:
        self.sums.add(terms, count, self.bounds.desks.spare_of(worker))
        return self.team.poll(worker, <Py_ssize_t>count * self.rows.d)

    cdef bint move_centres(self, int first, int last, int worker) noexcept nogil:
        """Returns whether it moved them all; those that are stale it leaves cleared."""
        cdef double* mean = self.bounds.desks.spare_of(worker)
        cdef bint all_moved = True
        cdef int cluster
        for cluster in range(first, last):
            if self.sums.tallies[cluster].changed:
                if self.sums.tallies[cluster].size == 0:
                    self.sums.clear(cluster)
                elif self.sums.mean(cluster, mean):
                    floats(&self.bounds.drifts[0])[self.slots[cluster]] += self.centres.move(
                        self.slots[cluster], mean, self.bounds.desks.queries_of(worker).point)
                else:
                    self.sums.clear(cluster)
                    self.stale[cluster] = True
            all_moved &= not self.stale[cluster]
        return all_moved
