"""Which groups `deepPingClass` still needs to try.

Each success reverses the list of groups. One that failed while the list ran in one direction fails
again in that direction, until it or one of its candidates changes. `cluster` tries each group
once: trying again takes several times as long for about 1% fewer groups.
"""

cimport cython
from libc.math cimport INFINITY

from kfree._core.candidates cimport may_join
from kfree._core.groups cimport Snapshot

cdef enum:
    MOST_WATCHED = 256  # a group with more candidates watches all, so that memory stays linear

cdef enum Mark:
    FAILED_FORWARD = 1
    FAILED_BACKWARD = 2
    FAILED = FAILED_FORWARD | FAILED_BACKWARD
    TRIED = 4  # by the current attempt


@cython.final
cdef class Agenda:
    def __init__(self, Groups groups, Candidates candidates):
        self.groups, self.candidates = groups, candidates
        self.marks.resize(groups.count())
        self.watches.resize(groups.count() if groups.rule.faithful else 0)
        self.spare.resize(groups.d)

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
                self.groups.team.fraction = (self.untried[0] + self.untried[1]) / (
                    2.0 * self.groups.count())
            else:
                return False
            if self.groups.size(g[0]) and not self.marks[g[0]] & 1 << direction:
                return True

    cdef int begin(self, int g) except -1 nogil:
        cdef int h
        for h in self.tried:
            self.marks[h] &= ~TRIED
        self.tried.clear()
        self.rows_tried = 0
        self.candidates.focus(g, self.groups.all[g].reach)
        if not (self.groups.rule.faithful or self.candidates.around.empty()):
            try_innermost_first(self.groups, g)
        return 0

    cdef int shortlist(self, int row) except -1 nogil:
        cdef int i, h
        cdef int count = self.candidates.shortlist(self.groups.rows.at(row, &self.spare[0]),
                                                   self.groups.rows.mass(row))
        self.rows_tried += 1
        for i in range(count):
            h = self.candidates.likely[i].second
            if not self.marks[h] & TRIED:
                self.marks[h] |= TRIED
                self.tried.push_back(h)
        return count

    cdef int failed(self, int g) except -1 nogil:
        if not self.groups.rule.faithful:
            self.marks[g] |= FAILED
            return 0
        cdef Watch* watch = &self.watches[g]
        cdef int h
        watch.rows = max(watch.rows if self.marks[g] & FAILED else 0, self.rows_tried)
        self.limit = max(self.limit, self.candidates.limit)
        # The direction matters only for where the rows before the last one went.
        self.marks[g] |= 1 << self.groups.backward if self.rows_tried > 1 else FAILED
        if self.candidates.around.size() > MOST_WATCHED:
            self.watching_all.push_back(g)
            return 0
        for h in self.tried:
            self.watches[h].tried_by.push_back(g)
        if watch.announced != self.groups.size(g):
            watch.announced = self.groups.size(g)
            for h in self.candidates.around:
                self.watches[h].seen_by.push_back(g)
        return 0

    cdef int succeeded(self, int g) except -1 nogil:
        if not self.groups.rule.faithful:
            return 0
        cdef Snapshot step
        cdef int h, watcher
        wake_all(self, self.watching_all)
        wake_all(self, self.watches[g].tried_by)
        for step in self.groups.history:
            h = step.group
            if self.marks[h] & TRIED:  # once for each group that took members
                self.marks[h] &= ~TRIED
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
    groups.rims.erase(g)  # a rim relies on the order
