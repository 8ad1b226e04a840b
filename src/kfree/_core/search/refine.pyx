"""One pass of refinement: try to do without each group, by rearranging its neighbours."""

cimport cython
from libc.math cimport INFINITY, sqrt
from libcpp.vector cimport vector

from kfree._core.base.rows cimport DOUBT
from kfree._core.port.groups cimport Groups
from kfree._core.search.repair cimport Excess, evict, measure, reopen, sweep
from kfree._core.search.scene cimport Scene, slot_of
from kfree._core.search.waves cimport Waves
from kfree._core.search.window cimport Window

cdef enum:
    MOST_NUMBERS = 1 << 23  # in a window, which bounds each thread's memory
    ROWS_FOR_ANY = 1 << 14  # or else every speck around a huge group would search all of it
    ROWS_PER_MEMBER = 64
    REOPENED_PATIENCE = 8   # with its group back, a scene is valid soon or not at all
    LARGE_GROUP = 16        # members; see `repair`

cdef float CLEAR_OF_THE_EDGE = 0.9999  # after float64 has disagreed with float32


def refine(Groups groups, const int[:, ::1] lists, int width, int patience, double hope,
           bint relocate):
    """Make one attempt on each group.

    width     The neighbours that take part in each attempt.
    patience  It gives up after so many sweeps without progress,
    hope      or once the excess is too large for the sweeps spent.
    relocate  A group that cannot be spared moves to where it was missed most, which makes room.
    """
    cdef Refiner refiner = Refiner(groups, lists, width)
    refiner.most_rows = MOST_NUMBERS // (groups.d + 4)
    refiner.rows_for_any, refiner.rows_per_member = ROWS_FOR_ANY, ROWS_PER_MEMBER
    refiner.patience, refiner.hope, refiner.relocate = patience, hope, relocate
    windows = [Window(groups) for _ in range(groups.team.size)]
    for window in windows:
        refiner.windows_of.push_back(<void*>window)
    refiner.visit_all(refiner.smallest_first())


@cython.final
cdef class Refiner(Waves):
    cdef vector[void*] windows_of  # each worker
    cdef int patience
    cdef double hope
    cdef bint relocate

    cdef int visit(self, const int* ids, int count, int worker) except -1 nogil:
        return self.attempt(<Window>self.windows_of[worker], ids, count, worker)

    cdef int attempt(self, Window window, const int* ids, int count, int worker) except -1 nogil:
        cdef Scene* scene = &window.scene
        cdef Excess excess
        cdef double load = 0
        cdef int slot
        for slot in range(count):
            load += self.groups.all[ids[slot]].mass
        if load > (count - 1) * self.groups.rule.capacity * (1 + DOUBT):
            return False
        window.load(ids, count)
        evict(scene)
        if self.repair(window, self.patience, self.hope, &excess, worker):
            return True
        if not self.relocate or excess.worst_point < 0:
            return False
        if scene.slots[slot_of(scene, excess.worst_point)].count == 1:
            return False
        reopen(scene, excess.worst_point)
        return self.repair(window, REOPENED_PATIENCE, INFINITY, &excess, worker)

    cdef int repair(self, Window window, int patience, double hope, Excess* excess,
                    int worker) except -1 nogil:
        """Search until the scene is valid and committed, or the outlook is poor."""
        cdef Scene* scene = &window.scene
        cdef float least = INFINITY
        cdef int sweeps = 0, stalled = 0
        # In attempts that succeed, the excess falls with the square root of the sweeps. It grows
        # with the fourth root of the groups' size, and with the square root once they are large.
        cdef double size = scene.n / <double>scene.n_slots
        hope *= sqrt(sqrt(size) + size / LARGE_GROUP)
        while True:
            excess[0] = measure(scene)
            if excess.count == 0:
                if window.commit():
                    return True
                if scene.edge == CLEAR_OF_THE_EDGE:
                    return False
                scene.edge, scene.moved = CLEAR_OF_THE_EDGE, scene.open
                continue
            stalled = 0 if excess.total < least else stalled + 1
            least = min(least, excess.total)
            if stalled >= patience or least * sqrt(sweeps) > hope:
                return False
            sweep(scene, sweeps)
            sweeps += 1
            self.groups.team.poll(worker, <Py_ssize_t>scene.n * scene.d)
