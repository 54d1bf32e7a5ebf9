# The firmware of a machine that runs one static Linux program: it enters long mode with every vector register on,
# and calls `start`. The 64 KiB are linked at 0xf0000, where the processor also finds them.

    .section .text.boot, "ax"
    .code16
boot:
    cli
    cld
    xor %ax, %ax
    mov %ax, %ds
    mov %ax, %es
    mov $0x1000, %di
    mov $0x3000, %cx
    rep stosb
    # One table of each level at 0x1000 on, which map the first GiB to itself in pages of 2 MiB.
    movl $0x2003, 0x1000
    movl $0x3003, 0x2000
    mov $0x3000, %di
    mov $0x83, %eax
1:  mov %eax, (%di)
    add $0x200000, %eax
    add $8, %di
    cmp $0x4000, %di
    jne 1b
    mov $0x1000, %eax
    mov %eax, %cr3
    mov $0x40620, %eax              # PAE, OSFXSR, OSXMMEXCPT and OSXSAVE
    mov %eax, %cr4
    mov $0xc0000080, %ecx           # EFER: long mode and `syscall`
    mov $0x101, %eax
    xor %edx, %edx
    wrmsr
    lgdtl %cs:descriptors - boot
    mov $0x80000033, %eax           # paging, protection and the x87
    mov %eax, %cr0
    ljmpl $8, $long_mode

    .code64
long_mode:
    mov $0x90000, %esp
    fninit
    xor %ecx, %ecx                  # XCR0: x87, SSE, AVX and AVX-512
    mov $0xe7, %eax
    xsetbv
    mov $0xc0000082, %ecx           # LSTAR
    mov $system_call_entry, %eax
    wrmsr
    dec %ecx                        # STAR: the code segment
    mov $8, %edx
    wrmsr
    call start

# The program runs in ring 0 too, so a jump leads back. The red zone is left alone.
system_call_entry:
    lea -128(%rsp), %rsp
    .irp register, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push %\register
    .endr
    mov %rax, %rcx
    call system_call
    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx
    pop %\register
    .endr
    lea 128(%rsp), %rsp
    jmp *%rcx

    .balign 8
segments:
    .quad 0, 0x00209b0000000000
descriptors:
    .word 15
    .long segments

    .section .reset, "ax"
    .code16
    ljmp $0xf000, $0
    .fill 11
