cimport cython
from libc.string cimport memmove
from libcpp.vector cimport vector

from kfree._core.base.simd cimport LANES, Lanes, Line, filled, loaded, lowest_bit

cdef enum:
    MOST_LEVELS = 8  # 16 ** 8 is more than any number of rows
    BLOCK = 8        # points that meet a panel together: enough sums to keep the adders busy


cdef struct Link:
    int children  # the first of a node's sixteen
    int slot      # its place in its parent: 16 * parent + lane


@cython.final
cdef class LaneTree:
    cdef int n, d, n_panels, root
    cdef vector[int] numbers  # of the point in each slot, which is 16 * panel + lane
    cdef vector[Line] panels  # d lines each; empty lanes are infinite
    cdef vector[Link] links   # for each node: the panels, then each level above them
    cdef vector[Line] boxes   # for each node above the panels: its children's d lows and d highs

    cdef void put(self, int slot, const float* point) noexcept nogil
    cdef void get(self, int slot, float* point) noexcept nogil
    cdef void fit_boxes(self) noexcept nogil

    cdef inline Line* panel(self, int node) noexcept nogil:
        return &self.panels[<Py_ssize_t>node * self.d]

    cdef inline Line* box(self, int node) noexcept nogil:
        return &self.boxes[2 * <Py_ssize_t>(node - self.n_panels) * self.d]


cdef bint boxes_pay(int k, int d) noexcept nogil


cdef inline void block_gaps2(Lanes* _, const Line* panels, int n_panels, const float** points,
                             int n_points, int d, int start, int end, bint rough,
                             Line* out) noexcept nogil:
    """Carry the squared distances in out[point * n_panels + panel] from column `start` to `end`.

    Both counts are constant powers of two, so that the sums stay in registers.
    """
    cdef Lanes sums[2][BLOCK]
    cdef Lanes columns[2]
    cdef Lanes step
    cdef int _part, p, i, at_once = min(n_points, step.register_floats() // 2)
    cdef Py_ssize_t j
    if n_panels == 2 and step.register_floats() < LANES:
        at_once //= 2
    for _part in range(n_points // at_once):
        for p in range(n_panels):
            for i in range(at_once):
                sums[p][i] = loaded(_, &out[i * n_panels + p]) if start else filled(_, 0)
        for j in range(start, end):
            for p in range(n_panels):
                columns[p].load(panels[p * <Py_ssize_t>d + j].lane)
            for i in range(at_once):
                for p in range(n_panels):
                    step = columns[p] - points[i][j]
                    if rough:
                        sums[p][i].add_rough_square(step)
                    else:
                        sums[p][i] = sums[p][i] + step * step
        for p in range(n_panels):
            for i in range(at_once):
                sums[p][i].store(out[i * n_panels + p].lane)
        points, out = points + at_once, out + at_once * n_panels


cdef inline Lanes panel_gaps2(Lanes* _, const Line* panel, int d,
                              const float* point) noexcept nogil:
    cdef Line gaps2
    block_gaps2(_, panel, 1, &point, 1, d, 0, d, False, &gaps2)
    return loaded(_, &gaps2)


cdef inline Lanes box_gaps2(Lanes* _, const Line* box, int d, const float* point) noexcept nogil:
    """Squared distances to sixteen boxes."""
    cdef Lanes step, total = filled(_, 0)
    cdef int j
    for j in range(d):
        step = filled(_, point[j]).max(loaded(_, &box[j])).min(loaded(_, &box[d + j])) - point[j]
        total = total + step * step
    return total


cdef inline int panels_within(Lanes* _, LaneTree tree, const float* point, float limit,
                              const Line* limits, int* out, int room) noexcept nogil:
    """List the panels whose box's gap2 is below the limit, or below their own, if given.

    `limits` has a line for each node. Returns how many, or -1 if the search outgrows `room`.
    """
    cdef int node, head = 0, tail = 1
    cdef unsigned hits
    cdef Lanes bound = filled(_, limit)
    out[0] = tree.root
    while head < tail and out[head] >= tree.n_panels:  # level by level, so the panels come last
        node, head = out[head], head + 1
        if limits:
            bound = filled(_, limit).max(loaded(_, &limits[node]))
        hits = box_gaps2(_, tree.box(node), tree.d, point).below(bound)
        while hits:
            if tail == room:
                return -1
            out[tail] = tree.links[node].children + lowest_bit(hits)
            tail, hits = tail + 1, hits & hits - 1
    memmove(out, out + head, (tail - head) * sizeof(int))
    return tail - head
