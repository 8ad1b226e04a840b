"""Which groups `deepPingClass` still needs to try.

Each success reverses the list of groups. One that failed while the list ran in one direction fails
again in that direction, until it or one of its candidates changes.
"""

cimport cython

from kfree._core.port.candidates cimport may_join
from kfree._core.port.trial cimport Snapshot

cdef enum:
    MOST_WATCHED = 256  # a group with more candidates watches all, so that memory stays linear

cdef enum Mark:
    FAILED_FORWARD = 1
    FAILED_BACKWARD = 2
    FAILED = FAILED_FORWARD | FAILED_BACKWARD


@cython.final
cdef class Agenda:
    def __init__(self, Trial trial, Candidates candidates):
        self.groups, self.trial, self.candidates = trial.groups, trial, candidates
        self.marks.resize(self.groups.count())
        self.watches.resize(self.groups.count())

    cdef bint pop(self, int* g) noexcept nogil:
        """Find the first group in the list that may succeed."""
        cdef bint direction = self.groups.backward
        while True:
            if not self.woken[direction].empty():
                g[0] = self.groups.at(-self.woken[direction].top())
                self.woken[direction].pop()
            elif self.untried[direction] < self.groups.count():
                g[0] = self.groups.at(self.untried[direction])
                self.untried[direction] += 1
            else:
                return False
            if self.groups.size(g[0]) and not self.marks[g[0]] & 1 << direction:
                return True

    cdef int failed(self, int g) except -1 nogil:
        cdef Watch* watch = &self.watches[g]
        cdef int h
        watch.rows = max(watch.rows if self.marks[g] & FAILED else 0, self.candidates.shortlists)
        self.limit = max(self.limit, self.candidates.limit)
        # The direction matters only for where the rows before the last one went.
        self.marks[g] |= 1 << self.groups.backward if self.candidates.shortlists > 1 else FAILED
        if self.candidates.around.size() > MOST_WATCHED:
            self.watching_all.push_back(g)
            return 0
        for h in self.candidates.tried:
            if self.watches[h].tried_by.empty() or self.watches[h].tried_by.back() != g:
                self.watches[h].tried_by.push_back(g)
        if watch.announced != self.groups.size(g):
            watch.announced = self.groups.size(g)
            for h in self.candidates.around:
                self.watches[h].seen_by.push_back(g)
        return 0

    cdef int succeeded(self, int g) except -1 nogil:
        cdef Snapshot step
        cdef int h, watcher
        wake_all(self, self.watching_all)
        wake_all(self, self.watches[g].tried_by)
        for step in self.trial.history:
            h = step.group
            if step.count == <size_t>self.groups.size(h) - 1:  # once for each that took members
                wake(self, h)
                wake_all(self, self.watches[h].tried_by)
                for watcher in self.watches[h].seen_by:
                    if self.marks[watcher] & FAILED and would_try(self, watcher, h):
                        wake(self, watcher)
        return 0


cdef bint would_try(Agenda self, int g, int h) noexcept nogil:
    """Whether h, as it is now, would be on the shortlist of a row that g's attempts got to."""
    cdef int i, size = self.groups.size(g)
    for i in range(max(0, size - self.watches[g].rows), size):
        if may_join(self.groups.rows.gap2(self.groups.all[g].members[i], self.groups.mean(h)), 1,
                    self.groups.all[h].mass, self.limit):
            return True
    return False


cdef int wake_all(Agenda self, vector[int]& watchers) except -1 nogil:
    cdef int g
    for g in watchers:
        wake(self, g)
    watchers.clear()
    return 0


cdef inline int wake(Agenda self, int g) except -1 nogil:
    cdef int direction, place
    for direction in range(2):
        place = self.groups.count() - 1 - g if direction else g
        if self.marks[g] & 1 << direction and place < self.untried[direction]:
            self.woken[direction].push(-place)
    self.marks[g] &= ~FAILED
    return 0
