#ifndef _IMMINTRIN_H_INCLUDED
#define _IMMINTRIN_H_INCLUDED

#include <smmintrin.h>
#include <wmmintrin.h>
#include <x86gprintrin.h>
#include <__x86/avx.h>
#include <__x86/avx2.h>
#include <__x86/fma.h>
#include <__x86/avx512_masks.h>
#include <__x86/avx512_arithmetic.h>
#include <__x86/avx512_movement.h>
#include <__x86/cryptography.h>

#endif
