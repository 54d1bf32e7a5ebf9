// Neighbouring loads must not be joined if they are volatile, or if a barrier is between them. Faults show their order.
// targets: linux aarch64 riscv64
#include "check.h"
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static char *pages;
static long page_size;
static volatile long faults, first_faulting_page;

static void on_fault(int number, siginfo_t *info, void *context) {
    long page = ((char *)info->si_addr - pages) / page_size;
    if (faults++ == 0) first_faulting_page = page;
    mprotect(pages + page * page_size, page_size, PROT_READ | PROT_WRITE);
    ((long *)(pages + 2 * page_size))[1] = 7;
}

static void protect(void) {
    faults = 0;
    memset(pages + 2 * page_size, 0, 2 * sizeof(long));
    CHECK(mprotect(pages, 2 * page_size, PROT_NONE) == 0);
}

__attribute__((noipa)) long both(long one, long other) { return one + other; }

__attribute__((noipa)) long unsigned_backwards(volatile unsigned *words) {
    long high = words[1], low = words[0];
    return both(high, low);
}

__attribute__((noipa)) long signed_backwards(volatile int *words) {
    long high = words[1], low = words[0];
    return both(high, low);
}

__attribute__((noipa)) long across_barriers(long *pair, long *other) {
    long first = pair[0];
    __asm__ volatile("" ::: "memory");
    long between = *other;
    __asm__ volatile("" ::: "memory");
    return first * between + pair[1];
}

__attribute__((noipa)) long across_fences(long *pair, long *other) {
    long first = pair[0];
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    long between = *other;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return first * between + pair[1];
}

int main(void) {
    page_size = sysconf(_SC_PAGESIZE);
    pages = mmap(0, 3 * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGSEGV, &action, 0) == 0);

    void *straddling = pages + page_size - sizeof(int);
    protect();
    CHECK(unsigned_backwards(straddling) == 0 && faults == 2 && first_faulting_page == 1);
    protect();
    CHECK(signed_backwards(straddling) == 0 && faults == 2 && first_faulting_page == 1);

    long *pair = (long *)(pages + 2 * page_size);
    protect();
    CHECK(across_barriers(pair, (long *)pages) == 7);
    protect();
    CHECK(across_fences(pair, (long *)pages) == 7);
}
