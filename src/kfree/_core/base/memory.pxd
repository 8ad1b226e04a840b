from libcpp.vector cimport vector

from kfree._core.base.simd cimport Line
from kfree._core.base.team cimport Team

cdef enum:
    ITEMS_PER_POLL = 1 << 16

ctypedef fused Item:
    float
    double
    Line


cdef inline int lengthen(vector[Item]& items, size_t count, const Item& value,
                         Team team) except -1 nogil:
    """`resize` that hears Ctrl-C: fresh memory takes about a second a gigabyte to touch."""
    items.reserve(count)
    while items.size() < count:
        items.resize(min(count, items.size() + ITEMS_PER_POLL), value)
        team.poll(0, ITEMS_PER_POLL)
    return 0
