/* What the generated calls share with the harness. */

#include <x86intrin.h>

/* A vector argument of each kind. Scalars are taken from the same bytes. */
struct input {
    _Alignas(64) unsigned char integer[64], single[64], twice[64], ordered_single[64], ordered_twice[64], index32[64], index64[64];
};

enum { INPUTS = 8, MEMORY_BYTES = 512 };

extern const struct input *inputs;
extern _Alignas(64) unsigned char memory[MEMORY_BYTES], result[64];

void run(const char *name, void (*call)(void), int float_lane_bytes, int uses_memory);

#define INPUT(T, number, kind) (*(const T *)(inputs[number % INPUTS].kind + number / INPUTS * 8))

/* With LATE, an immediate is a constant only once a call has been inlined. */
#ifdef LATE
static inline int late(int number) { return number; }
#else
#define late(number) number
#endif
