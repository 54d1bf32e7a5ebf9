/* Makes instructions that were written to memory ready to run. */

#if defined __x86_64__
/* Instruction fetch sees every store. */
void __clear_cache(void *start, void *end) {}

#elif defined __riscv
/* Only the kernel can reach the other harts, to which the thread may move. */
int __riscv_flush_icache(void *start, void *end, unsigned long flags);
void __clear_cache(void *start, void *end) { __riscv_flush_icache(start, end, 0); }

#elif defined __aarch64__
/* Cleans each line of the data cache and then drops each of the instruction cache. ctr_el0 gives their sizes. These
   are words because Gantry has no assembler for this processor. */
__attribute__((section(".text"))) const unsigned clear_cache[] __asm__("__clear_cache") = {
    0xd53b0022, /*        mrs   x2, ctr_el0      */
    0xd2800084, /*        mov   x4, #4           */
    0xd3504c43, /*        ubfx  x3, x2, #16, #4  */
    0x9ac32083, /*        lsl   x3, x4, x3       */
    0xcb0303e5, /*        neg   x5, x3           */
    0x8a050005, /*        and   x5, x0, x5       */
    0xeb0100bf, /* clean: cmp   x5, x1           */
    0x54000082, /*        b.hs  clear            */
    0xd50b7b25, /*        dc    cvau, x5         */
    0x8b0300a5, /*        add   x5, x5, x3       */
    0x17fffffc, /*        b     clean            */
    0xd5033b9f, /* clear: dsb   ish              */
    0x92400c43, /*        and   x3, x2, #15      */
    0x9ac32083, /*        lsl   x3, x4, x3       */
    0xcb0303e5, /*        neg   x5, x3           */
    0x8a050005, /*        and   x5, x0, x5       */
    0xeb0100bf, /* drop:  cmp   x5, x1           */
    0x54000082, /*        b.hs  done             */
    0xd50b7525, /*        ic    ivau, x5         */
    0x8b0300a5, /*        add   x5, x5, x3       */
    0x17fffffc, /*        b     drop             */
    0xd5033b9f, /* done:  dsb   ish              */
    0xd5033fdf, /*        isb                    */
    0xd65f03c0, /*        ret                    */
};
#endif
