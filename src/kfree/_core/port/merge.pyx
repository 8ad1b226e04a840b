"""The second stage, `pingClass`: each group in turn absorbs the others that fit with it."""

from kfree._core.port.groups cimport Groups


cpdef int isSum(Trial trial, int g, int h) except -1 nogil:
    return trial.fit_together(g, h)


def pingClass(Groups groups, Candidates candidates):
    cdef Trial trial = Trial(groups)
    cdef int place
    with nogil:
        for place in range(groups.count()):
            absorb_all(trial, candidates, groups.at(place), place)
    groups.backward = not groups.backward  # the finished groups are listed newest first


cdef int absorb_all(Trial trial, Candidates candidates, int g, int finished) except -1 nogil:
    """g's turn. The first `finished` groups of the list are never looked at again."""
    cdef bint absorbed = trial.groups.size(g) > 0
    cdef int i, h
    while absorbed:
        absorbed = False
        candidates.focus(g, 0)
        for i in range(candidates.shortlist(trial.groups.mean(g), trial.groups.all[g].mass)):
            h = candidates.likely[i].second
            if trial.groups.at(h) >= finished and isSum(trial, g, h):
                trial.absorb(g, h)
                absorbed = True
                break
    return 0
