"""The second stage, `pingClass`: each group in turn absorbs the others that fit with it."""

from kfree._core.candidates cimport Candidates
from kfree._core.groups cimport Groups


cpdef int isSum(Groups groups, int g, int h) except -1 nogil:
    return groups.fit_together(g, h)


def pingClass(Groups groups, Candidates candidates):
    cdef int place, g, h, i
    cdef bint absorbed
    with nogil:
        for place in range(groups.count()):
            g = groups.at(place)
            absorbed = groups.size(g) > 0
            while absorbed:
                absorbed = False
                candidates.focus(g, 0)
                for i in range(candidates.shortlist(groups.mean(g), groups.all[g].mass)):
                    h = candidates.likely[i].second
                    # A finished group, earlier in the order, is never looked at again.
                    if groups.at(h) > place and isSum(groups, g, h):
                        groups.absorb(g, h)
                        candidates.absorbed(g, h)
                        absorbed = True
                        break
            groups.team.fraction = place / <double>groups.count()
        groups.backward = not groups.backward  # the finished groups are listed newest first
