	.text
	.globl framed
	.def framed; .scl 2; .type 32; .endef
	.seh_proc framed
framed:
	push %rbp
	.seh_pushreg %rbp
	push %r12
	.seh_pushreg %r12
	sub $4096, %rsp
	.seh_stackalloc 4096
	lea 128(%rsp), %rbp
	.seh_setframe %rbp, 128
	mov %rsi, 8(%rsp)
	.seh_savereg %rsi, 8
	movaps %xmm15, 16(%rsp)
	.seh_savexmm %xmm15, 16
	.seh_endprologue
	call *__imp_ExitProcess(%rip); call framed; call elsewhere
	movq .refptr.remote(%rip), %rax
	movl counter@SECREL32(%rax), %eax
	ret
	.seh_endproc

	.section .text$huge,"x"
	.seh_proc huge
huge:	sub $0x100000, %rsp
	.seh_stackalloc 0x100000
	mov %rbx, 0x90000(%rsp)
	.seh_savereg %rbx, 0x90000
	sub $8, %rsp
	.seh_stackalloc 8
	.seh_endprologue
	.seh_handler __C_specific_handler, @except, @unwind
	ret
	.seh_endproc

	.section .rdata$.refptr.remote,"dr"
	.globl .refptr.remote
	.linkonce discard
.refptr.remote: .quad remote
	.section .tls$,"w"
	.long 1
counter: .long 2
	.section .shared,"dws"
	.rva framed, counter + 4
	.secrel32 counter
	.long framed - .
	.comm tentative, 32, 4
	.lcomm hoard, 64, 32

	.text
described:
	.cfi_startproc
	pushq	%rbx
	.cfi_adjust_cfa_offset 8
	.cfi_offset %rbx, -16
	popq	%rbx
	ret
	.cfi_endproc
