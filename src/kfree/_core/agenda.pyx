"""Which groups `deepPingClass` still needs to try.

Each success reverses the list of groups. One that failed while the list ran in one direction fails
again in that direction, until it or one of its candidates changes.
"""

cimport cython
from libc.math cimport INFINITY

from kfree._core.candidates cimport may_join
from kfree._core.rows cimport NARROW
from kfree._core.tree cimport Found

cdef enum:
    MOST_WATCHED = 256  # a group with more candidates watches all, so that memory stays linear
    MOST_EXAMINED = 1024  # members of each candidate, so that a huge one costs no more

cdef enum Mark:
    FAILED_FORWARD = 1
    FAILED_BACKWARD = 2
    FAILED = FAILED_FORWARD | FAILED_BACKWARD
    EXAMINED = 4  # for a member that can never leave
    STUCK = 8     # it has one
    TRIED = 16


@cython.final
cdef class Agenda:
    def __init__(self, Groups groups, Candidates candidates):
        self.groups, self.candidates = groups, candidates
        self.marks.resize(groups.count())
        self.watchers.resize(groups.count() + 1)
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
            if self.groups.size(g[0]) and not self.marks[g[0]] & (STUCK | 1 << direction):
                return True

    cdef int begin(self, int g) except -1 nogil:
        """Start an attempt on g. False if it is certain to fail."""
        cdef int h, innermost
        for h in self.tried:
            self.marks[h] &= ~TRIED
        self.tried.clear()
        self.rows_tried = 0
        self.candidates.focus(g, self.groups.all[g].reach)
        if not self.marks[g] & EXAMINED:
            innermost = find_innermost(self.groups, g)
            self.marks[g] |= EXAMINED | (STUCK if is_stuck(self, g, innermost) else 0)
            try_first(self.groups, g, innermost)
        return not self.marks[g] & STUCK

    cdef int shortlist(self, int row) except -1 nogil:
        cdef Found candidate
        self.rows_tried += 1
        self.candidates.shortlist(self.groups.rows.at(row, &self.spare[0]),
                                  self.groups.rows.mass(row))
        for candidate in self.candidates.likely:
            if not self.marks[candidate.second] & TRIED:
                self.marks[candidate.second] |= TRIED
                self.tried.push_back(candidate.second)
        return 0

    cdef int failed(self, int g) except -1 nogil:
        cdef int h
        if self.marks[g] & STUCK:
            return 0
        # The direction matters only for where the rows before the last one went.
        if self.groups.rule.faithful and self.rows_tried > 1:
            self.marks[g] |= 1 << self.groups.backward
        else:
            self.marks[g] |= FAILED
        if not self.groups.rule.faithful:
            return 0
        if self.candidates.around.size() > MOST_WATCHED:
            self.watchers.back().push_back(Watcher(g, 0, 0))
            return 0
        for h in self.candidates.around:
            self.watchers[h].push_back(Watcher(g, 0 if self.marks[h] & TRIED else self.rows_tried,
                                               self.candidates.limit))
        return 0

    cdef int succeeded(self, int g) except -1 nogil:
        cdef size_t step
        cdef int h
        notify(self, g)
        notify(self, self.groups.count())
        for h in self.tried:
            for step in range(self.groups.history.size()):
                if self.groups.history[step].group == h:
                    wake(self, h)
                    notify(self, h)
                    break
        return 0


cdef int notify(Agenda self, int h) except -1 nogil:
    """Wake the watchers of h that tried it, or would try it now."""
    cdef Watcher watcher
    cdef size_t kept = 0
    for watcher in self.watchers[h]:
        if not (self.marks[watcher.group] & FAILED and self.groups.size(watcher.group)):
            continue
        if watcher.rows == 0 or would_try(self, watcher, h):
            wake(self, watcher.group)
        else:
            self.watchers[h][kept] = watcher
            kept += 1
    self.watchers[h].resize(kept)
    return 0


cdef bint would_try(Agenda self, Watcher watcher, int h) noexcept nogil:
    cdef vector[int]* members = &self.groups.all[watcher.group].members
    cdef size_t i
    for i in range(members.size() - watcher.rows, members.size()):
        if may_join(self.groups.rows.gap2(members[0][i], self.groups.mean(h)), 1,
                    self.groups.all[h].mass, watcher.limit):
            return True
    return False


cdef inline int wake(Agenda self, int g) except -1 nogil:
    cdef int direction, place
    for direction in range(2):
        place = self.groups.count() - 1 - g if direction else g
        if self.marks[g] & 1 << direction and place < self.untried[direction]:
            self.woken[direction].push(-place)
    self.marks[g] &= ~FAILED
    return 0


cdef int find_innermost(Groups groups, int g) noexcept nogil:
    """The position of the member nearest to the mean, which is the hardest to place elsewhere."""
    cdef double far2, least = INFINITY
    cdef int i, innermost = 0
    for i in range(groups.size(g)):
        far2 = groups.rows.gap2(groups.all[g].members[i], groups.mean(g))
        if far2 < least:
            least, innermost = far2, i
    return innermost


cdef bint is_stuck(Agenda self, int g, int position) noexcept nogil:
    """Whether each group around has a member over two radii from this one, and so always will."""
    cdef const double* point = self.groups.rows.at(self.groups.all[g].members[position],
                                                   &self.spare[0])
    cdef double diameter2 = 4 * self.candidates.limit * self.candidates.limit
    cdef int h
    if self.groups.d > NARROW:  # few members are that far apart, and looking is dear
        return self.candidates.around.empty()
    for h in self.candidates.around:
        if self.groups.rows.farthest(self.groups.all[h].members.data(),
                                     min(self.groups.size(h), <int>MOST_EXAMINED), point,
                                     diameter2).gap2 <= diameter2:
            return False
    return True


cdef inline void try_first(Groups groups, int g, int position) noexcept nogil:
    """Outside the faithful port the order of members is free, and failing early saves time."""
    cdef int* members = groups.all[g].members.data()
    cdef int last = groups.size(g) - 1
    if not (groups.rule.faithful or groups.rims.count(g)):  # a rim relies on the order
        members[position], members[last] = members[last], members[position]
