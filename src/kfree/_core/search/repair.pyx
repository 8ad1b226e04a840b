"""The steps of a search that brings every point of a scene inside the radius.

`measure` raises the weight of each point outside (Lawson's iteration), which draws its group's
mean toward it; `sweep` then makes the single moves that pay. The constants were tuned together,
for the fewest groups per unit of work, on maps, point clouds, colours and embeddings.
"""

from libc.math cimport sqrtf
from libc.string cimport memset

from kfree._core.base.simd cimport (
    LANES, Avx2, Avx512, Baseline, Lanes, Line, isa, lowest_bit, vectorized
)
from kfree._core.search.scene cimport (
    TABLED, Block, Offset, Slot, SlotSet, offset, offsets, only, reweigh, shift, slot_of
)


cdef extern from * nogil:
    """
    // A weight outside grows by PUSH, and by PUSH_PER_POINT for each point of its group.
    constexpr float PUSH = 5, PUSH_PER_POINT = 0.045f;
    // A weight inside is multiplied by DECAY and by the point's squared distance.
    constexpr float DECAY = 0.99f;
    // A point also pays HINGE for each unit of its own squared distance beyond HINGE_FROM. Weights
    // alone would let it wander into a group that it breaks.
    constexpr float HINGE = 16, HINGE_FROM = 0.95f;
    // A move must gain this much, so that points do not shuttle for nothing.
    constexpr float HYSTERESIS = 0.35f;
    // A block keeps a slot in view while one of its points would lose less than this by moving.
    constexpr float IN_VIEW = 0.45f;
    // What a point outside adds to the excess, besides its distance: many are worse than one far.
    constexpr float EXCESS_PER_POINT = 0.12f;
    // The price of overload grows by this factor in each sweep that it lasts.
    constexpr float PRICE_GROWTH = 1.5f;
    // A point with this share of its group's mass stays: float32 cannot tell what would be left.
    constexpr float DOMINANT = 0.999f;
    constexpr float NEVER = 1e30f;
    """
    const float PUSH, PUSH_PER_POINT, DECAY, HINGE, HINGE_FROM, HYSTERESIS, IN_VIEW
    const float EXCESS_PER_POINT, PRICE_GROWTH, DOMINANT, NEVER

cdef enum:
    SWEEPS_PER_SURVEY = 8  # how often each block looks at every slot

cdef enum Step:
    EVICT
    MEASURE
    SURVEY
    SWEEP

ctypedef fused Numbers:
    float
    Baseline
    Avx2
    Avx512


cdef void evict(Scene* scene) noexcept nogil:
    """Close slot 0, and put each of its points where it costs least."""
    scene.open &= ~only(0)
    run(scene, EVICT)


cdef void reopen(Scene* s, int point) noexcept nogil:
    """Open slot 0 again around that point, and let all weights start afresh."""
    cdef int i, d = TABLED if s.tabled else s.d
    cdef Baseline* _ = NULL
    for i in range(s.n):
        if s.blocks[i >> 4].raised >> (i & 15) & 1:
            reweigh(_, s, i, 1, d)
    s.slots[0] = Slot(0, 0, 0, 0, s.slots[0].scale, s.slots[0].price)
    memset(s.pulls, 0, s.d * sizeof(float))
    if s.tabled:
        memset(s.alongs, 0, s.n_blocks * sizeof(Line))
    s.open |= only(0)
    shift(_, s, point, slot_of(s, point), -1, d)
    shift(_, s, point, 0, 1, d)
    run(s, SURVEY)


cdef Excess measure(Scene* scene) noexcept nogil:
    return run(scene, MEASURE)


cdef void sweep(Scene* scene, int number) noexcept nogil:
    run(scene, SWEEP if number % SWEEPS_PER_SURVEY else SURVEY)


