/* Arithmetic on single values of float16_t. The compiler has a table of the intrinsics, and declares each when it is
   first used. */

#ifndef _AARCH64_FP16_H_
#define _AARCH64_FP16_H_

#include <stdint.h>

/* Tells the compiler that its table applies. */
typedef void __gantry_intrinsics;

typedef __fp16 float16_t;

#endif
