# A kernel is written once, over the fused type `Lanes`, and compiled for each instruction set:
#
#     cdef inline int scale(Lanes* _, float* values) noexcept nogil: ...
#     vectorized(isa, scale[Baseline], scale[Avx2], scale[Avx512], values)
#
# Its first argument only selects the type. It returns an int, and neither allocates nor raises.
# An extension object is passed as `borrow(<void*>self)`.

cdef extern from "simd.h" namespace "kfree" nogil:
    enum: LANES

    struct Line:
        float lane[LANES]

    cppclass Sixteen "kfree::Sixteen" [Width]:
        void load(const float*)
        void store(float*)
        void fill(float)
        Sixteen[Width] min(const Sixteen[Width]&)
        Sixteen[Width] max(const Sixteen[Width]&)
        Sixteen[Width] where_below(const Sixteen[Width]&, const Sixteen[Width]&,
                                   const Sixteen[Width]&)
        Sixteen[Width] where_equal(const Sixteen[Width]&, const Sixteen[Width]&,
                                   const Sixteen[Width]&)
        unsigned below(const Sixteen[Width]&)
        Sixteen[Width] if_below(const Sixteen[Width]&, const Sixteen[Width]& yes,
                                const Sixteen[Width]& no)
        void add_rough_square(const Sixteen[Width]&)
        void gather(const float* table, const int* indices)
        int list_negative(int first, int* out)
        int register_floats()
        float least()
        float most()
        float total()
        Sixteen[Width] operator+(const Sixteen[Width]&)
        Sixteen[Width] operator+(const Line&)
        Sixteen[Width] operator+(float)
        Sixteen[Width] operator-(const Sixteen[Width]&)
        Sixteen[Width] operator-(const Line&)
        Sixteen[Width] operator-(float)
        Sixteen[Width] operator*(const Sixteen[Width]&)
        Sixteen[Width] operator*(const Line&)
        Sixteen[Width] operator*(float)
        Sixteen[Width] operator/(const Sixteen[Width]&)
        Sixteen[Width] operator/(const Line&)
        Sixteen[Width] operator/(float)

    cppclass BaselineWidth
    cppclass Avx2Width
    cppclass Avx512Width

    int best_isa()
    void* borrow(void*)
    int vectorized "KFREE_VECTORIZED" (...)

cdef extern from * nogil:
    int lowest_bit "__builtin_ctzll" (unsigned long long)

ctypedef Sixteen[BaselineWidth] Baseline
ctypedef Sixteen[Avx2Width] Avx2
ctypedef Sixteen[Avx512Width] Avx512

ctypedef fused Lanes:
    Baseline
    Avx2
    Avx512

cdef int isa


cdef inline Lanes loaded(Lanes* _, const Line* line) noexcept nogil:
    cdef Lanes lanes
    lanes.load(line.lane)
    return lanes


cdef inline Lanes filled(Lanes* _, float value) noexcept nogil:
    cdef Lanes lanes
    lanes.fill(value)
    return lanes


cdef inline int lane_of(Lanes lanes, float least) noexcept nogil:
    """The first lane that holds the least value."""
    return lowest_bit(~filled(&lanes, least).below(lanes))


cdef inline float* floats(Line* lines) noexcept nogil:
    """Consecutive lines as one array."""
    return <float*>lines
