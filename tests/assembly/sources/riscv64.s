# What people write by hand, and compilers do not.
        .text
        .globl start
start:  .cfi_startproc
        addi sp, sp, -16; sd ra, 8(sp)
        .cfi_def_cfa_offset 16; .cfi_offset ra, -8; .cfi_offset fs0, -16
        .irp value, 0, 31, -32, 2047, 2048, 4096, 0x12345, 0x7fffffff, -0x80000000, 0x80000000, 0xffffffff, 0x123456789abcdef0, 1 << 63, (1 << 63) - 1, 0x7ff00000000
        li a0, \value
        .endr
        lla a1, table
        la a2, table
        .option push
        .option pic
        .option norvc
        la a3, start
        mv a0, a1
        .option pop
        mv a0, a1
        add a0, a1, a0
        la.tls.ie a4, own
        lw a5, table + 4
        sd a5, table, t0
        fld fa0, table, t1
        lui a0, %hi(table)
        sb a1, %lo(table + 1)(a0)
        lui a0, %tprel_hi(own)
        add a0, a0, tp, %tprel_add(own)
        lw a0, %tprel_lo(own)(a0)
1:      auipc a0, %pcrel_hi(table)
        addi a0, a0, %pcrel_lo(1b)
        lui a0, %hi(0x12345fff); addi a0, a0, %lo(0x12345fff)
        ld a0, (4 + 4)(x10)
        amoadd.w.aqrl a0, a1, (a2)
        sext.b a0, a1; zext.w a0, a0
        c.addi a0, 1; c.lwsp a0, 4(sp); c.mv a0, a1; c.addi4spn a0, sp, 8; c.nop; c.beqz a0, 2f
        .insn 0x0100000f
        call elsewhere@plt
        call t0, elsewhere
        jalr a0; jalr ra, 0(a0)
2:      beqz a0, 2b; bgt a0, a1, 2b; j 2b; jal 2b
        beqz a0, 3f; beqz a0, 4f; bltu a0, a1, 4f; j 4f; bnez a0, elsewhere
        .skip 300
3:      .skip 5000
        .align 4
4:      tail start
        .cfi_endproc
        .align 4

        .section .text.other, "ax", @progbits
elsewhere:
        j start
        jr 0(a0); jalr 0(a0); mv a0, zero
        .option push
        .option arch, rv64imafd_zicsr
        nop
        .option arch, rv64gc
        nop
        .option arch, +zbb
        sext.b a0, a1; zext.h a0, a1; zext.w a0, a1
        .option arch, rv64gc_zba1p0
        sext.h a0, a1; zext.w a0, a1
        .option pop
        lui a0, %hi(LATER); addi a0, a0, %lo(LATER); sw a0, %lo(LATER)(a1)
        LATER = 0x12345fff
        .skip 256; bnez a0, 6f; .skip 252  # at the end of its reach in either size
6:      .insn r 0x33, 7, 0x20, a0, a0, a2
        .insn r4 CUSTOM_1, 5, 3, fa0, a1, fa2, a3
        .insn r MADD, 0, 1, fa0, fa1, fa2, fa3
        .insn i OP_IMM, 4, a0, a1, -13
        .insn i LOAD_FP, 3, fa0, %lo(table)(a1)
        .insn s STORE, 2, a0, -4(a1)
5:      .insn b BRANCH, 1, a0, zero, 5b
        .insn u CUSTOM_0, a0, 0xfffff
        .insn u LUI, a0, %hi(table)
        .insn j CUSTOM_3, a0, 5b
        .align 4

        .data
        .align 3
table:  .half 1, 2
        .word 2
        .dword table
        .dtpreldword own + 0x800
        .macro arguments first, second, third
        .ifb \second; .word 1; .exitm; .endif
        .ifb \third; .word 2; .else; .word 3; .endif
        .endm
        arguments a b c; arguments a -1; arguments 5 % 2; arguments a (b); arguments (a) b; arguments a "b" c
        arguments (a, b) , c

        .section .tbss, "awT", @nobits
own:    .zero 8
