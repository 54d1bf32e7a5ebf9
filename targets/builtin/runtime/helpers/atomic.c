/* Atomic operations on objects that no single instruction covers. Each is sequentially consistent. */
#include "types.h"

#define LOCK_COUNT 64

/* Exported, so that a program and its shared libraries take the same lock for the same object. */
__attribute__((visibility("default"))) struct {
    _Alignas(64) char held;
} __gantry_atomic_locks[LOCK_COUNT];

static char *lock(const void *object) {
    char *held = &__gantry_atomic_locks[(size_t)object / 16 % LOCK_COUNT].held;
    while (__atomic_exchange_n(held, 1, __ATOMIC_SEQ_CST)) {
        while (__atomic_load_n(held, __ATOMIC_RELAXED)) {}
    }
    return held;
}

static void unlock(char *held) { __atomic_store_n(held, 0, __ATOMIC_SEQ_CST); }

static void copy(char *to, const char *from, size_t size) {
    while (size--)
        *to++ = *from++;
}

/* Other code accesses such an object with instructions, which no lock would keep out. Clang calls the functions
   below for one whose alignment it cannot prove, and for any of 16 bytes without -mcx16. */
static _Bool has_instructions(size_t size, const void *object) {
#ifdef __x86_64__
    enum { WIDEST = 16 };
#else
    enum { WIDEST = 8 };
#endif
    return size - 1 < WIDEST && (size & (size - 1)) == 0 && (size_t)object % size == 0;
}

#define SWAP_AS(type)                                                                                                  \
    case sizeof(type): {                                                                                               \
        type wanted, new;                                                                                              \
        __builtin_memcpy(&wanted, expected, sizeof wanted);                                                            \
        __builtin_memcpy(&new, desired, sizeof new);                                                                   \
        if (__atomic_compare_exchange_n((type *)object, &wanted, new, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))          \
            return 1;                                                                                                  \
        __builtin_memcpy(expected, &wanted, sizeof wanted);                                                            \
        return 0;                                                                                                      \
    }

static _Bool swap_with_instructions(size_t size, char *object, char *expected, const char *desired) {
    switch (size) {
        SWAP_AS(unsigned char)
        SWAP_AS(unsigned short)
        SWAP_AS(unsigned)
        SWAP_AS(u64)
#ifdef __x86_64__
        SWAP_AS(u128)
#endif
    }
    __builtin_unreachable();
}

#define LOAD_AS(type)                                                                                                  \
    case sizeof(type): {                                                                                               \
        type value = __atomic_load_n((const type *)object, __ATOMIC_SEQ_CST);                                          \
        __builtin_memcpy(result, &value, sizeof value);                                                                \
        return;                                                                                                        \
    }

static void load_with_instructions(size_t size, const char *object, char *result) {
    switch (size) {
        LOAD_AS(unsigned char)
        LOAD_AS(unsigned short)
        LOAD_AS(unsigned)
        LOAD_AS(u64)
#ifdef __x86_64__
        LOAD_AS(u128)
#endif
    }
}

/* `value` and `result` may be the same. */
static void exchange_with_instructions(size_t size, char *object, const char *value, char *result) {
    char old[16] = {0};
    while (!swap_with_instructions(size, object, old, value)) {}
    copy(result, old, size);
}

/* These names are built into the compiler, so they are given as assembler names. */
void load(size_t size, const char *object, char *result, int order) __asm__("__atomic_load");
void store(size_t size, char *object, const char *value, int order) __asm__("__atomic_store");
void exchange(size_t size, char *object, const char *value, char *result, int order) __asm__("__atomic_exchange");
_Bool compare_exchange(size_t size, char *object, char *expected, const char *desired, int success, int failure)
    __asm__("__atomic_compare_exchange");
_Bool is_lock_free(size_t size, const void *object) __asm__("__atomic_is_lock_free");

void load(size_t size, const char *object, char *result, int order) {
    if (has_instructions(size, object))
        return load_with_instructions(size, object, result);
    char *held = lock(object);
    copy(result, object, size);
    unlock(held);
}

void store(size_t size, char *object, const char *value, int order) {
    char old[16];
    if (has_instructions(size, object))
        return exchange_with_instructions(size, object, value, old);
    char *held = lock(object);
    copy(object, value, size);
    unlock(held);
}

void exchange(size_t size, char *object, const char *value, char *result, int order) {
    if (has_instructions(size, object))
        return exchange_with_instructions(size, object, value, result);
    char *held = lock(object);
    for (size_t index = 0; index < size; index++) {
        char old = object[index];
        object[index] = value[index];
        result[index] = old;
    }
    unlock(held);
}

_Bool compare_exchange(size_t size, char *object, char *expected, const char *desired, int success, int failure) {
    if (has_instructions(size, object))
        return swap_with_instructions(size, object, expected, desired);
    char *held = lock(object);
    size_t same = 0;
    while (same < size && object[same] == expected[same])
        same++;
    if (same == size)
        copy(object, desired, size);
    else
        copy(expected, object, size);
    unlock(held);
    return same == size;
}

_Bool is_lock_free(size_t size, const void *object) { return size <= 8 && has_instructions(size, object); }
