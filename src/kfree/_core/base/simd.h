// Sixteen floats that act as one value, and the run-time choice of instruction set.
// Cython can express neither; every kernel that uses them is Cython.
#pragma once

#if defined(__x86_64__) && !defined(KFREE_PORTABLE)
#define KFREE_X86 1
#include <immintrin.h>
#define KFREE_AVX2 __attribute__((target("avx2,fma,bmi,popcnt")))
#define KFREE_AVX512 __attribute__((target("avx512f,avx512dq,avx512vl,avx512bw,fma,bmi,popcnt")))
#endif

namespace kfree {

constexpr int LANES = 16;

// Sixteen floats at rest: one cache line.
struct alignas(64) Line {
    float lane[LANES];
};

// Sixteen floats at work, in registers of WIDTH floats. No operation crosses lanes in a way that
// rounds, so every width gives the same bits.
template <int WIDTH>
struct Lanes {
    typedef float Register __attribute__((vector_size(4 * WIDTH), aligned(4), may_alias));
    static constexpr int PARTS = LANES / WIDTH;
    Register part[PARTS];

#define KFREE_EACH _Pragma("GCC unroll 4") for (int i = 0; i < PARTS; ++i)
    Lanes() {}
    // Not defaulted: that keeps Lanes out of the calling convention, which differs by target.
    Lanes(const Lanes &other) { KFREE_EACH part[i] = other.part[i]; }
    Lanes &operator=(const Lanes &other) { KFREE_EACH part[i] = other.part[i]; return *this; }

    void load(const float *from) { KFREE_EACH part[i] = ((const Register *)from)[i]; }
    void store(float *to) const { KFREE_EACH((Register *)to)[i] = part[i]; }
    void fill(float value);
    Lanes min(const Lanes &other) const;
    Lanes max(const Lanes &other) const;
    Lanes where_below(const Lanes &a, const Lanes &b, const Lanes &other) const;  // else this
    Lanes where_equal(const Lanes &a, const Lanes &b, const Lanes &other) const;
    unsigned below(const Lanes &other) const;  // bit l: this[l] < other[l]
    Lanes if_below(const Lanes &other, const Lanes &yes, const Lanes &no) const;
    // Adds step * step, fused where that is quicker. The one operation whose bits differ by
    // target: only for filters, whose every doubt float64 settles.
    void add_rough_square(const Lanes &step);
    void gather(const float *table, const int *indices) {
        float values[LANES];
        for (int l = 0; l < LANES; ++l) values[l] = table[indices[l]];
        load(values);
    }
    // Writes first + l for each lane l that is negative, and returns how many. It may write 16.
    int list_negative(int first, int *out) const {
        Lanes zero;
        zero.fill(0);
        int count = 0;
        for (unsigned bits = below(zero); bits; bits &= bits - 1)
            out[count++] = first + __builtin_ctz(bits);
        return count;
    }
    static constexpr int register_floats() { return WIDTH; }

    // The lanes folded into one float, in the same order at every width.
    typedef float Quad __attribute__((vector_size(16), aligned(4), may_alias));
#define KFREE_FOLD(name, BOTH)                                           \
    float name() const {                                                 \
        auto both = [](Quad a, Quad b) -> Quad { return BOTH; };         \
        const Quad *quads = (const Quad *)part;                          \
        Quad q = both(both(quads[0], quads[2]), both(quads[1], quads[3])); \
        q = both(q, Quad{q[2], q[3], q[0], q[1]});                       \
        return both(q, Quad{q[1], q[0], q[3], q[2]})[0];                 \
    }
    KFREE_FOLD(least, a < b ? a : b) KFREE_FOLD(most, a > b ? a : b) KFREE_FOLD(total, a + b)

#define KFREE_OPERATOR(op)                                       \
    Lanes operator op(const Lanes &other) const {                \
        Lanes out;                                               \
        KFREE_EACH out.part[i] = part[i] op other.part[i];       \
        return out;                                              \
    }                                                            \
    Lanes operator op(const Line &line) const {                  \
        Lanes other;                                             \
        other.load(line.lane);                                   \
        return *this op other;                                   \
    }                                                            \
    Lanes operator op(float value) const {                       \
        Lanes other;                                             \
        other.fill(value);                                       \
        return *this op other;                                   \
    }
    KFREE_OPERATOR(+) KFREE_OPERATOR(-) KFREE_OPERATOR(*) KFREE_OPERATOR(/)
};

// These must be compiled under their own target, or compilers take them apart lane by lane.
#define KFREE_DEFINE(WIDTH, TARGET, BITS, FUSED)                                           \
    template <> TARGET inline void Lanes<WIDTH>::fill(float value) {                       \
        KFREE_EACH part[i] = value - Register{};                                           \
    }                                                                                      \
    template <> TARGET inline Lanes<WIDTH> Lanes<WIDTH>::min(const Lanes &other) const {   \
        Lanes out;                                                                         \
        KFREE_EACH out.part[i] = part[i] < other.part[i] ? part[i] : other.part[i];        \
        return out;                                                                        \
    }                                                                                      \
    template <> TARGET inline Lanes<WIDTH> Lanes<WIDTH>::max(const Lanes &other) const {   \
        Lanes out;                                                                         \
        KFREE_EACH out.part[i] = part[i] > other.part[i] ? part[i] : other.part[i];        \
        return out;                                                                        \
    }                                                                                      \
    template <> TARGET inline Lanes<WIDTH> Lanes<WIDTH>::where_below(                      \
        const Lanes &a, const Lanes &b, const Lanes &other) const {                        \
        Lanes out;                                                                         \
        KFREE_EACH out.part[i] = a.part[i] < b.part[i] ? other.part[i] : part[i];          \
        return out;                                                                        \
    }                                                                                      \
    template <> TARGET inline Lanes<WIDTH> Lanes<WIDTH>::where_equal(                      \
        const Lanes &a, const Lanes &b, const Lanes &other) const {                        \
        Lanes out;                                                                         \
        KFREE_EACH out.part[i] = a.part[i] == b.part[i] ? other.part[i] : part[i];         \
        return out;                                                                        \
    }                                                                                      \
    template <> TARGET inline unsigned Lanes<WIDTH>::below(const Lanes &other) const {     \
        unsigned bits = 0;                                                                 \
        KFREE_EACH {                                                                       \
            Register a = part[i], b = other.part[i];                                       \
            bits |= unsigned(BITS) << (i * WIDTH);                                         \
        }                                                                                  \
        return bits;                                                                       \
    }                                                                                      \
    template <> TARGET inline Lanes<WIDTH> Lanes<WIDTH>::if_below(                         \
        const Lanes &other, const Lanes &yes, const Lanes &no) const {                     \
        Lanes out;                                                                         \
        KFREE_EACH out.part[i] = part[i] < other.part[i] ? yes.part[i] : no.part[i];       \
        return out;                                                                        \
    }                                                                                      \
    template <> TARGET inline void Lanes<WIDTH>::add_rough_square(const Lanes &step) {     \
        KFREE_EACH {                                                                       \
            Register a = step.part[i], b = part[i];                                        \
            part[i] = FUSED;                                                               \
        }                                                                                  \
    }

enum Isa { BASELINE, AVX2, AVX512 };

#ifdef KFREE_X86
KFREE_DEFINE(4, , _mm_movemask_ps(_mm_cmplt_ps(a, b)), a * a + b)
KFREE_DEFINE(8, KFREE_AVX2, _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ)),
             _mm256_fmadd_ps(a, a, b))
