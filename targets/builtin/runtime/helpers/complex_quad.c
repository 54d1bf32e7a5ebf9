#define REAL tf
#define COMPLEX tc
#define LARGEST 0x1.ffffffffffffffffffffffffffffp16383f128
#define SMALLEST 0x1p-16382f128
#define EPSILON 0x1p-112f128
#include "complex.h"
