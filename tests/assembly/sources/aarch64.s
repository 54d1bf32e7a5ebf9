// What people write by hand, and compilers do not.
        .arch armv8.2-a+crypto
count   .req x9
TOTAL   .req v3
        .macro bump register, by=1
        add \register, \register, #\by      // a comment
        .endm
# a whole line
        .text
        .globl start
        .type start, %function
start:  .cfi_startproc
        hint #25; .cfi_negate_ra_state
        stp fp, lr, [sp, #-16]!
        .cfi_def_cfa_offset 16; .cfi_offset x29, -16; .cfi_offset d8, -8
        bump count
        bump COUNT, (2 * 4096)
        bump sp, -32
        ADD total.4S, total.4s, V1.4s
        .unreq count
count   .req w2
        cmp count, #','
        ldr x0, =0x123456789abc
        ldr w1, =7
        ldr x2, =0x123456789abc
        ldr x3, =table + 8
1:      subs x0, x0, 1; b.ne 1b; bne 2f
        tbz x0, #40, 1b
        cbz w0, start
        ld1 {v0.16b - v3.16b}, [x0], #64
        st2 {v31.s, v0.s}[3], [x1], x2
        mul v0.4s, v1.4s, v2.4s[3]
        movi v0.16b, 0xffffffffffffff80
        and w0, w0, #~15
        mov w0, #-65537
        mov x1, #(. - 1b)
        fmov d0, #-1.25e0
        ldr x0, [x1, -8]
        adr x4, text
        adrp x5, table
        ldr q0, [x5, #:lo12:table]
        adrp x6, :got:start
        ldr x6, [x6, :got_lo12:start]
        movz x7, #:abs_g1:table
        movk x7, #:abs_g0_nc:table
        add x8, x8, #:tprel_hi12:own, lsl #12
        add x8, x8, #:tprel_lo12_nc:own
        adrp x0, :tlsdesc:own
        ldr x1, [x0, #:tlsdesc_lo12:own]
        add x0, x0, :tlsdesc_lo12:own
        .tlsdesccall own
        blr x1
        bl elsewhere
        .inst 0xd503201f, 0xd503203f
        .ltorg
text:   .asciz "#odd"
        nop
2:      ldr w0, =0xdeadbeef
        .align 4
        ret
        .cfi_endproc

        .section .text.other, "ax", %progbits
        .type elsewhere, #function
elsewhere:
        b start
// An alias, a label and a constant of one name are three things.
size    .req x3
step    .req x4
        .set step, 8
size:   cbz size, size
        adr size, size
        ldr size, =size
        add size, step, #step
        add size, size, :lo12:size
        ldr size, [step, size]
        cmp x1, x2, sxtw
        b size

// Immediates that are defined further on, and parts of numbers.
        mov x0, #LATER
        mov w1, #-LATER
        add x0, x0, #(3f - 4f) * 1024
4:      and w0, w0, #LATER - 1
        ldr x0, [x1, #-SMALL]
        ldp x0, x1, [x2, #SMALL]
        tbz x0, #3, 4b
        sub x0, x0, #(3f - .)
        movz x0, #:abs_g1:LATER
        add x0, x0, :lo12:LATER + 5
        .p2align 5
3:      movk x0, :abs_g2_nc:0x123456789abcdef0
        movz x0, :abs_g1_s:-0x12345678
        movn w0, :abs_g0_s:5
        LATER = 0x10000
        SMALL = 8
// Each kind of address.
        movz x0, :abs_g1_s:table
        movn x0, :abs_g2_s:table
        movz x0, :prel_g1:size
        movk x0, :prel_g0_nc:size
        movz x0, :tprel_g1:own
        movz x0, :dtprel_g1:own
        movk x0, :dtprel_g0_nc:own
        ldr w0, [x0, :dtprel_lo12_nc:own]
        add x0, x0, :tprel_hi12:own
        add x0, x0, :tprel_hi12:own, lsl #0
        add x0, x0, :lo12:table, lsl #0
        add x0, x1, x2, lsl(2)
        ldr q0, =0x112233445566778899aabbccddeeff00
        ldr q1, =-2
        ldr w1, =LATER
        .float16 1.5, -2
        .bfloat16 1.5, -2

        .data
        .align 4
table:  .hword 1
        .word 2, start - .
        .xword table, start - .
        .dc.a table
        .macro arguments first, second, third
        .ifb \second; .word 1; .exitm; .endif
        .ifb \third; .word 2; .else; .word 3; .endif
        .endm
        arguments a b c; arguments a -1; arguments 5 % 2; arguments a (b); arguments (a) b; arguments a "b" c
        arguments (a, b) , c
        arguments x0, lsl #3; arguments { v0.8b }, [x0], 8

        .section .tbss, "awT", %nobits
own:    .zero 8
