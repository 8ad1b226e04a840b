from kfree._core.search.scene cimport Scene


cdef struct Excess:  # by how much a scene breaks the rule
    int count        # points outside, and groups overloaded
    float total
    float worst
    int worst_point


cdef void evict(Scene* scene) noexcept nogil
cdef void reopen(Scene* scene, int point) noexcept nogil
cdef Excess measure(Scene* scene) noexcept nogil
cdef void sweep(Scene* scene, int number) noexcept nogil
