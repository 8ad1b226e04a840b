"""The nearest others of every point, in few dimensions."""

import numpy as np

cimport cython
from libcpp.vector cimport vector

from kfree._core.base.team cimport Job, Team, chunks
from kfree._core.base.tree cimport Found, Tree

cdef enum:
    POINTS_PER_TASK = 128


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
