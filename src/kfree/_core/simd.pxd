# A kernel is written once, over the fused type `Lanes`, and compiled for each instruction set:
#
#     cdef inline int scale(Lanes* _, float* values) noexcept nogil: ...
#     vectorized(isa, scale[Baseline], scale[Avx2], scale[Avx512], values)
#
# Its first argument only selects the type. It returns an int, and neither allocates nor raises.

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
