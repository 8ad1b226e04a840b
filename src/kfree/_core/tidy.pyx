"""The last step: rows move to a nearer centre wherever both groups stay valid."""

import numpy as np

cimport cython
from libc.math cimport sqrt
from libc.string cimport memcpy
from libcpp.vector cimport vector

from kfree._core.groups cimport Group, Groups
from kfree._core.rows cimport gap2, length2
from kfree._core.rule cimport Bounds, Extent
from kfree._core.scene cimport MOST_SLOTS
from kfree._core.waves cimport Waves

cdef enum:
    MOST_ROUNDS = 100
    NEGLIGIBLE = 5000  # a round that moves less than one row in so many is the last
    MOST_SCANS = 200   # of whole groups in one visit, so that huge ones take linear time

cdef double NEARER = 1 - 1e-9  # rounding must not move a row back and forth


def tidy(Groups groups, const int[:, ::1] lists, int width, unsigned char[::1] due):
    cdef Tidier tidier = Tidier(groups, lists, min(width, MOST_SLOTS - 1), due)
    cdef const int[::1] order = np.arange(groups.count(), dtype=np.intc)
    tidier.witnesses.resize(groups.count(), -1)
    tidier.changed = changed = np.zeros(groups.count(), np.intc)
    for _ in range(MOST_ROUNDS):
        with nogil:
            tidier.visit_all(&order[0], order.shape[0])
        if changed.sum() <= 2 * (groups.rows.n // NEGLIGIBLE):
            break
        tidier.mark_due()


cdef struct Change:  # what a group would become
    double* mean
    Extent extent


@cython.final
cdef class Tidier(Waves):
    cdef vector[int] witnesses  # for each group, the member that last broke its radius
    cdef int[::1] changed       # for each group, the moves of this round that it took part in

    cdef void mark_due(self) noexcept:
        cdef int g, i
        for g in range(self.groups.count()):
            self.due[g] = self.changed[g] > 0
            for i in range(self.width):
                if self.due[g] or self.lists[g, i] < 0:
                    break
                self.due[g] = self.changed[self.lists[g, i]] > 0
        self.changed[:] = 0

    cdef int visit(self, const int* ids, int count, int worker) except -1 nogil:
        cdef int d = self.groups.d, g = ids[0], i, slot, row, scans = 0
        cdef vector[double] memory = vector[double]((count + 4) * d)
        cdef double* centres = &memory[4 * d]
        cdef double apart2[MOST_SLOTS]
        cdef double own2, other2
        for slot in range(count):
            self.find_centre(ids[slot], centres + slot * d)
            apart2[slot] = gap2(centres, centres + slot * d, d)

        for i in reversed(range(self.groups.size(g))):
            row = self.groups.all[g].members[i]
            own2 = self.groups.rows.gap2(row, centres)
            for slot in range(1, count):
                if apart2[slot] >= 4 * own2:
                    continue
                other2 = self.groups.rows.gap2(row, centres + slot * d)
                if other2 < own2 * NEARER and self.move(
                        g, i, ids[slot], own2 - other2, centres, centres + slot * d, &memory[0],
                        &scans):
                    self.find_centre(g, centres)
                    self.find_centre(ids[slot], centres + slot * d)
                    break
            if scans > MOST_SCANS:
                break
        return self.groups.team.poll(worker, <Py_ssize_t>self.groups.size(g) * count * d)

    cdef inline void find_centre(self, int g, double* centre) noexcept nogil:
        cdef const double* mean = self.groups.mean(g)
        cdef double scale = 1 / sqrt(length2(mean, self.groups.d)) if self.groups.rule.sphere else 1
        cdef int j
        for j in range(self.groups.d):
            centre[j] = mean[j] * scale

    cdef int move(self, int g, int i, int h, double gain, const double* g_centre,
                  const double* h_centre, double* spare, int* scans) except -1 nogil:
        """Move g's member i to h; if h is full, in exchange for the row that loses least."""
        cdef vector[int]* source = &self.groups.all[g].members
        cdef vector[int]* target = &self.groups.all[h].members
        cdef int row = source[0][i], back = -1, j, d = self.groups.d
        cdef double loss
        if self.groups.all[h].mass + self.groups.rows.mass(row) > self.groups.rule.capacity:
            scans[0] += 1
            gain *= self.groups.rows.mass(row) * NEARER
            for j in range(self.groups.size(h)):
                loss = self.groups.rows.mass(target[0][j]) * (
                    self.groups.rows.gap2(target[0][j], g_centre)
                    - self.groups.rows.gap2(target[0][j], h_centre))
                if loss < gain:
                    gain, back = loss, j
            if back < 0:
                return False
        elif source.size() == 1:
            return False

        cdef int other = target[0][back] if back >= 0 else -1
        cdef Change of_g = Change(spare, Extent(0, 0, 0)), of_h = Change(spare + d, Extent(0, 0, 0))
        exchange(source, i, target, back)
        if (self.holds(h, row, other, &of_h, spare + 2 * d, scans)
                and self.holds(g, other, row, &of_g, spare + 2 * d, scans)):
            self.adopt(g, of_g)
            self.adopt(h, of_h)
            return True
        if back >= 0:
            exchange(source, i, target, back)
        else:
            exchange(target, target.size() - 1, source, -1)
            exchange(source, i, source, source.size() - 1)
        return False

    cdef int holds(self, int g, int joined, int left, Change* change, double* spare,
                   int* scans) except -1 nogil:
        """Whether g fits, now that those rows (or -1) have joined and left its members."""
        cdef Group* group = &self.groups.all[g]
        cdef int d = self.groups.d, count = group.members.size()
        cdef double mass = group.mass, reach
        cdef Bounds bounds
        memcpy(change.mean, self.groups.mean(g), d * sizeof(double))
        if joined >= 0:
            self.lean(change.mean, &mass, joined, 1, spare)
        if left >= 0:
            self.lean(change.mean, &mass, left, -1, spare)

        if mass > group.mass / 2:  # or else the rest of the mean is lost to cancellation
            bounds = self.groups.rule.bounds(change.mean, count)
            reach = group.reach + sqrt(gap2(change.mean, self.groups.mean(g), d))
            if joined >= 0:
                reach = max(reach, sqrt(self.groups.rows.gap2(joined, change.mean)))
            if reach <= bounds.inner and mass <= self.groups.rule.load_bounds(count).inner:
                change.extent = Extent(mass, reach, -1)
                return True
            if self.witnesses[g] >= 0 and self.witnesses[g] != left:
                if self.groups.rows.gap2(self.witnesses[g], change.mean) > bounds.outer ** 2:
                    return False
        scans[0] += 1
        if self.groups.rule.fits(group.members.data(), count, change.mean, &change.extent):
            return True
        if change.extent.outermost != joined:
            self.witnesses[g] = change.extent.outermost
        return False

    cdef inline void lean(self, double* mean, double* mass, int row, int sign,
                          double* spare) noexcept nogil:
        cdef const double* x = self.groups.rows.at(row, spare)
        mass[0] += sign * self.groups.rows.mass(row)
        cdef double step = sign * self.groups.rows.mass(row) / mass[0]
        cdef int j
        for j in range(self.groups.d):
            mean[j] += step * (x[j] - mean[j])

    cdef void adopt(self, int g, Change change) noexcept nogil:
        self.groups.update(g, change.mean, change.extent)
        self.witnesses[g] = change.extent.outermost
        self.changed[g] += 1


cdef inline int exchange(vector[int]* source, int i, vector[int]* target, int j) except -1 nogil:
    """Swap source[i] with target[j]; for j = -1, move it to the target's end."""
    cdef int row = source[0][i]
    if j >= 0:
        source[0][i] = target[0][j]
        target[0][j] = row
    else:
        target.push_back(row)
        source[0][i] = source.back()
        source.pop_back()
    return 0
