/* The most frequent targets of indirect calls. */
#include "profile.h"

static inline void add(u64 *counter, int is_atomic) {
    if (is_atomic)
        __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
    else
        ++*counter;
}

/* A target that finds no room wears the rarest one down, so no count is ever too high. */
static inline __attribute__((always_inline)) void count(struct call *call, u64 callee, int is_atomic) {
    add(&call->total, is_atomic);
    struct target *rarest = call->targets;
    for (struct target *target = call->targets; target < call->targets + TARGETS_PER_CALL; target++) {
        u64 known = __atomic_load_n(&target->callee, __ATOMIC_RELAXED);
        if (!known && __atomic_compare_exchange_n(&target->callee, &known, callee, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            known = callee;
        if (known == callee)
            return add(&target->count, is_atomic);
        if (target->count < rarest->count)
            rarest = target;
    }
    u64 left = __atomic_load_n(&rarest->count, __ATOMIC_RELAXED);
    if (left > 1)
        __atomic_store_n(&rarest->count, left - 1, __ATOMIC_RELAXED);
    else
        __atomic_store_n(&rarest->callee, callee, __ATOMIC_RELAXED);
}

void __gantry_profile_call(struct call *call, u64 callee) { count(call, callee, 0); }
void __gantry_profile_call_atomic(struct call *call, u64 callee) { count(call, callee, 1); }

enum { BUCKETS = 1021 };

/* The functions that have run, by address. */
static struct function *buckets[BUCKETS];

void __gantry_profile_index(struct object *objects) {
    for (int bucket = 0; bucket < BUCKETS; bucket++)
        buckets[bucket] = 0;
    for (struct object *object = objects; object; object = object->next) {
        for (u32 index = 0; index < object->function_count; index++) {
            struct function *function = &object->functions[index];
            u64 address = function->address;
            if (address) {
                function->next_in_bucket = buckets[address % BUCKETS];
                buckets[address % BUCKETS] = function;
            }
        }
    }
}

/* 0 for a function that has no counters, or that is another module's. */
static u64 id_of(u64 address) {
    const struct function *function = buckets[address % BUCKETS];
    while (function && function->address != address)
        function = function->next_in_bucket;
    return function ? function->id : 0;
}

static void merge_target(struct call *stored, struct target added) {
    struct target *rarest = stored->targets;
    for (struct target *target = stored->targets; target < stored->targets + TARGETS_PER_CALL; target++) {
        if (target->callee == added.callee) {
            target->count += added.count;
            return;
        }
        if (target->count < rarest->count)
            rarest = target;
    }
    if (added.count > rarest->count)
        *rarest = added;
}

void __gantry_profile_merge_call(struct call *stored, const struct call *counted) {
    stored->total += counted->total;
    for (int index = 0; index < TARGETS_PER_CALL; index++) {
        struct target target = {id_of(counted->targets[index].callee), counted->targets[index].count};
        if (target.callee)
            merge_target(stored, target);
    }
}
