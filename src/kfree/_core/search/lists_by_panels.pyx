"""Nearest neighbours in many dimensions, by comparing panels of points with each other."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, sqrt
from libcpp.vector cimport vector

from kfree._core.base.panels cimport Frame, half_gaps2, seat_rows, set_lengths
from kfree._core.base.rows cimport Rows, gap2
from kfree._core.base.simd cimport (
    LANES, Avx2, Avx512, Baseline, Lanes, Line, filled, isa, loaded, lowest_bit, vectorized
)
from kfree._core.base.team cimport Job, Team, chunks
from kfree._core.base.tree cimport Found, keep_nearest

cdef double FAR = 1e15  # coordinates are clamped, so that sums of their squares stay finite

cdef enum:
    CENTRAL_OF = 7  # candidates for the origin


@cython.final
cdef class Nearest(Job):
    """For each of the points, the `width` nearest others within reach that it has met so far.

    `unit` is a length of the order of the distances that matter. No point meets itself.
    """

    cdef Rows points, others
    cdef bint same
    cdef Team team
    cdef int width
    cdef double scale
    cdef float limit
    cdef vector[Found] kept
    cdef vector[int] counts

    cdef const int[::1] hosts, guests
    cdef const int[:, ::1] meetings

    def __init__(self, points, others, int width, double reach, double unit, Team team):
        self.points, self.others, self.same = Rows(points), Rows(others), points is others
        self.width, self.team, self.scale = width, team, 1 / unit
        self.limit = min(reach / unit, FAR) ** 2 / 2
        self.kept.resize(len(points) * width)
        self.counts.resize(len(points))

    def meet(self, hosts, guests, meetings):
        """For each row (a, b, c, d) of meetings, points hosts[a:b] meet others guests[c:d].

        No point may be in two meetings at once.
        """
        self.hosts, self.guests, self.meetings = hosts, guests, meetings
        with nogil:
            self.team.run(self, self.meetings.shape[0])

    def lists(self):
        """Nearest first, then -1s."""
        cdef int[:, ::1] lists = np.full((self.counts.size(), self.width), -1, np.intc)
        cdef Py_ssize_t i, j
        with nogil:
            for i in range(lists.shape[0]):
                for j in range(self.counts[i]):
                    lists[i, j] = self.kept[i * self.width + j].second
        return np.asarray(lists)

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef int d = self.points.d, first = self.meetings[task, 2]
        cdef Meeting meeting
        meeting.n_hosts = self.meetings[task, 1] - self.meetings[task, 0]
        meeting.hosts = &self.hosts[self.meetings[task, 0]]
        cdef vector[Line] panels = vector[Line]((chunks(meeting.n_hosts, LANES) + 1) * (d + 1))
        cdef vector[float] limits = vector[float](chunks(meeting.n_hosts, LANES) * LANES, -INFINITY)
        meeting.panels, meeting.limits = panels.data(), limits.data()
        meeting.frame = Frame(self.central(meeting.hosts, meeting.n_hosts), self.scale)
        meeting.seated = False

        # Start among the hosts, where the nearest tend to be, so that few are kept and dropped.
        cdef int step, at, count = chunks(self.meetings[task, 3] - first, LANES)
        cdef int home = (meeting.hosts[0] - first) // LANES if self.same else 0
        for step in range(count):
            at = first + (max(home, 0) + step) % count * LANES
            meeting.guests = &self.guests[at]
            meeting.n_guests = min(<int>LANES, self.meetings[task, 3] - at)
            vectorized(isa, greet[Baseline], greet[Avx2], greet[Avx512], <void*>self, &meeting)
            self.team.poll(worker, <Py_ssize_t>meeting.n_hosts * d)
        return 0

    cdef const double* central(self, const int* hosts, Py_ssize_t count) noexcept nogil:
        """A host that is no outlier. As the origin, it leaves float32 its precision."""
        cdef const double* sample[CENTRAL_OF]
        cdef double total, least = INFINITY
        cdef Py_ssize_t i, j, best = 0, d = self.points.d
        for i in range(CENTRAL_OF):
            sample[i] = self.points.doubles + hosts[i * count // CENTRAL_OF] * d
        for i in range(CENTRAL_OF):
            total = 0
            for j in range(CENTRAL_OF):
                total += sqrt(gap2(sample[i], sample[j], d))
            if total < least:
                least, best = total, i
        return sample[best]


cdef struct Meeting:
    const int* hosts
    const int* guests  # one panel of them
    int n_hosts, n_guests
    Frame frame
    bint seated
    Line* panels       # the guests', then the hosts'
    float* limits      # for each host, how near a guest must be to be kept


cdef inline int greet(Lanes* _, void* job, Meeting* m) noexcept nogil:
    cdef int d = (<Nearest>job).points.d, p, q, lane, n_panels = chunks(m.n_hosts, LANES)
    cdef Line gaps[LANES]
    cdef Lanes row, limit
    cdef unsigned hits
    if not m.seated:
        for p in range(n_panels):
            seat_clamped(_, (<Nearest>job).points, m.hosts + p * LANES, m.n_hosts - p * LANES,
                         m.frame, m.panels + (p + 1) * (d + 1))
        for q in range(m.n_hosts):
            m.limits[q] = limit_of(<Nearest>job, m.hosts[q])
        m.seated = True

    seat_clamped(_, (<Nearest>job).others, m.guests, m.n_guests, m.frame, m.panels)
    for p in range(n_panels):
        half_gaps2(_, m.panels + (p + 1) * (d + 1), m.panels, d, gaps)
        for q in range(LANES):
            row.load(gaps[q].lane)
            limit.fill(m.limits[p * LANES + q])
            hits = row.below(limit) & (1U << m.n_guests) - 1
            while hits:
                lane, hits = lowest_bit(hits), hits & hits - 1
                if gaps[q].lane[lane] < m.limits[p * LANES + q]:
                    m.limits[p * LANES + q] = keep(<Nearest>job, m.hosts[p * LANES + q],
                                                   Found(gaps[q].lane[lane], m.guests[lane]))
    return 0


cdef inline void seat_clamped(Lanes* _, Rows rows, const int* chosen, int count, Frame frame,
                              Line* panel) noexcept nogil:
    cdef int j
    seat_rows(rows, chosen, count, frame, panel, rows.d)
    for j in range(rows.d):
        loaded(_, &panel[j]).max(filled(_, -FAR)).min(filled(_, FAR)).store(panel[j].lane)
    set_lengths(_, panel, rows.d)


cdef inline float keep(Nearest self, Py_ssize_t i, Found other) noexcept nogil:
    if not (self.same and other.second == i):
        self.counts[i] = keep_nearest(&self.kept[i * self.width], self.counts[i], self.width, other)
    return limit_of(self, i)


cdef inline float limit_of(Nearest self, Py_ssize_t i) noexcept nogil:
    if self.counts[i] < self.width:
        return self.limit
    return <float>self.kept[(i + 1) * self.width - 1].first
