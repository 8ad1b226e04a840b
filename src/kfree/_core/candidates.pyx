"""Which groups `pingClass` and `openClass` need to try, and in what order."""

import numpy as np

cimport cython
from libcpp.algorithm cimport reverse, sort

from kfree._core.rows cimport gap2
from kfree._core.team cimport Job, Team, chunks
from kfree._core.tree cimport Found, Tree, keep_nearest

cdef enum:
    POINTS_PER_TASK = 256


cdef class Candidates:
    cdef int find(self, int g, const double* point, vector[int]& out) except -1 nogil:
        """The other groups that g's mean or member `point` may be able to join."""
        raise NotImplementedError

    cdef int absorbed(self, int g, int h) except -1 nogil:
        return 0

    cdef double reach(self, const double* point) noexcept nogil:
        """In a group that fits, the means of any two parts are at most this far apart."""
        if self.groups.rule.sphere:
            return 2 * self.groups.rule.radius + 1e-9
        return 2 * self.groups.rule.bounds(point, 2 * <Py_ssize_t>self.groups.rows.n).outer


@cython.final
cdef class AllInReach(Candidates):
    """Every group that could fit, in the original's order.

    Groups only grow or vanish, so the mean that one starts with stays the mean of a part of it,
    and the tree never needs an update.
    """

    cdef Tree tree

    def __init__(self, Groups groups):
        cdef int g
        self.groups, self.tree = groups, Tree(groups.d)
        with nogil:
            for g in range(groups.count()):
                self.tree.add(g, groups.mean(g))
            self.tree.build()

    cdef int find(self, int g, const double* point, vector[int]& out) except -1 nogil:
        cdef double reach = self.reach(point)
        cdef size_t i, kept = 0
        out.clear()
        self.tree.within(point, reach * reach, out)
        for i in range(out.size()):
            if out[i] != g and self.groups.size(out[i]):
                out[kept] = out[i]
                kept += 1
        out.resize(kept)
        sort(out.begin(), out.end())
        if self.groups.backward:
            reverse(out.begin(), out.end())
        return 0


@cython.final
cdef class Listed(Candidates):
    """The groups on g's row of `lists`, or those that absorbed them, nearest first."""

    cdef const int[:, ::1] lists
    cdef vector[int] heirs
    cdef vector[Found] found

    def __init__(self, Groups groups, const int[:, ::1] lists):
        cdef int g
        self.groups, self.lists = groups, lists
        self.found.resize(lists.shape[1])
        for g in range(groups.count()):
            self.heirs.push_back(g)

    cdef int absorbed(self, int g, int h) except -1 nogil:
        self.heirs[h] = g  # g is finished after its turn, so no heir has an heir
        return 0

    cdef int find(self, int g, const double* point, vector[int]& out) except -1 nogil:
        cdef int i, h, count = 0, width = self.lists.shape[1]
        cdef double far2, reach
        out.clear()
        if self.lists[g, 0] < 0:
            return 0
        reach = self.reach(point)
        for i in range(width):
            if self.lists[g, i] < 0:
                break
            h = self.heirs[self.lists[g, i]]
            if h != g and self.groups.size(h):
                far2 = gap2(point, self.groups.mean(h), self.groups.d)
                if far2 <= reach * reach:
                    count = keep_nearest(self.found.data(), count, width, Found(far2, h))
        for i in range(count):
            if i == 0 or self.found[i].second != out.back():
                out.push_back(self.found[i].second)
        return 0


def nearest_in_tree(const double[:, ::1] points, int width, double reach, Team team):
    """For each point, up to `width` others within reach, nearest first, then -1s."""
    cdef TreeSearch search = TreeSearch()
    cdef int i
    search.tree, search.reach2 = Tree(points.shape[1]), max(reach * reach, 1e-300)
    search.lists = lists = np.full((len(points), width), -1, np.intc)
    with nogil:
        for i in range(points.shape[0]):
            search.tree.add(i, &points[i, 0])
        search.tree.build()
        team.run(search, chunks(points.shape[0], POINTS_PER_TASK))
    return lists


@cython.final
cdef class TreeSearch(Job):
    cdef Tree tree
    cdef double reach2
    cdef int[:, ::1] lists

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef int i, position, width = self.lists.shape[1]
        cdef vector[Found] found = vector[Found](width)
        for position in range(task * POINTS_PER_TASK,
                              min(self.tree.n, (task + 1) * POINTS_PER_TASK)):
            for i in range(self.tree.nearest(position, self.reach2, width, found.data())):
                self.lists[self.tree.numbers[position], i] = found[i].second
        return 0
