"""Greedy k-means++: draw a few rows by squared distance from the seeds so far, and keep the best.

The rows themselves sit in a lane tree, whose nodes sum their chances and bound their distances.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libcpp.vector cimport vector

from kfree._core.base.rows cimport Rows
from kfree._core.base.simd cimport (
    LANES, Avx2, Avx512, Baseline, Lanes, Line, borrow, filled, floats, isa, loaded, lowest_bit,
    vectorized
)
from kfree._core.base.team cimport Job, Team, chunks
from kfree._core.kmeans.frame cimport Frame, sketch
from kfree._core.kmeans.lanetree cimport (
    BLOCK, LaneTree, block_gaps2, boxes_pay, panel_gaps2, panels_within
)
from kfree._core.port.measure cimport distance

TRIALS = BLOCK  # for each seed: so many cost one pass over the rows

cdef float BLUR = 256  # within so many slacks, float32 distances are too coarse to draw by

cdef enum:
    TASK_NUMBERS = 1 << 14  # of the rows; a task takes a few microseconds
    SHARED_PANELS = 64      # trials that reach fewer are not worth sharing between threads


cdef struct Trial:
    int row
    float* point
    float blur2  # below this gap2, float64 measures


cdef struct Gain:  # what a trial would win in one task's panels
    double amount
    int count  # of the panels where it wins anything


@cython.final
cdef class Seeding(Job):
    """The choice of k seeds among the rows."""

    cdef Rows rows
    cdef Frame frame
    cdef Team team
    cdef LaneTree tree
    cdef bint pruned  # each trial visits only the panels that it may win, and not all visit all
    cdef int n_parts, part_panels
    cdef vector[Line] masses
    cdef vector[Line] gaps2    # for each node: to the nearest seed, or its children's largest
    cdef vector[Line] chances  # for each node: mass * gap2, or its children's totals
    cdef Trial trials[BLOCK]
    cdef vector[Gain] gains    # for each part and trial
    cdef vector[int] won       # for each trial and part, those panels
    cdef vector[float] points
    cdef vector[double] spare

    def __init__(self, Rows rows, Frame frame, int k, Team team):
        cdef int i
        cdef double heaviest = 0
        cdef bint pruned = boxes_pay(k, rows.d)
        self.rows, self.frame, self.pruned, self.team = rows, frame, pruned, team
        self.tree = LaneTree(rows, frame, pruned, team)
        self.part_panels = self.tree.root + 1 if pruned else chunks(TASK_NUMBERS // LANES, rows.d)
        self.n_parts = chunks(self.tree.n_panels, self.part_panels)
        self.masses.resize(self.tree.n_panels)
        self.gaps2.resize(self.tree.root + 1)
        self.chances.resize(self.tree.root + 1)
        for i in range(rows.n):
            heaviest = max(heaviest, rows.mass(i))
        for i in range(rows.n):
            floats(&self.masses[0])[i] = <float>(rows.mass(self.tree.numbers[i]) / heaviest)
            floats(&self.chances[0])[i] = floats(&self.masses[0])[i]
            floats(&self.gaps2[0])[i] = INFINITY
        for i in range(self.tree.root):
            report(<Baseline*>NULL, self, i)
        self.gains.resize(self.n_parts * BLOCK)
        self.won.resize(BLOCK * <size_t>self.n_parts * self.part_panels)
        self.points.resize(BLOCK * rows.d)
        self.spare.resize(2 * rows.d)

    def choose(self, const double[:, ::1] draws):
        """The row of a seed for each row of `draws`: TRIALS numbers from 0 to 1."""
        cdef int[::1] seeds = np.empty(len(draws), np.intc)
        cdef int seed, t, best, k = len(draws)
        with nogil:
            for seed in range(k):
                self.draw_trials(&draws[seed, 0])
                if not self.pruned:
                    self.team.run(self, self.n_parts)
                elif self.tree.n_panels * LANES // (seed + 1) >= SHARED_PANELS:
                    self.team.run(self, BLOCK)
                else:
                    for t in range(BLOCK):
                        self.run(t, 0)
                best = self.best_trial() if seed else 0
                seeds[seed] = self.trials[best].row
                vectorized(isa, adopt[Baseline], adopt[Avx2], adopt[Avx512],
                           borrow(<void*>self), best)
                self.team.fraction = <double>seed / k
                self.team.look_up()
        return np.asarray(seeds)

    cdef void draw_trials(self, const double* draws) noexcept nogil:
        cdef Trial* trial
        cdef int t
        for t in range(BLOCK):
            trial = &self.trials[t]
            trial.row = self.tree.numbers[self.draw(draws[t])]
            trial.point = &self.points[t * self.rows.d]
            trial.blur2 = (BLUR * sketch(<Baseline*>NULL, self.frame, self.rows, trial.row,
                                         trial.point, self.spare.data(), self.rows.d)) ** 2

    cdef int draw(self, double fraction) noexcept nogil:
        """The slot at that fraction of all the chances."""
        cdef int lane, chosen, node = self.tree.root
        cdef double left = fraction * loaded(<Baseline*>NULL, &self.chances[node]).total()
        cdef double chance
        while True:
            chosen = 0
            for lane in range(LANES):
                chance = self.chances[node].lane[lane]
                if chance > 0:
                    chosen = lane
                    if left < chance:
                        break
                    left -= chance
            if node < self.tree.n_panels:
                return node * LANES + chosen
            node = self.tree.links[node].children + chosen

    cdef int best_trial(self) noexcept nogil:
        cdef double amount, most = 0
        cdef int t, part, best = 0
        for t in range(BLOCK):
            amount = 0
            for part in range(self.n_parts):
                amount += self.gains[part * BLOCK + t].amount
            if amount > most:
                best, most = t, amount
        return best

    cdef inline int* won_by(self, int t, int part) noexcept nogil:
        return &self.won[(<size_t>t * self.n_parts + part) * self.part_panels]

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        if self.pruned:
            return vectorized(isa, try_one[Baseline], try_one[Avx2], try_one[Avx512],
                              borrow(<void*>self), task)
        return vectorized(isa, try_all[Baseline], try_all[Avx2], try_all[Avx512],
                          borrow(<void*>self), task)


cdef inline bint weigh(Lanes* _, Seeding self, int panel, Lanes gaps2, float blur2,
                       Lanes* gain) noexcept nogil:
    """Add what a trial at these distances would win. Returns whether that may be anything."""
    cdef Lanes before = loaded(_, &self.gaps2[panel])
    gain[0] = gain[0] + (before - before.min(gaps2)) * self.masses[panel]
    return gaps2.below(before.max(filled(_, blur2))) != 0


cdef inline int try_one(Lanes* _, Seeding self, int t) noexcept nogil:
    cdef Trial trial = self.trials[t]
    cdef int* won = self.won_by(t, 0)
    cdef Lanes gaps2, gain = filled(_, 0)
    cdef int i, count = 0
    for i in range(panels_within(_, self.tree, trial.point, trial.blur2, self.gaps2.data(), won,
                                 self.part_panels)):
        won[count] = won[i]
        gaps2 = panel_gaps2(_, self.tree.panel(won[i]), self.rows.d, trial.point)
        count += weigh(_, self, won[i], gaps2, trial.blur2, &gain)
    self.gains[t] = Gain(gain.total(), count)
    return 0


cdef inline int try_all(Lanes* _, Seeding self, int part) noexcept nogil:
    cdef const float* points[BLOCK]
    cdef Line gaps2[BLOCK]
    cdef Lanes gains[BLOCK]
    cdef int counts[BLOCK]
    cdef int t, panel, first = part * self.part_panels, d = self.rows.d
    for t in range(BLOCK):
        points[t], counts[t], gains[t] = self.trials[t].point, 0, filled(_, 0)
    for panel in range(first, min(first + self.part_panels, self.tree.n_panels)):
        block_gaps2(_, self.tree.panel(panel), 1, points, BLOCK, d, 0, d, False, gaps2)
        for t in range(BLOCK):
            self.won_by(t, part)[counts[t]] = panel
            counts[t] += weigh(_, self, panel, loaded(_, &gaps2[t]), self.trials[t].blur2,
                               &gains[t])
    for t in range(BLOCK):
        self.gains[part * BLOCK + t] = Gain(gains[t].total(), counts[t])
    return 0


cdef inline int adopt(Lanes* _, Seeding self, int t) noexcept nogil:
    """Make the trial a seed."""
    cdef int* changed = self.won_by(t, 0)
    cdef int part, i, panel, parent, children, count = 0
    cdef Lanes gaps2
    for part in range(self.n_parts):
        for i in range(self.gains[part * BLOCK + t].count):
            changed[count] = panel = self.won_by(t, part)[i]
            count += 1
            gaps2 = sharp_gaps2(_, self, panel, &self.trials[t]).min(loaded(_, &self.gaps2[panel]))
            gaps2.store(self.gaps2[panel].lane)
            (gaps2 * self.masses[panel]).store(self.chances[panel].lane)

    while count and changed[0] != self.tree.root:  # a level at a time; each list is ascending
        children, count = count, 0
        for i in range(children):
            parent = report(_, self, changed[i])
            if count == 0 or changed[count - 1] != parent:
                changed[count], count = parent, count + 1
    return 0


cdef inline Lanes sharp_gaps2(Lanes* _, Seeding self, int panel, Trial* trial) noexcept nogil:
    """From the trial to the panel's rows, by float64 where float32 is blurred."""
    cdef int lane, d = self.rows.d
    cdef Lanes gaps2 = panel_gaps2(_, self.tree.panel(panel), d, trial.point)
    cdef unsigned blurred = gaps2.below(filled(_, trial.blur2))
    if not blurred:
        return gaps2
    cdef const double* seed = self.rows.at(trial.row, &self.spare[0])
    cdef const double* point
    cdef double far
    cdef Line sharp
    gaps2.store(sharp.lane)
    while blurred:
        lane, blurred = lowest_bit(blurred), blurred & blurred - 1
        point = self.rows.at(self.tree.numbers[panel * LANES + lane], &self.spare[d])
        far = min(distance(point, seed, d) * self.frame.scale, self.frame.edge)
        sharp.lane[lane] = <float>(far * far)
    return loaded(_, &sharp)


cdef inline int report(Lanes* _, Seeding self, int node) noexcept nogil:
    """Sum the node up in its parent, and return that."""
    cdef int slot = self.tree.links[node].slot
    floats(&self.gaps2[0])[slot] = loaded(_, &self.gaps2[node]).most()
    floats(&self.chances[0])[slot] = loaded(_, &self.chances[node]).total()
    return slot // LANES
