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

        .data
        .align 4
table:  .hword 1
        .word 2, start - .
        .xword table, start - .

        .section .tbss, "awT", %nobits
own:    .zero 8
