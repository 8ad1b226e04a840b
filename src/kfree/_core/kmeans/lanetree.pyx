"""Float32 points in panels of sixteen, one to a lane, under a tree of sixteen boxes to a node."""

cimport cython
from libc.math cimport INFINITY, log2
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from kfree._core.base.memory cimport lengthen
from kfree._core.base.rows cimport Rows
from kfree._core.base.simd cimport Baseline
from kfree._core.base.team cimport Job, Team, chunks
from kfree._core.kmeans.frame cimport Frame, sketch

cdef enum:
    SAMPLE = 32          # points that choose the column to cut along
    TASK_POINTS = 4096   # smaller ranges are not worth sharing between threads

cdef double PAY_BITS = 6, PAY_BITS_PER_COLUMN = 0.75  # measured on uniform points, the worst kind


cdef bint boxes_pay(int k, int d) noexcept nogil:
    """Whether boxes save more time than they take, where the nearest of k centres is sought."""
    return log2(k) > PAY_BITS + PAY_BITS_PER_COLUMN * d


@cython.final
cdef class LaneTree:
    """If `ordered`, neighbours share panels and nodes. If not, the rows keep their order."""

    def __init__(self, Rows rows, Frame frame, bint ordered, Team team):
        cdef int first = 0, count = chunks(rows.n, LANES), node
        cdef Line empty
        self.n, self.d, self.n_panels = rows.n, rows.d, count
        self.links.resize(count)
        while count > 1:
            for node in range(count):
                if node % LANES == 0:
                    self.links.push_back(Link(first + node, 0))
                self.links[first + node].slot = (self.links.size() - 1) * LANES + node % LANES
            first, count = first + count, chunks(count, LANES)
        self.root = first

        filled(<Baseline*>NULL, INFINITY).store(empty.lane)
        lengthen(self.panels, <size_t>self.n_panels * self.d, empty, team, 0)
        self.boxes.resize(2 * (self.links.size() - self.n_panels) * self.d, empty)
        self.numbers.resize(self.n)
        Builder(self, rows, frame, team).build(ordered)

    cdef void put(self, int slot, const float* point) noexcept nogil:
        cdef int j
        for j in range(self.d):
            self.panel(slot // LANES)[j].lane[slot % LANES] = point[j]

    cdef void get(self, int slot, float* point) noexcept nogil:
        cdef int j
        for j in range(self.d):
            point[j] = self.panel(slot // LANES)[j].lane[slot % LANES]

    cdef void fit_boxes(self) noexcept nogil:
        """Call this after `put`."""
        cdef Baseline* _ = NULL
        cdef Baseline high, empty = filled(_, INFINITY)
        cdef const Line* lows
        cdef Line* box
        cdef int node, j, lane
        cdef bint is_panel
        for node in range(self.root):
            is_panel = node < self.n_panels
            lows = self.panel(node) if is_panel else self.box(node)
            box, lane = self.box(self.links[node].slot // LANES), self.links[node].slot % LANES
            for j in range(self.d):
                high = loaded(_, &lows[j if is_panel else self.d + j])
                box[j].lane[lane] = loaded(_, &lows[j]).least()
                box[self.d + j].lane[lane] = high.if_below(empty, high, empty * -1).most()


cdef enum Step:
    SKETCH
    HALVE
    FINISH
    FILL


@cython.final
cdef class Builder(Job):
    """Halves the points again and again, as a k-d tree does, but only between whole nodes."""

    cdef LaneTree tree
    cdef Rows rows
    cdef Frame frame
    cdef Team team
    cdef Step step
    cdef int depth
    cdef vector[float] points
    cdef vector[uint64_t] keys  # a coordinate above a point's number, so no two are equal

    def __init__(self, LaneTree tree, Rows rows, Frame frame, Team team):
        self.tree, self.rows, self.frame, self.team = tree, rows, frame, team

    def build(self, bint ordered):
        cdef int n = self.tree.n
        with nogil:
            if ordered:
                lengthen[float](self.points, <size_t>n * self.tree.d, 0, self.team, 0)
                self.keys.resize(n)
                self.take(SKETCH, chunks(n, TASK_POINTS))
                while n >> self.depth > TASK_POINTS:
                    self.take(HALVE, 1 << self.depth)
                    self.depth += 1
                self.take(FINISH, 1 << self.depth)
            self.take(FILL, chunks(n, TASK_POINTS))
            self.tree.fit_boxes()

    cdef int take(self, Step step, Py_ssize_t n_tasks) except -1 nogil:
        self.step = step
        return self.team.run(self, n_tasks)

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef int level, start = 0, end = self.tree.n
        if self.step == SKETCH or self.step == FILL:
            return self.copy(task * TASK_POINTS, min(end, (task + 1) * TASK_POINTS))
        for level in reversed(range(self.depth)):  # the task's bits are its path from the root
            if task >> level & 1:
                start = middle_of(start, end)
            else:
                end = middle_of(start, end)
        self.halve(start, end)
        return 0

    cdef int copy(self, int start, int end) except -1 nogil:
        cdef vector[double] spare
        cdef vector[float] point
        cdef int i, d = self.tree.d
        spare.resize(d)
        point.resize(d)
        for i in range(start, end):
            if self.step == SKETCH:
                self.keys[i] = i
                sketch(<Baseline*>NULL, self.frame, self.rows, i, self.point(i), spare.data(), d)
            elif self.keys.size():
                self.tree.numbers[i] = <uint32_t>self.keys[i]
                self.tree.put(i, self.point(i))
            else:
                self.tree.numbers[i] = i
                sketch(<Baseline*>NULL, self.frame, self.rows, i, point.data(), spare.data(), d)
                self.tree.put(i, point.data())
        return 0

    cdef inline float* point(self, int position) noexcept nogil:
        return &self.points[<size_t><uint32_t>self.keys[position] * self.tree.d]

    cdef void halve(self, int start, int end) noexcept nogil:
        if end - start <= LANES:
            return
        cdef int i, middle = middle_of(start, end), column = self.widest(start, end)
        cdef uint32_t bits
        for i in range(start, end):
            memcpy(&bits, self.point(i) + column, sizeof(float))
            bits ^= -(bits >> 31) | <uint32_t>1 << 31  # now they sort as the floats do
            self.keys[i] = <uint64_t>bits << 32 | <uint32_t>self.keys[i]
        select(self.keys.data(), start, middle, end)
        if self.step == FINISH:
            self.halve(start, middle)
            self.halve(middle, end)

    cdef int widest(self, int start, int end) noexcept nogil:
        cdef int i, j, best = 0, count = min(end - start, SAMPLE), stride = (end - start) // count
        cdef float x, low, high, most = 0
        for j in range(self.tree.d):
            low, high = INFINITY, -INFINITY
            for i in range(count):
                x = self.point(start + i * stride)[j]
                low, high = min(low, x), max(high, x)
            if high - low > most:
                best, most = j, high - low
        return best


cdef inline int middle_of(int start, int end) noexcept nogil:
    cdef Py_ssize_t node_size = LANES
    while node_size * LANES < end - start:
        node_size *= LANES
    return min(end, start + node_size * max(1, chunks(end - start, node_size) // 2))


cdef void select(uint64_t* keys, int start, int middle, int end) noexcept nogil:
    """Bring the least keys before `middle`.

    Unlike nth_element it has no branch to mispredict, and leaves the same order on every platform.
    """
    cdef uint64_t key, pivot, a, b, c, state = 1
    cdef int i, cut
    while start < middle < end:
        state = state * 6364136223846793005ULL + 1442695040888963407ULL  # Knuth's generator
        i = (state >> 32) * (end - start) >> 32
        a, b, c = keys[start], keys[start + i], keys[end - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        pivot += pivot < max(a, c)  # so that neither side is empty
        cut = start
        for i in range(start, end):
            key = keys[i]
            keys[i] = keys[cut]
            keys[cut] = key
            cut += key < pivot
        if cut <= middle:
            start = cut
        else:
            end = cut
