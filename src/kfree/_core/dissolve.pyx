"""The third stage, `deepPingClass`: do away with each group whose members all fit elsewhere."""

from kfree._core.agenda cimport Agenda
from kfree._core.candidates cimport Candidates
from kfree._core.groups cimport Groups


cpdef int add(Groups groups, int g, int row) except -1 nogil:
    if not groups.has_room(g, row):
        return False
    groups.admit(g, row)
    return True


cpdef int openClass(Groups groups, int g, Agenda agenda) except -1 nogil:
    cdef int i, j, row
    groups.backward = not groups.backward  # the original works on a copy, listed newest first
    agenda.begin(g)
    for i in reversed(range(groups.size(g))):
        row = groups.all[g].members[i]
        for j in range(agenda.shortlist(row)):
            if add(groups, agenda.candidates.likely[j].second, row):
                break
        else:
            groups.undo()
            groups.backward = not groups.backward
            return False
    agenda.succeeded(g)
    groups.keep()
    groups.remove(g)
    return True


def deepPingClass(Groups groups, Candidates candidates):
    cdef Agenda agenda = Agenda(groups, candidates)
    cdef int g
    with nogil:
        # The original starts again from the top after each success. So does the agenda, but it
        # passes over the groups that would only fail again.
        while agenda.pop(&g):
            if not openClass(groups, g, agenda):
                agenda.failed(g)
