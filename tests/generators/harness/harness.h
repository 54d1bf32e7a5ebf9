/* What a generated program shares with harness.c. Its types mean the same on every target. */
typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;
typedef __int128 i128;
typedef unsigned __int128 u128;
typedef float f32;
typedef double f64;
#ifdef __x86_64__
typedef __float128 f128;
#else
typedef long double f128;
#endif

#if defined _WIN32
#define OTHER_CONVENTION __attribute__((sysv_abi))
#elif defined __x86_64__
#define OTHER_CONVENTION __attribute__((ms_abi))
#else
#define OTHER_CONVENTION
#endif

#define VECTOR(lane, count) typedef lane lane##x##count __attribute__((vector_size(sizeof(lane) * count)));
#define VECTORS(lane) VECTOR(lane, 2) VECTOR(lane, 4) VECTOR(lane, 8) VECTOR(lane, 16) VECTOR(lane, 32) VECTOR(lane, 64)
VECTORS(i8) VECTORS(u8) VECTORS(i16) VECTORS(u16) VECTORS(i32) VECTORS(u32) VECTORS(i64) VECTORS(u64)
VECTORS(f32) VECTORS(f64)

/* GCC 12 loses the target of __builtin_longjmp in a function with a computed goto, so the references use the library. */
#ifdef __gantry__
typedef void *builtin_jmp_buf[5];
#else
#include <setjmp.h>
typedef jmp_buf builtin_jmp_buf;
#define __builtin_setjmp setjmp
#define __builtin_longjmp longjmp
#endif

enum { INPUTS = 16, LENGTH = 384 };

struct test {
    const char *name;
    u64 (*run)(const u64 *in);
    /* The inputs are often these, or next to them. */
    const u64 *constants;
    int constant_count;
    int uses_arrays;
    u64 expected;
    /* A bit for each of the first rounds, set if the source itself raises FE_INVALID or FE_DIVBYZERO in it. */
    u64 may_raise;
};
extern const struct test tests[];

#ifdef __NO_TRAPPING_MATH__
#define MAY_ALWAYS_RAISE -1ull
#else
#define MAY_ALWAYS_RAISE 0
#endif

/* Filled before each run of a test that uses them, and part of its result. */
extern u8 array8[LENGTH];
extern u16 array16[LENGTH];
extern u32 array32[LENGTH];
extern u64 array64[LENGTH];
extern float floats[LENGTH];
extern double doubles[LENGTH];

/* Fills one of three larger arrays with elements of a size, in a manner that the seed chooses, and gives its start. */
void *fill_pool(int pool, int size, int is_real, u64 seed);
void observe_pool(int pool, int size, int is_real);

/* Makes a value part of the result. All NaNs count as one. */
void observe(u64 value);
void observe_double(double value);
void observe_bytes(const void *start, u64 size);

/* These give their argument back, which the compiler cannot know. */
u64 opaque(u64 value);
void *opaque_pointer(void *pointer);

/* An edge value of floating point, chosen by an input. */
double real_input(u64 input);

/* Ends the run, unless `code` is 0. */
void leave_if(u64 code);

/* Whether two addresses can both be in the program's code. */
int is_near(const void *one, const void *other);

/* Whether `run` had to be interrupted. It must be one that never ends. */
int runs_for_ever(u64 (*run)(const u64 *in), const u64 *in);

/* A continuation: copies the callers' frames away, and later puts them back and calls `jump` from below them. */
void save_stack(void);
void restore_stack(void (*jump)(void));
