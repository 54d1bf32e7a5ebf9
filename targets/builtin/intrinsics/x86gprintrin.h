/* The operations on general registers: bit counts and fields, carries, counters and random numbers. */

#ifndef _X86GPRINTRIN_H_INCLUDED
#define _X86GPRINTRIN_H_INCLUDED

#include <__x86/base.h>

#define __ROTATIONS(suffix, T, bits) \
    __INTRINSIC T __rol##suffix(T __a, int __n) { \
        return __a << (__n & (bits - 1)) | __a >> (-(unsigned)__n & (bits - 1)); \
    } \
    __INTRINSIC T __ror##suffix(T __a, int __n) { \
        return __a >> (__n & (bits - 1)) | __a << (-(unsigned)__n & (bits - 1)); \
    }

__ROTATIONS(b, unsigned char, 8)
__ROTATIONS(w, unsigned short, 16)
__ROTATIONS(d, unsigned, 32)
__ROTATIONS(q, unsigned long long, 64)

#define _rotwl(a, n) __rolw(a, n)
#define _rotwr(a, n) __rorw(a, n)
#define _rotl(a, n) __rold(a, n)
#define _rotr(a, n) __rord(a, n)
#if __SIZEOF_LONG__ == 8
#define _lrotl(a, n) __rolq(a, n)
#define _lrotr(a, n) __rorq(a, n)
#else
#define _lrotl(a, n) __rold(a, n)
#define _lrotr(a, n) __rord(a, n)
#endif

/* `ll` ends the names of the builtins for the width, and `letter` those of the oldest intrinsics. */
#define __BIT_OPERATIONS(bits, T, Signed, ll, letter) \
    __INTRINSIC int __bsf##letter(Signed __a) { return __builtin_ctz##ll(__a); } \
    __INTRINSIC int __bsr##letter(Signed __a) { return bits - 1 - __builtin_clz##ll(__a); } \
    __INTRINSIC Signed __bswap##letter(Signed __a) { return __builtin_bswap##bits(__a); } \
    __INTRINSIC Signed __popcnt##letter(T __a) { return __builtin_popcount##ll(__a); } \
    __INTRINSIC_FOR("popcnt") Signed _mm_popcnt_u##bits(T __a) { return __builtin_popcount##ll(__a); } \
    __INTRINSIC_FOR("lzcnt") T _lzcnt_u##bits(T __a) { return __a ? __builtin_clz##ll(__a) : bits; } \
    __INTRINSIC_FOR("bmi") T _tzcnt_u##bits(T __a) { return __a ? __builtin_ctz##ll(__a) : bits; } \
    __INTRINSIC_FOR("bmi") T _andn_u##bits(T __a, T __b) { return ~__a & __b; } \
    __INTRINSIC_FOR("bmi") T _blsi_u##bits(T __a) { return __a & -__a; } \
    __INTRINSIC_FOR("bmi") T _blsr_u##bits(T __a) { return __a & (__a - 1); } \
    __INTRINSIC_FOR("bmi") T _blsmsk_u##bits(T __a) { return __a ^ (__a - 1); } \
    __INTRINSIC_FOR("bmi") T _bextr_u##bits(T __a, unsigned __start, unsigned __length) { \
        return __bextr_u##bits(__a, (__start & 255) | (__length & 255) << 8); \
    } \
    __INTRINSIC unsigned char _addcarry_u##bits(unsigned char __carry, T __a, T __b, T *__sum) { \
        T __partial = __a + __b, __total = __partial + (__carry != 0); \
        *__sum = __total; \
        return (__partial < __a) | (__total < __partial); \
    } \
    __INTRINSIC unsigned char _subborrow_u##bits(unsigned char __borrow, T __a, T __b, T *__difference) { \
        T __partial = __a - __b, __total = __partial - (__borrow != 0); \
        *__difference = __total; \
        return (__partial > __a) | (__total > __partial); \
    }

__BIT_OPERATIONS(32, unsigned, int, , d)
__BIT_OPERATIONS(64, unsigned long long, long long, ll, q)

