"""Copies groups into a scene for the search, and copies a valid outcome back."""

cimport cython
from libc.float cimport FLT_MAX
from libc.math cimport frexp, ldexp, sqrt
from libc.string cimport memset

from kfree._core.base.panels cimport Frame, half_gaps2, seat_rows, set_lengths, transpose
from kfree._core.base.rows cimport UNDERFLOW, gap2, length2
from kfree._core.base.simd cimport LANES, Avx2, Avx512, Baseline, Lanes, filled, isa, vectorized
from kfree._core.base.team cimport chunks
from kfree._core.port.rule cimport Extent
from kfree._core.search.scene cimport MOST_SLOTS, TABLED, Slot, SlotSet, only, shift, slot_of

cdef enum:
    # Tables pay from so many dimensions, while there are few enough points for each dimension.
    TABLED_FROM = 32
    TABLED_POINTS_PER_DIMENSION = 4
    MOST_TABLED_POINTS = 1536

cdef double LIGHTEST = 1e-18  # of the heaviest group's mass; float32 must hold products of two
cdef double WIDEST = 1e9      # radius, in units; likewise
cdef double SPECK = 1e-3      # of the heaviest group's mass; a lighter one is priced as this
cdef double FLAT = 1e-4       # under a shorter chord, the sphere's curve is below float32 precision
cdef float TIE = 1.000002     # lets ties count as inside; `commit` has the last word

ctypedef fused Item:
    Line
    Block
    float
    double


@cython.final
cdef class Window:
    def __init__(self, Groups groups):
        self.groups = groups
        self.new_members.resize(MOST_SLOTS)

    cdef int load(self, const int* ids, int count) except -1 nogil:
        cdef Scene* s = &self.scene
        cdef int g, d = self.groups.d
        self.ids.assign(<int*>ids, <int*>ids + count)
        self.rows.clear()
        for g in self.ids:
            self.rows.insert(self.rows.end(), self.groups.all[g].members.begin(),
                             self.groups.all[g].members.end())
        choose_units(self)

        s.d, s.n, s.n_slots = d, self.rows.size(), count
        s.n_blocks = chunks(s.n, LANES)
        s.sphere, s.unit2 = self.groups.rule.sphere and self.unit > FLAT, self.unit * self.unit
        s.radius2 = min(max(self.groups.rule.radius / self.unit, 1 / WIDEST), WIDEST) ** 2
        s.capacity, s.edge = min(self.groups.rule.capacity * self.mass_unit, FLT_MAX / 2), TIE
        s.tabled = d >= TABLED_FROM and s.n <= min(<int>MOST_TABLED_POINTS,
                                                   TABLED_POINTS_PER_DIMENSION * d)
        s.open = s.moved = s.changed = ~(<SlotSet>0) >> (MOST_SLOTS - count)
        make_room(self)
        vectorized(isa, fill[Baseline], fill[Avx2], fill[Avx512], <void*>self)
        return 0

    cdef int commit(self) except -1 nogil:
        """Adopt the scene's groups, if they all fit in float64."""
        cdef Extent extents[MOST_SLOTS]
        cdef vector[int]* members
        cdef int slot, i, d = self.groups.d
        for slot in range(self.scene.n_slots):
            self.new_members[slot].clear()
        for i in range(self.scene.n):
            self.new_members[slot_of(&self.scene, i)].push_back(self.rows[i])

        cdef SlotSet changed = 0
        for slot in range(self.scene.n_slots):
            members = &self.new_members[slot]
            if members[0] != self.groups.all[self.ids[slot]].members:
                changed |= only(slot)
                if not (members.empty() or self.groups.rule.fits(
                        members.data(), members.size(), &self.new_means[slot * d], &extents[slot])):
                    return False
        for slot in range(self.scene.n_slots):
            if self.new_members[slot].empty():
                self.groups.remove(self.ids[slot])
            elif changed & only(slot):
                self.groups.replace(self.ids[slot], self.new_members[slot],
                                    &self.new_means[slot * d], extents[slot])
        return True


cdef void choose_units(Window self) noexcept nogil:
    """Lengths count in radii and masses in heaviest groups, so that float32 can hold them."""
    cdef const double* origin = self.groups.mean(self.ids[0])
    cdef double heaviest = 0, extent = 0
    cdef int g, exponent
    for g in self.ids:
        heaviest = max(heaviest, self.groups.all[g].mass)
        if self.groups.rule.limited:  # groups may then be far smaller than the radius
            extent = max(extent, self.groups.all[g].reach
                         + sqrt(gap2(origin, self.groups.mean(g), self.groups.d)) / 2)
    self.unit = extent if 0 < extent < self.groups.rule.radius else self.groups.rule.radius
    if not UNDERFLOW < self.unit < 1 / UNDERFLOW:
        self.unit = 1
    frexp(heaviest, &exponent)
    self.mass_unit = ldexp(1, -exponent)


