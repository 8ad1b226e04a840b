"""The nearest centre to a point: float32 lanes find it, and float64 settles the close calls."""

import numpy as np

cimport cython
from libc.math cimport isfinite, isinf
from libcpp.atomic cimport atomic

from kfree._core.base.simd cimport Avx2, Avx512, Baseline, borrow, isa, vectorized
from kfree._core.base.team cimport Job, Team, chunks
from kfree._core.kmeans.frame cimport sketch
from kfree._core.kmeans.lanetree cimport boxes_pay
from kfree._core.port.measure cimport distance

cdef enum:
    TASK_WORK = 1 << 27   # coordinates compared at worst; Ctrl-C is heard between tasks
    TASKS_PER_WORKER = 4  # at least, so that none waits long for another
    BATCH = 256           # queries that meet a panel while it is in the cache
    APART = 16            # spare numbers between workers, so that they share no cache line


@cython.final
cdef class Centres:
    """The rows as centres. Several threads may search them at once."""

    def __init__(self, Rows rows, Frame frame, Team team):
        cdef int i
        self.k, self.d, self.frame = rows.n, rows.d, frame
        self.tree = LaneTree(rows, frame, rows.n > LANES, team)
        self.exact.resize(<size_t>self.k * self.d)
        for i in range(self.k):
            rows.copy(i, self.centre(i))

    def to_array(self):
        return np.array(<double[:self.k, :self.d]>self.exact.data())

    def nearest(self, Rows rows, double reach, Team team):
        """Each row's nearest centre, the first of equals, or -1 if that is beyond reach.

        Returns None if a row is not finite.
        """
        cdef Prediction job = Prediction()
        if rows.d != self.d:
            raise ValueError(f"the rows have {rows.d} columns, but the centres have {self.d}")
        job.centres, job.rows, job.reach, job.team = self, rows, reach, team
        job.by_tree = boxes_pay(self.k, self.d)
        job.desks = Desks(team.size, rows_per_task(self, rows.n, BATCH, team), self.d)
        job.labels = labels = np.empty(rows.n, np.intp)
        with nogil:
            team.run(job, chunks(rows.n, job.desks.size))
        return None if job.refused.load() else labels

    cdef bint is_nearer(self, const double* point, int one, int other) noexcept nogil:
        cdef double far = distance(point, self.centre(one), self.d)
        cdef double other_far = distance(point, self.centre(other), self.d)
        return far < other_far or far == other_far and one < other

    cdef float move(self, int slot, const double* to, float* spare) noexcept nogil:
        """Returns at least how far it went, in the frame's unit. The boxes must be fitted again."""
        cdef double* centre = self.centre(self.tree.numbers[slot])
        cdef double drift = distance(centre, to, self.d) * self.frame.scale
        cdef int j
        for j in range(self.d):
            centre[j] = to[j]
            spare[j] = self.frame.coordinate(to[j], j)
        self.tree.put(slot, spare)
        return <float>drift * self.frame.grow + self.frame.least_slack


cdef int rows_per_task(Centres centres, int n, int most, Team team) noexcept nogil:
    """A multiple of sixteen. No result depends on it."""
    cdef Py_ssize_t bearable = chunks(TASK_WORK, <Py_ssize_t>centres.k * centres.d)
    cdef Py_ssize_t even = n if team.size == 1 else chunks(n, TASKS_PER_WORKER * team.size)
    return min(most, LANES * chunks(min(bearable, max(even, 1)), LANES))


@cython.final
cdef class Desks:
    """Room for each worker's queries, whose points lie one after another."""

    def __init__(self, int workers, int size, int d):
        cdef size_t i
        self.size, self.d = size, d
        self.queries.resize(workers * size)
        self.points.resize(self.queries.size() * d + workers * APART)
        self.spares.resize(<size_t>workers * (d + APART))
        for i in range(self.queries.size()):
            self.queries[i].point = &self.points[i * d + i // size * APART]

    cdef Query* queries_of(self, int worker) noexcept nogil:
        return &self.queries[worker * self.size]

    cdef double* spare_of(self, int worker) noexcept nogil:
        return &self.spares[<size_t>worker * (self.d + APART)]


@cython.final
cdef class Prediction(Job):
    cdef Centres centres
    cdef Rows rows
    cdef Team team
    cdef Desks desks
    cdef double reach
    cdef bint by_tree
    cdef atomic[int] refused
    cdef Py_ssize_t[::1] labels

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef int start = task * self.desks.size
        cdef int end = min(self.rows.n, (task + 1) * self.desks.size)
        while start < end:
            start += vectorized(isa, predict[Baseline], predict[Avx2], predict[Avx512],
                                borrow(<void*>self), start, end - start, worker)
            if start < end:
                self.team.poll(worker, <Py_ssize_t>self.centres.k * self.rows.d)
        return 0


cdef inline int predict(Lanes* _, Prediction job, int start, int count, int worker) noexcept nogil:
    """Returns how many rows it took: it stops after one far outside the frame, which is slow."""
    cdef Query* queries[BATCH]
    cdef Query* query
    cdef double* spare = job.desks.spare_of(worker)
    cdef float reach = <float>min(job.reach * job.centres.frame.scale, 1e30)
    cdef int i, label
    query = job.desks.queries_of(worker)
    for i in range(count):
        queries[i] = query + i
        query[i].row, query[i].best, query[i].second = start + i, INFINITY, INFINITY
        query[i].slack = sketch(_, job.centres.frame, job.rows, start + i, query[i].point, spare,
                                job.rows.d)
        if isinf(query[i].slack):
            if not is_finite(job.rows.at(start + i, spare), job.rows.d):
                job.refused.store(True)
                return count
            count = i + 1
            break
    if not job.by_tree:
        meet(_, job.centres.tree, 0, job.centres.tree.n_panels, queries, count)

    for i in range(count):
        query = queries[i]
        if job.by_tree:
            label = search(_, job.centres, job.rows, query, reach, spare)
        else:
            label = decide(_, job.centres, job.rows, query, spare)
        if label >= 0 and job.reach < INFINITY and is_beyond(job, query, label, reach, spare):
            label = -1
        job.labels[start + i] = label
    return count


cdef inline bint is_finite(const double* point, int d) noexcept nogil:
    cdef int j
    for j in range(d):
        if not isfinite(point[j]):
            return False
    return True


cdef inline bint is_beyond(Prediction job, Query* query, int label, float reach,
                           double* spare) noexcept nogil:
    if job.centres.frame.at_most(query.best, query.slack) < reach:
        return False
    if job.centres.frame.at_least(query.best, query.slack) > reach:
        return True
    return distance(job.rows.at(query.row, spare), job.centres.centre(label),
                    job.rows.d) > job.reach
