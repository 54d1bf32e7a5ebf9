/* Each argument chooses a fault. */
#include <alloca.h>
#include <immintrin.h>
#include <sanitizer/asan_interface.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noipa))
volatile int one = 1;
volatile long sink;
void *volatile kept;
int table[10];
static const char text[] = "four";
struct wide { long words[5]; };
struct bits { int first; unsigned low : 3, high : 9; };
typedef int four __attribute__((vector_size(16)));

APART static void *heap(size_t size) { return kept = calloc(1, size); }
APART static void touch(void *object) { kept = object; }
APART static long by_value(struct wide wide) { return wide.words[4 + one]; }
APART static void returned(void) { int gone[4]; touch(gone); }
APART static void escape(jmp_buf target) { char buffer[40]; touch(buffer); longjmp(target, 1); }

APART static void heap_read(void) { sink = ((int *)heap(12))[2 + one]; }
APART static void heap_write(void) { ((char *)heap(13))[12 + one] = 1; }
APART static void heap_before(void) { sink = ((short *)heap(8))[-one]; }
APART static void heap_partly(void) { sink = *(int *)heap(3); }
APART static void heap_word(void) { *(long *)heap(4) = one; }
APART static void heap_real(void) { sink = ((double *)heap(8))[one]; }
APART static void freed(void) { long *p = heap(8); *p = 1; free(p); sink = *p; }
APART static void freed_in_loop(void) {
    int *p = heap(4);
    for (int i = 0; i < 1 + one; i++) {
        sink = *p;
        if (i == 0)
            free(p);
    }
}
APART static void freed_twice(void) { free(heap(8)); free(kept); }
APART static void loop(void) {
    int *p = heap(400), total = 0;
    for (int i = 0, end = 100 + one; i < end; i++)
        total += p[i];
    sink = total;
}
APART static void stack_after(void) { char buffer[10] = {0}; sink = buffer[9 + one]; }
APART static void stack_before(void) { int numbers[4]; numbers[-one] = 1; touch(numbers); }
APART static void stack_between(void) { char a[20], b[20]; touch(a); touch(b); a[19 + one] = 0; }
APART static void stack_scalar(void) { int alone = 0; touch(&alone); sink = ((int *)kept)[one]; }
APART static void stack_large(void) { char large[100000]; touch(large); large[99999 + one] = 0; }
APART static void stack_aligned(void) { _Alignas(256) char odd[5]; touch(odd); odd[4 + one + (long)kept % 256 * 99999] = 0; }
APART static void stack_literal(void) { sink = ((int[]){1, 2})[1 + one]; }
APART static void parameter(void) { sink = by_value((struct wide){0}); }
APART static void array(void) { char variable[9 + one]; touch(variable); variable[9 + one] = 0; }
APART static void allocated(void) { char *p = alloca(31 + one); touch(p); sink = p[-one]; }
APART static void global(void) { sink = table[9 + one]; }
APART static void constant(void) { sink = text[4 + one]; }
APART static void literal(void) { sink = "abc"[3 + one]; }
APART static void static_local(void) { static short counts[3]; counts[2 + one]++; touch(counts); }
APART static void scope(void) { { int inner = 1; touch(&inner); } sink = *(int *)kept; }
APART static void scope_unseen(void) { int *p; { int inner = one; p = &inner; } sink = *p; }
APART static void scope_large(void) { { char inner[2000]; touch(inner); } ((char *)kept)[1000] = 0; }
APART static void scope_break(void) { for (;;) { long inner; touch(&inner); break; } *(long *)kept = 0; }
APART static void scope_goto(void) {
    {
        int inner[2];
    again:
        touch(inner);
        if (!one)
            goto again;
        goto out;
    }
out:
    sink = *(int *)kept;
}
APART static void after_return(void) { returned(); sink = *(int *)kept; }
APART static void after_longjmp(void) {
    static jmp_buf target;
    if (!setjmp(target))
        escape(target);
    stack_after();
}
APART static void copy_record(void) { *(struct wide *)heap(40) = ((struct wide *)heap(40))[one]; }
APART static void pass_record(void) { struct wide *p = heap(40); free(p); sink = by_value(*p); }
APART static void copy_short(void) { memcpy(heap(20), table, 24); }
APART static void copy_word(void) { long word; memcpy(&word, (char *)heap(16) + 8 + one, 8); sink = word; }
APART static void copy_long(void) { memcpy(heap(1000), heap(999), 1000); }
APART static void copy_any(void) { memmove(heap(10), table, 10 + one); }
APART static void copy_onto_itself(void) { char *p = heap(64); memcpy(p, p + one, 24); }
APART static void fill(void) { char *p = heap(500); memset(p, one, 500 + one); }
APART static void bit_field(void) { ((struct bits *)heap(4))->high = one; }
APART static void atomic_add(void) { atomic_fetch_add((atomic_int *)heap(4) + one, 1); }
APART static void atomic_read(void) { sink = atomic_load((atomic_long *)heap(8) + one); }
APART static void vector(void) { four lanes = ((four *)heap(16))[one]; ((four *)heap(16))[0] = lanes; }
APART static void unaligned_vector(void) { _mm_storeu_si128((void *)((char *)heap(32) + 31 + one), _mm_set1_epi8(one)); }
APART static void poisoned(void) { char *p = heap(32); ASAN_POISON_MEMORY_REGION(p, 32); sink = p[8]; }
APART static void poisoned_local(void) { char pool[32] = {0}; ASAN_POISON_MEMORY_REGION(pool, 32); pool[8] = 1; touch(pool); }
APART static void leak(void) { for (int i = 0; i < 100; i++) heap(7); }

#define FAULTS(X) \
    X(heap_read) X(heap_write) X(heap_before) X(heap_partly) X(heap_word) X(heap_real) X(freed) X(freed_in_loop) \
    X(freed_twice) X(loop) X(stack_after) X(stack_before) X(stack_between) X(stack_scalar) X(stack_large) X(stack_aligned) \
    X(stack_literal) X(parameter) X(array) X(allocated) X(global) X(constant) X(literal) X(static_local) X(scope) \
    X(scope_unseen) X(scope_large) X(scope_break) X(scope_goto) X(after_return) X(after_longjmp) X(copy_record) \
    X(pass_record) X(copy_short) X(copy_word) X(copy_long) X(copy_any) X(copy_onto_itself) X(fill) X(bit_field) X(atomic_add) \
    X(atomic_read) X(vector) X(unaligned_vector) X(poisoned) X(poisoned_local) X(leak)

int puts(const char *);

/* With no argument, it lists them. */
int main(int count, char **arguments) {
#define RUN(name) if (count == 1) puts(#name); else if (strcmp(arguments[1], #name) == 0) name();
    FAULTS(RUN)
}
