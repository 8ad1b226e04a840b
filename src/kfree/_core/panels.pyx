"""Points in float32, sixteen to a panel and one to a lane, for comparing all with all."""

import numpy as np

cimport cython
from libc.math cimport INFINITY

from kfree._core.simd cimport Avx2, Baseline, isa, lowest_bit, vectorized
from kfree._core.team cimport Job, Team, chunks
from kfree._core.tree cimport Found, keep_nearest

cdef double FAR = 1e15  # coordinates are clamped, so that sums of their squares stay finite


@cython.final
cdef class Panels:
    """Point i is (points[chosen[i]] - origin) * scale."""

    def __init__(self, const double[:, ::1] points, const int[::1] chosen, const double[::1] origin,
                 double scale):
        cdef int i
        self.n, self.d = len(chosen), points.shape[1]
        self.lines.resize(chunks(self.n, LANES) * (self.d + 1))
        with nogil:
            for i in range(self.n):
                self.put(i, &points[chosen[i], 0], &origin[0], scale)
            for i in range(self.n, chunks(self.n, LANES) * LANES):
                self.panel(i // LANES)[self.d].lane[i % LANES] = INFINITY

    cdef void put(self, int i, const double* point, const double* origin,
                  double scale) noexcept nogil:
        cdef Line* panel = self.panel(i // LANES)
        cdef double x, length2 = 0
        cdef int j
        for j in range(self.d):
            x = min(max((point[j] - origin[j]) * scale, -FAR), FAR)
            panel[j].lane[i % LANES] = <float>x
            length2 += x * x
        panel[self.d].lane[i % LANES] = <float>(length2 / 2)

    def nearest(self, Panels others, int width, double reach, Team team, probes=None):
        """For each point, up to `width` others within reach, nearest first, then -1s.

        `probes` lists for each panel the panels of `others` to search, padded with -1: by default
        all of them. A point is not its own neighbour.
        """
        cdef Search search = Search()
        search.queries, search.others, search.probes = self, others, probes
        search.limit = <float>min(reach * reach / 2, FAR * FAR)
        search.found = found = np.full((self.n, width), -1, np.intc)
        with nogil:
            team.run(search, chunks(self.n, LANES))
        return found


@cython.final
cdef class Search(Job):
    cdef Panels queries, others
    cdef const int[:, ::1] probes
    cdef float limit
    cdef int[:, ::1] found

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef int i, q, width = self.found.shape[1]
        cdef vector[Found] kept = vector[Found](LANES * width)
        cdef int counts[LANES]
        vectorized(isa, search_panel[Baseline], search_panel[Avx2], search_panel[Avx512],
                   <void*>self, task, kept.data(), &counts[0])
        for q in range(min(LANES, self.queries.n - task * LANES)):
            for i in range(counts[q]):
                self.found[task * LANES + q, i] = kept[q * width + i].second
        return 0

    cdef inline int probe(self, int panel, int step) noexcept nogil:
        """The next panel to search, or -1."""
        cdef int count = chunks(self.others.n, LANES)
        if self.probes is not None:
            return self.probes[panel, step] if step < self.probes.shape[1] else -1
        # Outward from home, where the nearest tend to be, so that few are kept and then dropped.
        cdef int offset = (step + 1) // 2 if step % 2 else count - step // 2
        return (panel + offset) % count if step < count else -1


cdef inline int search_panel(Lanes* _, void* job, int panel, Found* kept,
                             int* counts) noexcept nogil:
    cdef int width = (<Search>job).found.shape[1], d = (<Search>job).queries.d
    cdef bint among_itself = (<Search>job).queries is (<Search>job).others
    cdef const Line* queries = (<Search>job).queries.panel(panel)
    cdef Line gaps[LANES]
    cdef float limits[LANES]
    cdef Lanes row, limit
    cdef unsigned hits
    cdef int q, lane, step = 0, other = (<Search>job).probe(panel, 0)
    for q in range(LANES):
        counts[q], limits[q] = 0, (<Search>job).limit
    while other >= 0:
        half_gaps2(_, queries, (<Search>job).others.panel(other), d, gaps)
        for q in range(LANES):
            row.load(gaps[q].lane)
            limit.fill(limits[q])
            hits = row.below(limit) & ~((among_itself and other == panel) << q)
            while hits:
                lane, hits = lowest_bit(hits), hits & hits - 1
                if gaps[q].lane[lane] < limits[q]:
                    counts[q] = keep_nearest(&kept[q * width], counts[q], width,
                                             Found(gaps[q].lane[lane], other * LANES + lane))
                    if counts[q] == width:
                        limits[q] = <float>kept[q * width + width - 1].first
        step += 1
        other = (<Search>job).probe(panel, step)
    return 0
