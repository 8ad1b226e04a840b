"""Which groups `pingClass` and `openClass` need to try, and in what order.

In a group that fits, the mean of any part is within the radius of the mean of the whole. So two
parts can only ever share a group if their means are within two radii.
"""

cimport cython
from libc.math cimport sqrt
from libcpp.algorithm cimport reverse, sort

from kfree._core.base.rows cimport UNDERFLOW, gap2, length2
from kfree._core.base.tree cimport Tree, keep_nearest
from kfree._core.port.rule cimport rounding

cdef enum:
    RECENT_LOOKUPS = 256


cdef struct Lookup:
    int group, size
    double reach
    vector[int] found


cdef class Candidates:
    cdef int focus(self, int g, double margin) except -1 nogil:
        """Look up the groups that anything within `margin` of g's mean may join."""
        cdef double size = sqrt(length2(self.groups.mean(g), self.groups.d)) + margin
        cdef double doubt = 2 * rounding(self.groups.rows.n + self.groups.d)
        self.limit = self.groups.rule.radius * (1 + doubt) + size * doubt + UNDERFLOW
        self.around.clear()
        self.find_around(g, 2 * self.limit + margin)
        if self.likely.size() < self.around.size():
            self.likely.resize(self.around.size())
        return 0

    cdef int shortlist(self, const double* mean, double mass) except -1 nogil:
        """Narrow them down for a row or a group with that mean and mass. Returns how many."""
        cdef double far2
        cdef int i, h, count = 0, d = self.groups.d
        cdef double limit = self.limit
        cdef Found* likely = self.likely.data()
        for h in self.around:  # no branch: it would be mispredicted
            far2 = gap2(mean, self.groups.mean(h), d)
            likely[count] = Found(far2, h)
            count += may_join(far2, mass, self.groups.all[h].mass, limit)
        if not self.groups.rule.faithful:  # nearest first leaves fewer groups
            for i in range(count):
                keep_nearest(likely, i, count, likely[i])
        self.groups.team.poll(self.worker, (self.around.size() + 16) * d)
        return count

    cdef int find_around(self, int g, double reach) except -1 nogil:
        raise NotImplementedError


@cython.final
cdef class AllInReach(Candidates):
    """Every group that could fit, in the original's order.

    Groups only grow or vanish, so the mean that one starts with stays the mean of a part of it,
    and the tree never needs an update.
    """

    cdef Tree tree
    cdef vector[Lookup] recent  # a group that is tried again is mostly tried again soon

    def __init__(self, Groups groups):
        cdef int g
        self.groups, self.tree = groups, Tree(groups.d)
        self.recent.resize(min(groups.count(), <int>RECENT_LOOKUPS))
        with nogil:
            for g in range(groups.count()):
                if groups.size(g):
                    self.tree.add(g, groups.mean(g))
            self.tree.build()

    cdef int find_around(self, int g, double reach) except -1 nogil:
        cdef int h, count = 0
        cdef Lookup* last = &self.recent[g % self.recent.size()]
        if not (last.group == g and last.size == self.groups.size(g) and last.reach == reach):
            last.group, last.size, last.reach = g, self.groups.size(g), reach
            last.found.clear()
            self.tree.within(self.groups.mean(g), reach * reach, last.found)
            sort(last.found.begin(), last.found.end())
        self.around.resize(last.found.size())
        for h in last.found:
            self.around[count] = h
            count += (h != g) & (self.groups.size(h) > 0)
        self.around.resize(count)
        if self.groups.backward:
            reverse(self.around.begin(), self.around.end())
        return 0


@cython.final
cdef class Given(Candidates):
    """Those that remain of the groups ids[:count]."""

    def __init__(self, Groups groups, int worker):
        self.groups, self.worker = groups, worker

    cdef int find_around(self, int g, double reach) except -1 nogil:
        cdef int i
        for i in range(self.count):
            if self.groups.size(self.ids[i]):
                self.around.push_back(self.ids[i])
        return 0
