"""One order for any set of rows, in which identical rows meet and near rows mostly do."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, isfinite, ldexp
from libc.stdint cimport uint64_t
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from kfree._core.base.rows cimport NARROW, Rows
from kfree._core.base.team cimport Job, Team, chunks

cdef enum:
    NUMBERS_PER_TASK = 1 << 15
    SORTED_AT_ONCE = 1 << 22  # keys; NumPy does not hear Ctrl-C while it sorts
    LEAST_PLACE_BITS = 20  # up to a million rows the grid is the same, so repeats change no order
    LONG_RUN = 2048  # rows with one key; more are keyed again on their own, finer grid

cdef enum Step:
    BOUND
    KEY
    SETTLE
    RENUMBER

cdef enum Mark:
    REPEAT  # identical to the row before
    NEW
    UNSETTLED


def ascending(values, Team team):
    """A stable argsort of finite float64s, as int32, which Ctrl-C can stop."""
    if len(values) < NUMBERS_PER_TASK:
        return values.argsort(kind="stable").astype(np.intc)
    order = np.arange(len(values), dtype=np.intc)
    sort_rows(values[:, None], order, team)
    return order


def sort_rows(points, order, Team team):
    """Sort `order`, an int32 array of row numbers, keeping identical rows as they stand.

    Returns for each place whether its row differs from the one before.
    """
    cdef Sorter sorter = Sorter(Rows(points, index=order), order, team)
    sorter.do(BOUND)
    sorter.choose_grid()
    sorter.do(KEY)
    sort_keys(np.asarray(sorter.keys), team)
    sorter.do(SETTLE)
    sorter.do(RENUMBER)
    order[:] = sorter.places
    marks = np.asarray(sorter.marks)
    del sorter
    for start, end in np.flatnonzero(marks == UNSETTLED).reshape(-1, 2):
        marks[start:end + 1] = sort_rows(points, order[start:end + 1], team)
    return marks.view(bool)


cdef int sort_keys(keys, Team team) except -1:
    cdef Py_ssize_t half = len(keys) // 2
    team.poll(0, len(keys))
    if len(keys) <= SORTED_AT_ONCE:
        keys.sort()
        return 0
    keys.partition(half)
    sort_keys(keys[:half], team)
    return sort_keys(keys[half:], team)


cdef struct Comparison:
    void* rows
    double* spare


cdef extern from * nogil:
    """
    template <class Context> struct Before {
        int (*compare)(const Context &, int, int);
        Context context;
        bool operator()(int a, int b) const {
            int sign = compare(context, a, b);
            return sign ? sign < 0 : a < b;
        }
    };
    """
    cppclass Before[Context]:
        int (*compare)(const Context&, int, int) noexcept nogil
        Context context


cdef int compare(const Comparison& how, int a, int b) noexcept nogil:
    cdef int j, d = (<Rows>how.rows).d
    cdef const double* p = (<Rows>how.rows).at(a, how.spare)
    cdef const double* q = (<Rows>how.rows).at(b, how.spare + d)
    for j in range(d):
        if p[j] != q[j]:
            return -1 if p[j] < q[j] else 1
    return 0


@cython.final
cdef class Sorter(Job):
    """Sorts by a Z-order key, then by value among equal keys.

    Wide rows have one coordinate for the key: their distance from an arbitrary point.
    """

    cdef Rows rows
    cdef Team team
    cdef Step step
    cdef int axes, per_task, place_bits, axis_bits
    cdef vector[double] probe, distances
    cdef double[:, ::1] lows, highs  # for each task
    cdef double low[NARROW]
    cdef double scale
    cdef uint64_t spread[256]        # a byte with its bits `axes` apart
    cdef uint64_t[::1] keys          # the key in the high bits, the row's place in the low ones
    cdef int[::1] order, places
    cdef unsigned char[::1] marks

    def __init__(self, Rows rows, int[::1] order, Team team):
        self.rows, self.order, self.team = rows, order, team
        self.axes = rows.d if rows.d <= NARROW else 1
        self.per_task = max(1, NUMBERS_PER_TASK // rows.d)
        self.place_bits = max(LEAST_PLACE_BITS, int(rows.n).bit_length())
        self.axis_bits = min(52, (64 - self.place_bits) // self.axes)
        self.lows, self.highs = np.empty((2, chunks(rows.n, self.per_task), self.axes))
        self.keys = np.empty(rows.n, np.uint64)
        self.places = np.empty(rows.n, np.intc)
        self.marks = np.zeros(rows.n, np.uint8)
        if rows.d > NARROW:
            self.distances.resize(rows.n)
            for j in range(rows.d):
                self.probe.push_back((j * 0.6180339887498949) % 1 - 0.5)

    cdef int do(self, Step step) except -1:
        self.step = step
        with nogil:
            return self.team.run(self, chunks(self.rows.n, self.per_task))

    cdef void choose_grid(self) noexcept:
        cdef double high, extent = 0
        cdef int j, task, byte
        for j in range(self.axes):
            self.low[j], high = INFINITY, -INFINITY
            for task in range(len(self.lows)):
                self.low[j] = min(self.low[j], self.lows[task, j])
                high = max(high, self.highs[task, j])
            extent = max(extent, high - self.low[j]) if isfinite(high) else INFINITY
        self.scale = (ldexp(1, self.axis_bits) - 1) / extent
        if not isfinite(self.scale):
            self.scale = 0
        for byte in range(1, 256):
            self.spread[byte] = self.spread[byte >> 1] << self.axes | byte & 1

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef int start = task * self.per_task, end = start + min(self.rows.n - start, self.per_task)
        cdef int i
        if self.step == BOUND:
            self.bound(task, start, end)
        elif self.step == KEY:
            self.key(start, end)
        elif self.step == SETTLE:
            self.settle(start, end, worker)
        else:
            for i in range(start, end):
                self.places[i] = self.order[self.places[i]]
        return 0

    cdef inline const double* coordinates(self, int i, double* spare) noexcept nogil:
        return self.rows.at(i, spare) if self.rows.d <= NARROW else &self.distances[i]

    cdef void bound(self, int task, int start, int end) noexcept nogil:
        cdef double spare[NARROW]
        cdef double low[NARROW]
        cdef double high[NARROW]
        cdef const double* x
        cdef int i, j
        for j in range(self.axes):
            low[j], high[j] = INFINITY, -INFINITY
        for i in range(start, end):
            if self.rows.d > NARROW:
                self.distances[i] = self.rows.gap2(i, self.probe.data())
            x = self.coordinates(i, spare)
            for j in range(self.axes):
                low[j], high[j] = min(low[j], x[j]), max(high[j], x[j])
        for j in range(self.axes):
            self.lows[task, j], self.highs[task, j] = low[j], high[j]

    cdef void key(self, int start, int end) noexcept nogil:
        cdef double spare[NARROW]
        cdef const double* x
        cdef uint64_t key, cell
        cdef int i, j, byte
        for i in range(start, end):
            x, key = self.coordinates(i, spare), 0
            for j in range(self.axes if self.scale else 0):
                cell = <long long>((x[j] - self.low[j]) * self.scale)
                for byte in range(chunks(self.axis_bits, 8)):
                    key |= self.spread[cell >> 8 * byte & 255] << 8 * byte * self.axes + j
            self.keys[i] = key << self.place_bits | i

    cdef int settle(self, int start, int end, int worker) except -1 nogil:
        """Sort and mark the runs of equal keys that start in this range."""
        cdef vector[double] spare = vector[double](2 * self.rows.d)
        cdef Before[Comparison] before
        cdef int i, stop
        before.compare, before.context = compare, Comparison(<void*>self.rows, spare.data())
        while 0 < start < end and self.same_key(start - 1, start):
            start += 1
        while start < end:
            stop = start
            while stop < self.rows.n and self.same_key(start, stop):
                self.places[stop] = self.keys[stop] & (<uint64_t>1 << self.place_bits) - 1
                stop += 1
            self.marks[start] = NEW
            for i in range(start + 1, stop):
                if compare(before.context, self.places[start], self.places[i]):
                    self.sort_run(start, stop, before)
                    break
                self.team.poll(worker, self.rows.d)
            start = stop
        return 0

    cdef inline bint same_key(self, int a, int b) noexcept nogil:
        return (self.keys[a] ^ self.keys[b]) >> self.place_bits == 0

    cdef void sort_run(self, int start, int stop, Before[Comparison]& before) noexcept nogil:
        cdef int i
        if LONG_RUN < stop - start < self.rows.n:
            self.marks[start] = self.marks[stop - 1] = UNSETTLED
            return
        sort(&self.places[start], &self.places[start] + (stop - start), before)
        for i in range(start + 1, stop):
            if compare(before.context, self.places[i - 1], self.places[i]):
                self.marks[i] = NEW


def fold(const int[::1] order, const unsigned char[::1] is_new, const double[::1] weights,
         Team team):
    """Take each run of identical rows as one.

    Returns the first row of each, their counts and total weights, and the run of every row.
    """
    cdef int i, run = -1, n_runs = np.count_nonzero(is_new)
    cdef int[::1] firsts = np.empty(n_runs, np.intc), runs = np.empty(len(order), np.intc)
    cdef int[::1] counts = np.zeros(n_runs, np.intc)
    cdef double[::1] totals = None if weights is None else np.zeros(n_runs)
    with nogil:
        for i in range(order.shape[0]):
            run += is_new[i]
            if is_new[i]:
                firsts[run] = order[i]
            runs[order[i]] = run
            counts[run] += 1
            if weights is not None:
                totals[run] += weights[order[i]]
            if i % NUMBERS_PER_TASK == 0:
                team.poll(0, NUMBERS_PER_TASK)
    return (np.asarray(firsts), np.asarray(counts),
            None if weights is None else np.asarray(totals), np.asarray(runs))
