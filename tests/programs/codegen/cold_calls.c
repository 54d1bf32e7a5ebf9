/* A call to a `cold` function, wherever it stands, changes only the order of the code. */
#include "check.h"
static char trace[32];
OPAQUE static void step(char letter) { trace[strlen(trace)] = letter; }
__attribute__((cold, noipa)) static void rare(void) { step('!'); }

OPAQUE static void before_branch(int k) { rare(); if (k) step('a'); else step('b'); }
OPAQUE static void before_loop(int count) { rare(); while (count--) step('c'); }
OPAQUE static void before_switch(int k) {
    rare();
    switch (k) {
    case 0: step('d'); break;
    case 1: step('e');
    case 2: step('f'); break;
    case 3: rare();
    case 4: step('g'); break;
    case 5: step('h');
    }
}
OPAQUE static int in_every_block(int k) {
    rare();
    if (k) return rare(), 7;
    rare();
    return 8;
}
OPAQUE static void in_loop_header(int count) { do rare(); while (count-- && (step('i'), 1)); }

int main(void) {
    volatile int zero = 0;
    before_branch(zero), before_branch(zero + 1), before_loop(zero + 2);
    before_switch(zero + 1), before_switch(zero + 3), in_loop_header(zero + 1);
    CHECK(in_every_block(zero) == 8 && in_every_block(zero + 1) == 7);
    CHECK(!strcmp(trace, "!b!a!cc!ef!!g!i!!!!!"));
}
