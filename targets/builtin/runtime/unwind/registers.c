/* __gantry_save_registers and __gantry_load_registers, which unwinder.h describes. Where Gantry has no assembler, they
   are arrays of instructions. */

#include "registers.h"

#define CODE __attribute__((section(".text.gantry_registers"), aligned(4))) const unsigned

#if defined __x86_64__

__asm__("	.text\n"
        "	.globl	__gantry_save_registers, __gantry_load_registers\n"
        "	.hidden	__gantry_save_registers, __gantry_load_registers\n"
        "__gantry_save_registers:\n"
        "	movq	%rbx, 8*3(%rdi)\n"
        "	movq	%rbp, 8*6(%rdi)\n"
        "	.irp	number, 12, 13, 14, 15\n"
        "	movq	%r\\number, 8*\\number(%rdi)\n"
        "	.endr\n"
        "	leaq	8(%rsp), %rax\n"
        "	movq	%rax, 8*7(%rdi)\n"
        "	movq	(%rsp), %rax\n"
        "	movq	%rax, 8*16(%rdi)\n"
        "	xorl	%eax, %eax\n"
        "	rdsspq	%rax\n"
        "	testq	%rax, %rax\n"
        "	jz	1f\n"
        "	addq	$8, %rax\n"
        "1:	movq	%rax, 8*17(%rdi)\n"
        "	ret\n"
        "__gantry_load_registers:\n"
        "	movl	$1, %ecx\n"
        "1:	xorl	%eax, %eax\n"
        "	rdsspq	%rax\n"
        "	cmpq	8*17(%rdi), %rax\n"
        "	jae	2f\n"
        "	incsspq	%rcx\n"
        "	jmp	1b\n"
        "2:	movq	8*0(%rdi), %rax\n"
        "	movq	8*1(%rdi), %rdx\n"
        "	movq	8*3(%rdi), %rbx\n"
        "	movq	8*6(%rdi), %rbp\n"
        "	.irp	number, 12, 13, 14, 15\n"
        "	movq	8*\\number(%rdi), %r\\number\n"
        "	.endr\n"
        "	movq	8*16(%rdi), %rcx\n"
        "	movq	8*7(%rdi), %rsp\n"
        "	jmp	*%rcx\n");

#elif defined __aarch64__

/* Each names a register, and a word of the array that x0 points to. */
#define STORE(reg, word) (0xf9000000u | (word) << 10 | (reg))
#define LOAD(reg, word) (0xf9400000u | (word) << 10 | (reg))
#define STORE_FLOAT(reg, word) (0xfd000000u | (word) << 10 | (reg))
#define LOAD_FLOAT(reg, word) (0xfd400000u | (word) << 10 | (reg))
#define GENERAL(move, reg) move(reg, reg)
#define FLOAT(move, reg) move##_FLOAT(reg, FIRST_FLOAT + reg)
#define PRESERVED(move) \
    GENERAL(move, 19), GENERAL(move, 20), GENERAL(move, 21), GENERAL(move, 22), GENERAL(move, 23), GENERAL(move, 24), \
    GENERAL(move, 25), GENERAL(move, 26), GENERAL(move, 27), GENERAL(move, 28), GENERAL(move, 29), GENERAL(move, 30), \
    FLOAT(move, 8), FLOAT(move, 9), FLOAT(move, 10), FLOAT(move, 11), \
    FLOAT(move, 12), FLOAT(move, 13), FLOAT(move, 14), FLOAT(move, 15)

CODE __gantry_save_registers[] = {
    0xd503245f, /* bti c */
    PRESERVED(STORE),
    STORE(30, PROGRAM_COUNTER),
    0x910003f0, /* mov x16, sp */
    STORE(16, STACK_POINTER),
    0xd65f03c0, /* ret */
};

CODE __gantry_load_registers[] = {
    0xd503245f, /* bti c */
    PRESERVED(LOAD),
    LOAD(16, STACK_POINTER),
    LOAD(17, PROGRAM_COUNTER),
    LOAD(1, 1),
    LOAD(0, 0),
    0x9100021f, /* mov sp, x16 */
    0xd61f0220, /* br x17 */
};

#elif defined __riscv

/* Each names a register, and a word of the array that a0 points to. */
#define STORING(opcode, reg, word) ((word) * 8u >> 5 << 25 | (reg) << 20 | 10 << 15 | 3 << 12 | ((word) * 8 & 31) << 7 | (opcode))
#define LOADING(opcode, reg, word) ((word) * 8u << 20 | 10 << 15 | 3 << 12 | (reg) << 7 | (opcode))
#define STORE(reg, word) STORING(0x23, reg, word)
#define LOAD(reg, word) LOADING(0x03, reg, word)
#define STORE_FLOAT(reg, word) STORING(0x27, reg, word)
#define LOAD_FLOAT(reg, word) LOADING(0x07, reg, word)
#define BOTH(move, reg) move(reg, reg), move##_FLOAT(reg, FIRST_FLOAT + reg)
#define PRESERVED(move) \
    move(1, 1), BOTH(move, 8), BOTH(move, 9), BOTH(move, 18), BOTH(move, 19), BOTH(move, 20), BOTH(move, 21), \
    BOTH(move, 22), BOTH(move, 23), BOTH(move, 24), BOTH(move, 25), BOTH(move, 26), BOTH(move, 27)

CODE __gantry_save_registers[] = {
    PRESERVED(STORE),
    STORE(1, PROGRAM_COUNTER),
    STORE(2, STACK_POINTER),
    0x00008067, /* ret */
};

CODE __gantry_load_registers[] = {
    PRESERVED(LOAD),
    LOAD(6, PROGRAM_COUNTER),
    LOAD(7, STACK_POINTER),
    LOAD(11, 11),
    LOAD(10, 10),
    0x00038113, /* mv sp, t2 */
    0x00030067, /* jr t1 */
};

#endif
