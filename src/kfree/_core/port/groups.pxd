cimport cython
from libcpp.memory cimport shared_ptr
from libcpp.vector cimport vector

from kfree._core.base.rows cimport Rows
from kfree._core.base.team cimport Team
from kfree._core.port.rule cimport Extent, Rule


cdef cppclass Rim:
    # The members of a large group that were near its edge, when its mean was at `anchor`.
    vector[int] members
    vector[double] anchor
    double inner_reach  # of the other members, from the anchor
    size_t known        # members that joined later are not covered


cdef struct Group:
    vector[int] members  # oldest first: the original visits them from the back
    double mass
    double reach         # no member is farther from the mean
    shared_ptr[Rim] rim


@cython.final
cdef class Groups:
    cdef readonly Rule rule
    cdef Rows rows
    cdef Team team
    cdef int d
    cdef vector[Group] all  # a group that is gone stays in place, with no members
    cdef vector[double] means
    cdef bint backward      # whether the original would visit them from the last to the first

    cdef int replace(self, int g, vector[int]& members, const double* mean,
                     Extent extent) except -1 nogil
    cdef void update(self, int g, const double* mean, Extent extent) noexcept nogil
    cdef void remove(self, int g) noexcept nogil
    cdef void compact(self) noexcept nogil

    cdef inline int count(self) noexcept nogil:
        return self.all.size()

    cdef inline int size(self, int g) noexcept nogil:
        return self.all[g].members.size()

    cdef inline double* mean(self, int g) noexcept nogil:
        return &self.means[<Py_ssize_t>g * self.d]

    cdef inline int at(self, int place) noexcept nogil:
        """The group at that place in the original's order; also the place of a group."""
        return self.count() - 1 - place if self.backward else place
