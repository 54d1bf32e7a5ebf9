#ifndef _IMMINTRIN_H_INCLUDED
#define _IMMINTRIN_H_INCLUDED

#include <smmintrin.h>
#include <wmmintrin.h>
#include <x86gprintrin.h>
#include <__x86/avx.h>
#include <__x86/avx512.h>

#endif
