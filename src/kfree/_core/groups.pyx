"""A partition of the rows, and quick tests of whether a group can take in more."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.string cimport memcpy

from kfree._core.rows cimport gap2
from kfree._core.team cimport Job, chunks

cdef enum:
    GROUPS_PER_TASK = 64
    RIM_FROM = 200      # members; scanning a smaller group is cheaper than keeping its rim
    EXACT_UP_TO = 4096  # members; `cluster` refuses a larger union that is within rounding

cdef double RIM_WIDTH = 4  # in radii / sqrt(members), which balances scans against rebuilds


@cython.final
cdef class Groups:
    """Group g holds members[starts[g]:starts[g + 1]]. Both are in the original's order,
    unless the groups are listed `backward`.
    """

    def __init__(self, Rule rule, const int[::1] members, const int[::1] starts, Team team,
                 bint backward=False):
        self.backward = backward
        self.rule, self.rows, self.team, self.d = rule, rule.rows, team, rule.rows.d
        self.all.resize(len(starts) - 1)
        self.means.resize(self.all.size() * self.d)
        self.joint_mean.resize(self.d)
        self.spare.resize(self.d)
        cdef Filling job = Filling()
        job.groups, job.members, job.starts = self, members, starts
        with nogil:
            team.run(job, chunks(self.count(), GROUPS_PER_TASK))

    def listed(self):
        """The groups that remain, in the original's order, as the constructor takes them."""
        cdef int[::1] members = np.empty(self.rows.n, np.intc)
        cdef int[::1] starts = np.zeros(self.count() + 1, np.intc)
        cdef int place, i, g, k = 0
        with nogil:
            for place in range(self.count()):
                g = self.at(place)
                for i in range(self.size(g)):
                    members[starts[k] + i] = self.all[g].members[self.size(g) - 1 - i]
                if self.size(g):
                    starts[k + 1] = starts[k] + self.size(g)
                    k += 1
        return np.asarray(members[:starts[k]]), np.asarray(starts[:k + 1])

    def __len__(self):
        return self.count()

    def sizes(self):
        cdef int[::1] sizes = np.empty(self.count(), np.intc)
        cdef int g
        for g in range(self.count()):
            sizes[g] = self.size(g)
        return np.asarray(sizes)

    def current_means(self):
        """Number the groups anew, with no gaps, and view their means until the next change."""
        self.compact()
        return np.asarray(<double[:self.count(), :self.d]>self.mean(0))

    def labels(self):
        """The group of each row, numbered from 0 with no gaps."""
        cdef int[::1] labels = np.empty(self.rows.n, np.intc)
        cdef int g, row
        with nogil:
            self.compact()
            for g in range(self.count()):
                for row in self.all[g].members:
                    labels[row] = g
        return np.asarray(labels)

    cdef int fit_together(self, int g, int h) except -1 nogil:
        cdef Group* other = &self.all[h]
        cdef Bounds bounds
        if not join(self, g, self.mean(h), other.mass, other.members.size(), &bounds):
            return False
        self.joint_reach = reach_of(self, h, bounds)
        return settle(self, g, other.members.data(), other.members.size(), other.mass, bounds)

    cdef int absorb(self, int g, int h) except -1 nogil:
        """Follows a `fit_together(g, h)` that held."""
        cdef Group* other = &self.all[h]
        self.all[g].members.insert(self.all[g].members.end(), other.members.rbegin(),
                                   other.members.rend())
        become_joint(self, g, other.mass)
        self.remove(h)
        return 0

    cdef int has_room(self, int g, int row) except -1 nogil:
        cdef const double* point = self.rows.at(row, self.spare.data())
        cdef Bounds bounds
        if not join(self, g, point, self.rows.mass(row), 1, &bounds):
            return False
        self.joint_reach = sqrt(gap2(point, self.joint_mean.data(), self.d))
        return settle(self, g, &row, 1, self.rows.mass(row), bounds)

    cdef int admit(self, int g, int row) except -1 nogil:
        """Follows a `has_room(g, row)` that held. `undo` takes it back, until `keep`."""
        self.history.push_back(Snapshot(g, self.size(g), self.all[g].mass, self.all[g].reach))
        self.past_means.insert(self.past_means.end(), self.mean(g), self.mean(g) + self.d)
        self.all[g].members.push_back(row)
        become_joint(self, g, self.rows.mass(row))
        return 0

    cdef void undo(self) noexcept nogil:
        cdef Snapshot past
        cdef size_t step
        for step in reversed(range(self.history.size())):
            past = self.history[step]
            self.all[past.group].members.pop_back()
            self.all[past.group].mass, self.all[past.group].reach = past.mass, past.reach
            memcpy(self.mean(past.group), &self.past_means[step * self.d], self.d * sizeof(double))
            if self.rims.count(past.group) and self.rims[past.group].known > past.count:
                self.rims.erase(past.group)
        self.keep()

    cdef void keep(self) noexcept nogil:
        self.history.clear()
        self.past_means.clear()

    cdef int replace(self, int g, vector[int]& members, const double* mean,
                     Extent extent) except -1 nogil:
        self.all[g].members.assign(members.begin(), members.end())
        self.update(g, mean, extent)
        return 0

    cdef void update(self, int g, const double* mean, Extent extent) noexcept nogil:
        self.all[g].mass, self.all[g].reach = extent.mass, extent.reach
        memcpy(self.mean(g), mean, self.d * sizeof(double))

    cdef void remove(self, int g) noexcept nogil:
        cdef vector[int] nothing
        self.all[g].members.swap(nothing)

    cdef void compact(self) noexcept nogil:
        """Number the remaining groups anew."""
        cdef int g, k = 0
        for g in range(self.count()):
            if self.size(g):
                if k < g:
                    self.all[k].members.swap(self.all[g].members)
                    self.all[k].mass, self.all[k].reach = self.all[g].mass, self.all[g].reach
                    memcpy(self.mean(k), self.mean(g), self.d * sizeof(double))
                k += 1
        while self.count() > k:
            self.all.pop_back()
        self.rims.clear()


