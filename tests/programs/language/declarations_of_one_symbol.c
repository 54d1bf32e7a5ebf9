// What a declaration promises holds only for the calls through it, whatever other declarations share its symbol.
// with: shared_symbols.c
#include "../check.h"

#define TWICE(result, name, parameters, promise)                               \
    result name##_promised parameters __asm__(#name) __attribute__((promise)); \
    result name##_plain parameters __asm__(#name)

TWICE(void, stop_if, (int), noreturn);
TWICE(int, count_if, (int), const);
TWICE(int, read_if, (int), pure);
TWICE(int *, new_or_shared, (int), malloc);

#pragma redefine_extname renamed_promised stop_too
#pragma redefine_extname renamed_plain stop_too
_Noreturn void renamed_promised(int);
void renamed_plain(int);

static void weak_promised(int) __attribute__((weakref("stop_weakly"), noreturn));
void stop_weakly(int);

extern const int shared_as_constant __asm__("shared");
extern int shared;
void set_shared(int);

static volatile int never;

__attribute__((noinline)) static int goes_on(void) {
    if (never) stop_if_promised(1);
    if (never) renamed_promised(1);
    if (never) weak_promised(1);
    stop_if_plain(0);
    renamed_plain(0);
    stop_weakly(0);
    return 7;
}

static int own_calls;
static int own(int counts) { return own_calls += counts; }
static int own_as_constant(int) __attribute__((alias("own"), const));

// Nothing else keeps this one.
static int only_weakly_named(void) { return 9; }
static int weak_name(void) __attribute__((weakref("only_weakly_named")));

// Code that cannot run does not make a reference strong.
void is_nowhere(void);
static void may_be_nowhere(void) __attribute__((weakref("is_nowhere")));

int main(void) {
    CHECK(goes_on() == 7);

    CHECK(count_if_promised(0) == 0);
    count_if_plain(1);
    CHECK(count_if_plain(1) == 2);
    CHECK(read_if_promised(0) == 0);
    read_if_plain(1);
    CHECK(read_if_plain(1) == 2);

    CHECK(new_or_shared_promised(1) != 0);
    int *same = new_or_shared_plain(0);
    shared = 1;
    *same = 2;
    CHECK(shared == 2);

    CHECK(own_as_constant(0) == 0);
    own(1);
    CHECK(own(1) == 2);
    CHECK(weak_name() == 9);

    if (0) is_nowhere();
    CHECK(!may_be_nowhere);
}

static int before_and_after(void) {
    int first = never ? shared_as_constant : shared;
    set_shared(first + 1);
    return shared - first;
}

__attribute__((constructor)) static void check_data(void) { CHECK(before_and_after() == 1); }
