/* The Arm C Language Extensions, apart from those for vectors. */
#ifndef _GCC_ARM_ACLE_H
#define _GCC_ARM_ACLE_H

#include <stddef.h>
#include <stdint.h>

#define __ACLE_INLINE extern __inline __attribute__((__always_inline__, __gnu_inline__, __artificial__))
#define __ACLE_NEEDS(features) __ACLE_INLINE __attribute__((__target__(features)))

/* Bits and bytes. The counts are defined for zero too. */
#define __ACLE_BITS(suffix, type, bits, letter)                                                                        \
    __ACLE_INLINE type __ror##suffix(type __value, uint32_t __count) {                                                 \
        return __value >> __count % bits | __value << -__count % bits;                                                 \
    }                                                                                                                  \
    __ACLE_INLINE unsigned __clz##suffix(type __value) {                                                               \
        __asm__("clz %" letter "0, %" letter "1" : "=r"(__value) : "r"(__value));                                      \
        return (unsigned)__value;                                                                                      \
    }                                                                                                                  \
    __ACLE_INLINE unsigned __cls##suffix(type __value) { return (unsigned)__builtin_clrsb##suffix(__value); }          \
    __ACLE_INLINE type __rev##suffix(type __value) { return __builtin_bswap##bits(__value); }                          \
    __ACLE_INLINE type __rev16##suffix(type __value) { return __builtin_aarch64_rev16##suffix(__value); }              \
    __ACLE_INLINE type __rbit##suffix(type __value) { return __builtin_aarch64_rbit##suffix(__value); }
__ACLE_BITS(, uint32_t, 32, "w")
__ACLE_BITS(l, unsigned long, 64, "x")
__ACLE_BITS(ll, uint64_t, 64, "x")
__ACLE_INLINE int16_t __revsh(int16_t __value) { return (int16_t)__builtin_bswap16((uint16_t)__value); }

#define __ACLE_CRC(name, builtin, type)                                                                                \
    __ACLE_NEEDS("+crc") uint32_t __crc32##name(uint32_t __sum, type __data) {                                         \
        return __builtin_aarch64_crc32##builtin(__sum, __data);                                                        \
    }
__ACLE_CRC(b, b, uint8_t)
__ACLE_CRC(h, h, uint16_t)
__ACLE_CRC(w, w, uint32_t)
__ACLE_CRC(d, x, uint64_t)
__ACLE_CRC(cb, cb, uint8_t)
__ACLE_CRC(ch, ch, uint16_t)
__ACLE_CRC(cw, cw, uint32_t)
__ACLE_CRC(cd, cx, uint64_t)

__ACLE_NEEDS("arch=armv8.3-a") int32_t __jcvt(double __value) { return __builtin_aarch64_jcvtzs(__value); }

/* They are volatile because the result depends on the rounding mode. */
#define __ACLE_ROUND(name, suffix, type, letter)                                                                       \
    __ACLE_NEEDS("arch=armv8.5-a") type __##name##suffix(type __value) {                                               \
        __asm__ __volatile__("f" #name " %" letter "0, %" letter "1" : "=w"(__value) : "w"(__value));                  \
        return __value;                                                                                                \
    }
#define __ACLE_ROUND_BOTH(name) __ACLE_ROUND(name, f, float, "s") __ACLE_ROUND(name, , double, "d")
__ACLE_ROUND_BOTH(rint32z)
__ACLE_ROUND_BOTH(rint64z)
__ACLE_ROUND_BOTH(rint32x)
__ACLE_ROUND_BOTH(rint64x)

__ACLE_NEEDS("+rng") int __rndr(uint64_t *__number) { return __builtin_aarch64_rndr(__number); }
__ACLE_NEEDS("+rng") int __rndrrs(uint64_t *__number) { return __builtin_aarch64_rndrrs(__number); }

/* Memory tags. A pointer keeps its type. */
#define __ACLE_LIKE(pointer, result) ((__typeof__(&*(pointer)))(result))
#define __arm_mte_create_random_tag(pointer, mask) __ACLE_LIKE(pointer, __builtin_aarch64_memtag_irg(pointer, mask))
#define __arm_mte_increment_tag(pointer, step) __ACLE_LIKE(pointer, __builtin_aarch64_memtag_inc_tag(pointer, step))
#define __arm_mte_get_tag(pointer) __ACLE_LIKE(pointer, __builtin_aarch64_memtag_get_tag(pointer))
#define __arm_mte_set_tag(pointer) __builtin_aarch64_memtag_set_tag(pointer)
#define __arm_mte_exclude_tag(pointer, mask) __builtin_aarch64_memtag_gmi(pointer, mask)
#define __arm_mte_ptrdiff(left, right) __builtin_aarch64_memtag_subp(left, right)

