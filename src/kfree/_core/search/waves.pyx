"""Visits groups with their neighbours on all threads, with a result that depends on none.

A window is a group with its nearest others. Windows that share no group can run at once and in any
order. Many groups are first cut into regions, each of which is one task for the windows inside it;
the windows that are left run in waves.
"""

import numpy as np

from libcpp.algorithm cimport sort

from kfree._core.base.team cimport chunks
from kfree._core.search.scene cimport MOST_SLOTS

cdef enum:
    REGION = 1024      # groups with consecutive numbers, which splitting has left side by side
    LEAST_REGIONS = 8  # fewer would leave threads idle
    REVISITED_ROWS = 1 << 16  # of one group in `settle`: a huge one would creep on for ever
    # Groups that wait for a place in a wave. One thread looks through them all for each wave, so
    # there are few unless the last wave took many.
    LEAST_WAITING = 32
    WAITING_PER_TASK = 4
    MOST_WAITING = 512


cdef class Waves(Job):
    """A window takes up to `width` others from the group's row of `lists`."""

    def __init__(self, Groups groups, const int[:, ::1] lists, int width):
        self.groups, self.lists, self.width = groups, lists, min(width, MOST_SLOTS - 1)
        self.most_rows = self.rows_for_any = groups.rows.n
        self.last_wave.resize(groups.count())

    cdef int visit(self, const int* ids, int count, int worker) except -1 nogil:
        """May change these groups, and read no others."""
        raise NotImplementedError

    cdef smallest_first(self):
        return np.argsort(self.groups.sizes(), kind="stable").astype(np.intc)

    def settle(self, int most_rounds, Py_ssize_t negligible):
        """Visit every group, then those whose window has changed, until little changes."""
        self.changes = changes = np.zeros(self.groups.count(), np.intc)
        order = everyone = self.smallest_first()
        for rounds in range(1, most_rounds + 1):
            self.visit_all(order)
            if changes.sum() <= negligible:
                break
            order = disturbed(self, everyone, rounds)
            changes.fill(0)

    cdef int visit_all(self, const int[::1] order) except -1:
        """Roughly in that order: a group whose window is taken has to wait."""
        cdef vector[int] left
        cdef Py_ssize_t i
        with nogil:
            self.regions.resize(chunks(self.groups.count(), REGION))
            for i in range(order.shape[0]):
                if self.groups.size(order[i]) and self.lists[order[i], 0] >= 0:
                    self.regions[order[i] // REGION if self.regions.size() >= LEAST_REGIONS
                                 else 0].push_back(order[i])
            if self.regions.size() >= LEAST_REGIONS:
                self.groups.team.run(self, self.regions.size())
            for i in range(<Py_ssize_t>self.regions.size()):
                left.insert(left.end(), self.regions[i].begin(), self.regions[i].end())
            self.regions.clear()
            return run_waves(self, left)

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        if not self.regions.empty():
            return run_region(self, task, worker)
        cdef const int* window = &self.windows[self.tasks[task].second]
        return self.visit(window + 1, window[0], worker)


cdef disturbed(Waves self, const int[::1] order, Py_ssize_t rounds):
    cdef int[::1] found = np.empty(self.groups.count(), np.intc)
    cdef int g, i, changes, count = 0
    for g in order:
        changes = self.changes[g]
        for i in range(min(self.width, self.lists.shape[1])):
            if changes or self.lists[g, i] < 0:
                break
            changes = self.changes[self.lists[g, i]]
        found[count] = g
        count += changes > 0 and (rounds - 1) * self.groups.size(g) <= REVISITED_ROWS
    return found[:count]


cdef int run_region(Waves self, int region, int worker) except -1 nogil:
    cdef vector[int] left
    cdef int ids[MOST_SLOTS]
    cdef Py_ssize_t rows
    cdef int g, count
    for g in self.regions[region]:
        count = find_window(self, g, region, ids, &rows)
        if count < 0:
            left.push_back(g)
        elif count > 1:
            self.visit(ids, count, worker)
    self.regions[region].swap(left)
    if worker == 0:
        self.groups.team.fraction = region / <double>self.regions.size()
    return 0


cdef int run_waves(Waves self, vector[int]& order) except -1 nogil:
    cdef vector[int] waiting, still_waiting
    cdef int ids[MOST_SLOTS]
    cdef Py_ssize_t rows
    cdef size_t room, place = 0
    cdef int g, i, count
    while place < order.size() or not waiting.empty():
        room = min(<size_t>MOST_WAITING, LEAST_WAITING + WAITING_PER_TASK * self.tasks.size())
        while place < order.size() and waiting.size() < room:
            waiting.push_back(order[place])
            place += 1
        self.wave += 1
        self.windows.clear()
        self.tasks.clear()
        still_waiting.clear()
        for g in waiting:
            count = find_window(self, g, -1, ids, &rows)
            if count < 0:
                still_waiting.push_back(g)
            elif count > 1:
                self.tasks.push_back(pair[Py_ssize_t, size_t](-rows, self.windows.size()))
                self.windows.push_back(count)
                for i in range(count):
                    self.windows.push_back(ids[i])
                    self.last_wave[ids[i]] = self.wave
        waiting.swap(still_waiting)
        sort(self.tasks.begin(), self.tasks.end())  # largest first, so that threads end together
        self.groups.team.run(self, self.tasks.size())
        self.groups.team.fraction = 1 - (order.size() - place) / <double>self.groups.count()
    return 0


cdef inline int find_window(Waves self, int g, int region, int* ids,
                            Py_ssize_t* rows) noexcept nogil:
    """Returns its length, or -1 if it leaves the region or, with no region, meets this wave."""
    cdef int i, h, count = 0
    rows[0] = 0
    cdef Py_ssize_t most = min(self.most_rows,
                               self.rows_for_any + self.rows_per_member * self.groups.size(g))
    for i in range(-1, self.lists.shape[1]):
        h = g if i < 0 else self.lists[g, i]
        if h < 0 or count > self.width:
            break
        if h // REGION != region if region >= 0 else self.last_wave[h] == self.wave:
            return -1
        if self.groups.size(h) and rows[0] + self.groups.size(h) <= most:
            ids[count] = h
            count, rows[0] = count + 1, rows[0] + self.groups.size(h)
        elif h == g:
            break
    return count
