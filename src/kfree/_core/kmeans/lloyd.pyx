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
from kfree._core.port.measure cimport distance, find_centre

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
    cdef Py_ssize_t n_tasks, n_moved, shares
    cdef bint summed
    cdef double[::1] measured

    def __init__(self, Bounds bounds):
        cdef int slot, k = bounds.centres.k
        self.bounds, self.rows, self.centres = bounds, bounds.rows, bounds.centres
        self.team, self.sums = bounds.team, Sums(bounds.rows, k, bounds.team)
        self.n_tasks = chunks(self.rows.n, bounds.per_task)
        self.moves.resize(self.n_tasks)
        self.buffers.resize(self.team.size * bounds.per_task)
        self.terms.resize(2 * self.buffers.size())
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
        cdef Term* terms = &self.terms[2 * worker * self.bounds.per_task]
        cdef double* mean = self.bounds.desks.spare_of(worker)
        cdef bint all_moved = True
        cdef int task, count, cluster
        for task in range(self.n_tasks):
            count = self.list_terms(task, first, last, terms)
            self.sums.add(terms, count, mean)
            self.team.poll(worker, <Py_ssize_t>count * self.rows.d)
        for cluster in range(first, last):
            if self.sums.tallies[cluster].size == 0:
                self.sums.clear(cluster)
            elif self.sums.tallies[cluster].changed:
                if self.sums.mean(cluster, mean):
                    self.move_centre(cluster, mean, worker)
                else:
                    all_moved = False
        return 0 if all_moved else self.sum_afresh(first, last, worker)

    cdef int list_terms(self, Py_ssize_t task, int first, int last, Term* terms) noexcept nogil:
        """What the task's rows add to these clusters, and take from them. Returns how many."""
        cdef const int* labels = self.bounds.labels.data()
        cdef int row, count = 0, size = self.bounds.per_task
        cdef Move move
        if not self.summed:
            for row in range(task * size, min(self.rows.n, (task + 1) * size)):
                terms[count] = Term(row, labels[row], 1)
                count += first <= labels[row] < last
        for move in self.moves[task]:
            if first <= move.source < last:
                terms[count], count = Term(move.row, move.source, -1), count + 1
            if first <= labels[move.row] < last:
                terms[count], count = Term(move.row, labels[move.row], 1), count + 1
        return count

    cdef int sum_afresh(self, int first, int last, int worker) except -1 nogil:
        """Move the centres whose running sums have failed. That takes extreme magnitudes."""
        cdef double* mean = self.bounds.desks.spare_of(worker)
        cdef vector[vector[int]] members
        cdef int row, cluster
        cdef Term term
        members.resize(last)
        for row in range(self.rows.n):
            cluster = self.bounds.labels[row]
            if first <= cluster < last and self.sums.tallies[cluster].changed:
                members[cluster].push_back(row)
        for cluster in range(first, last):
            if members[cluster].empty():
                continue
            self.sums.clear(cluster)
            for row in members[cluster]:
                term = Term(row, cluster, 1)
                self.sums.add(&term, 1, mean)
                self.team.poll(worker, self.rows.d)
            if not self.sums.mean(cluster, mean):
                find_centre(self.rows, members[cluster].data(), members[cluster].size(), False,
                            mean, mean + self.rows.d)
            self.move_centre(cluster, mean, worker)
        return 0

    cdef void move_centre(self, int cluster, const double* to, int worker) noexcept nogil:
        cdef int slot = self.slots[cluster]
        cdef float* spare = self.bounds.desks.queries_of(worker).point
        floats(&self.bounds.drifts[0])[slot] += self.centres.move(slot, to, spare)
        self.sums.tallies[cluster].changed = False
