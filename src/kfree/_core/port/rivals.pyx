"""Measures the pairs that may be the farthest, in the original's arithmetic."""

from libc.float cimport FLT_EPSILON
from libc.math cimport log2
from libcpp.string cimport string
from libcpp.unordered_set cimport unordered_set

from kfree._core.base.memory cimport lengthen
from kfree._core.base.panels cimport Frame, half_gaps2, seat_rows, set_lengths
from kfree._core.base.rows cimport UNDERFLOW
from kfree._core.base.simd cimport (
    LANES, Avx2, Avx512, Baseline, Lanes, Line, filled, isa, loaded, lowest_bit, vectorized
)
from kfree._core.base.team cimport chunks
from kfree._core.base.tree cimport Tree
from kfree._core.port.geometry cimport dis2

cdef enum:
    FEW_RIVALS = 8      # their pairs are measured sooner than they are copied to a panel
    MANY_RIVALS = 2048  # their ties may take longer than looking for repeats
    AT_ONCE = 8         # panels that stay in the cache while they meet all the others
    # A tree beats the panels from 2 ** (TREE_BITS + TREE_BITS_PER_COLUMN * d) rivals on a sphere.
    TREE_BITS = 8
    TREE_BITS_PER_COLUMN = 3


cdef int drop_repeats(Rows rows, vector[int]& chosen, double* spare, Team team,
                      int worker) except -1 nogil:
    """The first farthest pair never holds a repeat of an earlier row, and repeats tie in droves."""
    if chosen.size() < MANY_RIVALS:
        return 0
    cdef unordered_set[string] seen
    cdef int row, kept = 0
    for row in chosen:
        chosen[kept] = row
        kept += seen.insert(string(<char*>rows.at(row, spare), rows.d * sizeof(double))).second
        team.poll(worker, rows.d)
    chosen.resize(kept)
    return 0


cdef int measure_rivals(Rows rows, Rivals* rivals, Team team, int worker) except -1 nogil:
    cdef Py_ssize_t i, j
    if rivals.count <= FEW_RIVALS:
        for j in range(rivals.count):
            for i in range(j):
                measure_pair(rows, rivals, i, j)
        return 0
    if log2(rivals.count) < TREE_BITS + TREE_BITS_PER_COLUMN * rows.d:
        return measure_by_panels(rows, rivals, team, worker)
    with gil:
        return measure_by_tree(rows, rivals, team, worker)


cdef inline void measure_pair(Rows rows, Rivals* r, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    cdef double far2 = dis2(rows.at(r.rows[i], r.spare), rows.at(r.rows[j], r.spare + rows.d),
                            rows.d)
    r.longest2[i], r.best2 = max(r.longest2[i], far2), max(r.best2, far2)


cdef int measure_by_tree(Rows rows, Rivals* r, Team team, int worker) except -1:
    cdef Tree tree = Tree(rows.d)
    cdef Py_ssize_t i
    with nogil:
        for i in range(r.count):
            tree.add(r.rows[i], rows.at(r.rows[i], r.spare))
        tree.build()
        for i in range(r.count):
            r.longest2[i] = r.best2 = tree.farthest(rows.at(r.rows[i], r.spare), r.best2)
            team.poll(worker, r.count)
    return 0


cdef int measure_by_panels(Rows rows, Rivals* rivals, Team team, int worker) except -1 nogil:
    """All pairs in float32, and then exactly those that come within its rounding of the best."""
    cdef Py_ssize_t run, later, n_panels = chunks(rivals.count, LANES)
    cdef vector[Line] panels
    cdef Line blank
    filled(<Baseline*>NULL, 0).store(blank.lane)
    lengthen(panels, n_panels * (rows.d + 1), blank, team, worker)
    for run in range(chunks(n_panels, AT_ONCE)):
        for later in range(run * AT_ONCE, n_panels):
            vectorized(isa, screen[Baseline], screen[Avx2], screen[Avx512], <void*>rows, rivals,
                       panels.data(), run * AT_ONCE, later)
            team.poll(worker, AT_ONCE * LANES * rows.d)
    return 0


cdef inline int screen(Lanes* _, void* rows, Rivals* r, Line* panels, Py_ssize_t first,
                       Py_ssize_t later) noexcept nogil:
    """The panels from `first` on meet a later one. The first run also fills that."""
    cdef Py_ssize_t panel, i, j, d = (<Rows>rows).d
    cdef Frame frame = Frame(r.middle, 1 / (r.length + UNDERFLOW))
    cdef Line* others = panels + later * (d + 1)
    if first == 0:
        seat_rows(<Rows>rows, r.rows + later * LANES, r.count - later * LANES, frame, others, d)
        set_lengths(_, others, d)

    # No rival is more than 2 from the frame's origin, which bounds the rounding.
    cdef double sure2 = (r.best2 - UNDERFLOW * UNDERFLOW) * frame.scale * frame.scale
    cdef Lanes least = filled(_, sure2 / 2 - 4 * FLT_EPSILON * (d + 8))
    cdef Line gaps[LANES]
    cdef unsigned hits
    for panel in range(first, min(first + AT_ONCE, later + 1)):
        half_gaps2(_, panels + panel * (d + 1), others, d, gaps)
        for i in range(panel * LANES, (panel + 1) * LANES):
            hits = least.below(loaded(_, &gaps[i % LANES]))
            while hits:
                j, hits = later * LANES + lowest_bit(hits), hits & hits - 1
                if i < j < r.count:
                    measure_pair(<Rows>rows, r, i, j)
    return 0
