// flags: -std=c23
#include "check.h"
#include <stdarg.h>

constexpr int width = 4;
constexpr struct { int size; double scale; } settings = { 3, 0.5 };
int cells[width * settings.size];
auto deduced = 1'000ul;
enum small : unsigned char { LOW = 254, HIGH };
enum wide { WIDE = 0xffffffffff, NARROW = 1 };
struct point { int x, y; };
struct point { int x, y; };

static_assert(sizeof cells == 48 && sizeof(enum small) == 1 && sizeof HIGH == 1 && sizeof NARROW == 8);
static_assert(_Generic(deduced, unsigned long: true) && _Generic(true, bool: true) && alignof(bool) == 1);
static_assert(_Generic(u8'a', unsigned char: 1) && _Generic(u8"a", unsigned char *: 1));
static_assert(_Generic(3wb, _BitInt(3): 1) && _Generic(3uwb + 1uwb, unsigned _BitInt(2): 1) && 3uwb + 1uwb == 0);
static_assert(_Generic((typeof_unqual(width) *)0, int *: 1) && _Generic((typeof(width) *)0, const int *: 1));
static_assert(_Generic(nullptr, typeof(nullptr): 1, void *: 0) && sizeof nullptr == sizeof(void *));
static_assert(__has_c_attribute(nodiscard) >= 202003 && __has_c_attribute(gnu::packed) && !__has_c_attribute(packed));

static const unsigned char source[] = {
#embed "c23.c" limit(8)
    , 0
};
static const struct { char first[3]; int rest[5]; } spread = {
#embed "c23.c" limit(8)
};

struct [[gnu::packed]] tight { char c; int i [[maybe_unused]]; };
[[noreturn]] void stop([[maybe_unused]] int status, int) { exit(0); }

static int sum(...) {
    va_list list;
    va_start(list);
    int total = va_arg(list, int);
    total += va_arg(list, int);
    va_end(list);
    return total;
}

static int *counter() { return &(static int){ 10 }; }

int main(int count, char *[]) {
    constexpr int local[] = { 5, 6 };
    constexpr auto twice = width * 2;
    auto pointer = cells;
    int *null = nullptr, zeros[count + 2] = {}, scalar = {};
    CHECK(pointer == cells && null == nullptr && !nullptr && zeros[2] == 0 && scalar == 0 && local[count] == 6);
    CHECK(strcmp((const char *)source, "// flags") == 0 && spread.first[2] == ' ' && spread.rest[4] == 's');
    CHECK(sum(1, 2) == 3 && ++*counter() == 11 && ++*counter() == 12 && sizeof(struct tight) == 5);
    struct point outer = { 1, 2 };
    {
        struct point { int x, y; } inner = outer;
        CHECK(inner.y == 2 && settings.scale == 0.5);
    }
    switch (count * 8) {
    case twice:
        int declared = 1;
        count += declared;
        [[fallthrough]];
    default:
        [[maybe_unused]] int marked;
        [[maybe_unused]] end:
    }
    CHECK(count == 2);
    stop(0, 0);
}
