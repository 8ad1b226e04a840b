cimport cython
from libcpp.pair cimport pair
from libcpp.vector cimport vector

ctypedef pair[double, int] Found  # a squared distance and a point's number


cdef struct Node:
    int start, end  # its points, as positions in the tree's order
    int children    # the first of two, or 0 in a leaf


@cython.final
cdef class Tree:
    cdef int n, d
    cdef vector[double] points  # in the tree's order
    cdef vector[int] numbers    # the number of the point at each position
    cdef vector[Node] nodes
    cdef vector[double] boxes   # for each node, d lower bounds and d upper bounds

    cdef int add(self, int number, const double* point) except -1 nogil
    cdef int build(self) except -1 nogil
    cdef int within(self, const double* point, double reach2, vector[int]& out,
                    int node=*) except -1 nogil
    cdef int nearest(self, int position, double reach2, int width, Found* out) noexcept nogil
    cdef double farthest(self, const double* point, double beyond2, int node=*) noexcept nogil

    cdef inline double* point(self, int position) noexcept nogil:
        return &self.points[<Py_ssize_t>position * self.d]

    cdef inline double* box(self, int node) noexcept nogil:
        return &self.boxes[2 * <Py_ssize_t>node * self.d]


cdef inline int keep_nearest(Found* kept, int count, int width, Found new) noexcept nogil:
    """Insert into a sorted list of at most `width`, whose last it must beat if that is full."""
    cdef int at = min(count, width - 1)
    while at > 0 and new.first < kept[at - 1].first:
        kept[at] = kept[at - 1]
        at -= 1
    kept[at] = new
    return min(count + 1, width)
