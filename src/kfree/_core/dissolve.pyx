"""The third stage, `deepPingClass`: do away with each group whose members all fit elsewhere."""

cimport cython
from libcpp.queue cimport priority_queue
from libcpp.vector cimport vector

from kfree._core.candidates cimport Candidates
from kfree._core.groups cimport Groups

cdef enum:
    MOST_WATCHED = 256  # a group with more candidates watches all, so that memory stays linear


cpdef int add(Groups groups, int g, int row) except -1 nogil:
    if not groups.has_room(g, row):
        return False
    groups.admit(g, row)
    return True


cpdef int openClass(Groups groups, int g, Agenda agenda) except -1 nogil:
    cdef int i, h, row
    groups.backward = not groups.backward  # the original works on a copy, listed newest first
    for i in reversed(range(groups.size(g))):
        row = groups.all[g].members[i]
        for h in agenda.candidates_for(g, row)[0]:
            if add(groups, h, row):
                break
        else:
            groups.undo()
            groups.backward = not groups.backward
            return False
    agenda.wake_watchers(g)
    groups.keep()
    groups.remove(g)
    return True


def deepPingClass(Groups groups, Candidates candidates):
    cdef Agenda agenda = Agenda(groups, candidates)
    cdef int g
    with nogil:
        # The original starts again from the top after each success. So does the agenda, but it
        # passes over the groups that would only fail again.
        while agenda.pop(&g):
            if not openClass(groups, g, agenda):
                agenda.watch(g)


@cython.final
cdef class Agenda:
    """The groups still worth trying, for each direction in which the list may run.

    One that failed in a direction fails there again until one of its candidates changes.
    """

    cdef Groups groups
    cdef Candidates candidates
    cdef int untried[2]                  # the first place that was never tried
    cdef priority_queue[int] woken[2]    # earlier places, negated so that the first is on top
    cdef vector[unsigned char] failed    # for each group, a bit for each direction
    cdef vector[vector[int]] watchers    # for each group; the last entry is for any group
    cdef vector[int] near, seen, seen_by
    cdef vector[double] spare
    cdef int attempt

    def __init__(self, Groups groups, Candidates candidates):
        self.groups, self.candidates = groups, candidates
        self.failed.resize(groups.count())
        self.seen_by.resize(groups.count())
        self.watchers.resize(groups.count() + 1)
        self.spare.resize(groups.d)

    cdef bint pop(self, int* g) noexcept nogil:
        cdef bint direction = self.groups.backward
        self.attempt += 1
        self.seen.clear()
        while True:
            if not self.woken[direction].empty():
                g[0] = self.groups.at(-self.woken[direction].top())
                self.woken[direction].pop()
            elif self.untried[direction] < self.groups.count():
                g[0] = self.groups.at(self.untried[direction])
                self.untried[direction] += 1
                self.groups.team.fraction = (self.untried[0] + self.untried[1]) / (
                    2.0 * self.groups.count())
            else:
                return False
            if self.groups.size(g[0]) and not self.failed[g[0]] >> direction & 1:
                return True

    cdef vector[int]* candidates_for(self, int g, int row) except NULL nogil:
        cdef int h
        self.candidates.find(g, self.groups.rows.at(row, self.spare.data()), self.near)
        for h in self.near:
            if self.seen_by[h] != self.attempt:
                self.seen_by[h] = self.attempt
                self.seen.push_back(h)
        self.groups.team.poll(0, (self.near.size() + 16) * self.groups.d)
        return &self.near

    cdef int watch(self, int g) except -1 nogil:
        cdef int h
        # The direction matters only if there is a choice, and only the original's order has one.
        if self.seen.size() > 1 and self.groups.rule.faithful:
            self.failed[g] |= 1 << self.groups.backward
        else:
            self.failed[g] = 3
        if self.seen.size() > MOST_WATCHED:
            self.watchers.back().push_back(g)
        else:
            for h in self.seen:
                self.watchers[h].push_back(g)
        return 0

    cdef int wake_watchers(self, int g) except -1 nogil:
        """Of g, which goes, and of the groups that took its members."""
        cdef size_t step
        self.wake(self.watchers[g])
        self.wake(self.watchers.back())
        for step in range(self.groups.history.size()):
            self.wake(self.watchers[self.groups.history[step].group])
            self.wake_one(self.groups.history[step].group)
        return 0

    cdef int wake(self, vector[int]& watchers) except -1 nogil:
        cdef int g
        for g in watchers:
            self.wake_one(g)
        watchers.clear()
        return 0

    cdef int wake_one(self, int g) except -1 nogil:
        cdef int direction, place
        for direction in range(2):
            place = self.groups.count() - 1 - g if direction else g
            if self.failed[g] >> direction & 1 and place < self.untried[direction]:
                self.woken[direction].push(-place)
        self.failed[g] = 0
        return 0
