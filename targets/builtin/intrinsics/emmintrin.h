#ifndef _EMMINTRIN_H_INCLUDED
#define _EMMINTRIN_H_INCLUDED

#include <__x86/sse.h>
#include <mmintrin.h>
#if __STDC_HOSTED__
#include <mm_malloc.h>
#endif

#endif
