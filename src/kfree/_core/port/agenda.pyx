"""Which groups `deepPingClass` still needs to try.

Each success reverses the list of groups. One that failed while the list ran in one direction fails
again in that direction until it changes, or a group that took one of its rows does, or another
gains room for one.
"""

cimport cython

from kfree._core.port.candidates cimport may_join
from kfree._core.port.trial cimport Snapshot

cdef enum:
    MOST_SEEN = 256  # a group with more around it sees all, so that memory stays linear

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
        cdef Snapshot step
        cdef int h, placed = self.trial.history.size()
        cdef bint again = self.marks[g] & FAILED
        watch.rows = max(watch.rows if again else 0, placed + 1)
        self.limit = max(self.limit, self.candidates.limit)
        # The direction matters only for where the rows before the last one went.
        self.marks[g] |= 1 << self.groups.backward if placed else FAILED
        for step in self.trial.history:
            if step.count == <size_t>self.groups.size(step.group):  # once for each
                self.watches[step.group].used_by.push_back(g)
        if self.candidates.around.size() > MOST_SEEN:
            if not again:
                self.seeing_all.push_back(g)
        elif watch.announced != self.groups.size(g):
            watch.announced = self.groups.size(g)
            for h in self.candidates.around:
                self.watches[h].seen_by.push_back(g)
        return 0

    cdef int succeeded(self, int g) except -1 nogil:
        cdef Snapshot step
        cdef int h, kept = 0
        wake_all(self, self.watches[g].used_by)
        for step in self.trial.history:
            h = step.group
            if step.count == <size_t>self.groups.size(h) - 1:  # once for each
                wake(self, h)
                wake_all(self, self.watches[h].used_by)
                offer_room(self, h, self.watches[h].seen_by)
                offer_room(self, h, self.seeing_all)
        for h in self.seeing_all:
            self.seeing_all[kept] = h
            kept += self.marks[h] & FAILED != 0
        self.seeing_all.resize(kept)
        return 0


cdef int offer_room(Agenda self, int h, vector[int]& watchers) except -1 nogil:
    cdef int g
    for g in watchers:
        if self.marks[g] & FAILED and has_room_for_any(self, h, g):
            wake(self, g)
    return self.groups.team.poll(0, watchers.size() * self.groups.d)


cdef inline int has_room_for_any(Agenda self, int h, int g) except -1 nogil:
    """Whether h would now take one of the rows that g's attempts got to."""
    cdef int i, row, size = self.groups.size(g)
    cdef double far2
    for i in range(max(0, size - self.watches[g].rows), size):
        row = self.groups.all[g].members[i]
        far2 = self.groups.rows.gap2(row, self.groups.mean(h))
        if may_join(far2, 1, self.groups.all[h].mass, self.limit) and self.trial.has_room(h, row):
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
