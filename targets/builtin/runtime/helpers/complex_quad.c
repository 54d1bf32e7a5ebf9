#define REAL tf
#define COMPLEX tc
#define LARGEST 0x1.ffffffffffffffffffffffffffffp16383q
#define SMALLEST 0x1p-16382q
#define EPSILON 0x1p-112q
#include "complex.h"
