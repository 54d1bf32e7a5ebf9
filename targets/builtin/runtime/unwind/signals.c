/* A signal handler returns to code that calls rt_sigreturn, which not every system describes in an unwind table. The
   stack pointer is then at Linux's rt_sigframe, which holds the registers of the frame that was interrupted. */

#include "unwinder.h"

#if defined __x86_64__

/* mov $15, %rax; syscall */
static const unsigned char RETURN_CODE[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};

static void read_frame(const word *frame, word *registers) {
    static const unsigned char ORDER[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, STACK_POINTER, PROGRAM_COUNTER};
    const word *saved = frame + 5;
    for (word index = 0; index < sizeof ORDER; index++) registers[ORDER[index]] = saved[index];
}

#else

/* The mcontext follows a siginfo of 128 bytes and 176 bytes of the ucontext. */
enum { MACHINE_CONTEXT = (128 + 176) / sizeof(word) };

#if defined __aarch64__

/* mov x8, #139; svc #0 */
static const unsigned char RETURN_CODE[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4};

static void read_frame(const word *frame, word *registers) {
    enum { FIRST_RECORD = 36, FPSIMD_MAGIC = 0x46508001 };
    struct record {
        unsigned magic, size, status, control;
        word vectors[32][2];
    };
    const word *saved = frame + MACHINE_CONTEXT;
    for (int column = 0; column <= PROGRAM_COUNTER; column++) registers[column] = saved[1 + column];
    const struct record *record = (const void *)(saved + FIRST_RECORD);
    while (record->magic && record->magic != FPSIMD_MAGIC) record = (const void *)((cursor)record + record->size);
    for (int index = 0; record->magic && index < 32; index++) registers[FIRST_FLOAT + index] = record->vectors[index][0];
}

#elif defined __riscv

/* li a7, 139; ecall */
static const unsigned char RETURN_CODE[] = {0x93, 0x08, 0xb0, 0x08, 0x73, 0, 0, 0};

static void read_frame(const word *frame, word *registers) {
    const word *saved = frame + MACHINE_CONTEXT;
    for (int column = 1; column < PROGRAM_COUNTER; column++) registers[column] = saved[column];
    registers[PROGRAM_COUNTER] = saved[0];
}

#endif
#endif

_Bool __gantry_leave_signal_frame(word *registers) {
    /* Volatile, so that no byte is read past the first that differs. */
    const volatile unsigned char *code = (cursor)registers[PROGRAM_COUNTER];
    for (word index = 0; index < sizeof RETURN_CODE; index++)
        if (code[index] != RETURN_CODE[index]) return 0;
    read_frame((const word *)registers[STACK_POINTER], registers);
    return 1;
}