@cython.final
cdef class Filling(Job):
    cdef Groups groups
    cdef const int[::1] members, starts

    cdef int run(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef int g, i, count
        cdef const int* members
        cdef Group* group
        cdef Extent extent
        for g in range(task * GROUPS_PER_TASK,
                       min(self.groups.count(), (task + 1) * GROUPS_PER_TASK)):
            members, count = &self.members[self.starts[g]], self.starts[g + 1] - self.starts[g]
            extent = self.groups.rule.measure(members, count, self.groups.mean(g))
            group = &self.groups.all[g]
            group.mass, group.reach = extent.mass, extent.reach
            group.members.resize(count)
            for i in range(count):
                group.members[i] = members[count - 1 - i]
        return 0


cdef inline bint join(Groups self, int g, const double* mean, double mass, size_t count,
                      Bounds* bounds) noexcept nogil:
    """Find the mean of g with newcomers, and its bounds. False if they surely do not fit."""
    cdef double total = self.all[g].mass + mass
    cdef double share = mass / total, own_share = self.all[g].mass / total
    cdef const double* own = self.mean(g)
    cdef double* joint = self.joint_mean.data()
    cdef int j
    count += self.size(g)
    if total > self.rule.load_bounds(count).outer:
        return False
    for j in range(self.d):
        joint[j] = own[j] * own_share + mean[j] * share
    bounds[0] = self.rule.bounds(joint, count)
    # Each side has a member at least as far from the joint mean as that side's own mean is.
    return gap2(own if share > 0.5 else mean, joint, self.d) <= bounds.outer * bounds.outer


cdef int settle(Groups self, int g, const int* newcomers, size_t count, double mass,
                Bounds bounds) except -1 nogil:
    """Finish a test, once `joint_reach` holds for the newcomers."""
    if self.joint_reach <= bounds.outer:
        self.joint_reach = max(self.joint_reach, reach_of(self, g, bounds))
    if self.joint_reach > bounds.outer:
        return False
    cdef size_t total = count + self.size(g)
    if self.joint_reach <= bounds.inner:
        if self.all[g].mass + mass <= self.rule.load_bounds(total).inner:
            return True
    if total > EXACT_UP_TO and not self.rule.faithful:
        return False

    cdef vector[int] both  # as the original would visit them
    both.assign(<int*>newcomers, <int*>newcomers + count)
    both.insert(both.end(), self.all[g].members.rbegin(), self.all[g].members.rend())
    return self.rule.fits_exactly(both.data(), total)


cdef inline void become_joint(Groups self, int g, double added_mass) noexcept nogil:
    memcpy(self.mean(g), self.joint_mean.data(), self.d * sizeof(double))
    self.all[g].mass += added_mass
    self.all[g].reach = self.joint_reach


cdef double reach_of(Groups self, int g, Bounds bounds) except -1 nogil:
    """How far g's members are from the joint mean, no more precisely than the bounds need."""
    cdef Group* group = &self.all[g]
    cdef double reach = group.reach + sqrt(gap2(self.mean(g), self.joint_mean.data(), self.d))
    if reach <= bounds.inner:
        return reach
    if group.members.size() < RIM_FROM:
        return scan(self, group.members.data(), group.members.size(), bounds)

    # A large group at its limit would otherwise be scanned whole for every newcomer.
    cdef Rim* rim = &self.rims[g]
    cdef size_t later = group.members.size() - rim.known
    cdef double inner_reach
    if rim.known and later <= RIM_WIDTH * sqrt(rim.known):
        reach = max(scan(self, rim.members.data(), rim.members.size(), bounds),
                    scan(self, group.members.data() + rim.known, later, bounds))
        inner_reach = rim.inner_reach + sqrt(gap2(&rim.anchor[0], &self.joint_mean[0], self.d))
        if reach > bounds.outer or inner_reach <= bounds.inner:
            return max(reach, inner_reach)
    reach = scan(self, group.members.data(), group.members.size(), bounds)
    if reach <= bounds.outer or later > RIM_WIDTH * sqrt(rim.known):
        find_rim(self, g, rim, bounds.inner)
    return reach


cdef double scan(Groups self, const int* members, size_t count, Bounds bounds) except -1 nogil:
    self.team.poll(0, count * self.d)
    cdef double enough = bounds.outer
    cdef double far2 = self.rows.farthest(members, count, &self.joint_mean[0], enough * enough).gap2
    return INFINITY if far2 > enough * enough else sqrt(max(far2, 0.0))  # it stopped early


cdef int find_rim(Groups self, int g, Rim* rim, double limit) except -1 nogil:
    cdef int row
    rim.known = self.size(g)
    rim.inner_reach = max(0.0, limit * (1 - RIM_WIDTH / sqrt(rim.known)))
    rim.anchor.assign(self.mean(g), self.mean(g) + self.d)
    rim.members.clear()
    for row in self.all[g].members:
        if self.rows.gap2(row, self.mean(g)) > rim.inner_reach * rim.inner_reach:
            rim.members.push_back(row)
    return 0
