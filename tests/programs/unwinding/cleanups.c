// targets: linux aarch64 riscv64
// flags: -fexceptions -pthread
/* Ending or cancelling a thread runs the cleanups that are in scope, innermost first, on their variables' last values. */
#include "support/log.h"
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#ifndef __EXCEPTIONS
#error "glibc chooses its pthread_cleanup_push by this"
#endif

static void note_char(char *letter) { note(*letter); }
static void note_pointer(void *letter) { note(*(char *)letter); }
#define NOTED __attribute__((cleanup(note_char))) char

static volatile int zero;
static void leave(void) { pthread_exit(0); }
static void leave_if(int condition) { if (condition) leave(); }

static inline void inlined(int condition) {
    NOTED letter = 'i';
    leave_if(condition);
    letter = 'j';
}

static void nested(void) {
    NOTED outer = 'x';
    outer = 'a';
    { NOTED ended = 'e'; }
    inlined(zero);
    NOTED inner = 'b';
    inlined(!zero);
    NOTED unreached = 'u';
}

static void in_loop(void) {
    NOTED count = '0';
    for (int turn = 0; turn < 9; turn++) {
        NOTED letter = 'a' + turn;
        if (turn == 1) continue;
        count++;
        leave_if(turn == 3 + zero);
    }
}

static int recurse(int depth) {
    NOTED letter = '0' + depth;
    leave_if(depth == 0);
    return recurse(depth - 1);
}

static void recursive(void) { recurse(3); }

static void moving_stack(void) {
    NOTED outer = 'o';
    for (int size = 100;; size *= 10) {
        __attribute__((cleanup(note_pointer))) char array[size + zero];
        memset(array, size == 100 ? 's' : 'l', sizeof array);
        leave_if(size > 100);
    }
}

static void variadic_frame(int count, ...) {
    va_list list;
    va_start(list, count);
    _Alignas(64) NOTED letter = va_arg(list, int);
    leave();
}

static void variadic(void) { variadic_frame(1, 'v'); }

static void jumped_into(void) {
    NOTED outer = 'o';
    if (!zero) goto inside;
    {
        NOTED skipped = 'x';
    inside:
        skipped = 'g';
        switch (zero) {
            NOTED before_case;
        default:
            before_case = 'c';
            NOTED last = 'l';
            leave();
        }
    }
}

/* Neither of these jumps runs a cleanup, so unwinding must not either. */
static void jumped_out(void) {
    static jmp_buf back;
    NOTED outer = 'o';
    if (!setjmp(back)) {
        NOTED abandoned = 'x';
        longjmp(back, 1);
    }
    leave();
}

static void computed_jump(void) {
    void *volatile target = &&out;
    NOTED outer = 'o';
    {
        NOTED abandoned = 'x';
        goto *target;
    }
out:
    leave();
}

static void jumped_from_nested(void) {
    __label__ out;
    NOTED outer = 'o';
    void jump(void) { goto out; }
    {
        NOTED abandoned = 'x';
        jump();
    }
out:
    leave();
}

static void deferred(void) {
    char letter = 'x';
    void run(int *unused) { note(letter); }
    __attribute__((cleanup(run))) int guard;
    letter = 'd';
    leave();
}

static void leave_again(char *letter) {
    note(*letter);
    leave();
}

static void within_cleanup(void) {
    NOTED outer = 'o';
    __attribute__((cleanup(leave_again))) char inner = 'w';
}

static void pushed(void) {
    NOTED outer = 'o';
    pthread_cleanup_push(note_pointer, "p");
    pthread_cleanup_push(note_pointer, "x");
    pthread_cleanup_pop(0);
    leave();
    pthread_cleanup_pop(0);
}

static volatile int is_waiting;

static void waits(void) {
    NOTED letter = 'c';
    is_waiting = 1;
    for (;;) pause();
}

static pthread_once_t once = PTHREAD_ONCE_INIT;
static void first_attempt(void) { NOTED letter = '1'; leave(); }
static void second_attempt(void) { note('2'); }
/* glibc's own cleanup lets the next caller try again. */
static void through_library(void) { NOTED letter = 'o'; pthread_once(&once, first_attempt); }

static void *start(void *function) {
    ((void (*)(void))function)();
    note('!');
    return 0;
}

static void run(void (*function)(void)) {
    pthread_t thread;
    CHECK(pthread_create(&thread, 0, start, function) == 0);
    if (function == waits) {
        while (!is_waiting) usleep(1000);
        usleep(20000);
        pthread_cancel(thread);
    }
    pthread_join(thread, 0);
}

int main(void) {
    CHECK((run(nested), took("ejiba")));
    CHECK((run(in_loop), took("abcd3")));
    CHECK((run(recursive), took("0123")));
    CHECK((run(moving_stack), took("slo")));
    CHECK((run(variadic), took("v")));
    CHECK((run(jumped_into), took("lcgo")));
    CHECK((run(jumped_out), took("o")));
    CHECK((run(computed_jump), took("o")));
    CHECK((run(jumped_from_nested), took("o")));
    CHECK((run(deferred), took("d")));
    CHECK((run(within_cleanup), took("wo")));
    CHECK((run(pushed), took("po")));
    CHECK((run(waits), took("c")));
    CHECK((run(through_library), pthread_once(&once, second_attempt), took("1o2")));
}
