"""The first stage, `get2`: halve each group that does not fit, until all do."""

import numpy as np

cimport cython
from libcpp.vector cimport vector

from kfree._core.base.rows cimport BATCH, DOUBT, Rows
from kfree._core.base.team cimport Job, Team
from kfree._core.port.cuts cimport recut, sample_is_too_wide
from kfree._core.port.farthest cimport Pair, far_pair, farthest_pair
from kfree._core.port.geometry cimport dis
from kfree._core.port.rule cimport Extent, Rule

cdef enum:
    TASKS = 16        # the rows are cut into at least so many parts before threads go separate ways
    SMALL_TASK = 256  # rows
    MAX_DEPTH = 64    # where `cluster` stops peeling off a few rows at a time, and halves


cdef struct Span:  # a group, as a part of Splitter.order
    int start, end, depth


def get2(Rule rule, Team team):
    """Split all the rows into groups that fit. Returns their members and starts, oldest first."""
    cdef Splitter splitter = Splitter(rule, team)
    with nogil:
        splitter.split_all()
    starts = np.flatnonzero(np.asarray(splitter.starts_group).view(bool)).astype(np.intc)
    return np.asarray(splitter.order), starts


@cython.final
cdef class Splitter(Job):
    cdef Rule rule
    cdef Rows rows
    cdef Team team
    cdef int[::1] order, spare_order
    cdef unsigned char[::1] starts_group
    cdef vector[vector[Span]] stacks  # one for each task
    cdef int task_size

    def __init__(self, Rule rule, Team team):
        self.rule, self.rows, self.team = rule, rule.rows, team
        self.order = np.arange(self.rows.n - 1, -1, -1, dtype=np.intc)
        self.spare_order = np.empty(self.rows.n, np.intc)
        self.starts_group = np.zeros(self.rows.n + 1, np.uint8)
        self.starts_group[self.rows.n] = True
        self.task_size = max(SMALL_TASK, self.rows.n // TASKS)

    cdef int get2(self, vector[Span]& stack, double* spare, int worker) except -1 nogil:
        """One call of the original's; its recursion is the stack."""
        cdef Span span = stack.back()
        cdef int count = span.end - span.start, near = 0
        cdef Pair ends
        stack.pop_back()

        if self.must_split(span, &ends, spare, worker):
            near = self.divide(span, ends, spare, worker)
            if not self.rule.faithful:
                near = recut(self.rule, &self.order[span.start], count, ends, near,
                             near == 0 or span.depth > MAX_DEPTH)
        if near == 0:  # it fits, or has only identical rows, on which the original crashes
            self.starts_group[span.start] = True
            return 0
        stack.push_back(Span(span.start + near, span.end, span.depth + 1))
        stack.push_back(Span(span.start, span.start + near, span.depth + 1))
        return 0

    cdef int must_split(self, Span span, Pair* ends, double* spare, int worker) except -1 nogil:
        """The original's call of `maxdis`, which here finds the pair only if it is needed."""
        cdef const int* group = &self.order[span.start]
        cdef int count = span.end - span.start
        cdef Extent extent
        if not self.rule.faithful and sample_is_too_wide(self.rule, group, count, ends, spare):
            return True
        if self.rule.fits(group, count, spare, &extent):
            return False
        self.team.poll(worker, <Py_ssize_t>count * self.rows.d)
        if self.rule.faithful:
            farthest_pair(self.rows, group, count, spare, extent.outermost, ends, self.team, worker)
        else:
            ends[0] = far_pair(self.rows, group, count, extent.outermost, spare)
        return True

    cdef int divide(self, Span span, Pair ends, double* spare, int worker) except -1 nogil:
        """Rows strictly nearer to the first end go first, each side newest first."""
        cdef int d = self.rows.d, i, row, size
        cdef int start = span.start, near = span.start, far = span.end - 1
        cdef const double* p = self.rows.at(ends.first, spare)
        cdef const double* q = self.rows.at(ends.second, spare + d)
        cdef int* order = &self.order[0]
        cdef int* sides = &self.spare_order[0]
        cdef double to_p[BATCH]
        cdef double to_q[BATCH]
        cdef bint nearer, faithful = self.rule.faithful
        while start < span.end:
            size = min(<int>BATCH, span.end - start)
            self.rows.gaps2(order + start, size, p, to_p)
            self.rows.gaps2(order + start, size, q, to_q)
            for i in range(size):
                row, nearer = order[start + i], to_p[i] < to_q[i]
                if faithful and abs(to_p[i] - to_q[i]) <= DOUBT * to_q[i]:
                    nearer = (dis(self.rows.at(row, spare + 2 * d), p, d)
                              < dis(self.rows.at(row, spare + 2 * d), q, d))
                sides[near] = sides[far] = row  # no branch: it would often be mispredicted
                near += nearer
                far -= 1 - nearer
            start += size
            self.team.poll(worker, size * d)
        for i in range(span.start, near):
            order[i] = sides[span.start + near - 1 - i]
        for i in range(near, span.end):
            order[i] = sides[i]
        return near - span.start

    cdef int split_all(self) except -1 nogil:
        cdef vector[Span] waiting
        cdef size_t task
        if self.rows.n:
            waiting.push_back(Span(0, self.rows.n, 0))
        while not waiting.empty():
            self.stacks.resize(waiting.size())
            for task in range(waiting.size()):
                self.stacks[task].push_back(waiting[task])
            self.team.run(self, waiting.size())
            waiting.clear()
            for task in range(self.stacks.size()):
                waiting.insert(waiting.end(), self.stacks[task].begin(), self.stacks[task].end())
            self.stacks.clear()
        return 0

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        """Split a small group to the end; a large one once, so that threads share its halves."""
        cdef vector[double] spare = vector[double](3 * self.rows.d)
        cdef vector[Span] stack
        stack.swap(self.stacks[task])
        cdef bint large = stack[0].end - stack[0].start > self.task_size
        self.get2(stack, spare.data(), worker)
        while not (large or stack.empty()):
            self.get2(stack, spare.data(), worker)
        stack.swap(self.stacks[task])
        return 0
