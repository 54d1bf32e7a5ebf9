/* However a function takes its stack, and wherever that starts, it meets a guard page before it passes one. */
// flags: -fstack-clash-protection
// targets: linux
#include "check.h"
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
enum { PAGE = 4096, BELOW = 16 * PAGE };
static volatile long kept, amount;
static char *guard;

/* It touches only its return address. Each caller has taken at least a page, so the guard page is behind it. */
__attribute__((noipa)) static void use(void *memory, ...) {}
#define FIXED(name, size, alignment) \
    __attribute__((noipa)) static void name(void) { _Alignas(alignment) char bytes[size]; use(bytes); kept = 0; } \
    __attribute__((noipa)) static void name##_saving(void) { long old = kept; _Alignas(alignment) char bytes[size]; use(bytes); kept = old; }
FIXED(short_of_page, PAGE - 16, 16) FIXED(page, PAGE, 16) FIXED(past_page, PAGE + 16, 16)
FIXED(short_of_two, 2 * PAGE - 16, 16) FIXED(two, 2 * PAGE, 16) FIXED(over_aligned, 16, PAGE) FIXED(both, PAGE, 2 * PAGE)
static void by_alloca(void) { use(__builtin_alloca(amount)); kept = 0; }
static void by_array(void) { char bytes[amount]; use(bytes); kept = 0; }
static void by_aligned_array(void) { _Alignas(PAGE) char bytes[amount]; use(bytes); kept = 0; }
static void by_halves(void) { char fixed[PAGE / 2], bytes[amount]; use(fixed, bytes); kept = 0; }
static void by_argument(void) { static struct { char bytes[PAGE]; } large; use(0, large); kept = 0; }

static sigjmp_buf stopped;
static void stop(int number, siginfo_t *fault, void *context) { siglongjmp(stopped, (char *)fault->si_addr - guard < PAGE ? 1 : 2); }

static void meets_guard(void (*function)(void)) {
    for (volatile int room = 32; room <= 256; room += 16) {
        static ucontext_t here, there;
        getcontext(&there);
        there.uc_stack = (stack_t){.ss_sp = guard + PAGE, .ss_size = room};
        there.uc_link = &here;
        makecontext(&there, function, 0);
        int outcome = sigsetjmp(stopped, 1);
        if (!outcome) swapcontext(&here, &there);
        CHECK(outcome == 1);
        for (int offset = 1; offset <= BELOW; offset++) CHECK(guard[-offset] == 0);
    }
}

int main(void) {
    guard = (char *)mmap(0, BELOW + 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + BELOW;
    mprotect(guard, PAGE, PROT_NONE);
    static char spare[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = stop, .sa_flags = SA_ONSTACK | SA_SIGINFO}, 0);
    void (*fixed[])(void) = {
        short_of_page, page, past_page, short_of_two, two, over_aligned, both, by_argument,
        short_of_page_saving, page_saving, past_page_saving, short_of_two_saving, two_saving, over_aligned_saving, both_saving,
    };
    for (unsigned index = 0; index < sizeof fixed / sizeof *fixed; index++) meets_guard(fixed[index]);
    for (amount = PAGE - 32; amount < 3 * PAGE; amount += amount % PAGE == 32 ? PAGE - 64 : 16)
        meets_guard(by_alloca), meets_guard(by_array), meets_guard(by_aligned_array), meets_guard(by_halves);
}
