// flags: -lm
/* What a static initializer may hold, and the builtins that checking resolves. */
#include "check.h"
#include <stddef.h>
#include <stdint.h>

typedef int v4 __attribute__((vector_size(16)));
struct entry { const char *name; int values[3]; struct { short low : 4, high : 9; }; };
union number { int whole; float real; };

static int array[10];
static const int limit = 7;
static const struct entry original = { "original", { 1, 2, 3 }, { -3, 200 } };
static struct entry copy = original, literal = (struct entry){ .high = 5 };
static int *middle = &array[limit] - 2, *unnamed = (int[]){ 4, 5 } + 1;
static intptr_t as_integer = (intptr_t)&array[1] + 4;
static ptrdiff_t distance = &array[8] - &array[3];
static const char *tail = "string" + 3, *name = original.name, letter = "string"[2];
static int derived[] = { limit * 2, original.values[1], original.low, array != 0, !array, __builtin_strlen("four") };
static _Complex double product = (1.0 + 2i) * (3 - 1i) / 2;
static v4 lanes = (v4){ 1, 2, 3, 4 } * 2 + ((v4){ 0, 5, 0, 5 } > 1);
static union number cast = (union number)1.0f;
static struct { int count, items[]; } flexible = { 2, { 8, 9 } };
static double special[] = { 1.0 / 0.0, -__builtin_inf(), __builtin_nan(""), __builtin_copysign(0, -1), 0x1p-1074 };
static char exact[3] = "abc", overwritten[] = { [4] = 'e', [0 ... 2] = 'a', [1] = 'b' };
static void *self = &self;

_Static_assert(__builtin_constant_p(1 + 2) && !__builtin_constant_p(array[0]), "");
_Static_assert(__builtin_choose_expr(sizeof(int) == 4, 1, (void)0), "");
_Static_assert(__builtin_add_overflow_p(INT32_MAX, 1, 0) && !__builtin_mul_overflow_p(-1, 1u, 0LL), "");
_Static_assert(__builtin_classify_type(array) == 5 && __builtin_classify_type(1.0) == 8, "");
_Static_assert(__builtin_fpclassify(0, 1, 2, 3, 4, 0x1p-1074) == 3 && __builtin_isinf_sign(-__builtin_inff()) == -1, "");
_Static_assert(offsetof(struct entry, values[2]) == sizeof(char *) + 8 && __builtin_LINE() == __LINE__, "");
_Static_assert(__builtin_object_size(&array[4], 0) == 24 && __builtin_object_size(copy.values + 1, 1) == 8, "");
_Static_assert(__atomic_always_lock_free(8, 0) && !__atomic_always_lock_free(3, 0), "");
_Static_assert(__has_builtin(__builtin_expect) && __has_builtin(__builtin_memcpy) && !__has_builtin(__builtin_apply), "");
_Static_assert(__has_attribute(__cleanup__) && !__has_attribute(scalar_storage_order), "");

static int calls;
static OPAQUE double next(double value) { return calls++, value; }

static float sine_float(float x) { return 1 + x; }
static double sine_double(double x) { return 2 + x; }
static _Complex double sine_complex(_Complex double x) { return 3 + x; }
#define sine(x) __builtin_tgmath(sine_float, sine_double, sine_complex, x)

int main(int count, char **arguments) {
    CHECK(copy.name == original.name && copy.values[2] == 3 && copy.low == -3 && copy.high == 200 && literal.high == 5);
    CHECK(middle == array + 5 && *unnamed == 5 && as_integer == (intptr_t)&array[2] && distance == 5);
    CHECK(strcmp(tail, "ing") == 0 && name == original.name && letter == 'r' && self == &self);
    CHECK(memcmp(derived, (int[]){ 14, 2, -3, 1, 0, 4 }, sizeof derived) == 0);
    CHECK(product == 2.5 + 2.5i && lanes[0] == 2 && lanes[3] == 7 && cast.whole == 0x3f800000);
    CHECK(flexible.items[1] == 9 && exact[2] == 'c' && sizeof overwritten == 5 && memcmp(overwritten, "aba\0e", 5) == 0);
    CHECK(special[0] == -special[1] && special[2] != special[2] && __builtin_signbit(special[3]) && special[4] > 0);

    CHECK(__builtin_isnormal(next(1)) && !__builtin_isfinite(next(special[0])) && calls == 2);
    CHECK(__builtin_isunordered(next(1), next(special[2])) && __builtin_islessgreater(next(1), next(2)) && calls == 6);
    CHECK(__builtin_fpclassify(0, 1, 2, 3, 4, next(0)) == 4 && calls == 7);
    CHECK((next(0) ?: next(5)) == 5 && (next(3) ?: next(5)) == 3 && calls == 10);
    struct { int a, b; } pairs[3] = { [0 ... 2].b = next(6) };
    CHECK(pairs[0].b == 6 && pairs[2].b == 6 && pairs[1].a == 0 && calls == 11);
    CHECK(offsetof(struct entry, values[count]) == sizeof(char *) + 4);
#ifdef __OPTIMIZE__
    enum { AFTER = limit + 1 };
    CHECK(AFTER == 8);
#endif
    CHECK(sine(0.0f) == 1 && sine(0) == 2 && sine(0.0i) == 3);
    return 0;
}
