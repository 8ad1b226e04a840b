"""Tests whether a group can take in more, mostly by bounds, and makes or takes back the change."""

cimport cython
from libc.math cimport INFINITY, sqrt

from kfree._core.base.rows cimport gap2
from kfree._core.port.groups cimport Group, Rim
from kfree._core.port.rule cimport Bounds

cdef enum:
    RIM_FROM = 200      # members; scanning a smaller group is cheaper than keeping its rim
    EXACT_UP_TO = 4096  # members; `cluster` refuses a larger union that is within rounding

cdef double RIM_WIDTH = 4  # in radii / sqrt(members), which balances scans against rebuilds


@cython.final
cdef class Trial:
    """One thread's work on the groups."""

    def __init__(self, Groups groups, int worker=0):
        self.groups, self.rule, self.rows = groups, groups.rule, groups.rows
        self.d, self.worker = groups.d, worker
        self.joint_mean.resize(self.d)
        self.spare.resize(self.d)

    cdef int fit_together(self, int g, int h) except -1 nogil:
        cdef Group* other = &self.groups.all[h]
        cdef Bounds bounds
        if not join(self, g, self.groups.mean(h), other.mass, other.members.size(), &bounds):
            return False
        self.joint_reach = reach_of(self, h, bounds)
        return settle(self, g, other.members.data(), other.members.size(), other.mass, bounds)

    cdef int absorb(self, int g, int h) except -1 nogil:
        """Follows a `fit_together(g, h)` that held."""
        cdef Group* other = &self.groups.all[h]
        cdef vector[int]* members = &self.groups.all[g].members
        members.insert(members.end(), other.members.rbegin(), other.members.rend())
        become_joint(self, g, other.mass)
        self.groups.remove(h)
        return 0

    cdef int has_room(self, int g, int row) except -1 nogil:
        cdef const double* point = self.rows.at(row, self.spare.data())
        cdef Bounds bounds
        if not join(self, g, point, self.rows.mass(row), 1, &bounds):
            return False
        self.joint_reach = sqrt(gap2(point, self.joint_mean.data(), self.d))
        return settle(self, g, &row, 1, self.rows.mass(row), bounds)

    cdef int admit(self, int g, int row) except -1 nogil:
        """Follows a `has_room(g, row)` that held. `undo` takes it back, until `forget`."""
        cdef Group* group = &self.groups.all[g]
        cdef double* mean = self.groups.mean(g)
        cdef size_t count = group.members.size()
        self.history.push_back(Snapshot(g, count, Extent(group.mass, group.reach, -1)))
        self.past_means.insert(self.past_means.end(), mean, mean + self.d)
        group.members.push_back(row)
        become_joint(self, g, self.rows.mass(row))
        return 0

    cdef void undo(self) noexcept nogil:
        """The history stays, as a record of the attempt."""
        cdef Snapshot past
        cdef Group* group
        cdef size_t step
        for step in reversed(range(self.history.size())):
            past = self.history[step]
            group = &self.groups.all[past.group]
            group.members.pop_back()
            self.groups.update(past.group, &self.past_means[step * self.d], past.extent)
            if group.rim and group.rim.get().known > past.count:
                group.rim.reset()

    cdef void forget(self) noexcept nogil:
        self.history.clear()
        self.past_means.clear()


cdef inline bint join(Trial self, int g, const double* mean, double mass, size_t count,
                      Bounds* bounds) noexcept nogil:
    """Find the mean of g with newcomers, and its bounds. False if they surely do not fit."""
    cdef double total = self.groups.all[g].mass + mass
    cdef double share = mass / total, own_share = self.groups.all[g].mass / total
    cdef const double* own = self.groups.mean(g)
    cdef double* joint = self.joint_mean.data()
    cdef int j
    count += self.groups.size(g)
    if total > self.rule.load_bounds(count).outer:
        return False
    for j in range(self.d):
        joint[j] = own[j] * own_share + mean[j] * share
    bounds[0] = self.rule.bounds(joint, count)
    # Each side has a member at least as far from the joint mean as that side's own mean is.
    return gap2(own if share > 0.5 else mean, joint, self.d) <= bounds.outer * bounds.outer


cdef int settle(Trial self, int g, const int* newcomers, size_t count, double mass,
                Bounds bounds) except -1 nogil:
    """Finish a test, once `joint_reach` holds for the newcomers."""
    if self.joint_reach <= bounds.outer:
        self.joint_reach = max(self.joint_reach, reach_of(self, g, bounds))
    if self.joint_reach > bounds.outer:
        return False
    cdef size_t total = count + self.groups.size(g)
    if self.joint_reach <= bounds.inner:
        if self.groups.all[g].mass + mass <= self.rule.load_bounds(total).inner:
            return True
    if total > EXACT_UP_TO and not self.rule.faithful:
        return False

    cdef vector[int] both  # as the original would visit them
    both.assign(<int*>newcomers, <int*>newcomers + count)
    both.insert(both.end(), self.groups.all[g].members.rbegin(), self.groups.all[g].members.rend())
    return self.rule.fits_exactly(both.data(), total)


cdef inline void become_joint(Trial self, int g, double added_mass) noexcept nogil:
    self.groups.update(g, self.joint_mean.data(),
                       Extent(self.groups.all[g].mass + added_mass, self.joint_reach, -1))


cdef double reach_of(Trial self, int g, Bounds bounds) except -1 nogil:
    """How far g's members are from the joint mean, no more precisely than the bounds need."""
    cdef Group* group = &self.groups.all[g]
    cdef double reach = group.reach + sqrt(gap2(self.groups.mean(g), &self.joint_mean[0], self.d))
    if reach <= bounds.inner:
        return reach
    if group.members.size() < RIM_FROM:
        return scan(self, group.members.data(), group.members.size(), bounds)

    # A large group at its limit would otherwise be scanned whole for every newcomer.
    if not group.rim:
        group.rim.reset(new Rim())
    cdef Rim* rim = group.rim.get()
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


cdef double scan(Trial self, const int* members, size_t count, Bounds bounds) except -1 nogil:
    self.groups.team.poll(self.worker, count * self.d)
    cdef double enough = bounds.outer
    cdef double far2 = self.rows.farthest(members, count, &self.joint_mean[0], enough * enough).gap2
    return INFINITY if far2 > enough * enough else sqrt(max(far2, 0.0))  # it stopped early


cdef int find_rim(Trial self, int g, Rim* rim, double limit) except -1 nogil:
    cdef int row
    rim.known = self.groups.size(g)
    rim.inner_reach = max(0.0, limit * (1 - RIM_WIDTH / sqrt(rim.known)))
    rim.anchor.assign(self.groups.mean(g), self.groups.mean(g) + self.d)
    rim.members.clear()
    for row in self.groups.all[g].members:
        if self.rows.gap2(row, self.groups.mean(g)) > rim.inner_reach * rim.inner_reach:
            rim.members.push_back(row)
    return 0
