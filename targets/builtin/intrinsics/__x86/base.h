/* The vector types, and the macros with which the intrinsics are written.

   An operation on 128 bits is a C operator, or one Cranelift instruction through __SIMD, or failing both, inline
   assembly or a loop over the lanes. A wider one is that operation on each half. Those whose operand must be a
   constant are macros. */

#ifndef __X86_BASE_H
#define __X86_BASE_H

/* Starts a template whose text and operands are AT&T's even under -masm=intel. */
#define __ATT ".att_syntax # throughout\n\t"

#define __VECTOR(bytes) __attribute__((__vector_size__(bytes)))

#define __VECTOR_TYPES(bits, bytes) \
    typedef float __m##bits __VECTOR(bytes) __attribute__((__may_alias__)); \
    typedef double __m##bits##d __VECTOR(bytes) __attribute__((__may_alias__)); \
    typedef long long __m##bits##i __VECTOR(bytes) __attribute__((__may_alias__)); \
    typedef float __m##bits##_u __VECTOR(bytes) __attribute__((__may_alias__, __aligned__(1))); \
    typedef double __m##bits##d_u __VECTOR(bytes) __attribute__((__may_alias__, __aligned__(1))); \
    typedef long long __m##bits##i_u __VECTOR(bytes) __attribute__((__may_alias__, __aligned__(1)));

/* GCC's names, which give the number of lanes and their machine mode. */
#define __LANE_TYPES(bytes, shorts, ints, longs) \
    typedef char __v##bytes##qi __VECTOR(bytes); \
    typedef signed char __v##bytes##qs __VECTOR(bytes); \
    typedef unsigned char __v##bytes##qu __VECTOR(bytes); \
    typedef short __v##shorts##hi __VECTOR(bytes); \
    typedef unsigned short __v##shorts##hu __VECTOR(bytes); \
    typedef int __v##ints##si __VECTOR(bytes); \
    typedef unsigned __v##ints##su __VECTOR(bytes); \
    typedef long long __v##longs##di __VECTOR(bytes); \
    typedef unsigned long long __v##longs##du __VECTOR(bytes); \
    typedef float __v##ints##sf __VECTOR(bytes); \
    typedef double __v##longs##df __VECTOR(bytes);

__VECTOR_TYPES(128, 16)
__LANE_TYPES(16, 8, 4, 2)

#define __INTRINSIC extern __inline__ __attribute__((__gnu_inline__, __always_inline__))
#define __INTRINSIC_FOR(feature) __INTRINSIC __attribute__((__target__(feature)))

#define __SIMD __builtin_gantry_simd
#define __LANE_COUNT(vector) (int)(sizeof(vector) / sizeof((vector)[0]))

/* A function body whose result has lanes of type V, with `value` in lane __i. */
#define __BY_LANE(T, V, value) { \
        V __r = { 0 }; \
        int __i; \
        for (__i = 0; __i < __LANE_COUNT(__r); __i++) __r[__i] = (value); \
        return (T)__r; \
    }

/* Functions of one or two integer vectors, which `value` sees as __x and __y, of type V. */
#define __UNARY(name, V, value) __m128i name(__m128i __a) { \
        V __x = (V)__a; \
        return (__m128i)(value); \
    }
#define __BINARY(name, V, value) __m128i name(__m128i __a, __m128i __b) { \
        V __x = (V)__a, __y = (V)__b; \
        return (__m128i)(value); \
    }
#define __BINARY_SIMD(name, V, instruction) __BINARY(name, V, __SIMD(V, instruction, __x, __y))

/* An instruction that combines its operand into its destination. */
#define __BINARY_ASM(name, T, instruction) T name(T __a, T __b) { \
        __asm__(__ATT instruction " %1, %0" : "+x"(__a) : "x"(__b)); \
        return __a; \
    }
#define __UNARY_ASM(name, To, From, instruction) To name(From __a) { \
        To __r; \
        __asm__(__ATT instruction " %1, %0" : "=x"(__r) : "x"(__a)); \
        return __r; \
    }
#define __IMMEDIATE_ASM(T, instruction, a, b, immediate) __extension__({ \
        T __asm_a = (a), __asm_b = (b); \
        __asm__(__ATT instruction " %2, %1, %0" : "+x"(__asm_a) : "x"(__asm_b), "i"((immediate) & 255)); \
        __asm_a; \
    })

#define __SHUFFLE1(T, V, a, ...) ((T)__builtin_shufflevector((V)(T)(a), __extension__(V){ 0 }, __VA_ARGS__))
#define __SHUFFLE2(T, V, a, b, ...) ((T)__builtin_shufflevector((V)(T)(a), (V)(T)(b), __VA_ARGS__))

