/* Atomic operations on 16 bytes, all made of one comparison and exchange. */
#include "types.h"

#ifdef __x86_64__
/* Returns what the object held. Compilers may use the same instruction in line. */
static u128 swap_if_equal(volatile u128 *object, u128 expected, u128 desired) {
    u64 low = expected, high = expected >> 64;
    __asm__ volatile("lock cmpxchg16b (%2)"
                     : "+a"(low), "+d"(high)
                     : "S"(object), "b"((u64)desired), "c"((u64)(desired >> 64))
                     : "memory", "cc");
    return (u128)high << 64 | low;
}
#else
_Bool locked_compare_exchange(size_t size, volatile void *object, void *expected, void *desired, int success, int failure)
    __asm__("__atomic_compare_exchange");

static u128 swap_if_equal(volatile u128 *object, u128 expected, u128 desired) {
    locked_compare_exchange(sizeof *object, object, &expected, &desired, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    return expected;
}
#endif

/* The names are built into the compiler, so they are given as assembler names. */
#define EXPORTED(result, name, ...)                                                                                    \
    result name(volatile u128 *object, __VA_ARGS__) __asm__("__" #name "_16");                                         \
    result name(volatile u128 *object, __VA_ARGS__)

#ifdef __aarch64__
/* As with GCC, the older builtins take no lock. Even a failure stores, since only that proves the load atomic. */
static u128 legacy_swap(volatile u128 *object, u128 expected, u128 desired) {
    u64 low, high, new_low, new_high;
    unsigned failed;
    __asm__ volatile("1: ldaxp %0, %1, [%5]\n"
                     "cmp %0, %6; ccmp %1, %7, 0, eq\n"
                     "csel %2, %8, %0, eq; csel %3, %9, %1, eq\n"
                     "stlxp %w4, %2, %3, [%5]\n"
                     "cbnz %w4, 1b\n"
                     "dmb ish"
                     : "=&r"(low), "=&r"(high), "=&r"(new_low), "=&r"(new_high), "=&r"(failed)
                     : "r"(object), "r"((u64)expected), "r"((u64)(expected >> 64)), "r"((u64)desired),
                       "r"((u64)(desired >> 64))
                     : "memory", "cc");
    return (u128)high << 64 | low;
}

#define OUTLINED(order)                                                                                                \
    u128 __aarch64_cas16_##order(u128 expected, u128 desired, u128 *object) { return legacy_swap(object, expected, desired); }
OUTLINED(relax)
OUTLINED(acq)
OUTLINED(rel)
OUTLINED(acq_rel)
OUTLINED(sync)
#else
#define legacy_swap swap_if_equal
#endif

EXPORTED(u128, sync_val_compare_and_swap, u128 expected, u128 desired) { return legacy_swap(object, expected, desired); }

EXPORTED(_Bool, sync_bool_compare_and_swap, u128 expected, u128 desired) {
    return legacy_swap(object, expected, desired) == expected;
}

EXPORTED(u128, atomic_load, int order) { return swap_if_equal(object, 0, 0); }

EXPORTED(_Bool, atomic_compare_exchange, u128 *expected, u128 desired, int success, int failure) {
    u128 wanted = *expected, found = swap_if_equal(object, wanted, desired);
    if (found != wanted)
        *expected = found;
    return found == wanted;
}

#define UPDATE(name, change, result)                                                                                   \
    EXPORTED(u128, name, u128 operand, int order) {                                                                    \
        u128 old = *object, new;                                                                                       \
        do                                                                                                             \
            new = change;                                                                                              \
        while (!atomic_compare_exchange(object, &old, new, order, order));                                             \
        return result;                                                                                                 \
    }
#define BOTH_UPDATES(operation, change)                                                                                \
    UPDATE(atomic_fetch_##operation, change, old)                                                                      \
    UPDATE(atomic_##operation##_fetch, change, new)

UPDATE(atomic_exchange, operand, old)
BOTH_UPDATES(add, old + operand)
BOTH_UPDATES(sub, old - operand)
BOTH_UPDATES(and, old & operand)
BOTH_UPDATES(or, old | operand)
BOTH_UPDATES(xor, old ^ operand)
BOTH_UPDATES(nand, ~(old & operand))

EXPORTED(void, atomic_store, u128 value, int order) { atomic_exchange(object, value, order); }
