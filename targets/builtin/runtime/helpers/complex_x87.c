#if __LDBL_MANT_DIG__ == 64
#define REAL xf
#define COMPLEX xc
#define LARGEST __LDBL_MAX__
#define SMALLEST __LDBL_MIN__
#define EPSILON __LDBL_EPSILON__
#include "complex.h"
#endif
