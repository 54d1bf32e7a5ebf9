/* When counts are written. The program and each shared library have a copy of this, for their own objects. */
#include "profile.h"

struct module {
    struct module *next;
    /* Copies from other versions of Gantry may have other records, so each module does its own work. */
    void (*dump)(void), (*reset)(void);
};

/* The loader makes these one for the whole process, where it can. */
#ifndef _WIN32
__attribute__((visibility("default")))
#endif
struct {
    struct module *first;
    int is_locked;
} __gantry_profile_modules;

static struct object *objects;
static int has_dumped, has_counted_run;

static void lock(void) {
    while (__atomic_exchange_n(&__gantry_profile_modules.is_locked, 1, __ATOMIC_ACQUIRE)) {}
}

static void unlock(void) { __atomic_store_n(&__gantry_profile_modules.is_locked, 0, __ATOMIC_RELEASE); }

/* A count is hot if those below its power of two make up at most a thousandth of all. */
static struct summary summarize(void) {
    struct summary summary = {.runs = !has_counted_run};
    u64 sums[64] = {0}, total = 0;
    for (const struct object *object = objects; object; object = object->next) {
        const u64 *counters = object->counters;
        for (u32 index = 0; index < object->function_count; index++) {
            for (u32 arc = 0; arc < object->functions[index].arc_count; arc++) {
                u64 count = counters[arc];
                sums[63 - __builtin_clzll(count | 1)] += count;
                total += count;
                summary.largest = count > summary.largest ? count : summary.largest;
            }
            counters += counter_count(&object->functions[index]);
        }
    }
    u64 below = 0;
    for (int power = 0; power < 64 && !summary.hot; power++) {
        below += sums[power];
        if (below > total / 1000)
            summary.hot = (u64)1 << power;
    }
    return summary;
}

static void dump(void) {
    if (has_dumped)
        return;
    struct summary summary = summarize();
    __gantry_profile_index(objects);
    for (const struct object *object = objects; object; object = object->next)
        __gantry_profile_write(object, &summary);
    has_dumped = has_counted_run = 1;
}

static void reset(void) {
    for (const struct object *object = objects; object; object = object->next) {
        u64 *counter = object->counters;
        for (u32 index = 0; index < object->function_count; index++) {
            for (u64 left = counter_count(&object->functions[index]); left; left--)
                *counter++ = 0;
        }
    }
    has_dumped = 0;
}

static struct module own = {.dump = dump, .reset = reset};

static void for_all_modules(int dumps, int resets) {
    lock();
    for (const struct module *module = __gantry_profile_modules.first; module; module = module->next) {
        if (dumps)
            module->dump();
        if (resets)
            module->reset();
    }
    unlock();
}

void __gcov_dump(void) { for_all_modules(1, 0); }
void __gcov_reset(void) { for_all_modules(0, 1); }

/* Comes before a call that may replace the process. */
void __gantry_profile_flush(void) { for_all_modules(1, 1); }

#ifndef _WIN32
int pthread_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void));

/* What was counted so far is the parent's to write, and no thread that holds the lock has come along. */
static void start_child(void) {
    unlock();
    reset();
}
#endif

void __gantry_profile_register(struct object *object) {
    lock();
    int is_first = !objects;
    object->next = objects;
    objects = object;
    if (is_first) {
        own.next = __gantry_profile_modules.first;
        __gantry_profile_modules.first = &own;
    }
    unlock();
#ifndef _WIN32
    if (is_first)
        pthread_atfork(0, 0, start_child);
#endif
}

/* It runs after every destructor of the program's, at exit or when the library is unloaded. */
__attribute__((destructor(100))) static void finish(void) {
    lock();
    dump();
    struct module **link = &__gantry_profile_modules.first;
    while (*link && *link != &own)
        link = &(*link)->next;
    if (*link)
        *link = own.next;
    unlock();
}
