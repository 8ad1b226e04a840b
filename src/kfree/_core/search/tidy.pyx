"""The last step: rows move to a nearer centre wherever both groups stay valid."""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport uint32_t
from libcpp.vector cimport vector

from kfree._core.base.panels cimport Frame, half_gaps2, seat_means, seat_rows, set_lengths
from kfree._core.base.rows cimport DOUBT, gap2, length2
from kfree._core.base.simd cimport (
    LANES, Avx2, Avx512, Baseline, Lanes, Line, filled, isa, loaded, lowest_bit, vectorized
)
from kfree._core.base.team cimport chunks
from kfree._core.port.groups cimport Group, Groups
from kfree._core.port.rule cimport Bounds, Extent
from kfree._core.search.waves cimport Waves

cdef enum:
    MOST_ROUNDS = 30
    NEGLIGIBLE = 5000  # a round that moves less than one row in so many is the last
    # A visit may scan as many rows as OWN_SCANS times its group, and its share of SHARED_NUMBERS.
    # So small inputs are tidied in full, and huge groups take linear time.
    OWN_SCANS = 16
    SHARED_NUMBERS = 1 << 22

cdef float MARGIN = 1e-5  # for float32, in units of a group's squared reach


def tidy(Groups groups, const int[:, ::1] lists, int width):
    cdef Tidier tidier = Tidier(groups, lists, min(width, 2 * LANES))
    tidier.witnesses.resize(groups.count(), -1)
    tidier.settle(MOST_ROUNDS, 2 * (groups.rows.n // NEGLIGIBLE))


cdef struct Change:  # what a group would become
    double* mean
    Extent extent
    Bounds bounds


@cython.final
cdef class Tidier(Waves):
    cdef vector[int] witnesses  # for each group, the member that last broke its radius

    cdef int visit(self, const int* ids, int count, int worker) except -1 nogil:
        cdef int d = self.groups.d, g = ids[0], size = self.groups.size(g), i, h, row
        if size == 1:
            return 0
        cdef Py_ssize_t budget = (OWN_SCANS * <Py_ssize_t>size
                                  + SHARED_NUMBERS // d // self.groups.count())
        cdef vector[double] memory = vector[double](5 * d)
        cdef double* own = &memory[3 * d]
        cdef double* other = &memory[4 * d]
        cdef vector[Line] panels = vector[Line](3 * (d + 1))
        cdef vector[uint32_t] nearer = vector[uint32_t](size)
        self.find_centre(g, own)
        vectorized(isa, screen[Baseline], screen[Avx2], screen[Avx512], <void*>self, ids, count,
                   own, panels.data(), nearer.data())
        for i in reversed(range(size)):
            while nearer[i] and self.groups.size(g) > 1:
                h, row = ids[1 + lowest_bit(nearer[i])], self.groups.all[g].members[i]
                nearer[i] &= nearer[i] - 1
                self.find_centre(h, other)
                if self.is_nearer(row, other, own) and self.move(g, i, h, &memory[0], &budget):
                    self.find_centre(g, own)
                    break
        return self.groups.team.poll(worker, <Py_ssize_t>size * d)

    cdef inline bint is_nearer(self, int row, const double* to, const double* than) noexcept nogil:
        """By more than rounding, which could move a row back and forth."""
        return self.groups.rows.gap2(row, to) < self.groups.rows.gap2(row, than) * (1 - DOUBT)

    cdef inline void find_centre(self, int g, double* centre) noexcept nogil:
        cdef const double* mean = self.groups.mean(g)
        cdef double scale = 1 / sqrt(length2(mean, self.groups.d)) if self.groups.rule.sphere else 1
        cdef int j
        for j in range(self.groups.d):
            centre[j] = mean[j] * scale

    cdef int move(self, int g, int i, int h, double* spare, Py_ssize_t* budget) except -1 nogil:
        """Move g's member i to h, if both stay valid."""
        cdef vector[int]* source = &self.groups.all[g].members
        cdef vector[int]* target = &self.groups.all[h].members
        cdef int row = source[0][i], d = self.groups.d
        cdef Change of_g, of_h
        of_g.mean, of_h.mean = spare, spare + d
        cdef const double* point = self.groups.rows.at(row, spare + 2 * d)
        if not (self.may_hold(h, row, point, 1, &of_h) and self.may_hold(g, row, point, -1, &of_g)):
            return False
        target.push_back(row)
        source[0][i] = source.back()
        source[0][source.size() - 1] = row
        if (self.holds(g, source.size() - 1, row, &of_g, budget)
                and self.holds(h, target.size(), row, &of_h, budget)):
            source.pop_back()
            self.adopt(g, of_g)
            self.adopt(h, of_h)
            return True
        target.pop_back()
        return False

    cdef bint may_hold(self, int g, int row, const double* point, int sign,
                       Change* change) noexcept nogil:
        """Work out what g becomes if the row joins (1) or leaves (-1). False if it breaks."""
        cdef Group* group = &self.groups.all[g]
        cdef const double* mean = self.groups.mean(g)
        cdef int j, d = self.groups.d, count = group.members.size() + 1, witness = self.witnesses[g]
        cdef Extent* extent = &change.extent
        extent[0] = Extent(group.mass + sign * self.groups.rows.mass(row), group.reach,
                           -1 if witness == row else witness)
        if extent.mass > self.groups.rule.load_bounds(count).outer:
            return False
        if not extent.mass > group.mass / 2:  # the rest of the mean may be lost to cancellation
            change.bounds = Bounds(-1, INFINITY)
            return True

        cdef double step = sign * self.groups.rows.mass(row) / extent.mass
        for j in range(d):
            change.mean[j] = mean[j] + step * (point[j] - mean[j])
        change.bounds = self.groups.rule.bounds(change.mean, count)
        extent.reach += sqrt(gap2(change.mean, mean, d))
        if sign > 0:
            extent.reach = max(extent.reach, sqrt(gap2(point, change.mean, d)))
        return extent.outermost < 0 or (
            sqrt(self.groups.rows.gap2(extent.outermost, change.mean)) <= change.bounds.outer)

    cdef int holds(self, int g, int count, int row, Change* change,
                   Py_ssize_t* budget) except -1 nogil:
        """Whether the first `count` members of g fit."""
        cdef const int* members = self.groups.all[g].members.data()
        cdef Extent* extent = &change.extent
        cdef bint light = extent.mass <= self.groups.rule.load_bounds(count).inner
        if extent.reach <= change.bounds.inner and light:
            return True
        if count > budget[0]:
            return False
        budget[0] -= count
        if change.bounds.inner > 0:
            far = self.groups.rows.farthest(members, count, change.mean, change.bounds.outer ** 2)
            extent.reach, extent.outermost = sqrt(far.gap2), far.row
            if far.gap2 > change.bounds.outer ** 2:
                self.witnesses[g] = self.witnesses[g] if far.row == row else far.row
                return False
            if extent.reach <= change.bounds.inner and light:
                return True
        return self.groups.rule.fits(members, count, change.mean, extent)

    cdef void adopt(self, int g, Change change) noexcept nogil:
        self.groups.update(g, change.mean, change.extent)
        self.witnesses[g] = change.extent.outermost
        self.changes[g] += 1


cdef inline int screen(Lanes* _, void* self, const int* ids, int count, const double* own,
                       Line* panels, uint32_t* nearer) noexcept nogil:
    """Bit l of nearer[i]: in float32, member i may be nearer to the centre of ids[1 + l]."""
    cdef Py_ssize_t i, block, half, d = (<Tidier>self).groups.d
    cdef Group* group = &(<Tidier>self).groups.all[ids[0]]
    cdef Py_ssize_t size = group.members.size(), halves = chunks(count - 1, LANES)
    cdef Frame frame = Frame(own, 1 / max(group.reach, 1e-300))
    cdef Line* members = panels + 2 * (d + 1)
    cdef Line gaps[LANES]
    cdef uint32_t listed = ~0U >> (2 * LANES - (count - 1))
    for half in range(halves):
        seat_means(_, (<Tidier>self).groups.mean(0), ids + 1 + half * LANES,
                   count - 1 - half * LANES, (<Tidier>self).groups.rule.sphere, frame,
                   panels + half * (d + 1), d)
    for block in range(chunks(size, LANES)):
        seat_rows((<Tidier>self).groups.rows, &group.members[block * LANES], size - block * LANES,
                  frame, members, d)
        set_lengths(_, members, d)
        for half in range(halves):
            half_gaps2(_, members, panels + half * (d + 1), d, gaps)
            for i in range(min(<Py_ssize_t>LANES, size - block * LANES)):
                nearer[block * LANES + i] |= listed & loaded(_, &gaps[i]).below(
                    filled(_, members[d].lane[i] + MARGIN)) << LANES * half
    return 0
