"""A k-d tree of boxes: points within a distance, nearest points, and the farthest."""

cimport cython
from libc.math cimport INFINITY

from kfree._core.base.rows cimport gap2

cdef enum:
    LEAF_SIZE = 16
    PRUNED_COLUMNS = 12  # in more dimensions, boxes rule out too little to be worth a look
    MAX_DEPTH = 100  # below this, halve by count: midpoints peel a geometric series one by one


@cython.final
cdef class Tree:
    """`add` the points, then `build`."""

    def __init__(self, int d):
        self.d = d

    cdef int add(self, int number, const double* point) except -1 nogil:
        self.points.insert(self.points.end(), <double*>point, <double*>point + self.d)
        self.numbers.push_back(number)
        self.n += 1
        return 0

    cdef int build(self) except -1 nogil:
        self.nodes.push_back(Node(0, self.n, 0))
        return grow(self, 0, 0)

    cdef int within(self, const double* point, double reach2, vector[int]& out,
                    int node=0) except -1 nogil:
        """Append the numbers of the points whose gap2 is at most reach2, to rounding."""
        cdef Node here = self.nodes[node]
        cdef int chosen[LEAF_SIZE]
        cdef int i, found = 0
        if here.children:
            for i in range(here.children, here.children + 2):
                if self.d > PRUNED_COLUMNS or least_gap2(self.box(i), point, self.d) <= reach2:
                    self.within(point, reach2, out, i)
        else:
            for i in range(here.start, here.end):  # no branch: it would often be mispredicted
                chosen[found] = self.numbers[i]
                found += gap2(self.point(i), point, self.d) <= reach2
            out.insert(out.end(), &chosen[0], &chosen[0] + found)
        return 0

    cdef int nearest(self, int position, double reach2, int width, Found* out) noexcept nogil:
        """The other points nearest to the one at that position, nearest first. Returns how many."""
        cdef Search search = Search(position, reach2, width, 0, out)
        descend(self, &search, 0)
        return search.count

    cdef double farthest(self, const double* point, double beyond2, int node=0) noexcept nogil:
        """The largest squared distance to a point, summed as `dis` does, or beyond2 if larger.

        Rounding is monotone, so a box's bound, summed in the same order, holds to the bit.
        """
        cdef Node here = self.nodes[node]
        cdef int i
        if most_gap2(self.box(node), self.box(node) + self.d, point, self.d) <= beyond2:
            return beyond2
        if here.children:
            beyond2 = self.farthest(point, beyond2, here.children)
            return self.farthest(point, beyond2, here.children + 1)
        for i in range(here.start, here.end):
            beyond2 = max(beyond2, most_gap2(self.point(i), self.point(i), point, self.d))
        return beyond2


cdef inline double least_gap2(const double* box, const double* point, int d) noexcept nogil:
    cdef double step, total = 0
    cdef int j
    for j in range(d):
        step = point[j] - min(max(point[j], box[j]), box[d + j])
        total += step * step
    return total


cdef inline double most_gap2(const double* low, const double* high, const double* point,
                             int d) noexcept nogil:
    cdef double step, total = 0
    cdef int j
    for j in range(d):
        step = max(point[j] - low[j], high[j] - point[j])
        total += step * step
    return total


cdef int grow(Tree tree, int node, int depth) except -1 nogil:
    cdef int start = tree.nodes[node].start, end = tree.nodes[node].end, d = tree.d
    cdef int i, j, widest = 0, middle = start
    cdef double low, high
    tree.boxes.resize(2 * tree.nodes.size() * d)
    cdef double* box = tree.box(node)
    for j in range(d):
        low, high = INFINITY, -INFINITY
        for i in range(start, end):
            low, high = min(low, tree.point(i)[j]), max(high, tree.point(i)[j])
        box[j], box[d + j] = low, high
        if high - low > box[d + widest] - box[widest]:
            widest = j
    if end - start <= LEAF_SIZE:
        return 0

    if depth < MAX_DEPTH:
        middle = partition(tree, start, end, widest, (box[widest] + box[d + widest]) / 2)
    if middle == start:
        middle = start + (end - start) // 2
    cdef int children = tree.nodes.size()
    tree.nodes[node].children = children
    tree.nodes.push_back(Node(start, middle, 0))
    tree.nodes.push_back(Node(middle, end, 0))
    grow(tree, children, depth + 1)
    return grow(tree, children + 1, depth + 1)


cdef int partition(Tree tree, int start, int end, int column, double cut) noexcept nogil:
    """Bring the points below the cut to the front; return where they end."""
    cdef int j
    cdef double* p
    cdef double* q
    while True:
        while start < end and tree.point(start)[column] < cut:
            start += 1
        while start < end and tree.point(end - 1)[column] >= cut:
            end -= 1
        if start == end:
            return start
        p, q = tree.point(start), tree.point(end - 1)
        for j in range(tree.d):
            p[j], q[j] = q[j], p[j]
        tree.numbers[start], tree.numbers[end - 1] = tree.numbers[end - 1], tree.numbers[start]


cdef struct Search:
    int position
    double reach2
    int width, count
    Found* found


cdef void descend(Tree tree, Search* search, int node) noexcept nogil:
    cdef Node here = tree.nodes[node]
    cdef const double* point = tree.point(search.position)
    cdef double far2, other2
    cdef int i, first = here.children, second = here.children + 1
    if not here.children:
        for i in range(here.start, here.end):
            far2 = gap2(tree.point(i), point, tree.d)
            if far2 < search.reach2 and i != search.position:
                search.count = keep_nearest(search.found, search.count, search.width,
                                            Found(far2, tree.numbers[i]))
                if search.count == search.width:
                    search.reach2 = search.found[search.width - 1].first
        return

    far2 = least_gap2(tree.box(first), point, tree.d)
    other2 = least_gap2(tree.box(second), point, tree.d)
    # Among equals, start at home, so that a heap of identical points does not share one list.
    if other2 < far2 or (other2 == far2 and search.position >= tree.nodes[second].start):
        first, second, far2, other2 = second, first, other2, far2
    if far2 < search.reach2:
        descend(tree, search, first)
    if other2 < search.reach2:
        descend(tree, search, second)
