# The kernel starts a program with argc and argv on the stack, and the dynamic loader's exit handler in %rdx.
	.text
	.globl	_start
	.type	_start, @function
_start:
	.cfi_startproc
	.cfi_undefined %rip
	endbr64
	xorl	%ebp, %ebp
	movq	main@GOTPCREL(%rip), %rdi
	movq	(%rsp), %rsi
	movq	%rdx, %r9
	leaq	8(%rsp), %rdx
	# glibc 2.34 finds the constructors and destructors by itself.
	xorl	%ecx, %ecx
	xorl	%r8d, %r8d
	# The seventh argument is the end of the stack.
	andq	$-16, %rsp
	pushq	%rbp
	pushq	%rsp
	call	*__libc_start_main@GOTPCREL(%rip)
	ud2
	.cfi_endproc
	.size	_start, .-_start
	.section .note.GNU-stack,"",@progbits
# It keeps the rules of -fcf-protection.
	.section .note.gnu.property,"a",@note
	.p2align 3
	.long	4, 16, 5
	.asciz	"GNU"
	.long	0xc0000002, 4, 3, 0
