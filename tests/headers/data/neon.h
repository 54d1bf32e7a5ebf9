/* What the generated calls of Neon's intrinsics share with their harness. */

/* A list of four vectors of each kind. Smaller arguments are taken from the same bytes. */
struct input { _Alignas(16) unsigned char integer[64], brain[64], half[64], single[64], twice[64]; };

enum { INPUTS = 4, MEMORY_BYTES = 80, CALLS = 4 };

extern const struct input *inputs;
extern _Alignas(16) unsigned char memory[CALLS][MEMORY_BYTES], results[CALLS][64];

void run(const char *name, void (*call)(void), int float_bits);

#define INPUT(T, number, kind) (*(const T *)inputs[number].kind)

/* With LATE, an immediate is a constant only once a call has been inlined. */
#ifdef LATE
static inline int late(int number) { return number; }
#else
#define late(number) number
#endif

/* Where GCC 12 departs from Arm's specification. It ignores a NaN in the first two, and may round twice in the others. */
#ifdef REFERENCE
#define vmaxh_f16(a, b) vget_lane_f16(vmax_f16(vdup_n_f16(a), vdup_n_f16(b)), 0)
#define vminh_f16(a, b) vget_lane_f16(vmin_f16(vdup_n_f16(a), vdup_n_f16(b)), 0)
#define vfma_n_f64(a, b, c) vfma_f64(a, b, vdup_n_f64(c))
#define vfms_n_f64(a, b, c) vfms_f64(a, b, vdup_n_f64(c))
#endif
