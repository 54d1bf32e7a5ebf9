# Touches each page of the %rax bytes below the caller's stack pointer, in order, since Windows grows a stack only
# through its guard page. Every register is kept. The first name is GCC's, and the second is Microsoft's.
	.text
	.globl	___chkstk_ms
	.globl	__chkstk
___chkstk_ms:
__chkstk:
	pushq	%rcx
	pushq	%rax
	leaq	24(%rsp), %rcx
	jmp	.Lnext
.Lpage:
	subq	$4096, %rcx
	subq	$4096, %rax
	testb	%al, (%rcx)
.Lnext:
	cmpq	$4096, %rax
	ja	.Lpage
	subq	%rax, %rcx
	testb	%al, (%rcx)
	popq	%rax
	popq	%rcx
	ret
