"""Makes full groups compact. None can take a row without giving one, so rows go round in rings."""

cimport cython
from libc.math cimport INFINITY
from libcpp.algorithm cimport sort
from libcpp.pair cimport pair
from libcpp.vector cimport vector

from kfree._core.base.panels cimport Frame, half_gaps2, seat_means, seat_rows, set_lengths
from kfree._core.base.simd cimport (
    LANES, Avx2, Avx512, Baseline, Lanes, Line, filled, floats, isa, loaded, vectorized
)
from kfree._core.base.team cimport chunks
from kfree._core.port.groups cimport Groups
from kfree._core.port.rule cimport Extent
from kfree._core.search.waves cimport Waves

cdef enum:
    SLOTS = 9    # a group and its nearest
    LONGEST = 3  # groups in a ring; pairs alone get stuck about 5% higher in the sum of squares
    MOST_ROUNDS = 20
    NEGLIGIBLE = 100  # a round that trades less than one row in so many is the last

cdef float TOLL = 1e-5  # on each move, or rounding would send rows round for ever

ctypedef pair[double, int] Offer  # what a member loses by going to another group, and its position


def trade(Groups groups, const int[:, ::1] lists):
    Trader(groups, lists, SLOTS - 1).settle(MOST_ROUNDS, groups.rows.n // NEGLIGIBLE)


cdef struct Market:  # one visit's knowledge
    const int* ids
    int count
    double scale, mass_scale    # bring the widest group's reach, and the heaviest's mass, to 1
    vector[Line] panels         # the means, and some members
    vector[Line] losses[SLOTS]  # for each member of a group, by going to each of the others
    double least[SLOTS][SLOTS]


@cython.final
cdef class Trader(Waves):
    cdef int visit(self, const int* ids, int count, int worker) except -1 nogil:
        """Trade around the best ring that starts with a gain for a member of the first group."""
        cdef Market market
        cdef int ring[LONGEST]
        cdef int b, c, length = 0
        cdef double total, best = 0
        open_market(self.groups, &market, ids, count)
        ring[0] = 0
        for b in range(1, count):
            if self.least_loss(&market, 0, b) >= 0:
                continue
            for c in range(count):  # with c = 0, a ring of two
                if c != b:
                    total = (self.least_loss(&market, 0, b) + self.least_loss(&market, b, c)
                             + (self.least_loss(&market, c, 0) if c else 0))
                    if total < best:
                        best, ring[1], ring[2], length = total, b, c, 3 if c else 2
        if length:
            self.trade_around(&market, ring, length, best)
        return self.groups.team.poll(worker, <Py_ssize_t>self.groups.size(ids[0]) * count * count)

    cdef double least_loss(self, Market* market, int a, int b) except? -1 nogil:
        if market.losses[a].empty():
            market.losses[a].resize(market.count * chunks(self.groups.size(market.ids[a]), LANES))
            vectorized(isa, appraise[Baseline], appraise[Avx2], appraise[Avx512],
                       <void*>self.groups, market, a)
        return market.least[a][b]

    cdef int trade_around(self, Market* market, const int* ring, int length,
                          double best) except -1 nogil:
        """Pass on as many rows as gain in all; half as many, while that breaks a group."""
        cdef vector[Offer] offers[LONGEST]
        cdef const float* losses
        cdef double total
        cdef int step, a, b, i, count = 0, most = self.groups.rows.n
        for step in range(length):
            a, b = ring[step], ring[(step + 1) % length]
            losses = losses_of(market, a, b)
            for i in range(self.groups.size(market.ids[a])):
                if losses[i] <= market.least[a][b] - best:  # or the others cannot make up for it
                    offers[step].push_back(Offer(losses[i], i))
            sort(offers[step].begin(), offers[step].end())
            most = min(most, <int>offers[step].size())
        while count < most:
            total = 0
            for step in range(length):
                total += offers[step][count].first
            if total >= 0:
                break
            count += 1
        while count and not self.pass_on(market.ids, ring, length, offers, count):
            count //= 2
        return 0

    cdef int pass_on(self, const int* ids, const int* ring, int length, vector[Offer]* offers,
                     int count) except -1 nogil:
        cdef vector[int] members[LONGEST]
        cdef Extent extents[LONGEST]
        cdef int step, before, i, d = self.groups.d
        cdef vector[double] means = vector[double](length * d)
        cdef const int* giver
        for step in range(length):
            before = (step + length - 1) % length
            giver = self.groups.all[ids[ring[before]]].members.data()
            members[step].assign(self.groups.all[ids[ring[step]]].members.begin(),
                                 self.groups.all[ids[ring[step]]].members.end())
            for i in range(count):
                members[step][offers[step][i].second] = giver[offers[before][i].second]
            if not self.groups.rule.fits(members[step].data(), members[step].size(),
                                         &means[step * d], &extents[step]):
                return False
        for step in range(length):
            self.groups.replace(ids[ring[step]], members[step], &means[step * d], extents[step])
            self.changes[ids[ring[step]]] += count
        return True


cdef int open_market(Groups groups, Market* market, const int* ids, int count) except -1 nogil:
    cdef double width = 1e-300, mass = 0
    cdef int a
    for a in range(count):
        width, mass = max(width, groups.all[ids[a]].reach), max(mass, groups.all[ids[a]].mass)
    market.ids, market.count, market.scale, market.mass_scale = ids, count, 1 / width, 1 / mass
    market.panels.resize(2 * (groups.d + 1))
    return 0


cdef inline float* losses_of(Market* market, int a, int b) noexcept nogil:
    return floats(&market.losses[a][b * (market.losses[a].size() // market.count)])


cdef inline int appraise(Lanes* _, void* groups, Market* market, int a) noexcept nogil:
    """Find the losses of a's members, and the least of them, for every other group."""
    cdef vector[int]* members = &(<Groups>groups).all[market.ids[a]].members
    cdef Py_ssize_t b, i, block, size = members.size(), d = (<Groups>groups).d
    cdef Frame frame = Frame((<Groups>groups).mean(market.ids[a]), market.scale)
    cdef Line* means = market.panels.data()
    cdef Line* some = means + d + 1
    cdef Line gaps[LANES]
    cdef Line least[SLOTS]
    cdef Line masses
    cdef Lanes losses
    seat_means(_, (<Groups>groups).mean(0), market.ids, market.count, False, frame, means, d)
    for b in range(market.count):
        filled(_, INFINITY).store(least[b].lane)
    for block in range(chunks(size, LANES)):
        seat_rows((<Groups>groups).rows, &members[0][block * LANES], size - block * LANES, frame,
                  some, d)
        set_lengths(_, some, d)
        half_gaps2(_, means, some, d, gaps)
        for i in range(LANES):
            masses.lane[i] = market.mass_scale * (<Groups>groups).rows.mass(
                members[0][min(block * LANES + i, size - 1)])
        for b in range(market.count):
            losses = (loaded(_, &gaps[b]) - some[d] + TOLL) * masses
            losses.store(losses_of(market, a, b) + block * LANES)
            losses.min(loaded(_, &least[b])).store(least[b].lane)
    for b in range(market.count):
        market.least[a][b] = loaded(_, &least[b]).least()
    return 0
