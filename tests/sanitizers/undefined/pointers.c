/* Bounds, alignment, sizes of objects, and arithmetic on pointers. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct { int first; long second; int last[2]; } record;
struct tail { int count; int items[1]; };
struct middle { int items[2]; int after[8]; };
struct bits { int low : 3, high : 9; };
struct __attribute__((packed)) tight { char tag; int number; };
union either { int number; char text[4]; };
typedef int loose __attribute__((aligned(1)));
typedef uint32_t word;

volatile int two = 2, four = 4, minus_one = -1;
volatile long sink;
void *volatile place;
_Alignas(16) char buffer[256];
struct { int before[8], table[4], grid[2][3], after[16]; word words[2]; char *texts[2]; record records[2]; record more[4]; } all;

static void take(record value) { sink = value.first; }

static void bounds(void) {
    sink = all.table[four];
    all.table[four] = 0;
    sink = all.table[minus_one];
    sink = all.table[(unsigned char)four];
    all.table[four] += 1;
    place = &all.table[four];
    place = &all.table[four + 1];
    place = all.table + four + 1;
    sink = *(all.table + four);
    sink = four[all.table];
    sink = all.grid[two][0];
    sink = all.grid[0][four];
    place = all.grid[two];
    place = all.grid[two] + 0;
    place = all.grid[four];
    place = &all.grid[two][0];
    sink = all.words[two];
    place = all.texts[two];
    sink = all.records[two].first;
    place = &all.records[two].second;
    struct tail *volatile tail = (void *)buffer;
    sink = tail->items[four];
    struct middle *volatile middle = (void *)buffer;
    sink = middle->items[four];
    int (*volatile row)[2] = (void *)buffer;
    sink = (*row)[four];
    sink = row[1][two];
    int (*volatile variable)[two] = (void *)buffer;
    sink = variable[1][two];
    union either *volatile either = (void *)buffer;
    sink = either->text[four];
}

static void alignment(void) {
    int *volatile number = (int *)(buffer + 1);
    sink = *number;
    *number = 1;
    sink = number[two];
    number[1] = two;
    *number += two;
    (*number)++;
    place = &*number;
    place = &number[1];
    record *volatile odd = (record *)(buffer + 4);
    sink = odd->first;
    odd->second = 2;
    sink = (*odd).first;
    sink = odd->last[1];
    sink = odd[1].first;
    place = &odd->second;
    place = odd->last;
    record copy = *odd;
    *odd = copy;
    take(*odd);
    struct bits *volatile bits = (void *)(buffer + 1);
    sink = bits->high;
    struct tight *volatile tight = (void *)(buffer + 2);
    sink = tight->number;
    sink = *(loose *)number;
    sink = *(const word *)number;
    place = *(char **)number;
    sink = *(volatile unsigned long *)number;
    sink = *(double *)number;
    sink = *(_Atomic int *)number;
    int local = *number;
    if (*number == local)
        sink = 1 + *number;
}

static void wrapping(void) {
    char *volatile high = (char *)-8;
    char *volatile low = (char *)8;
    place = high + 16;
    place = low - 16;
    place = low + minus_one * 16;
    place = (long *)high + two;
    place = &high[four * four];
    char *step = high;
    step += 9;
    place = step;
    place = &((record *)high)->last;
    char *volatile none = 0;
    place = none + two;
    place = none + (two - 2);
    place = low - 4 * two;
    record *volatile nothing = 0;
    place = &nothing->second;
}

int main(void) {
    bounds();
    alignment();
    wrapping();
}
