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

/* These names are built into the compiler, so they are given as assembler names. */
void load(size_t size, const char *object, char *result, int order) __asm__("__atomic_load");
void store(size_t size, char *object, const char *value, int order) __asm__("__atomic_store");
void exchange(size_t size, char *object, const char *value, char *result, int order) __asm__("__atomic_exchange");
_Bool compare_exchange(size_t size, char *object, char *expected, const char *desired, int success, int failure)
    __asm__("__atomic_compare_exchange");
_Bool is_lock_free(size_t size, const void *object) __asm__("__atomic_is_lock_free");

void load(size_t size, const char *object, char *result, int order) {
    char *held = lock(object);
    copy(result, object, size);
    unlock(held);
}

void store(size_t size, char *object, const char *value, int order) {
    char *held = lock(object);
    copy(object, value, size);
    unlock(held);
}

void exchange(size_t size, char *object, const char *value, char *result, int order) {
    char *held = lock(object);
    for (size_t index = 0; index < size; index++) {
        char old = object[index];
        object[index] = value[index];
        result[index] = old;
    }
    unlock(held);
}

_Bool compare_exchange(size_t size, char *object, char *expected, const char *desired, int success, int failure) {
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

_Bool is_lock_free(size_t size, const void *object) {
    return size <= 8 && (size & (size - 1)) == 0 && ((size_t)object & (size - 1)) == 0;
}