__INTRINSIC_FOR("lzcnt") unsigned short __lzcnt16(unsigned short __a) { return _lzcnt_u32(__a) - 16; }
__INTRINSIC_FOR("bmi") unsigned short __tzcnt_u16(unsigned short __a) { return _tzcnt_u32(__a | 0x10000); }
__INTRINSIC_FOR("lzcnt") unsigned __lzcnt32(unsigned __a) { return _lzcnt_u32(__a); }
__INTRINSIC_FOR("lzcnt") unsigned long long __lzcnt64(unsigned long long __a) { return _lzcnt_u64(__a); }

__INTRINSIC_FOR("bmi2")
unsigned long long _mulx_u64(unsigned long long __a, unsigned long long __b, unsigned long long *__high) {
    unsigned __int128 __product = (unsigned __int128)__a * __b;
    *__high = __product >> 64;
    return __product;
}

#define _bit_scan_forward(a) __bsfd(a)
#define _bit_scan_reverse(a) __bsrd(a)
#define _bswap(a) __bswapd(a)
#define _bswap64(a) __bswapq(a)
#define _popcnt32(a) __popcntd(a)
#define _popcnt64(a) __popcntq(a)
#define _addcarryx_u32 _addcarry_u32
#define _addcarryx_u64 _addcarry_u64
#define _tzcnt_u16 __tzcnt_u16
#define __tzcnt_u32 _tzcnt_u32
#define __tzcnt_u64 _tzcnt_u64
#define __andn_u32 _andn_u32
#define __andn_u64 _andn_u64
#define __blsi_u32 _blsi_u32
#define __blsi_u64 _blsi_u64
#define __blsr_u32 _blsr_u32
#define __blsr_u64 _blsr_u64
#define __blsmsk_u32 _blsmsk_u32
#define __blsmsk_u64 _blsmsk_u64

/* A function body that runs an instruction whose result is in edx and eax. */
#define __READ_COUNTER(instruction, outputs, inputs) { \
        unsigned __low, __high; \
        __asm__ __volatile__(instruction : "=a"(__low), "=d"(__high) outputs : inputs); \
        return (unsigned long long)__high << 32 | __low; \
    }
#define __PROCESSOR_OUTPUT , "=c"(*__processor)

__INTRINSIC unsigned long long __rdtsc(void) __READ_COUNTER("rdtsc", , )
__INTRINSIC unsigned long long __rdtscp(unsigned *__processor) __READ_COUNTER("rdtscp", __PROCESSOR_OUTPUT, )
__INTRINSIC unsigned long long __rdpmc(int __counter) __READ_COUNTER("rdpmc", , "c"(__counter))
__INTRINSIC_FOR("xsave") long long _xgetbv(unsigned __register) __READ_COUNTER("xgetbv", , "c"(__register))
#define _rdtsc() __rdtsc()
#define _rdtscp(processor) __rdtscp(processor)
#define _rdpmc(counter) __rdpmc(counter)
#define _XCR_XFEATURE_ENABLED_MASK 0

#define __RANDOM_STEP(name, bits, T, feature) __INTRINSIC_FOR(feature) int _##name##bits##_step(T *__value) { \
        unsigned char __is_ready; \
        __asm__ __volatile__(__ATT #name " %0\n\tsetc %1" : "=r"(*__value), "=q"(__is_ready) : : "cc"); \
        return __is_ready; \
    }

__RANDOM_STEP(rdrand, 16, unsigned short, "rdrnd")
__RANDOM_STEP(rdrand, 32, unsigned, "rdrnd")
__RANDOM_STEP(rdrand, 64, unsigned long long, "rdrnd")
__RANDOM_STEP(rdseed, 16, unsigned short, "rdseed")
__RANDOM_STEP(rdseed, 32, unsigned, "rdseed")
__RANDOM_STEP(rdseed, 64, unsigned long long, "rdseed")

__INTRINSIC void __pause(void) { __asm__ __volatile__("pause" : : : "memory"); }
__INTRINSIC void _m_prefetch(void *__p) { __builtin_prefetch(__p, 0, 3); }
__INTRINSIC void _m_prefetchw(void *__p) { __builtin_prefetch(__p, 1, 3); }
__INTRINSIC_FOR("clflushopt") void _mm_clflushopt(void *__p) {
    __asm__ __volatile__(__ATT "clflushopt (%0)" : : "r"(__p) : "memory");
}
__INTRINSIC_FOR("clwb") void _mm_clwb(void *__p) { __asm__ __volatile__(__ATT "clwb (%0)" : : "r"(__p) : "memory"); }

#endif
