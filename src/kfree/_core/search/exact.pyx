"""The true minimum, for very few rows."""

import numpy as np

from libcpp.vector cimport vector

from kfree._core.base.simd cimport lowest_bit
from kfree._core.port.rule cimport Extent, Rule

ctypedef unsigned RowSet  # a bit for each row


def fewest(Rule rule):
    """The labels of a partition with the fewest groups. Time and memory grow as 2 ** n."""
    cdef int n = rule.rows.n, d = rule.rows.d, i, j
    cdef vector[double] spare = vector[double](d)
    cdef vector[RowSet] close = vector[RowSet](n)
    cdef vector[vector[RowSet]] valid = vector[vector[RowSet]](n)  # by their lowest row
    cdef vector[int] members
    cdef double diameter2 = 4 * rule.radius * rule.radius * (1 + 1e-9)
    for i in range(n):
        for j in range(i + 1, n):
            close[i] |= (rule.rows.gap2(j, rule.rows.at(i, &spare[0])) <= diameter2) << j
    for i in range(n):
        list_groups(rule, members, 0, i, close[i], close, valid[i], &spare[0])

    # Breadth first over the sets of rows placed; each step places the lowest row that is left.
    cdef RowSet placed, group, everything = (1U << n) - 1
    cdef vector[RowSet] last_group = vector[RowSet](everything + 1), queue = vector[RowSet](1)
    cdef size_t head = 0
    while not last_group[everything]:
        placed, head = queue[head], head + 1
        for group in valid[lowest_bit(~placed)]:
            if not group & placed and not last_group[group | placed]:
                last_group[group | placed] = group
                queue.push_back(group | placed)

    cdef int[::1] labels = np.empty(n, np.intc)
    placed, j = everything, 0
    while placed:
        for i in range(n):
            if last_group[placed] >> i & 1:
                labels[i] = j
        placed, j = placed ^ last_group[placed], j + 1
    return np.asarray(labels)


cdef int list_groups(Rule rule, vector[int]& members, RowSet group, int row, RowSet options,
                     vector[RowSet]& close, vector[RowSet]& valid, double* spare) except -1:
    """Add the row, and list every group that fits with any of the later `options` besides."""
    cdef Extent extent
    members.push_back(row)
    group |= 1U << row
    if rule.fits(members.data(), members.size(), spare, &extent):
        valid.push_back(group)
    while options:
        row, options = lowest_bit(options), options & options - 1
        list_groups(rule, members, group, row, options & close[row], close, valid, spare)
    members.pop_back()
    return 0
