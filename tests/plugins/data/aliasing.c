/* Each function's name starts with whether its last two stores overlap. */
#include <stdint.h>

int global[4], other[4];
extern int weak[4] __attribute__((weak));
void keep(void *);
int *fetch(void);
void *allocate(int) __attribute__((malloc));

void exact_same_place(int *p) { p[2] = 1; *(p + 1 + 1) = 2; }
void never_neighbours(int *p) { p[0] = 1; p[1] = 2; }
void maybe_part(int *p) { p[0] = 1; ((char *)p)[3] = 2; }
void maybe_parameters(int *p, int *q) { *p = 1; *q = 2; }
void never_restrict(int *restrict p, int *q, long i) { p[i] = 1; *q = 2; }
void never_types(int *p, float *q) { *p = 1; *q = 2; }
void never_globals(int i, int j) { global[i] = 1; other[j] = 2; }
void maybe_weak(void) { global[0] = 1; weak[0] = 2; }
void maybe_global_and_parameter(int *p) { global[1] = 1; *p = 2; }
void never_private_slot(int i) { int a[4], *p = fetch(); a[i] = 1; *p = 2; }
void maybe_escaped_slot(int i) { int a[4]; keep(a); int *p = fetch(); a[i] = 1; *p = 2; }
void never_walking_a_slot(int n) { int a[9], *p = fetch(); for (int *q = a; q < a + n; q++) *q = 1; *p = 2; }
void maybe_either_slot(int c) { int a[4], b[4], *p = c ? a : b; a[0] = 1; *p = 2; }
void never_allocation(int *p) { int *q = allocate(4); *q = 1; *p = 2; }
void maybe_by_distance(void) {
    int a[1], b[1];
    b[0] = 1;
    *(int *)((uintptr_t)a + ((uintptr_t)b - (uintptr_t)a)) = 2;
}
void maybe_by_given_distance(uintptr_t distance) { other[0] = 1; *(int *)((uintptr_t)global + distance) = 2; }
