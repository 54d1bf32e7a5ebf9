#define REAL sf
#define COMPLEX sc
#define WIDER double
#include "complex.h"
