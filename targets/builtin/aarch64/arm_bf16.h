/* Conversions of single values of bfloat16_t. The compiler has a table of the intrinsics, and declares each when it is
   first used. */

#ifndef _AARCH64_BF16_H_
#define _AARCH64_BF16_H_

/* Tells the compiler that its table applies. */
typedef void __gantry_intrinsics;

typedef __bf16 bfloat16_t;
typedef float float32_t;

#endif
