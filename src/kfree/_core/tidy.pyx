"""The last step: rows move to a nearer centre wherever both groups stay valid."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport uint32_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

from kfree._core.groups cimport Group, Groups
from kfree._core.rows cimport BATCH, gap2, length2
from kfree._core.rule cimport Bounds, Extent
from kfree._core.simd cimport (
    LANES, Avx2, Avx512, Baseline, Lanes, Line, isa, lowest_bit, vectorized
)
from kfree._core.team cimport chunks
from kfree._core.waves cimport Waves

cdef enum:
    MOST_ROUNDS = 30
    NEGLIGIBLE = 5000  # a round that moves less than one row in so many is the last
    # A visit may scan as many rows as OWN_SCANS times its group, and its share of SHARED_NUMBERS.
    # So small inputs are tidied in full, and huge groups take linear time.
    OWN_SCANS = 16
    SHARED_NUMBERS = 1 << 22

cdef double NEARER = 1 - 1e-9  # rounding must not move a row back and forth
cdef double MARGIN = 1e-5      # for float32, in units of a group's reach
cdef double FAR = 1e6          # a centre at that squared distance is nearer to no member


def tidy(Groups groups, const int[:, ::1] lists, int width):
    cdef Tidier tidier = Tidier(groups, lists, min(width, 2 * LANES))
    tidier.witnesses.resize(groups.count(), -1)
    tidier.changed = changed = np.zeros(groups.count(), np.intc)
    order = np.arange(groups.count(), dtype=np.intc)
    for _ in range(MOST_ROUNDS):
        tidier.visit_all(order)
        if changed.sum() <= 2 * (groups.rows.n // NEGLIGIBLE):
            break
        order = tidier.disturbed()


cdef struct Change:  # what a group would become
    double* mean
    Extent extent
    Bounds bounds


@cython.final
cdef class Tidier(Waves):
    cdef vector[int] witnesses  # for each group, the member that last broke its radius
    cdef int[::1] changed       # for each group, the moves of this round that it took part in

    cdef disturbed(self):
        """The groups whose window has changed in this round."""
        cdef int[::1] found = np.empty(self.groups.count(), np.intc)
        cdef int g, i, moves, count = 0
        for g in range(self.groups.count()):
            moves = self.changed[g]
            for i in range(self.width):
                if moves or self.lists[g, i] < 0:
                    break
                moves = self.changed[self.lists[g, i]]
            found[count] = g
            count += moves > 0
        self.changed[:] = 0
        return found[:count]

    cdef int visit(self, const int* ids, int count, int worker) except -1 nogil:
        cdef int d = self.groups.d, g = ids[0], size = self.groups.size(g)
        cdef Py_ssize_t budget = (OWN_SCANS * <Py_ssize_t>size
                                  + SHARED_NUMBERS // d // self.groups.count())
        cdef int i, slot, h, row, back
        cdef vector[double] memory = vector[double](5 * d)
        cdef double* own = &memory[3 * d]
        cdef double* other = &memory[4 * d]
        cdef vector[Line] panel = vector[Line](2 * (d + 1))
        cdef vector[uint32_t] nearer = vector[uint32_t](size)
        cdef double gain, mass
        cdef double least_losses[2 * LANES]  # of a swap with each neighbour, when last searched
        for slot in range(count - 1):
            least_losses[slot] = -INFINITY
        self.find_centre(g, own)
        vectorized(isa, screen[Baseline], screen[Avx2], screen[Avx512], <void*>self, ids, count,
                   own, other, panel.data(), nearer.data())
        for i in reversed(range(size)):
            while nearer[i] and budget > 0:
                slot, row = lowest_bit(nearer[i]), self.groups.all[g].members[i]
                nearer[i] &= nearer[i] - 1
                h, mass, back = ids[1 + slot], self.groups.rows.mass(row), -1
                self.find_centre(h, other)
                gain = self.groups.rows.gap2(row, own) * NEARER - self.groups.rows.gap2(row, other)
                if gain <= 0:
                    continue
                if self.groups.all[h].mass + mass > self.groups.rule.capacity:
                    if gain * mass > least_losses[slot]:
                        back = self.cheapest_return(h, own, other, &least_losses[slot])
                        budget -= self.groups.size(h)
                    if gain * mass <= least_losses[slot]:
                        continue
                if self.move(g, i, h, back, &memory[0], &budget):
                    self.find_centre(g, own)
                    break
        return self.groups.team.poll(worker, <Py_ssize_t>size * d)

    cdef inline void find_centre(self, int g, double* centre) noexcept nogil:
        cdef const double* mean = self.groups.mean(g)
        cdef double scale = 1 / sqrt(length2(mean, self.groups.d)) if self.groups.rule.sphere else 1
        cdef int j
        for j in range(self.groups.d):
            centre[j] = mean[j] * scale

    cdef int cheapest_return(self, int h, const double* to, const double* own,
                             double* least_loss) noexcept nogil:
        """The member of h that loses least by going to that centre, to make room."""
        cdef const int* members = self.groups.all[h].members.data()
        cdef double there[BATCH]
        cdef double here[BATCH]
        cdef double loss, least = INFINITY
        cdef int i, size, start = 0, best = 0
        while start < self.groups.size(h):
            size = min(<int>BATCH, self.groups.size(h) - start)
            self.groups.rows.gaps2(members + start, size, to, there)
            self.groups.rows.gaps2(members + start, size, own, here)
            for i in range(size):
                loss = self.groups.rows.mass(members[start + i]) * (there[i] - here[i] * NEARER)
                if loss < least:
                    least, best = loss, start + i
            start += size
        least_loss[0] = least
        return best

    cdef int move(self, int g, int i, int h, int back, double* spare,
                  Py_ssize_t* budget) except -1 nogil:
        """Move g's member i to h, and h's member `back` (or -1) to g, if both stay valid."""
        cdef vector[int]* source = &self.groups.all[g].members
        cdef vector[int]* target = &self.groups.all[h].members
        cdef int row = source[0][i], d = self.groups.d
        if back < 0 and source.size() == 1:
            return False
        cdef int other = target[0][back] if back >= 0 else -1
        cdef Change of_g, of_h
        of_g.mean, of_h.mean = spare, spare + d
        if not (self.may_hold(g, other, row, &of_g, spare + 2 * d)
                and self.may_hold(h, row, other, &of_h, spare + 2 * d)):
            return False
        exchange(source, i, target, back)
        if self.holds(g, other, &of_g, budget) and self.holds(h, row, &of_h, budget):
            self.adopt(g, of_g)
            self.adopt(h, of_h)
            return True
        if back >= 0:
            exchange(source, i, target, back)
        else:
            exchange(target, target.size() - 1, source, -1)
            exchange(source, i, source, source.size() - 1)
        return False

    cdef bint may_hold(self, int g, int joins, int leaves, Change* change,
                       double* spare) noexcept nogil:
        """Work out the change to g if those rows (or -1) join and leave. False if it breaks g."""
        cdef Group* group = &self.groups.all[g]
        cdef int d = self.groups.d, witness = self.witnesses[g]
        cdef Extent* extent = &change.extent
        extent[0] = Extent(group.mass, group.reach, -1 if witness == leaves else witness)
        memcpy(change.mean, self.groups.mean(g), d * sizeof(double))
        if joins >= 0:
            self.lean(change.mean, &extent.mass, joins, 1, spare)
        if leaves >= 0:
            self.lean(change.mean, &extent.mass, leaves, -1, spare)
        if not extent.mass > group.mass / 2:  # the rest of the mean may be lost to cancellation
            change.bounds = Bounds(-1, INFINITY)
            return True

        change.bounds = self.groups.rule.bounds(change.mean, group.members.size() + 1)
        extent.reach += sqrt(gap2(change.mean, self.groups.mean(g), d))
        if joins >= 0:
            extent.reach = max(extent.reach, sqrt(self.groups.rows.gap2(joins, change.mean)))
        return extent.outermost < 0 or (
            sqrt(self.groups.rows.gap2(extent.outermost, change.mean)) <= change.bounds.outer)

    cdef int holds(self, int g, int joined, Change* change, Py_ssize_t* budget) except -1 nogil:
        """Whether g fits, now that its members have changed."""
        cdef const int* members = self.groups.all[g].members.data()
        cdef int count = self.groups.size(g)
        cdef Extent* extent = &change.extent
        if extent.reach > change.bounds.inner:
            budget[0] -= count
            far = self.groups.rows.farthest(members, count, change.mean, change.bounds.outer ** 2)
            extent.reach, extent.outermost = sqrt(far.gap2), far.row
            if far.gap2 > change.bounds.outer ** 2:
                self.witnesses[g] = self.witnesses[g] if far.row == joined else far.row
                return False
        if extent.reach <= change.bounds.inner:
            if extent.mass <= self.groups.rule.load_bounds(count).inner:
                return True
        return self.groups.rule.fits(members, count, change.mean, extent)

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


cdef inline int screen(Lanes* _, void* self, const int* ids, int count, const double* own,
                       double* spare, Line* panel, uint32_t* nearer) noexcept nogil:
    """Bit l of nearer[i]: in float32, member i may be nearer to the centre of ids[1 + l]."""
    cdef Py_ssize_t i, j, d = (<Tidier>self).groups.d
    cdef Group* group = &(<Tidier>self).groups.all[ids[0]]
    cdef double scale = 1 / max(group.reach, 1e-300), far2
    cdef const double* x
    cdef int lane, half
    cdef Lanes along, bisector, column
    for lane in range(count - 1):
        (<Tidier>self).find_centre(ids[1 + lane], spare)
        far2 = gap2(spare, own, d) * scale * scale
        if far2 < FAR:
            for j in range(d):
                panel[lane // LANES * (d + 1) + j].lane[lane % LANES] = (spare[j] - own[j]) * scale
            panel[lane // LANES * (d + 1) + d].lane[lane % LANES] = far2 / 2 - MARGIN * sqrt(far2)
    for i in range(<Py_ssize_t>group.members.size()):
        x = (<Tidier>self).groups.rows.at(group.members[i], spare)
        for half in range(chunks(count - 1, LANES)):
            along.fill(0)
            for j in range(d):
                column.load(panel[half * (d + 1) + j].lane)
                along = along + column * <float>((x[j] - own[j]) * scale)
            bisector.load(panel[half * (d + 1) + d].lane)
            nearer[i] |= bisector.below(along) << LANES * half
    return 0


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
