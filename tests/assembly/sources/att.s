# The spellings that people write by hand, which the printer never does.
	.text
start:
	movzbl (%rax), %eax; movsbq %al, %rdx; movswl %ax, %ecx; movslq %eax, %rax; movzwq 2(%rsi), %r9
	movsx %al, %eax; movzx %bx, %ecx; movsx %eax, %rax; movzxb (%rax), %ecx; movsxw (%rax), %rcx
	cbtw; cwtl; cltq; cwtd; cltd; cqto; cdqe
	MOVL $1, %EAX
	mov $-1, %eax; mov $0xffffffff, %eax; mov $-1, %rax; mov $0xffffffff, %rax; movabs $1, %rax
	movabsq 0x1122334455667788, %rax; movabs %al, 0x1122334455667788
	add $1, %al; add $1, %ax; add $1, %eax; add $128, %eax; add $0xfffffff0, %ebx; andb $~0x80, (%rdi)
	cmpw $0xffff, %bx; sub $-128, %rsp; test $1, %eax; test (%rax), %ebx; testb $0x80, 1(%rdi)
	xchg %eax, %eax; xchg %ax, %ax; xchg %rbx, %rax; xchg %rax, %r8; xchg (%rdi), %ecx; xchg %ecx, %edx
	shl %eax; sal $1, %rbx; sar %cl, %dl; rolw $8, (%rax); shld %eax, %ebx; shrdq $3, %rax, %rdx
	imul $10, %eax; imul $1000, (%rdi), %rcx; imulq (%rsi); div %ecx, %eax
	push $1; push $0x1234; pushq (%rax); pop (%rax); pushw $1; push %fs; pushf; popf; pushfq
	enter $16, $0; leave; ret $8; retq; rep ret; repz retq; lret; iretq; int $3; int $0x80
	mov (%rbp), %eax; mov (%r13), %eax; mov (%r12), %eax; mov (,%rax,8), %rbx; mov 16, %eax
	mov (%eax,%ebx,2), %ecx; lea -1(%edi), %eax; mov (2+3)*4(%rax), %eax; mov (8)(%rax,%rbx), %eax
	mov 8(%rip), %eax; mov %fs:0, %rax; mov %gs:0x30, %rax; mov %ds:(%rax), %eax; mov %fs:(%rax), %cl
	lock; incl (%rax)
	lock cmpxchg %ecx, (%rdx); lock xaddq %rax, (%rbx); lock btsl $3, (%rax); cmpxchg16b (%rsi)
	rep movsb; rep; stosq; repne scasb; repe cmpsl; lodsw; movsl; stos %eax, (%rdi); lodsb (%rsi)
	movsb %ds:(%rsi), %es:(%rdi); insb (%dx), (%rdi); outsl; xlat
	in $0x60, %al; inl %dx, %eax; outb %al, (%dx)
	rep bsf %eax, %ebx; rep nop; pause; nopw 0(%rax,%rax,1); nopl (%rax)
	setz %al; setnae (%rax); cmovnz %eax, %ebx; cmovcq (%rax), %rdx; cmovll %eax, %ebx; setpo %bl
	call *%rax; call *8(%rax); jmp *(%rax,%rbx,8); notrack jmp *%rdx; rex.W jmp *%r8; rex.W jmp *%rax
	lcall *(%rax); ljmp *(%rax)
1:	jz 1b; jnbe 1b; loop 1b; loopz 1b; jrcxz 1b; jecxz 1b; jne,pt 1b; xbegin 1b; callq 1b
	crc32b (%rax), %ecx; crc32w %ax, %ecx; crc32q %rax, %rcx; bswapl %eax; movntil %eax, (%rbx)
	movd %eax, %xmm0; movd %xmm0, %rax; movq %rax, %xmm1; movq (%r8), %xmm0; movq %xmm0, (%r8)
	movq %xmm1, %xmm2; movq %mm0, %mm1; movq (%rax), %mm0; vmovq %xmm8, %xmm1; vmovaps %ymm8, %ymm1
	movsd (%rax), %xmm0; movss %xmm1, %xmm2; cvtsi2sdl (%rax), %xmm0; cvtsi2ssq %rax, %xmm0
	cvttsd2siq %xmm0, %rax; cmpltps %xmm0, %xmm1; cmpunordsd (%rax), %xmm1; vcmpge_oqps %ymm0, %ymm1, %ymm2
	pclmulhqlqdq %xmm0, %xmm1; blendvps %xmm0, %xmm1, %xmm2; sha256rnds2 %xmm0, %xmm1, %xmm2
	vcvtpd2psx (%rax), %xmm0; vcvtpd2psy (%rax), %xmm0; vfpclasspsz $1, (%rax), %k1
	vaddps {rn-sae}, %zmm0, %zmm1, %zmm2{%k1}{z}; vaddpd 64(%rax){1to8}, %zmm1, %zmm2; vpcmpltud %zmm0, %zmm1, %k2
	vpdpbusd %ymm0, %ymm1, %ymm2; {vex} vpdpbusd %ymm0, %ymm1, %ymm2; {evex} vpaddd %xmm0, %xmm1, %xmm2
	vmovdqu 256(%rax), %ymm0; vmovdqu64 256(%rax), %zmm16; vpgatherdd (%rax,%zmm1,4), %zmm2{%k1}
	monitor %rax, %ecx, %edx; mwait; xgetbv; fxsave (%rax); fxsaveq (%rax); prefetcht0 (%rax)
	flds (%rax); fldl (%rax); fldt (%rax); filds (%rax); fildl (%rax); fildll (%rax); fistpq (%rax)
	fadd %st(1); fadd %st, %st(2); faddp; faddp %st(2); fmull (%rax); fxch; fxch %st(3); fucomp; fcom %st(2)
	fsub %st(1), %st; fsub %st, %st(1); fsubr %st, %st(1); fsubp; fsubrp %st, %st(2); fsub %st, %st
	fdiv %st(1); fdivr %st(1), %st; fdivp %st, %st(1); fdivrp; fucomip %st(1), %st; fcmovnbe %st(1), %st
	fnstsw %ax; fnstsw; fstsw (%rax); fnstcw (%rax); fldcw (%rax); fnstenv (%rax); fwait; fstp %st(0)
	movl $later, %eax; subq $later, %rsp; movb $later, %al; movl later(%rax), %eax
	movq $start, data(%rip); cmpb $1, data+2(%rip); leaq data(%rip), %rax; movabsq $data, %rax
	call elsewhere; jmp elsewhere; jne elsewhere
	ud2
	later = 8

	.data
data:	.quad start
