from libcpp.vector cimport vector

from kfree._core.base.simd cimport Line
from kfree._core.base.team cimport WORK_BETWEEN_LOOKS, Team

ctypedef fused Item:
    float
    double
    Line


cdef inline int lengthen(vector[Item]& items, size_t count, const Item& value, Team team,
                         int worker) except -1 nogil:
    """`resize` that hears Ctrl-C: fresh memory takes about a second a gigabyte to touch."""
    items.reserve(count)
    while items.size() < count:
        items.resize(min(count, items.size() + <size_t>WORK_BETWEEN_LOOKS), value)
        team.poll(worker, WORK_BETWEEN_LOOKS)
    return 0
