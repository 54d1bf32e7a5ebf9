// Arithmetic whose result goes into a narrow type wraps there, even where its promoted type overflows.
// flags: -std=gnu23
#include "check.h"

#define APART __attribute__((noipa)) static

struct low {
    unsigned count : 31, flag : 1;
};
struct wide {
    unsigned long long count : 63, flag : 1;
};

APART unsigned after(struct low *s) { return s->count++; }
APART unsigned before(struct low *s) { return ++s->count; }
APART void add(struct low *s) { s->count += 3; }
APART void assign(struct low *s) { s->count = s->count + 1; }
APART void triple(struct low *s) { s->count *= 3; }
APART void step_wide(struct wide *s) { s->count++; }

APART unsigned step_precise(unsigned _BitInt(31) x) { return ++x; }
APART unsigned scale_precise(unsigned _BitInt(20) x) { return x *= 1000000; }

APART unsigned square(unsigned short x) {
    if (x < 46340)
        return 1;
    return x *= x;
}

int main(void) {
    struct low s = { 0x7fffffff, 0 };
    CHECK(after(&s) == 0x7fffffff && s.count == 0 && !s.flag);
    s.count = 0x7fffffff;
    CHECK(before(&s) == 0 && s.count == 0 && !s.flag);
    s.count = 0x7fffffff;
    add(&s);
    CHECK(s.count == 2 && !s.flag);
    s.count = 0x7fffffff;
    assign(&s);
    CHECK(s.count == 0 && !s.flag);
    s.count = 0x30000000;
    triple(&s);
    CHECK(s.count == 0x10000000 && !s.flag);

    struct wide w = { 0x7fffffffffffffff, 0 };
    step_wide(&w);
    CHECK(w.count == 0 && !w.flag);

    CHECK(step_precise(0x7fffffff) == 0);
    CHECK(scale_precise(0xfffff) == (0xfffffu * 1000000u & 0xfffff));
    CHECK(square(65535) == 1);
    CHECK(square(50000) == (50000u * 50000u & 0xffff));
}
