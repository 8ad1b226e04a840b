"""The third stage, `deepPingClass`: do away with each group whose members all fit elsewhere."""

from libcpp.algorithm cimport reverse

from kfree._core.port.agenda cimport Agenda
from kfree._core.port.groups cimport Groups


cpdef int add(Trial trial, int g, int row) except -1 nogil:
    if not trial.has_room(g, row):
        return False
    trial.admit(g, row)
    return True


cdef int openClass(Trial trial, Candidates candidates, int g) except -1 nogil:
    cdef int i, j, row
    cdef const double* point
    trial.forget()
    candidates.focus(g, trial.groups.all[g].reach)
    # The original works on a copy of the list, which comes out newest first.
    reverse(candidates.around.begin(), candidates.around.end())
    for i in reversed(range(trial.groups.size(g))):
        row = trial.groups.all[g].members[i]
        point = trial.rows.at(row, trial.spare.data())
        for j in range(candidates.shortlist(point, trial.rows.mass(row))):
            if add(trial, candidates.likely[j].second, row):
                break
        else:
            trial.undo()
            return False
    trial.groups.remove(g)
    return True


def deepPingClass(Groups groups, Candidates candidates):
    cdef Trial trial = Trial(groups)
    cdef Agenda agenda = Agenda(trial, candidates)
    cdef int g
    with nogil:
        # The original starts again from the top after each success. So does the agenda, but it
        # passes over the groups that would only fail again.
        while agenda.pop(&g):
            if openClass(trial, candidates, g):
                groups.backward = not groups.backward  # the copy replaces the list
                agenda.succeeded(g)
            else:
                agenda.failed(g)


def run_openClass(Groups groups, Candidates candidates, int g):
    groups.backward ^= openClass(Trial(groups), candidates, g)
    return groups.size(g) == 0