#ifdef __ARM_FEATURE_TME
#define _TMFAILURE_REASON 0x00007fffu
#define _TMFAILURE_RTRY 0x00008000u
#define _TMFAILURE_CNCL 0x00010000u
#define _TMFAILURE_MEM 0x00020000u
#define _TMFAILURE_IMP 0x00040000u
#define _TMFAILURE_ERR 0x00080000u
#define _TMFAILURE_SIZE 0x00100000u
#define _TMFAILURE_NEST 0x00200000u
#define _TMFAILURE_DBG 0x00400000u
#define _TMFAILURE_INT 0x00800000u
#define _TMFAILURE_TRIVIAL 0x01000000u
__ACLE_NEEDS("+tme") uint64_t __tstart(void) { return __builtin_aarch64_tstart(); }
__ACLE_NEEDS("+tme") uint64_t __ttest(void) { return __builtin_aarch64_ttest(); }
__ACLE_NEEDS("+tme") void __tcommit(void) { __builtin_aarch64_tcommit(); }
#define __tcancel(reason) __builtin_aarch64_tcancel(reason)
#endif

#ifdef __ARM_FEATURE_LS64
typedef struct {
    uint64_t val[8];
} __arm_data512_t, data512_t;

/* The data is in x2 to x9, the address in x0, and any status in x1. */
#define __ACLE_PAIRS(move, data)                                                                                       \
    move " x2, x3, [" data "]; " move " x4, x5, [" data ", 16]; " move " x6, x7, [" data ", 32]; " move                \
         " x8, x9, [" data ", 48]"
#define __ACLE_TRANSFER(code)                                                                                          \
    register const void *__base __asm__("x0") = __address;                                                             \
    register uint64_t __status __asm__("x1");                                                                          \
    __asm__ __volatile__(code : "=&r"(__status) : "r"(__base), "r"(&__data)                                            \
                         : "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "memory")
__ACLE_NEEDS("+ls64") data512_t __arm_ld64b(const void *__address) {
    data512_t __data;
    __ACLE_TRANSFER(".inst 0xf83fd002; " __ACLE_PAIRS("stp", "%2"));
    return __data;
}
__ACLE_NEEDS("+ls64") void __arm_st64b(void *__address, data512_t __data) {
    __ACLE_TRANSFER(__ACLE_PAIRS("ldp", "%2") "; .inst 0xf83f9002");
}
__ACLE_NEEDS("+ls64") uint64_t __arm_st64bv(void *__address, data512_t __data) {
    __ACLE_TRANSFER(__ACLE_PAIRS("ldp", "%2") "; .inst 0xf821b002");
    return __status;
}
__ACLE_NEEDS("+ls64") uint64_t __arm_st64bv0(void *__address, data512_t __data) {
    __ACLE_TRANSFER(__ACLE_PAIRS("ldp", "%2") "; .inst 0xf821a002");
    return __status;
}
#endif

/* Clang has the rest, and GCC 12 does not. They are macros, so that code which supplies its own can test for them. */
#define __ACLE_EFFECT(...) __extension__({ __asm__ __volatile__(__VA_ARGS__ : "memory"); })
#define __nop() __ACLE_EFFECT("nop" : :)
#define __yield() __ACLE_EFFECT("yield" : :)
#define __wfe() __ACLE_EFFECT("wfe" : :)
#define __wfi() __ACLE_EFFECT("wfi" : :)
#define __sev() __ACLE_EFFECT("sev" : :)
#define __sevl() __ACLE_EFFECT("sevl" : :)
#define __dmb(scope) __ACLE_EFFECT("dmb %0" : : "i"(scope))
#define __dsb(scope) __ACLE_EFFECT("dsb %0" : : "i"(scope))
#define __isb(scope) __ACLE_EFFECT("isb %0" : : "i"(scope))

#define __ACLE_PREFETCH(kind, level, streams, address)                                                                 \
    __extension__({                                                                                                    \
        __asm__ __volatile__("prfm %0, [%1]" : : "i"((kind) << 3 | (level) << 1 | (streams)), "r"(address));           \
    })
#define __pldx(writes, level, streams, address) __ACLE_PREFETCH(2 * (writes), level, streams, address)
#define __plix(level, streams, address) __ACLE_PREFETCH(1, level, streams, address)
#define __pld(address) __pldx(0, 0, 0, address)
#define __pli(address) __plix(0, 0, address)

#define __arm_rsr64(name)                                                                                              \
    __extension__({                                                                                                    \
        uint64_t __acle_value;                                                                                         \
        __asm__ __volatile__("mrs %0, " name : "=r"(__acle_value));                                                    \
        __acle_value;                                                                                                  \
    })
#define __arm_rsr(name) ((uint32_t)__arm_rsr64(name))
#define __arm_rsrp(name) ((void *)__arm_rsr64(name))
#define __arm_wsr64(name, value) __ACLE_EFFECT("msr " name ", %0" : : "r"((uint64_t)(value)))
#define __arm_wsr(name, value) __arm_wsr64(name, (uint32_t)(value))
#define __arm_wsrp(name, value) __arm_wsr64(name, value)

#endif
