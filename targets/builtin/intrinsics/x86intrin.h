/* MinGW's <winnt.h> includes this header for a few small operations. So that <windows.h> stays quick to compile, that
   one inclusion leaves out the wide vectors unless they are enabled; any other brings them. */
#if defined _WINNT_ && !defined _X86INTRIN_H_INCLUDED && !defined __AVX__
#include <smmintrin.h>
#include <wmmintrin.h>
#else
#include <immintrin.h>
#endif

#define _X86INTRIN_H_INCLUDED
