"""Joins the pieces of a blob that stands apart and fits as a whole."""

from libcpp.vector cimport vector

from kfree._core.port.groups cimport Groups
from kfree._core.port.rule cimport Extent


def join_blobs(Groups groups, const int[:, ::1] lists):
    """Make one group of each set of linked groups that fits as a whole.

    Part of a blob need not fit though all of it does, so merging in pairs can miss it. Groups are
    linked if their first members are within two radii, as all members of a group are.
    """
    cdef int g, h, i, k = groups.count(), d = groups.d
    cdef double diameter2 = groups.rule.diameter2()
    cdef vector[int] roots = vector[int](k), next_piece = vector[int](k, -1), members
    cdef vector[double] spare = vector[double](d)
    cdef const double* first
    cdef Extent extent
    with nogil:
        for g in range(k):
            roots[g] = g
        for g in range(k):
            if groups.size(g) == 0:
                continue
            first = groups.rows.at(groups.all[g].members[0], &spare[0])
            for i in range(lists.shape[1]):
                h = lists[g, i]
                if h < 0:
                    break
                if (groups.size(h) and root(roots, g) != root(roots, h)
                        and groups.rows.gap2(groups.all[h].members[0], first) <= diameter2):
                    roots[root(roots, h)] = root(roots, g)
            groups.team.poll(0, lists.shape[1] * d)
        for g in range(k):
            h = root(roots, g)
            if h != g:
                next_piece[g], next_piece[h] = next_piece[h], g

        for g in range(k):
            if roots[g] != g or next_piece[g] < 0:
                continue
            first, h = groups.rows.at(groups.all[g].members[0], &spare[0]), g
            members.clear()
            while h >= 0 and groups.rows.gap2(groups.all[h].members[0], first) <= diameter2:
                members.insert(members.end(), groups.all[h].members.begin(),
                               groups.all[h].members.end())
                h = next_piece[h]
            if h < 0 and groups.rule.fits(members.data(), members.size(), &spare[0], &extent):
                groups.replace(g, members, &spare[0], extent)
                h = next_piece[g]
                while h >= 0:
                    groups.remove(h)
                    h = next_piece[h]


cdef inline int root(vector[int]& roots, int g) noexcept nogil:
    while roots[g] != g:
        roots[g] = roots[roots[g]]
        g = roots[g]
    return g
