/* SSE3 */

#ifndef _PMMINTRIN_H_INCLUDED
#define _PMMINTRIN_H_INCLUDED

#include <xmmintrin.h>

#define _MM_DENORMALS_ZERO_OFF 0x0000
#define _MM_DENORMALS_ZERO_ON 0x0040
#define _MM_DENORMALS_ZERO_MASK 0x0040
#define _MM_GET_DENORMALS_ZERO_MODE() (_mm_getcsr() & _MM_DENORMALS_ZERO_MASK)
#define _MM_SET_DENORMALS_ZERO_MODE(value) __SET_CSR_FIELD(_MM_DENORMALS_ZERO_MASK, value)

__INTRINSIC void _mm_monitor(const void *__p, unsigned __extensions, unsigned __hints) {
    __asm__ __volatile__("monitor" : : "a"(__p), "c"(__extensions), "d"(__hints) : "memory");
}

__INTRINSIC void _mm_mwait(unsigned __extensions, unsigned __hints) {
    __asm__ __volatile__("mwait" : : "c"(__extensions), "a"(__hints) : "memory");
}

#endif
