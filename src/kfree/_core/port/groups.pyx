"""A partition of the rows, with each group's mean and extent."""

import numpy as np

cimport cython
from libc.string cimport memcpy

from kfree._core.base.memory cimport lengthen
from kfree._core.base.team cimport Job, chunks

cdef enum:
    GROUPS_PER_TASK = 64


@cython.final
cdef class Groups:
    """Group g holds members[starts[g]:starts[g + 1]]. Both are in the original's order,
    unless the groups are listed `backward`.
    """

    def __init__(self, Rule rule, const int[::1] members, const int[::1] starts, Team team,
                 bint backward=False):
        self.backward = backward
        self.rule, self.rows, self.team, self.d = rule, rule.rows, team, rule.rows.d
        self.all.resize(len(starts) - 1)
        lengthen[double](self.means, self.all.size() * self.d, 0, team, 0)
        cdef Filling job = Filling()
        job.groups, job.members, job.starts = self, members, starts
        with nogil:
            team.run(job, chunks(self.count(), GROUPS_PER_TASK))

    def listed(self):
        """The groups that remain, in the original's order, as the constructor takes them."""
        cdef int[::1] members = np.empty(self.rows.n, np.intc)
        cdef int[::1] starts = np.zeros(self.count() + 1, np.intc)
        cdef int place, i, g, k = 0
        with nogil:
            for place in range(self.count()):
                g = self.at(place)
                for i in range(self.size(g)):
                    members[starts[k] + i] = self.all[g].members[self.size(g) - 1 - i]
                if self.size(g):
                    starts[k + 1] = starts[k] + self.size(g)
                    k += 1
        return np.asarray(members[:starts[k]]), np.asarray(starts[:k + 1])

    def __len__(self):
        return self.count()

    def sizes(self):
        cdef int[::1] sizes = np.empty(self.count(), np.intc)
        cdef int g
        for g in range(self.count()):
            sizes[g] = self.size(g)
        return np.asarray(sizes)

    def current_means(self):
        """Number the groups anew, with no gaps, and view their means until the next change."""
        self.compact()
        return np.asarray(<double[:self.count(), :self.d]>self.mean(0))

    def labels(self):
        """The group of each row, numbered from 0 with no gaps."""
        cdef int[::1] labels = np.empty(self.rows.n, np.intc)
        cdef int g, row
        with nogil:
            self.compact()
            for g in range(self.count()):
                for row in self.all[g].members:
                    labels[row] = g
        return np.asarray(labels)

    cdef int replace(self, int g, vector[int]& members, const double* mean,
                     Extent extent) except -1 nogil:
        self.all[g].members.assign(members.begin(), members.end())
        self.update(g, mean, extent)
        return 0

    cdef void update(self, int g, const double* mean, Extent extent) noexcept nogil:
        self.all[g].mass, self.all[g].reach = extent.mass, extent.reach
        memcpy(self.mean(g), mean, self.d * sizeof(double))

    cdef void remove(self, int g) noexcept nogil:
        cdef vector[int] nothing
        self.all[g].members.swap(nothing)

    cdef void compact(self) noexcept nogil:
        """Number the remaining groups anew."""
        cdef int g, k = 0
        for g in range(self.count()):
            if self.size(g):
                if k < g:
                    self.all[k].members.swap(self.all[g].members)
                    self.all[k].mass, self.all[k].reach = self.all[g].mass, self.all[g].reach
                    memcpy(self.mean(k), self.mean(g), self.d * sizeof(double))
                self.all[k].rim.reset()
                k += 1
        while self.count() > k:
            self.all.pop_back()


@cython.final
cdef class Filling(Job):
    cdef Groups groups
    cdef const int[::1] members, starts

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef int g, i, count
        cdef const int* members
        cdef Group* group
        cdef Extent extent
        for g in range(task * GROUPS_PER_TASK,
                       min(self.groups.count(), (task + 1) * GROUPS_PER_TASK)):
            members, count = &self.members[self.starts[g]], self.starts[g + 1] - self.starts[g]
            extent = self.groups.rule.measure(members, count, self.groups.mean(g))
            group = &self.groups.all[g]
            group.mass, group.reach = extent.mass, extent.reach
            group.members.resize(count)
            for i in range(count):
                group.members[i] = members[count - 1 - i]
        return 0
