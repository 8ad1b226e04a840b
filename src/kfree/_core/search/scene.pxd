# A few neighbouring groups in float32, and what moving one point does to them.
#
# Besides its mass, which weighs the mean, each point has a penalty weight. The search minimises
# the sum of weight * |point - mean|^2. A group's pull is the sum of weight * (point - mean); with
# it, the exact effect of a move, the shift of both means included, takes O(d).
#
# Functions take d so that it can be a constant. TABLED in its place means that the scene holds no
# means and pulls, only tables of their products with each point: in many dimensions, updating
# those from the points' pairwise distances is cheaper.
#
# Point i is in lane i & 15 of block i >> 4.

from libc.stdint cimport uint64_t

from kfree._core.base.simd cimport Lanes, Line

cdef enum:
    MOST_SLOTS = 64  # a set of slots is one machine word
    TABLED = 0

ctypedef uint64_t SlotSet


cdef struct Slot:  # a group
    int count
    float mass, weight
    float spread  # the sum of mass * |point - mean|^2, kept on a sphere
    float scale   # takes a squared distance to 1 at the limit
    float price   # of each unit of mass above the capacity


cdef struct Block:  # sixteen points, one a lane
    Line masses, weights, slots
    SlotSet homes     # the slots that they are in, or have been
    SlotSet near      # the slots that they may want to move to
    unsigned raised   # bit l: the weight in lane l is above 1


cdef struct Scene:
    int d, n, n_blocks, n_slots
    bint tabled, sphere
    float unit2    # the squared length that 1 stands for
    float radius2, capacity
    float edge     # a scaled squared distance above this breaks the radius
    SlotSet open   # may take points
    SlotSet moved  # since they were last measured
    SlotSet changed, changed_before  # in any way, in this sweep and the last
    Slot slots[MOST_SLOTS]
    Block* blocks
    Line* points     # a panel of d + 1 lines for each block
    float* means     # d for each slot
    float* pulls
    Line* half_gaps  # if tabled: for each point, half its squared distance to each point
    Line* fars       # for each slot, |point - mean|^2
    Line* alongs     # for each slot, (point - mean) . pull


cdef struct Offset:
    float far, along


cdef inline SlotSet only(int slot) noexcept nogil:
    return <SlotSet>1 << slot


cdef inline int slot_of(const Scene* s, Py_ssize_t i) noexcept nogil:
    return <int>s.blocks[i >> 4].slots.lane[i & 15]


cdef inline Offset offset(const Scene* s, Py_ssize_t i, int slot, Py_ssize_t d) noexcept nogil:
    cdef const Line* panel = &s.points[(i >> 4) * (d + 1)]
    cdef float u, far = 0, along = 0
    cdef Py_ssize_t j
    if d == TABLED:
        j = slot * s.n_blocks + (i >> 4)
        return Offset(s.fars[j].lane[i & 15], s.alongs[j].lane[i & 15])
    for j in range(d):
        u = panel[j].lane[i & 15] - s.means[slot * d + j]
        far += u * u
        along += u * s.pulls[slot * d + j]
    return Offset(far, along)


cdef inline void offsets(const Scene* s, Py_ssize_t block, int slot, Py_ssize_t d, Lanes* fars,
                         Lanes* alongs) noexcept nogil:
    """`offset` for a whole block."""
    cdef const Line* panel = &s.points[block * (d + 1)]
    cdef Lanes u, far, along
    cdef Py_ssize_t j
    if d == TABLED:
        fars.load(s.fars[slot * s.n_blocks + block].lane)
        alongs.load(s.alongs[slot * s.n_blocks + block].lane)
        return
    u.load(panel[0].lane)
    u = u - s.means[slot * d]
    far, along = u * u, u * s.pulls[slot * d]
    for j in range(1, d):
        u.load(panel[j].lane)
        u = u - s.means[slot * d + j]
        far, along = far + u * u, along + u * s.pulls[slot * d + j]
    fars[0], alongs[0] = far, along


cdef inline void lean(Lanes* _, Scene* s, Py_ssize_t i, int slot, float step, float pull,
                      Py_ssize_t d) noexcept nogil:
    """With u from the slot's mean to point i: add step * u to the mean, pull * u to the pull."""
    cdef const Line* panel = &s.points[(i >> 4) * (d + 1)]
    cdef Offset own
    cdef Lanes far, dot
    cdef float u
    cdef Py_ssize_t j, at
    for j in range(d):
        u = panel[j].lane[i & 15] - s.means[slot * d + j]
        s.means[slot * d + j] += step * u
        s.pulls[slot * d + j] += pull * u
    if d == TABLED:
        own = offset(s, i, slot, d)
        for j in range(s.n_blocks):
            at = slot * s.n_blocks + j
            far.load(s.fars[at].lane)
            dot = (far + own.far) * <float>0.5 - s.half_gaps[i * s.n_blocks + j]  # with u
            (far - dot * (step + step) + step * step * own.far).store(s.fars[at].lane)
            (dot * pull + s.alongs[at] - step * (own.along + pull * own.far)).store(
                s.alongs[at].lane)
    s.changed |= only(slot)


cdef inline void shift(Lanes* _, Scene* s, Py_ssize_t i, int slot, int sign,
                       Py_ssize_t d) noexcept nogil:
    """Point i joins the slot (sign 1) or leaves it (sign -1)."""
    cdef Slot* group = &s.slots[slot]
    cdef Block* block = &s.blocks[i >> 4]
    cdef float mass = sign * block.masses.lane[i & 15], weight = sign * block.weights.lane[i & 15]
    group.count += sign
    group.mass += mass
    group.weight += weight
    cdef float step = mass / group.mass
    if s.sphere:
        group.spread += mass * (<float>1 - step) * offset(s, i, slot, d).far
    lean(_, s, i, slot, step, weight - group.weight * step, d)
    s.moved |= only(slot)
    block.near |= only(slot)
    if sign > 0:
        block.slots.lane[i & 15] = slot
        block.homes |= only(slot)


cdef inline void reweigh(Lanes* _, Scene* s, Py_ssize_t i, float weight,
                         Py_ssize_t d) noexcept nogil:
    cdef float more = weight - s.blocks[i >> 4].weights.lane[i & 15]
    s.blocks[i >> 4].weights.lane[i & 15] = weight
    s.slots[slot_of(s, i)].weight += more
    lean(_, s, i, slot_of(s, i), 0, more, d)
