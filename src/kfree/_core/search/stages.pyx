"""Merging and dissolving for `cluster`: one turn for each group, among its nearest, on all threads.

Going round again after each success, as `deepPingClass` does, would take several times as long
for about 1% fewer groups.
"""

cimport cython
from libc.math cimport INFINITY
from libcpp.vector cimport vector

from kfree._core.port.candidates cimport Given
from kfree._core.port.dissolve cimport openClass
from kfree._core.port.groups cimport Groups
from kfree._core.port.merge cimport absorb_all
from kfree._core.port.trial cimport Trial
from kfree._core.search.waves cimport Waves


def merge(Groups groups, lists):
    Stage(groups, lists, lists.shape[1]).take_turns(False)


def dissolve(Groups groups, lists):
    Stage(groups, lists, lists.shape[1]).take_turns(True)


@cython.final
cdef class Stage(Waves):
    cdef vector[void*] trials, candidates  # for each worker
    cdef bint dissolving

    def take_turns(self, bint dissolving):
        tools = [(Trial(self.groups, worker), Given(self.groups, worker))
                 for worker in range(self.groups.team.size)]
        for trial, candidates in tools:
            self.trials.push_back(<void*>trial)
            self.candidates.push_back(<void*>candidates)
        self.dissolving = dissolving
        self.visit_all(self.smallest_first())

    cdef int visit(self, const int* ids, int count, int worker) except -1 nogil:
        (<Given>self.candidates[worker]).ids = ids + 1
        (<Given>self.candidates[worker]).count = count - 1
        if not self.dissolving:
            return absorb_all(<Trial>self.trials[worker], <Given>self.candidates[worker], ids[0], 0)
        try_innermost_first(self.groups, ids[0])
        return openClass(<Trial>self.trials[worker], <Given>self.candidates[worker], ids[0])


cdef void try_innermost_first(Groups groups, int g) noexcept nogil:
    """It is the hardest member to place elsewhere, and failing early saves time."""
    cdef int* members = groups.all[g].members.data()
    cdef double far2, least = INFINITY
    cdef int i, innermost = 0, last = groups.size(g) - 1
    for i in range(last + 1):
        far2 = groups.rows.gap2(members[i], groups.mean(g))
        if far2 < least:
            least, innermost = far2, i
    members[innermost], members[last] = members[last], members[innermost]
    groups.all[g].rim.reset()  # a rim relies on the order
