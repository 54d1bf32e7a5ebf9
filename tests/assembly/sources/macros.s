	.data
	.macro pair first, second=7
	.byte \first, \second
	.endm
	pair 1, 2; pair 3; pair 4 5; PAIR second=8, first=9; pair 1 + 2, (3 * 4); pair "1, 2"; pair 6,

	.macro all head:req, rest:vararg
	.byte \head
	.ifnb \rest
	all \rest
	.endif
	.endm
	all 1, 2, 3, 4

	.macro named name, size
\name\()_start: .fill \size, 1, 1
.Lunique\@: .byte .Lunique\@ - \name\()_start
	.endm
	named one, 2; named two, 3

	.macro countdown n
	.if \n == 0
	.exitm
	.endif
	.byte \n
	countdown (\n-1)
	.endm
	countdown 3

	.macro outer name
	.macro \name value
	.short \value
	.endm
	.endm
	outer inner
	inner 0x1234
	.purgem inner

	i = 0
	.rept 3
	.rept 2; .byte i; .endr
	i = i + 1
	.endr
	.rept 0; nonsense; .endr
	.irp value, 1, 2, 3
	.irpc digit, 45
	.byte \value\digit
	.endr
	.endr

	.if 0
	.if nonsense(
	.else
	.endif
	.elseif 1 > 2
	.byte 1
	.elseif 2 > 1
	.byte 2
	.else
	.byte 3
	.endif
	.ifdef one_start; .byte 4; .endif
	.ifndef never; .byte 5; .endif
	.ifc a,a; .byte 6; .endif
	.ifnc a, b; .byte 7; .endif
	.ifeqs "x", "x"; .byte 8; .endif
	.ifeq 0; .ifne 1; .iflt -1; .ifge 0; .byte 9; .endif; .endif; .endif; .endif
mark:	.long 0
	.if . - mark == 4; .byte 10; .endif

	.text
	.macro copy from, to
	movq \from, \to
	.endm
	copy "8(%rax,%rbx,2)", %rcx
	copy %rax %rbx
	.macro load base, index, to
	movq \base,\index, \to
	.endm
	load (%rax, %rbx), %rcx
	.irp register, rbx, r12
	push %\register
	.endr
	ret
