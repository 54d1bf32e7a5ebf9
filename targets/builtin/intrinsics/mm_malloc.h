#ifndef _MM_MALLOC_H_INCLUDED
#define _MM_MALLOC_H_INCLUDED

#include <stdlib.h>

/* The block's own address is kept just before the aligned one, so that any C library's malloc serves. */
static __inline__ void *_mm_malloc(size_t __size, size_t __alignment) {
    size_t __slack = __alignment + sizeof(void *);
    char *__block, *__aligned;
    if (__alignment == 0 || (__alignment & (__alignment - 1)) || __size > (size_t)-1 - __slack) return 0;
    __block = (char *)malloc(__size + __slack);
    if (!__block) return 0;
    __aligned = __block + __slack - (__UINTPTR_TYPE__)(__block + __slack) % __alignment;
    __builtin_memcpy(__aligned - sizeof __block, &__block, sizeof __block);
    return __aligned;
}

static __inline__ void _mm_free(void *__aligned) {
    char *__block;
    if (!__aligned) return;
    __builtin_memcpy(&__block, (char *)__aligned - sizeof __block, sizeof __block);
    free(__block);
}

#endif
