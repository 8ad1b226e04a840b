"""The third stage, `deepPingClass`: do away with each group whose members all fit elsewhere."""

from kfree._core.agenda cimport Agenda
from kfree._core.candidates cimport Candidates
from kfree._core.groups cimport Groups
from kfree._core.tree cimport Found


cpdef int add(Groups groups, int g, int row) except -1 nogil:
    if not groups.has_room(g, row):
        return False
    groups.admit(g, row)
    return True


cpdef int openClass(Groups groups, int g, Agenda agenda) except -1 nogil:
    cdef Found candidate
    cdef int i, row
    groups.backward = not groups.backward  # the original works on a copy, listed newest first
    if agenda.begin(g):
        for i in reversed(range(groups.size(g))):
            row = groups.all[g].members[i]
            agenda.shortlist(row)
            for candidate in agenda.candidates.likely:
                if add(groups, candidate.second, row):
                    break
            else:
                break
        else:
            agenda.succeeded(g)
            groups.keep()
            groups.remove(g)
            return True
    groups.undo()
    groups.backward = not groups.backward
    return False


def deepPingClass(Groups groups, Candidates candidates):
    cdef Agenda agenda = Agenda(groups, candidates)
    cdef int g
    with nogil:
        # The original starts again from the top after each success. So does the agenda, but it
        # passes over the groups that would only fail again.
        while agenda.pop(&g):
            if not openClass(groups, g, agenda):
                agenda.failed(g)
