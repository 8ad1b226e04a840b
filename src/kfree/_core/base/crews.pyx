"""Shares a team's threads among Python calls, each of which gets a smaller team of its own."""

cimport cython

from kfree._core.base.team cimport WORK_BETWEEN_LOOKS, Job, Team


def run_each(function, list items, Team team, int most_at_once, double done, double share):
    """[function(item, crew) for item in items], where a crew is a team.

    Meanwhile the progress bar goes from `done` to `done + share`.
    """
    cdef Crews crews = Crews()
    cdef int at_once = max(1, min(team.size, most_at_once, len(items)))
    crews.function, crews.team, crews.size = function, team, team.size // at_once
    crews.waiting, crews.results = enumerate(items), [None] * len(items)
    crews.step = share / max(1, len(items))
    team.fraction = max(team.fraction, done)  # rounding must not set the bar back
    with nogil:
        team.run(crews, at_once)
    return crews.results


@cython.final
cdef class Crews(Job):
    cdef object function, waiting
    cdef list results
    cdef Team team
    cdef int size
    cdef double step

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        with gil:
            self.work(worker)
        return 0

    def work(self, int worker):
        def keep_in_touch(stage, fraction):  # so that Ctrl-C or a failure stops every crew
            self.team.poll(worker, WORK_BETWEEN_LOOKS + 1)

        with Team(self.size, keep_in_touch) as crew:
            for place, item in self.waiting:
                self.results[place] = self.function(item, crew)
                self.team.fraction += self.step