cdef int make_room(Window self) except -1 nogil:
    cdef Scene* s = &self.scene
    cdef size_t table = s.n_slots * s.n_blocks
    s.blocks = at_least(self.blocks, s.n_blocks)
    s.points = at_least(self.points, <size_t>s.n_blocks * (s.d + 1))
    s.means = at_least(self.vectors, 2 * s.n_slots * s.d)
    s.pulls = s.means + s.n_slots * s.d
    at_least(self.new_means, s.n_slots * s.d)
    memset(s.pulls, 0, s.n_slots * s.d * sizeof(float))
    if s.tabled:
        s.fars = at_least(self.tables, 2 * table + s.n_blocks * LANES * s.n_blocks)
        s.alongs, s.half_gaps = s.fars + table, s.fars + 2 * table
        memset(s.fars, 0, 2 * table * sizeof(Line))
    return 0


cdef inline Item* at_least(vector[Item]& items, size_t count) except NULL nogil:
    """Room with any content. The old room goes first, so that the two are never held at once."""
    if items.size() < count:
        vector[Item]().swap(items)
        items.resize(count)
    return items.data()


cdef inline int fill(Lanes* _, void* window) noexcept nogil:
    cdef Scene* s = &(<Window>window).scene
    if s.d == 2:
        fill_blocks(_, <Window>window, 2)
    elif s.d == 3:
        fill_blocks(_, <Window>window, 3)
    else:
        fill_blocks(_, <Window>window, s.d)
    if s.tabled:
        fill_tables(_, s)
    return 0


cdef inline void fill_blocks(Lanes* _, Window self, Py_ssize_t d) noexcept nogil:
    cdef Scene* s = &self.scene
    cdef Frame frame = Frame(self.groups.mean(self.ids[0]), 1 / self.unit)
    cdef Py_ssize_t b, start = 0
    cdef int slot
    for b in range(s.n_blocks):
        seat_rows(self.groups.rows, &self.rows[b * LANES], s.n - b * LANES, frame,
                  &s.points[b * (d + 1)], d)
        s.blocks[b].homes = s.blocks[b].raised = 0
        filled(_, 1).store(s.blocks[b].weights.lane)
    # Lanes without a point are in no slot, so that they never move.
    filled(_, 1).store(s.blocks[s.n_blocks - 1].masses.lane)
    filled(_, -1).store(s.blocks[s.n_blocks - 1].slots.lane)
    for slot in range(s.n_slots):
        start = fill_slot(self, slot, start, frame, d)


cdef inline Py_ssize_t fill_slot(Window self, int slot, Py_ssize_t start, Frame frame,
                                 Py_ssize_t d) noexcept nogil:
    cdef Scene* s = &self.scene
    cdef int g = self.ids[slot], count = self.groups.size(g)
    cdef const double* mean = self.groups.mean(g)
    cdef double spread = 0, total = 0
    cdef Py_ssize_t i, j
    cdef float mass
    for i in range(start, start + count):
        mass = max(self.groups.rows.mass(self.rows[i]) * self.mass_unit, LIGHTEST)
        total += mass
        s.blocks[i >> 4].masses.lane[i & 15], s.blocks[i >> 4].slots.lane[i & 15] = mass, slot
    for i in range(start >> 4, (start + count + LANES - 1) >> 4):
        s.blocks[i].homes |= only(slot)

    cdef float price = count / max(total, SPECK)  # one point too many starts at a cost near 1
    if s.tabled:  # `fill_tables` brings the points in one by one
        s.slots[slot] = Slot(0, 0, 0, 0, 0, price)
        return start + count

    cdef float* own = &s.means[slot * d]
    for j in range(d):
        own[j] = (mean[j] - frame.origin[j]) * frame.scale
    if self.groups.rows.masses:  # with equal masses the pull starts at 0
        for i in range(start, start + count):
            for j in range(d):
                s.pulls[slot * d + j] += s.points[(i >> 4) * (d + 1) + j].lane[i & 15] - own[j]
    if s.sphere:
        spread = (1 - length2(mean, d)) * frame.scale * frame.scale * total
    s.slots[slot] = Slot(count, total, count, spread, 0, price)
    return start + count


cdef inline void fill_tables(Lanes* _, Scene* s) noexcept nogil:
    cdef Py_ssize_t b, c, i, n_blocks = s.n_blocks
    cdef Line tile[LANES]
    cdef Line* panel
    for b in range(n_blocks):
        panel = &s.points[b * (s.d + 1)]
        set_lengths(_, panel, s.d)
        for c in range(b + 1):
            half_gaps2(_, panel, &s.points[c * (s.d + 1)], s.d, tile)
            for i in range(LANES):
                s.half_gaps[(b * LANES + i) * n_blocks + c] = tile[i]
            transpose(tile)
            for i in range(LANES):
                s.half_gaps[(c * LANES + i) * n_blocks + b] = tile[i]
    for i in range(s.n):
        shift(_, s, i, slot_of(s, i), 1, TABLED)
