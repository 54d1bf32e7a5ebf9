/* The runtime of bounds.c, for one thread on Linux: a heap that can tell the block of any pointer. Each region holds
   blocks of one power of two, and each block starts with a header. */
#pragma bounds off
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { REGIONS = 32 };
typedef struct Header { size_t size; struct Header *next_free; } Header;
static char *heap;
static struct { size_t used; Header *first_free; } regions[REGIONS];

static size_t region_of(const void *p) { return heap ? ((size_t)p - (size_t)heap) >> 32 : REGIONS; }
static Header *header_of(const void *p) { return (Header *)(heap + (((const char *)p - heap) & -1ul << region_of(p))); }

void *malloc(size_t size) {
    if (!heap) heap = mmap(0, (size_t)REGIONS << 32, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    size_t region = 64 - __builtin_clzl(size + sizeof(Header)); /* A pointer just past the end stays in the block. */
    if (heap == MAP_FAILED || size >> 30 || (regions[region].used >> 32 && !regions[region].first_free)) return NULL;
    Header *header = regions[region].first_free;
    if (header) regions[region].first_free = header->next_free;
    else header = (Header *)(heap + (region << 32) + regions[region].used), regions[region].used += 1ul << region;
    header->size = size;
    return header + 1;
}

void free(void *p) {
    if (region_of(p) >= REGIONS) return;
    *header_of(p) = (Header){0, regions[region_of(p)].first_free};
    regions[region_of(p)].first_free = header_of(p);
}

void *calloc(size_t count, size_t size) {
    void *block = __builtin_mul_overflow(count, size, &size) ? NULL : malloc(size);
    return block ? memset(block, 0, size) : NULL;
}

void *realloc(void *old, size_t size) {
    void *block = malloc(size);
    if (!block || !old) return block;
    memcpy(block, old, size < header_of(old)->size ? size : header_of(old)->size);
    free(old);
    return block;
}

void bounds_check(const char *base, long size, const char *address, long bytes, const char *access) {
    if (!size && region_of(base) >= REGIONS) return;
    if (!size) size = header_of(base)->size, base = (const char *)(header_of(base) + 1);
    if (address >= base && address + bytes <= base + size) return;
    fprintf(stderr, "%s is at offset %td of an object of %ld bytes\n", access, address - base, size);
    abort();
}
