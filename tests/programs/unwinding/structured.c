// targets: windows
// flags: -Wall -fexceptions
/* __try, __except, __finally and __leave, as Microsoft's compiler has them. */
#include "support/log.h"
#include <setjmp.h>
#include <windows.h>

static int *volatile nowhere;
static volatile int zero;

static void poke(int *pointer) { *pointer = 1; }
static void raise_code(DWORD code) { RaiseException(code, 0, 0, 0); }

static int own_faults(int divisor) {
    int progress = 0, caught = 0;
    double real = 1.5;
    __try {
        progress = 1;
        real *= 2;
        *nowhere = 0;
        progress = 2;
    } __except (progress == 1 && GetExceptionCode() == EXCEPTION_ACCESS_VIOLATION) {
        caught += progress == 1 && real == 3;
    }
    __try {
        int unused = 100 / divisor;
        (void)unused;
    } __except (EXCEPTION_EXECUTE_HANDLER) {
        caught += GetExceptionCode() == EXCEPTION_INT_DIVIDE_BY_ZERO;
    }
    for (int turn = 0; turn < 3; turn++) {
        __try {
            caught += *nowhere;
        } __except (1) {
            if (turn == 1) continue;
            caught++;
        }
    }
    return caught;
}

static int filter(char letter, int answer) {
    note(letter);
    return answer;
}

static void middle(void) {
    __try {
        __try {
            poke(nowhere);
        } __except (filter('1', EXCEPTION_CONTINUE_SEARCH)) {
            note('x');
        }
    } __finally {
        note(AbnormalTermination() ? 'A' : 'n');
    }
}

/* Every filter is asked before any __finally block runs. */
static void order(void) {
    __try {
        __try {
            __try {
                middle();
            } __finally {
                note('B');
            }
        } __except (filter('2', EXCEPTION_EXECUTE_HANDLER)) {
            note('h');
        }
    } __finally {
        note(AbnormalTermination() ? 'x' : 'n');
    }
}

static int ways_out(int way) {
    int result = 1;
    do {
        __try {
            if (way == 1) __leave;
            if (way == 2) break;
            if (way == 3) goto out;
            if (way == 4) return result;
            note('e');
        } __finally {
            note(AbnormalTermination() ? 'A' : 'n');
            result = 2;
        }
    } while (0);
out:
    return result;
}

static int commit(EXCEPTION_POINTERS *pointers, void *page) {
    CHECK(pointers->ExceptionRecord->ExceptionInformation[1] == (ULONG_PTR)page);
    CHECK(pointers->ContextRecord->Rip == (ULONG_PTR)pointers->ExceptionRecord->ExceptionAddress);
    return VirtualAlloc(page, 1, MEM_COMMIT, PAGE_READWRITE) ? EXCEPTION_CONTINUE_EXECUTION : 0;
}

static int resumes(void) {
    int *page = VirtualAlloc(0, 1, MEM_RESERVE, PAGE_NOACCESS), faults = 0;
    __try {
        *page = 41;
        return *page + faults;
    } __except (faults++, commit(GetExceptionInformation(), page)) {
        return 0;
    }
}

static void raised_again(void) {
    __try {
        __try {
            raise_code(1);
        } __except (1) {
            __try {
                raise_code(2);
            } __except (1) {
                note('0' + GetExceptionCode());
            }
            note('0' + GetExceptionCode());
            __try {
                raise_code(3);
            } __finally {
                __try {
                    raise_code(4);
                } __except (GetExceptionCode() == 4) {
                    note(__func__[0]);
                }
                raise_code(5);
            }
        }
    } __except (1) {
        note('0' + GetExceptionCode());
    }
}

static jmp_buf back;
static void note_char(char *letter) { note(*letter); }

static void passed_by(void (*leave)(void)) {
    __try {
        __attribute__((cleanup(note_char))) char letter = 'c';
        leave();
    } __finally {
        note('f');
    }
}

static void jump_back(void) { longjmp(back, 1); }
static void raise_one(void) { raise_code(1); }

static void long_jump(void) {
    __try {
        if (!setjmp(back)) {
            __try {
                passed_by(jump_back);
            } __finally {
                note('g');
            }
        }
        note('s');
    } __finally {
        note('e');
    }
}

static void cleanups(int size) {
    __try {
        char array[size];
        __attribute__((cleanup(note_char))) char letter = array[size - 1] = 'd';
        passed_by(raise_one);
    } __except (1) {
        note('h');
    }
}

/* Together the arrays would not fit in the stack. */
static int frees_arrays(int size) {
    int caught = 0;
    for (int turn = 0; turn < 100; turn++) {
        __try {
            char array[size];
            *nowhere = array[0] = 1;
        } __except (1) {
            caught++;
        }
    }
    return caught;
}

/* What a caller keeps in the registers that its callee must preserve. */
static int keeps_registers(void) {
    int a = zero + 1, b = zero + 2, c = zero + 3, d = zero + 4;
    double e = zero + 5, f = zero + 6;
    order();
    return a + 2 * b + 3 * c + 4 * d + e * f;
}

int main(void) {
    CHECK(own_faults(zero) == 4);
    CHECK(keeps_registers() == 60 && took("12ABhn"));
    CHECK(ways_out(0) == 2 && ways_out(1) == 2 && took("enn"));
    CHECK(ways_out(2) == 2 && ways_out(3) == 2 && ways_out(4) == 1 && took("AAA"));
    CHECK(resumes() == 42);
    CHECK(frees_arrays(100000) == 100);
    CHECK((raised_again(), took("21r5")));
    CHECK((long_jump(), took("fgse")));
    CHECK((cleanups(5000), took("cfdh")));
}