/* The four lanes that an immediate chooses, two bits each, counted from `first`. */
#define __CHOSEN4(first, n) first + ((n) & 3), first + ((n) >> 2 & 3), first + ((n) >> 4 & 3), first + ((n) >> 6 & 3)

#define __EXTRACT(T, V, a, index) ((V)(T)(a))[(index) & (__LANE_COUNT(__extension__(V){ 0 }) - 1)]
#define __INSERT(T, V, a, value, index) __extension__({ \
        V __inserted = (V)(T)(a); \
        __inserted[(index) & (__LANE_COUNT(__inserted) - 1)] = (value); \
        (T)__inserted; \
    })

/* The bits of `a` where `mask` is set, and of `b` elsewhere. */
#define __SELECT(T, mask, a, b) (T)__SIMD(__v2di, "bitselect", (__v2di)(mask), (__v2di)(a), (__v2di)(b))

/* Loads and stores of a whole vector, whose names end in `suffix`. */
#define __LOAD_AND_STORE(prefix, suffix, T, Aligned, Unaligned) \
    __INTRINSIC T prefix##load_##suffix(const Aligned *__p) { return *(const T *)__p; } \
    __INTRINSIC T prefix##loadu_##suffix(const Unaligned *__p) { return *(const T##_u *)__p; } \
    __INTRINSIC void prefix##store_##suffix(Aligned *__p, T __a) { *(T *)__p = __a; } \
    __INTRINSIC void prefix##storeu_##suffix(Unaligned *__p, T __a) { *(T##_u *)__p = __a; } \
    __INTRINSIC void prefix##stream_##suffix(Aligned *__p, T __a) { *(T *)__p = __a; } \
    __INTRINSIC T prefix##setzero_##suffix(void) { return __extension__(T){ 0 }; } \
    __INTRINSIC T prefix##undefined_##suffix(void) { return __extension__(T){ 0 }; }

#define __CASTS(prefix, bits) \
    __INTRINSIC __m##bits prefix##castpd_ps(__m##bits##d __a) { return (__m##bits)__a; } \
    __INTRINSIC __m##bits prefix##castsi##bits##_ps(__m##bits##i __a) { return (__m##bits)__a; } \
    __INTRINSIC __m##bits##d prefix##castps_pd(__m##bits __a) { return (__m##bits##d)__a; } \
    __INTRINSIC __m##bits##d prefix##castsi##bits##_pd(__m##bits##i __a) { return (__m##bits##d)__a; } \
    __INTRINSIC __m##bits##i prefix##castps_si##bits(__m##bits __a) { return (__m##bits##i)__a; } \
    __INTRINSIC __m##bits##i prefix##castpd_si##bits(__m##bits##d __a) { return (__m##bits##i)__a; }

/* Lists of parameters, and of the same names as arguments in either order. */
#define __PARAMETERS2(T, x) T x##0, T x##1
#define __PARAMETERS4(T, x) __PARAMETERS2(T, x##0), __PARAMETERS2(T, x##1)
#define __PARAMETERS8(T, x) __PARAMETERS4(T, x##0), __PARAMETERS4(T, x##1)
#define __PARAMETERS16(T, x) __PARAMETERS8(T, x##0), __PARAMETERS8(T, x##1)
#define __PARAMETERS32(T, x) __PARAMETERS16(T, x##0), __PARAMETERS16(T, x##1)
#define __PARAMETERS64(T, x) __PARAMETERS32(T, x##0), __PARAMETERS32(T, x##1)
#define __REVERSED2(x) x##1, x##0
#define __REVERSED4(x) __REVERSED2(x##1), __REVERSED2(x##0)
#define __REVERSED8(x) __REVERSED4(x##1), __REVERSED4(x##0)
#define __REVERSED16(x) __REVERSED8(x##1), __REVERSED8(x##0)
#define __REVERSED32(x) __REVERSED16(x##1), __REVERSED16(x##0)
#define __REVERSED64(x) __REVERSED32(x##1), __REVERSED32(x##0)

/* `set` takes the highest lane first, and `setr` the lowest. */
#define __SETTERS(set, setr, T, V, Lane, count) \
    __INTRINSIC T set(__PARAMETERS##count(Lane, __e)) { return (T)__extension__(V){ __REVERSED##count(__e) }; } \
    __INTRINSIC T setr(__PARAMETERS##count(Lane, __e)) { return set(__REVERSED##count(__e)); }

#endif
