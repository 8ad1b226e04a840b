"""The true minimum, for very few rows."""

import numpy as np

cimport cython
from libc.math cimport sqrt
from libcpp.vector cimport vector

from kfree._core.base.rows cimport DOUBT, length2
from kfree._core.base.simd cimport lowest_bit
from kfree._core.base.team cimport Team
from kfree._core.port.rule cimport Bounds, Extent, Rule

cpdef enum:
    MOST_ROWS = 16  # time and memory grow as 2 ** n; so few take a few milliseconds at worst

ctypedef unsigned RowSet  # a bit for each row


def fewest(Rule rule, Team team):
    """The labels of a partition with the fewest groups."""
    cdef Catalogue catalogue = Catalogue(rule, team)
    cdef int i, label = 0, n = rule.rows.n

    # Breadth first over the sets of rows placed; each step places the lowest row that is left.
    cdef RowSet placed, group, everything = (1U << n) - 1
    cdef vector[RowSet] last_group = vector[RowSet](everything + 1), queue = vector[RowSet](1)
    cdef size_t head = 0
    while not last_group[everything]:
        placed, head = queue[head], head + 1
        for group in catalogue.valid[lowest_bit(~placed)]:
            if not group & placed and not last_group[group | placed]:
                last_group[group | placed] = group
                queue.push_back(group | placed)

    cdef int[::1] labels = np.empty(n, np.intc)
    placed = everything
    while placed:
        for i in range(n):
            if last_group[placed] >> i & 1:
                labels[i] = label
        placed, label = placed ^ last_group[placed], label + 1
    return np.asarray(labels)


cdef struct Subset:  # known from the rows' pairwise distances alone, whatever the columns
    RowSet rows
    double mass, variance
    double gaps2[MOST_ROWS]  # from its mean to every row


@cython.final
cdef class Catalogue:
    """Every group that fits."""

    cdef vector[RowSet] valid[MOST_ROWS]  # by their lowest row
    cdef Rule rule
    cdef Team team
    cdef Subset singles[MOST_ROWS]
    cdef RowSet close[MOST_ROWS]          # the later rows that may share a group with each
    cdef double longest                   # no mean is farther from the origin
    cdef vector[int] members
    cdef vector[double] spare

    def __init__(self, Rule rule, Team team):
        cdef int i, j, n = rule.rows.n
        cdef const double* point
        cdef double far2
        self.rule, self.team = rule, team
        self.spare.resize(rule.rows.d)
        for i in range(n):
            point = rule.rows.at(i, self.spare.data())
            self.longest = max(self.longest, sqrt(length2(point, rule.rows.d)))
            self.singles[i].rows, self.singles[i].mass = 1U << i, rule.rows.mass(i)
            for j in range(i + 1, n):
                far2 = rule.rows.gap2(j, point)
                self.singles[i].gaps2[j] = self.singles[j].gaps2[i] = far2
                self.close[i] |= (far2 <= rule.diameter2()) << j
        for i in range(n):
            self.list_groups(self.singles[i], i, self.close[i])

    cdef int list_groups(self, const Subset& subset, int newest, RowSet options) except -1:
        """List it if it fits, and likewise each subset that it makes with some of the options."""
        cdef int row
        self.members.push_back(newest)
        if self.fits(subset):
            self.valid[self.members[0]].push_back(subset.rows)
        while options:
            row, options = lowest_bit(options), options & options - 1
            self.list_groups(joined(subset, self.singles[row], row), row, options & self.close[row])
        self.members.pop_back()
        return 0

    cdef int fits(self, const Subset& subset) except -1:
        cdef double reach2 = 0, length = self.longest
        cdef int row, count = self.members.size()
        cdef Extent extent
        for row in self.members:
            reach2 = max(reach2, subset.gaps2[row])
        if self.rule.sphere:
            length = sqrt(max(0.0, 1 - subset.variance))
        cdef Bounds bounds = self.rule.bounds_at(length, count), load = self.rule.load_bounds(count)
        if sqrt(reach2) * (1 - DOUBT) > bounds.outer or subset.mass > load.outer:
            return False
        if sqrt(reach2) * (1 + DOUBT) <= bounds.inner and subset.mass <= load.inner:
            return True
        self.team.poll(0, count * self.rule.rows.d)
        return self.rule.fits(self.members.data(), count, self.spare.data(), &extent)


cdef inline Subset joined(const Subset& subset, const Subset& single, int row) noexcept:
    """Stewart's theorem gives the distances from a point on the line between two means."""
    cdef Subset both
    cdef int i
    both.rows, both.mass = subset.rows | single.rows, subset.mass + single.mass
    cdef double kept = subset.mass / both.mass, share = single.mass / both.mass
    cdef double between = kept * share * subset.gaps2[row]
    both.variance = kept * subset.variance + between
    for i in range(MOST_ROWS):
        both.gaps2[i] = kept * subset.gaps2[i] + share * single.gaps2[i] - between
    return both
