"""Where `cluster` splits a group differently from the original."""

from libc.math cimport ceil, round
from libcpp.algorithm cimport nth_element
from libcpp.pair cimport pair
from libcpp.vector cimport vector

from kfree._core.base.rows cimport Rows, gap2
from kfree._core.port.farthest cimport far_pair

cdef enum:
    SAMPLE = 16  # members; their far pair cuts as well as the whole group's

cdef double TOO_WIDE = 2.01  # radii


cdef bint sample_is_too_wide(Rule rule, const int* group, int count, Pair* ends,
                             double* spare) noexcept nogil:
    """Whether a few members already show that the group must be split, and by which pair."""
    cdef int sample[SAMPLE]
    cdef Py_ssize_t i
    if count < 2 * SAMPLE:
        return False
    for i in range(SAMPLE):
        sample[i] = group[(2 * i + 1) * count // (2 * SAMPLE)]
    cdef int outermost = rule.measure(sample, SAMPLE, spare).outermost
    ends[0] = far_pair(rule.rows, sample, SAMPLE, outermost, spare)
    cdef double far2 = rule.rows.gap2(ends.first, rule.rows.at(ends.second, spare))
    return far2 > TOO_WIDE * TOO_WIDE * rule.radius * rule.radius


cdef int recut(Rule rule, int* group, int count, Pair ends, int near, bint halve) except -1 nogil:
    """Move the cut after the first `near` rows, if it wastes capacity or must `halve` the group.

    Returns the new number of rows before it.
    """
    if not (halve or rule.limited):
        return near
    cdef double mass = rule.rows.total_mass(group, count), capacity = rule.capacity
    if not halve and mass <= capacity:
        return near
    cdef double load = mass / 2 if halve else rule.rows.total_mass(group, near), needed, parts
    if mass > capacity:  # the two sides together must need no more groups than the whole
        needed = max(ceil(mass / capacity), 2.0)
        parts = min(max(round(load / mass * needed), 1.0), needed - 1)
        load = min(max(load, mass - (needed - parts) * capacity), parts * capacity)

    cdef int d = rule.rows.d, j, axis = 0
    cdef vector[double] poles = vector[double](4 * d)
    cdef double* across = &poles[0]  # a pair of points each
    cdef double* square = &poles[2 * d]
    rule.rows.copy(ends.first, across)
    rule.rows.copy(ends.second, across + d)
    if mass <= capacity:
        return cut_at_load(rule.rows, group, count, across, load)

    # Full groups cannot be reshaped much later, and the far pair of a box is its diagonal, which
    # makes triangles. So also cut along one axis, and go on from the cut that parts the means more.
    for j in range(d):
        square[j] = square[d + j] = across[j]
        if abs(across[j] - across[d + j]) > abs(across[axis] - across[d + axis]):
            axis = j
    square[d + axis] = across[d + axis]
    cut_at_load(rule.rows, group, count, across, load)
    cut_at_load(rule.rows, group, count, square, load)
    if gap2(square, square + d, d) > gap2(across, across + d, d):
        across = square
    return cut_at_load(rule.rows, group, count, across, load)


cdef int cut_at_load(Rows rows, int* group, int count, double* poles,
                     double load) except -1 nogil:
    """Bring the rows most on the first pole's side to the front, up to that load.

    The poles become the means of the two sides.
    """
    cdef double* p = poles
    cdef double* q = poles + rows.d
    cdef vector[pair[double, int]] along = vector[pair[double, int]](count)
    cdef int i, middle, low = 0, high = count
    cdef double part
    for i in range(count):
        along[i].first, along[i].second = rows.gap2(group[i], p) - rows.gap2(group[i], q), group[i]
    while high - low > 1:
        middle = low + (high - low) // 2
        nth_element(along.begin() + low, along.begin() + middle, along.begin() + high)
        part = 0
        for i in range(low, middle):
            part += rows.mass(along[i].second)
        if part <= load:
            low, load = middle, load - part
        else:
            high = middle
    for i in range(count):
        group[i] = along[i].second
    low = max(low, 1)
    rows.mean(group, low, p)
    rows.mean(group + low, count - low, q)
    return low
