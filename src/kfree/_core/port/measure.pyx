"""Centres and radii by the formulas that the promise names, at any magnitude."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, NAN, fabs, frexp, isfinite, ldexp, sqrt
from libcpp.vector cimport vector

from kfree._core.base.rows cimport length2
from kfree._core.base.team cimport Job, Team, chunks
from kfree._core.port.geometry cimport dis2

SHORTEST_MEAN = 1e-6  # on a sphere; rounding would choose the direction of a shorter one

cdef double SMALLEST_SQUARE = 1e-280  # a smaller sum of squares may have lost terms to underflow
cdef double LIFT = 2.0 ** 200         # keeps a mass times a tiny difference from vanishing
cdef double SHRINK = 2.0 ** -64       # brings any sum of differences back below overflow

cdef enum:
    TASKS = 64
    ROWS_PER_POLL = 1 << 16


cdef double distance(const double* p, const double* q, int d) noexcept nogil:
    """`dis`, rescaled by a power of two where squares would overflow or vanish."""
    cdef double total = dis2(p, q, d), largest = 0, step
    cdef int j, exponent
    if SMALLEST_SQUARE < total < INFINITY:
        return sqrt(total)
    for j in range(d):
        largest = max(largest, fabs(p[j] - q[j]))
    if largest == 0 or largest == INFINITY:
        return largest
    frexp(largest, &exponent)
    total = 0
    for j in range(d):
        step = ldexp(p[j] - q[j], -exponent)
        total += step * step
    return ldexp(sqrt(total), exponent)


cdef bint find_centre(Rows rows, const int* group, int count, bint sphere, double* centre,
                      double* spare) noexcept nogil:
    """The weighted mean, or its direction on a sphere; false if it has none.

    `spare` holds 2 d numbers. Offsets from the heaviest member are summed, not the members, so
    that a far origin costs no precision, and identical rows are their own centre.
    """
    cdef int i, j, heaviest = group[0], d = rows.d
    for i in range(count):
        if rows.mass(group[i]) > rows.mass(heaviest):
            heaviest = group[i]
    cdef const double* base = rows.at(heaviest, spare)
    if not offset_mean(rows, group, count, heaviest, base, 1, centre, spare + d):
        offset_mean(rows, group, count, heaviest, base, SHRINK, centre, spare + d)
    if not sphere or dis2(centre, base, d) == 0:
        return True

    cdef double length = sqrt(length2(centre, d))
    for j in range(d):
        centre[j] = centre[j] / length if length >= SHORTEST_MEAN else NAN
    return length >= SHORTEST_MEAN


cdef inline bint offset_mean(Rows rows, const int* group, int count, int heaviest,
                             const double* base, double scale, double* mean,
                             double* spare) noexcept nogil:
    """Returns whether nothing overflowed. Rows that all weigh nothing count equally."""
    cdef double mass, total = 0, most = rows.mass(heaviest)
    cdef const double* p
    cdef int i, j, exponent = 0
    cdef bint finite = True
    if not SHRINK < most < 1 / SHRINK:
        frexp(most, &exponent)
    for j in range(rows.d):
        mean[j] = 0
    for i in range(count):
        p = rows.at(group[i], spare)
        mass = rows.mass(group[i]) if most else 1
        mass = ldexp(mass, -exponent) if exponent else mass
        mass *= LIFT if scale == 1 else 1
        total += mass
        for j in range(rows.d):
            mean[j] += mass * (p[j] * scale - base[j] * scale)
    for j in range(rows.d):
        mean[j] = (base[j] * scale + mean[j] / total) / scale if mean[j] else base[j] + 0.0
        finite &= isfinite(mean[j])
    return finite


def loads(Rows rows, const int[::1] labels, Team team):
    """The mass of each group, summed in the order of the rows."""
    cdef double[::1] totals = np.zeros(np.asarray(labels).max() + 1)
    cdef int i
    with nogil:
        for i in range(rows.n):
            totals[labels[i]] += rows.mass(i)
            poll_now_and_then(team, i)
    return np.asarray(totals)


cdef inline int poll_now_and_then(Team team, int i) except -1 nogil:
    return team.poll(0, ROWS_PER_POLL) if i % ROWS_PER_POLL == 0 else 0


@cython.final
cdef class Measure(Job):
    """Measures the groups that `labels` name, from 0 to k - 1. None may be empty."""

    cdef Rows rows
    cdef Team team
    cdef int k, per_task
    cdef vector[int] members, starts
    cdef bint sphere, finding_centres
    cdef double[:, ::1] centres
    cdef double[::1] radii
    cdef int[::1] nearest

    def __init__(self, Rows rows, const int[::1] labels, int k, Team team):
        cdef int i
        self.rows, self.team, self.k, self.per_task = rows, team, k, max(1, k // TASKS)
        self.members.resize(rows.n)
        self.starts.resize(k + 1)
        with nogil:  # a counting sort, so that each group is summed in the order of the rows
            for i in range(rows.n):
                self.starts[labels[i]] += 1
                poll_now_and_then(team, i)
            for i in range(k):
                self.starts[i + 1] += self.starts[i]
            for i in reversed(range(rows.n)):
                self.starts[labels[i]] -= 1
                self.members[self.starts[labels[i]]] = i
                poll_now_and_then(team, i)

    def sizes(self, const int[::1] counts):
        """The sum of the members' counts, for each group."""
        cdef Py_ssize_t[::1] sizes = np.zeros(self.k, np.intp)
        cdef int g, i
        with nogil:
            for g in range(self.k):
                for i in range(self.starts[g], self.starts[g + 1]):
                    sizes[g] += counts[self.members[i]]
                    poll_now_and_then(self.team, i)
        return np.asarray(sizes)

    def first_members(self, slice groups):
        starts = np.asarray(<int[:self.k]>&self.starts[0])[groups]
        return np.asarray(<int[:self.rows.n]>&self.members[0])[starts]

    def find_centres(self, bint sphere):
        """(k, d) centres. On a sphere, one that has no direction is NaN."""
        self.centres = centres = np.empty((self.k, self.rows.d))
        self.sphere, self.finding_centres = sphere, True
        with nogil:
            self.team.run(self, chunks(self.k, self.per_task))
        return centres

    def find_radii(self, centres):
        """Each group's largest distance from its centre, and its first nearest row."""
        self.centres, self.finding_centres = centres, False
        self.radii = radii = np.empty(self.k)
        self.nearest = nearest = np.empty(self.k, np.intc)
        with nogil:
            self.team.run(self, chunks(self.k, self.per_task))
        return radii, nearest

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef vector[double] spare = vector[double](2 * self.rows.d)
        cdef const int* group
        cdef int g, count
        for g in range(task * self.per_task, min(self.k, (task + 1) * self.per_task)):
            group, count = &self.members[self.starts[g]], self.starts[g + 1] - self.starts[g]
            if self.finding_centres:
                find_centre(self.rows, group, count, self.sphere, &self.centres[g, 0], &spare[0])
            else:
                self.find_radius(g, group, count, &spare[0])
            self.team.poll(worker, <Py_ssize_t>count * self.rows.d)
        return 0

    cdef void find_radius(self, int g, const int* group, int count, double* spare) noexcept nogil:
        cdef double far, least = INFINITY, most = 0
        cdef int i, nearest = group[0]
        for i in range(count):
            far = distance(self.rows.at(group[i], spare), &self.centres[g, 0], self.rows.d)
            most = far if not far <= most else most  # so that NaN is kept
            if far < least:
                least, nearest = far, group[i]
        self.radii[g], self.nearest[g] = most, nearest
