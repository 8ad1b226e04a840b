"""Makes full groups compact. None can take a row without giving one, so rows go round in rings."""

cimport cython
from libc.math cimport INFINITY
from libcpp.algorithm cimport sort
from libcpp.pair cimport pair
from libcpp.vector cimport vector

from kfree._core.base.rows cimport DOUBT
from kfree._core.port.groups cimport Groups
from kfree._core.port.rule cimport Extent
from kfree._core.search.waves cimport Waves

cdef enum:
    SLOTS = 9    # a group and its nearest
    LONGEST = 3  # groups in a ring; pairs alone get stuck about 5% higher in the sum of squares
    MOST_ROUNDS = 20
    NEGLIGIBLE = 100  # a round that trades less than one row in so many is the last

ctypedef pair[double, int] Offer  # what a member loses by going to another group, and its position


def trade(Groups groups, const int[:, ::1] lists):
    Trader(groups, lists, SLOTS - 1).settle(MOST_ROUNDS, groups.rows.n // NEGLIGIBLE)


cdef struct Market:  # one visit's knowledge
    const int* ids
    vector[double] losses[SLOTS][SLOTS]  # for each member of a group, by going to another
    double least[SLOTS][SLOTS]


@cython.final
cdef class Trader(Waves):
    cdef int visit(self, const int* ids, int count, int worker) except -1 nogil:
        """Trade around the best ring that starts with a gain for a member of the first group."""
        cdef Market market
        cdef int ring[LONGEST]
        cdef int b, c, length = 0
        cdef double total, best = 0
        market.ids, ring[0] = ids, 0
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
            self.trade_around(&market, ring, length)
        return self.groups.team.poll(worker, <Py_ssize_t>self.groups.size(ids[0]) * count * count)

    cdef double least_loss(self, Market* market, int a, int b) except? -1 nogil:
        cdef vector[int]* members = &self.groups.all[market.ids[a]].members
        cdef vector[double]* losses = &market.losses[a][b]
        cdef vector[double]* own = &market.losses[a][a]  # holds squared distances instead
        cdef double least = INFINITY
        cdef size_t i
        if losses.empty():
            if own.empty():
                self.measure(members, market.ids[a], own)
            self.measure(members, market.ids[b], losses)
            for i in range(members.size()):
                losses[0][i] -= own[0][i] * (1 - DOUBT)  # or rounding sends rows round for ever
                losses[0][i] *= self.groups.rows.mass(members[0][i])
                least = min(least, losses[0][i])
            market.least[a][b] = least
        return market.least[a][b]

    cdef int measure(self, vector[int]* members, int g, vector[double]* out) except -1 nogil:
        out.resize(members.size())
        self.groups.rows.gaps2(members.data(), members.size(), self.groups.mean(g), out.data())
        return 0

    cdef int trade_around(self, Market* market, const int* ring, int length) except -1 nogil:
        """Pass on as many rows as gain in all; half as many, while that breaks a group."""
        cdef vector[Offer] offers[LONGEST]
        cdef vector[double]* losses
        cdef double total, best = 0
        cdef int step, i, count = 0, most = self.groups.rows.n
        for step in range(length):
            best += market.least[ring[step]][ring[(step + 1) % length]]
        for step in range(length):
            losses = &market.losses[ring[step]][ring[(step + 1) % length]]
            total = market.least[ring[step]][ring[(step + 1) % length]] - best
            for i in range(<int>losses.size()):
                if losses[0][i] <= total:  # or else even the best of the others cannot make up
                    offers[step].push_back(Offer(losses[0][i], i))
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
