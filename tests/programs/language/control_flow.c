/* Every shape of switch, jumps into and out of scopes, and code that nothing reaches. */
#include "check.h"
#include <limits.h>
void never_defined(void);

#define SWITCHES(name, type, cases, reference) \
    OPAQUE static int name(type x) { switch (x) { cases } return -1; } \
    static void check_##name(type around) { \
        for (int step = -140; step < 140; step++) { \
            type x = (unsigned __int128)around + step; \
            CHECK(name(x) == (reference)); \
        } \
    }
#define GIVES(value) case value: return (int)((value) & 63);
#define DENSE(base) GIVES(base) GIVES(base + 1) GIVES(base + 2) GIVES(base + 4) GIVES(base + 5) GIVES(base + 7)
#define IN_DENSE(base) (x >= (base) && x <= (base) + 7 && x != (base) + 3 && x != (base) + 6)
#define LOW_BITS_IF(condition) ((condition) ? (int)(x & 63) : -1)
SWITCHES(tables, int, DENSE(-3) DENSE(1000) DENSE(INT_MIN) DENSE(INT_MAX - 7) GIVES(500),
         LOW_BITS_IF(IN_DENSE(-3) || IN_DENSE(1000) || IN_DENSE(INT_MIN) || IN_DENSE(INT_MAX - 7) || x == 500))
SWITCHES(wide, unsigned long long, DENSE(1) DENSE(ULLONG_MAX - 7) DENSE((1ull << 63)),
         LOW_BITS_IF(IN_DENSE(1) || IN_DENSE(ULLONG_MAX - 7) || IN_DENSE((1ull << 63))))
SWITCHES(widest, __int128, DENSE(-2) DENSE(((__int128)1 << 100)), LOW_BITS_IF(IN_DENSE(-2) || IN_DENSE(((__int128)1 << 100))))
SWITCHES(bits, int, case 9: case 10: case 13: case 32: case 63: return 1; case -70: case -50: case -7: return 2;,
         x == 9 || x == 10 || x == 13 || x == 32 || x == 63 ? 1 : x == -70 || x == -50 || x == -7 ? 2 : -1)
SWITCHES(ranges, long long, case LLONG_MIN ... -100: return 1; case -5 ... 5: return 2; case 6: break; default: return 3;,
         x <= -100 ? 1 : x >= -5 && x <= 5 ? 2 : x == 6 ? -1 : 3)

OPAQUE static int duff(int count) {
    int total = 0, rounds = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { total++;
    case 3: total++;
    case 2: total++;
    case 1: total++; } while (--rounds > 0);
    }
    return total;
}

OPAQUE static int into_dead_code(int x) {
    int sum = 1;
    if (x) goto inside;
    if (0) {
        never_defined();
        while (sum < 20) {
            sum *= 2;
        inside:
            sum += x;
        }
    }
    return sum;
}

static inline int only_in_dead_code(void) { never_defined(); return 0; }
static int trail;
static void note(int *value) { trail = trail * 10 + *value; }
#define NOTED(name, value) __attribute__((cleanup(note))) int name = value

OPAQUE static int cleanups(int way) {
    NOTED(a, 1);
    for (int i = 0; i < 2; i++) {
        NOTED(b, 2);
        if (way == 0) continue;
        if (way == 1) break;
        NOTED(c, 3);
        if (way == 2) goto out;
        return trail;
    }
out:
    return trail;
}

OPAQUE static int by_label_offset(int index) {
    static const short offsets[] = {&&first - &&first, &&second - &&first, &&third - &&first};
    goto *(&&first + offsets[index]);
third: return 30;
first: return 10;
second: return 20;
}

OPAQUE static int touch(char *bytes) { return bytes[0]++; }
OPAQUE static int past_a_large_local(int way) {
    char outer[200] = {5};
    switch (way) {
        char inner[200];
    case 0: inner[0] = 1; touch(inner); return touch(outer) + touch(inner);
    }
    if (way == 1) goto again;
    { char other[200] = {9}; touch(other); }
    { char late[200]; again: late[0] = 3; touch(late); return touch(late) + touch(outer); }
}

int main(void) {
    check_tables(0), check_tables(500), check_tables(1000), check_tables(INT_MIN);
    check_wide(0), check_wide(1ull << 32), check_wide(1ull << 63);
    check_widest(0), check_widest((__int128)1 << 64), check_widest((__int128)1 << 100);
    check_bits(0), check_ranges(0), check_ranges(LLONG_MAX);
    CHECK(duff(1) == 1 && duff(6) == 6 && duff(8) == 8);
    CHECK(into_dead_code(0) == 1 && into_dead_code(3) == 25);
    if (sizeof(int) == 3 && trail) only_in_dead_code();
    switch (sizeof(short)) { case 2: break; default: never_defined(); }
    static const int trails[][2] = {{22, 221}, {2, 21}, {32, 321}, {0, 321}};
    for (int way = 0; way < 4; way++) CHECK((trail = 0, cleanups(way)) == trails[way][0] && trail == trails[way][1]);
    CHECK(by_label_offset(0) == 10 && by_label_offset(1) == 20 && by_label_offset(2) == 30);
    CHECK(past_a_large_local(0) == 7 && past_a_large_local(1) == 9 && past_a_large_local(2) == 9);
    int rounds = 0;
    for (int i = 0; i < 5; i++) rounds += ({ if (i == 1) continue; if (i == 3) break; i + 10; });
    CHECK(rounds == 22);
}