KFREE_DEFINE(16, KFREE_AVX512, _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), _mm512_fmadd_ps(a, a, b))
template <> KFREE_AVX512 inline void Lanes<16>::gather(const float *table, const int *indices) {
    part[0] = _mm512_mask_i32gather_ps(Register{}, 0xffff, _mm512_loadu_si512(indices), table, 4);
}
template <> KFREE_AVX512 inline int Lanes<16>::list_negative(int first, int *out) const {
    __mmask16 hits = _mm512_cmp_ps_mask(part[0], Register{}, _CMP_LT_OQ);
    __m512i lanes = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    lanes = _mm512_add_epi32(lanes, _mm512_set1_epi32(first));
    _mm512_storeu_si512(out, _mm512_maskz_compress_epi32(hits, lanes));
    return __builtin_popcount(hits);
}
constexpr int AVX2_FLOATS = 8, AVX512_FLOATS = 16;

inline int best_isa() {
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw"))
        return AVX512;
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    return avx2 && __builtin_cpu_supports("bmi") ? AVX2 : BASELINE;
}
#else
#define KFREE_AVX2
#define KFREE_AVX512
KFREE_DEFINE(4, , (a[0] < b[0]) | (a[1] < b[1]) << 1 | (a[2] < b[2]) << 2 | (a[3] < b[3]) << 3,
             a * a + b)
constexpr int AVX2_FLOATS = 4, AVX512_FLOATS = 4;

inline int best_isa() { return BASELINE; }
#endif

// Cython's templates take types, not numbers.
struct BaselineWidth { static constexpr int FLOATS = 4; };
struct Avx2Width { static constexpr int FLOATS = AVX2_FLOATS; };
struct Avx512Width { static constexpr int FLOATS = AVX512_FLOATS; };
template <class Width> using Sixteen = Lanes<Width::FLOATS>;

// Lets an extension object through Cython's `...` to a kernel that names its type.
struct Borrowed {
    void *object;
    template <class Type> operator Type *() const { return static_cast<Type *>(object); }
};
inline Borrowed borrow(void *object) { return {object}; }

// `flatten` inlines the whole kernel, which is how it comes under the target.
#define KFREE_RUNNER(name, TARGET)                                         \
    template <auto kernel, class... Arguments>                             \
    TARGET __attribute__((flatten, noinline)) int name(Arguments... all) { \
        return kernel(nullptr, all...);                                    \
    }
KFREE_RUNNER(run_baseline, )
KFREE_RUNNER(run_avx2, KFREE_AVX2)
KFREE_RUNNER(run_avx512, KFREE_AVX512)

}  // namespace kfree

#define KFREE_VECTORIZED(isa, baseline, avx2, avx512, ...)            \
    ((isa) == kfree::AVX512 ? kfree::run_avx512<avx512>(__VA_ARGS__)  \
     : (isa) == kfree::AVX2 ? kfree::run_avx2<avx2>(__VA_ARGS__)      \
                            : kfree::run_baseline<baseline>(__VA_ARGS__))

// Clang's `flatten` goes one call deep, and what it leaves out runs without the target.
#ifdef __clang__
#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline, unused))
#endif
