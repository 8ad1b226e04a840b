"""Joins the pieces of a blob that stands apart and fits as a whole."""

from libcpp.vector cimport vector

from kfree._core.port.groups cimport Groups
from kfree._core.port.rule cimport Extent


def join_blobs(Groups groups, const int[:, ::1] lists):
    """Make one group of each set of linked groups that fits as a whole.

    Part of a blob need not fit though all of it does, so merging in pairs can miss it.
    """
    cdef int g, k = groups.count()
    cdef vector[int] roots = vector[int](k), next_piece = vector[int](k, -1)
    with nogil:
        link(groups, lists, roots)
        for g in range(k):
            if root(roots, g) != g:
                next_piece[g], next_piece[roots[g]] = next_piece[roots[g]], g
        for g in range(k):
            if roots[g] == g and next_piece[g] >= 0:
                join_pieces(groups, g, next_piece)


cdef int link(Groups groups, const int[:, ::1] lists, vector[int]& roots) except -1 nogil:
    """Give one root to the neighbours that may be of one blob."""
    cdef vector[double] spare = vector[double](groups.d)
    cdef const double* first
    cdef int g, h, i
    for g in range(groups.count()):
        roots[g] = g
    for g in range(groups.count()):
        if groups.size(g) == 0:
            continue
        first = groups.rows.at(groups.all[g].members[0], &spare[0])
        for i in range(lists.shape[1]):
            h = lists[g, i]
            if h < 0:
                break
            if groups.size(h) and root(roots, g) != root(roots, h) and is_close(groups, h, first):
                roots[root(roots, h)] = root(roots, g)
        groups.team.poll(0, lists.shape[1] * groups.d)
    return 0


cdef int join_pieces(Groups groups, int g, const vector[int]& next_piece) except -1 nogil:
    cdef vector[double] spare = vector[double](groups.d)
    cdef const double* first = groups.rows.at(groups.all[g].members[0], &spare[0])
    cdef vector[int] members
    cdef Extent extent
    cdef int h = g
    while h >= 0 and is_close(groups, h, first):
        members.insert(members.end(), groups.all[h].members.begin(), groups.all[h].members.end())
        h = next_piece[h]
    if h < 0 and groups.rule.fits(members.data(), members.size(), &spare[0], &extent):
        groups.replace(g, members, &spare[0], extent)
        h = next_piece[g]
        while h >= 0:
            groups.remove(h)
            h = next_piece[h]
    return groups.team.poll(0, members.size() * groups.d)


cdef inline bint is_close(Groups groups, int g, const double* point) noexcept nogil:
    """Whether g's first member could share a group with the point."""
    return groups.rows.gap2(groups.all[g].members[0], point) <= groups.rule.diameter2()


cdef inline int root(vector[int]& roots, int g) noexcept nogil:
    cdef int top = g
    while roots[top] != top:
        top = roots[top]
    while g != top:  # so that all on the way point straight at it
        roots[g], g = top, roots[g]
    return top