cdef Excess run(Scene* scene, Step step) noexcept nogil:
    cdef Excess excess = Excess(0, 0, 0, -1)
    vectorized(isa, specialise[Baseline], specialise[Avx2], specialise[Avx512],
               scene, step, &excess)
    return excess


cdef inline int specialise(Lanes* _, Scene* s, Step step, Excess* excess) noexcept nogil:
    if s.tabled:
        return take(_, s, step, excess, TABLED)
    if s.d == 2:
        return take(_, s, step, excess, 2)
    if s.d == 3:
        return take(_, s, step, excess, 3)
    return take(_, s, step, excess, s.d)


cdef inline int take(Lanes* _, Scene* s, Step step, Excess* excess, Py_ssize_t d) noexcept nogil:
    cdef SlotSet moved = s.moved
    cdef Py_ssize_t block
    if step == EVICT or step == MEASURE:
        s.changed_before, s.changed, s.moved = s.changed, 0, 0
        measure_slots(s, excess)
    for block in range(s.n_blocks):
        if step != MEASURE:
            move_block(_, s, block, step, d)
        elif s.blocks[block].homes & moved or s.blocks[block].raised:
            measure_block(_, s, block, excess, d)
    if step == EVICT:
        s.moved = s.changed = s.open
    return 0


cdef inline void measure_slots(Scene* s, Excess* excess) noexcept nogil:
    cdef Slot* group
    cdef float limit2 = s.radius2, variance, length
    cdef int slot
    for slot in range(s.n_slots):
        group = &s.slots[slot]
        if s.sphere:  # Rule.limit, from the variance, which is 1 - |mean|^2
            variance = group.spread / group.mass
            length = sqrtf(abs(<float>1 - variance * s.unit2))
            variance /= <float>1 + length
            limit2 = s.radius2 * length + s.unit2 * variance * variance
        group.scale = <float>1 / limit2
        if group.mass > s.capacity * s.edge and s.open & only(slot):
            excess.count += 1
            excess.total += group.mass / s.capacity - <float>1 + EXCESS_PER_POINT
            group.price *= PRICE_GROWTH
            s.changed |= only(slot)


cdef inline void measure_block(Lanes* _, Scene* s, Py_ssize_t b, Excess* excess,
                               Py_ssize_t d) noexcept nogil:
    cdef Block* block = &s.blocks[b]
    cdef SlotSet homes = block.homes
    cdef Lanes slots, here, far, along, reach2, edge
    cdef Line reaches
    cdef int slot, lane
    cdef float weight, own
    slots.load(block.slots.lane)
    reach2.fill(0)
    while homes:
        slot, homes = lowest_bit(homes), homes & homes - 1
        offsets(s, b, slot, d, &far, &along)
        here.fill(slot)
        reach2 = reach2.where_equal(slots, here, far * s.slots[slot].scale)
    reach2.store(reaches.lane)

    edge.fill(s.edge)
    cdef unsigned lanes = edge.below(reach2) | block.raised
    block.raised = 0
    while lanes:
        lane, lanes = lowest_bit(lanes), lanes & lanes - 1
        own, weight = reaches.lane[lane], block.weights.lane[lane]
        if own > s.edge:
            excess.count += 1
            excess.total += own - <float>1 + EXCESS_PER_POINT
            if own > excess.worst:
                excess.worst, excess.worst_point = own, b * LANES + lane
            weight += PUSH + PUSH_PER_POINT * s.slots[<int>block.slots.lane[lane]].count
        else:
            weight = max(<float>1, weight * DECAY * own)
        block.raised |= (weight > 1) << lane
        reweigh(_, s, b * LANES + lane, weight, d)


cdef inline Numbers at_least(Numbers values, float floor) noexcept nogil:
    cdef Numbers floors
    if Numbers is float:
        return max(values, floor)
    else:
        floors.fill(floor)
        return values.max(floors)


