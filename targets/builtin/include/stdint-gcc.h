/* Programs name this part of GCC's <stdint.h> by mistake, when an editor suggests it. */

#include <stdint.h>
