/* Atomic operations of up to 8 bytes that GCC's objects call for, and that Gantry compiles in line. */
#include "types.h"

#define STRONGEST __ATOMIC_SEQ_CST

#if defined __aarch64__
/* GCC's code counts on a result that fills its register, and on a full barrier after those named for `__sync`. */
static inline u64 finish(u64 old, int is_barrier) {
    if (is_barrier) __atomic_thread_fence(STRONGEST);
    return old;
}

#define UPDATE(type, name, is_barrier, operation, operand)                                                             \
    u64 __aarch64_##name(type value, type *object) {                                                                   \
        return finish(__atomic_##operation(object, operand, STRONGEST), is_barrier);                                   \
    }
#define OPERATIONS(type, suffix, is_barrier)                                                                           \
    u64 __aarch64_cas##suffix(type expected, type desired, type *object) {                                             \
        __atomic_compare_exchange_n(object, &expected, desired, 0, STRONGEST, STRONGEST);                              \
        return finish(expected, is_barrier);                                                                           \
    }                                                                                                                  \
    UPDATE(type, swp##suffix, is_barrier, exchange_n, value)                                                           \
    UPDATE(type, ldadd##suffix, is_barrier, fetch_add, value)                                                          \
    UPDATE(type, ldclr##suffix, is_barrier, fetch_and, ~value)                                                         \
    UPDATE(type, ldeor##suffix, is_barrier, fetch_xor, value)                                                          \
    UPDATE(type, ldset##suffix, is_barrier, fetch_or, value)
#define ALL_ORDERS(type, size)                                                                                         \
    OPERATIONS(type, size##_relax, 0)                                                                                  \
    OPERATIONS(type, size##_acq, 0)                                                                                    \
    OPERATIONS(type, size##_rel, 0)                                                                                    \
    OPERATIONS(type, size##_acq_rel, 0)                                                                                \
    OPERATIONS(type, size##_sync, 1)

ALL_ORDERS(unsigned char, 1)
ALL_ORDERS(unsigned short, 2)
ALL_ORDERS(unsigned, 4)
ALL_ORDERS(u64, 8)

#elif defined __riscv
/* The names are built into the compiler, so they are given as assembler names. */
#define EXPORTED(result, name, ...)                                                                                    \
    result name(__VA_ARGS__) __asm__("__" #name);                                                                      \
    result name(__VA_ARGS__)
#define UPDATE(type, name, operation)                                                                                  \
    EXPORTED(type, name, type *object, type value) { return __atomic_##operation(object, value, STRONGEST); }
#define FETCHES(type, size, operation)                                                                                 \
    UPDATE(type, atomic_fetch_##operation##_##size, fetch_##operation)                                                 \
    UPDATE(type, sync_fetch_and_##operation##_##size, fetch_##operation)                                               \
    UPDATE(type, sync_##operation##_and_fetch_##size, operation##_fetch)
#define OPERATIONS(type, size)                                                                                         \
    EXPORTED(_Bool, atomic_compare_exchange_##size, type *object, type *expected, type desired) {                      \
        return __atomic_compare_exchange_n(object, expected, desired, 0, STRONGEST, STRONGEST);                        \
    }                                                                                                                  \
    EXPORTED(type, sync_val_compare_and_swap_##size, type *object, type expected, type desired) {                      \
        return __sync_val_compare_and_swap(object, expected, desired);                                                 \
    }                                                                                                                  \
    EXPORTED(_Bool, sync_bool_compare_and_swap_##size, type *object, type expected, type desired) {                    \
        return __sync_bool_compare_and_swap(object, expected, desired);                                                \
    }                                                                                                                  \
    UPDATE(type, atomic_exchange_##size, exchange_n)                                                                   \
    FETCHES(type, size, add)                                                                                           \
    FETCHES(type, size, sub)                                                                                           \
    FETCHES(type, size, and)                                                                                           \
    FETCHES(type, size, or)                                                                                            \
    FETCHES(type, size, xor)                                                                                           \
    FETCHES(type, size, nand)

OPERATIONS(unsigned char, 1)
OPERATIONS(unsigned short, 2)
#endif
