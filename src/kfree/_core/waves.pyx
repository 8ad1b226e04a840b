"""Visits groups with their neighbours on all threads, with a result that depends on none.

A wave holds windows that share no group, so they can run at once and in any order.
"""

cdef enum:
    LEAST_LOOKAHEAD = 256
    MOST_LOOKAHEAD = 2048  # the windows of more would not stay in the cache


cdef class Waves(Job):
    """A window is a group and up to `width` others from its row of `lists`."""

    def __init__(self, Groups groups, const int[:, ::1] lists, int width):
        self.groups, self.lists, self.width = groups, lists, width
        self.most_rows = groups.rows.n
        self.last_wave.resize(groups.count())

    cdef int visit(self, const int* ids, int count, int worker) except -1 nogil:
        """May change these groups, and read no others."""
        raise NotImplementedError

    cdef int visit_all(self, const int[::1] order) except -1:
        """Roughly in that order: a group whose window is taken waits for a later wave."""
        cdef Py_ssize_t place = 0, count = len(order)
        cdef size_t lookahead = min(max(count // 8, <Py_ssize_t>LEAST_LOOKAHEAD),
                                    <Py_ssize_t>MOST_LOOKAHEAD)
        cdef vector[int] waiting, still_waiting
        cdef int g
        with nogil:
            while place < count or not waiting.empty():
                while place < count and waiting.size() < lookahead:
                    waiting.push_back(order[place])
                    place += 1
                self.wave += 1
                self.windows.clear()
                self.starts.clear()
                still_waiting.clear()
                for g in waiting:
                    if not self.claim(g):
                        still_waiting.push_back(g)
                waiting.swap(still_waiting)
                self.starts.push_back(self.windows.size())
                self.groups.team.run(self, self.starts.size() - 1)
                self.groups.team.fraction = (place - waiting.size()) / <double>count
        return 0

    cdef int claim(self, int g) except -1 nogil:
        """Add g's window to the wave. False if it has to wait."""
        cdef Py_ssize_t i, start = self.windows.size(), rows = self.groups.size(g)
        cdef int h, count = 0
        if self.last_wave[g] == self.wave:
            return False
        self.windows.push_back(g)
        for i in range(self.lists.shape[1]):
            h = self.lists[g, i]
            if h < 0 or count == self.width:
                break
            if self.last_wave[h] == self.wave:
                self.windows.resize(start)
                return False
            if self.groups.size(h) and rows + self.groups.size(h) <= self.most_rows:
                self.windows.push_back(h)
                count, rows = count + 1, rows + self.groups.size(h)
        if count == 0 or self.groups.size(g) == 0:
            self.windows.resize(start)
            return True
        self.starts.push_back(start)
        for i in range(start, start + count + 1):
            self.last_wave[self.windows[i]] = self.wave
        return True

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef int start = self.starts[task]
        return self.visit(&self.windows[start], self.starts[task + 1] - start, worker)