cdef inline Numbers cost(const Scene* s, int slot, int sign, Numbers mass, Numbers weight,
                         Numbers far, Numbers along) noexcept nogil:
    """What joining the slot (sign 1) or leaving it (sign -1) adds to the objective."""
    cdef const Slot* group = &s.slots[slot]
    mass, weight = mass * <float>sign, weight * <float>sign
    cdef Numbers step = mass / (mass + group.mass)
    cdef Numbers far_after = (step - <float>1) * (step - <float>1) * far
    cdef Numbers total = step * (step * far * group.weight - along - along) + weight * far_after
    cdef Numbers own = far_after if sign > 0 else far
    total = total + at_least(own * group.scale - HINGE_FROM, 0) * (sign * HINGE)
    if s.capacity < NEVER:
        own = at_least(mass + group.mass, s.capacity) - max(group.mass, s.capacity)
        total = total + own * group.price
    return total


cdef inline float point_cost(const Scene* s, Py_ssize_t i, int slot, int sign,
                             Py_ssize_t d) noexcept nogil:
    cdef Offset u = offset(s, i, slot, d)
    cdef const Block* block = &s.blocks[i >> 4]
    return cost[float](s, slot, sign, block.masses.lane[i & 15], block.weights.lane[i & 15],
                       u.far, u.along)


cdef inline void move_block(Lanes* _, Scene* s, Py_ssize_t b, Step step,
                            Py_ssize_t d) noexcept nogil:
    """Find each point's best slot, sixteen at once; then move those that gain, one by one."""
    cdef Block* block = &s.blocks[b]
    cdef SlotSet others = s.open, homes = block.homes, changed = s.changed | s.changed_before
    if step == SWEEP:
        others = block.near if homes & changed else block.near & changed
    if not others or (step == EVICT and not homes & only(0)):
        return

    cdef Lanes slots, mass, weight, never, here, far, along, best, best_slot, joining, view
    cdef int slot
    slots.load(block.slots.lane)
    mass.load(block.masses.lane)
    weight.load(block.weights.lane)
    never.fill(NEVER)
    best.fill(-NEVER)  # what joining may cost at most: first the gain from leaving
    if step == EVICT:
        here.fill(0)
        best, homes = best.where_equal(slots, here, never), 0
    while homes:
        slot, homes = lowest_bit(homes), homes & homes - 1
        offsets(s, b, slot, d, &far, &along)
        here.fill(slot)
        joining = cost(s, slot, -1, mass, weight, far, along)
        best = best.where_equal(slots, here, joining * <float>-1 - HYSTERESIS)

    best_slot, view = slots, best + weight * IN_VIEW
    if step == SURVEY:
        block.near = 0
    while others:
        slot, others = lowest_bit(others), others & others - 1
        offsets(s, b, slot, d, &far, &along)
        here.fill(slot)
        joining = cost(s, slot, 1, mass, weight, far, along).where_equal(slots, here, never)
        best_slot, best = best_slot.where_below(joining, best, here), joining.min(best)
        if step == SURVEY:
            block.near |= <SlotSet>(joining.below(view) != 0) << slot

    cdef Line targets
    cdef unsigned movers = best_slot.below(slots) | slots.below(best_slot)
    best_slot.store(targets.lane)
    while movers:
        slot, movers = lowest_bit(movers), movers & movers - 1
        move_point(_, s, b * LANES + slot, <int>targets.lane[slot], d)
    block.homes &= s.open
    block.near &= s.open


cdef inline void move_point(Lanes* _, Scene* s, Py_ssize_t i, int to, Py_ssize_t d) noexcept nogil:
    cdef int home = slot_of(s, i)
    if s.open & only(home):
        if s.blocks[i >> 4].masses.lane[i & 15] > DOMINANT * s.slots[home].mass:
            return
        # Earlier points of the block may have taken the gain.
        if not point_cost(s, i, home, -1, d) + point_cost(s, i, to, 1, d) < -HYSTERESIS:
            return
        shift(_, s, i, home, -1, d)
    shift(_, s, i, to, 1, d)
