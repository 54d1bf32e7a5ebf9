// flags: -Wall -Wextra -Wpointer-arith -Wshadow=compatible-local
// levels: -O2
/* GCC 12 warns only of the marked lines. */

__attribute__((warn_unused_result)) int checked(void) { return 0; }

static inline void never_emitted(void) { checked(); }
static inline int never_emitted_either(int n) { if (n) return 1; }
static inline void emitted(void) { checked(); } // warning: the result of 'checked' is ignored
int unevaluated(void) { return sizeof(({ checked(); 1; })); }

typedef int __attribute__((unused)) excused;
void of_excused_type(void) { const excused variable; }

struct handlers { void (*fail)(void) __attribute__((noreturn)); };
int ends_through_pointer(struct handlers *handlers) { handlers->fail(); }
int chooses_by_size(long n) {
    switch (sizeof n) {
    case 4: return 1;
    case 8: return 2;
    }
}

static void original(void) {}
static void other_name(void) __attribute__((alias("original")));

void outer(void) { void inner(void) {} } // warning: 'inner' is defined but not used

void *steps(void *place) { return __extension__(place + sizeof(void)); }
int hides(int n) { { char *n = 0; (void)n; } return n; }

int main(void) {
    emitted();
    return __builtin_popcountimax(-1) != 64 || __builtin_clzimax(1) != 63;
}
