	.intel_syntax noprefix
	.text
	.set COUNT, 3
start:
	mov eax, [rbx]; mov eax, DWORD PTR 8[rbx+rcx*4]; mov eax, [8*rcx+rbx-16]; mov eax, [rbx][rcx]
	mov eax, -8[rbp]; mov eax, [rcx*8]; mov eax, [rax+rsp]; mov eax, [rbx+COUNT*4+1]; mov eax, [rcx*(1+1)]
	mov rax, QWORD PTR fs:40; mov rax, gs:[0x30]; mov eax, ds:16; mov eax, [eax+ebx]
	mov byte ptr [rax], 'a'; mov word ptr [rax], COUNT; mov eax, COUNT shl 2; and eax, not 1
	mov eax, offset data; mov eax, OFFSET FLAT:data+4; mov eax, data; mov eax, DWORD PTR data[rip]
	lea rax, [rip+data+8]; lea rax, data[rip]; mov ecx, end - start; mov ecx, [data+rax*4]
	movzx eax, byte ptr [rax]; movsx rax, word ptr [rax]; movsxd rax, dword ptr [rax]; movsx rax, ebx
	movabs rax, 0x1122334455667788; mov rax, 0x1122334455667788; cdqe; cqo
	push 1; push qword ptr [rax]; pop rbx; enter 16, 0; shl eax; sal rax, cl; imul eax, 10
	call rax; call [rax]; call qword ptr [rip+data]; call [QWORD PTR 8[rax]]; jmp [rax*8+data]; call elsewhere
	jmp short 1f; jnz 1f
1:	rep movsb; rep stosd; movs byte ptr [rdi], byte ptr [rsi]; stos dword ptr es:[rdi], eax; cmpsd; lodsq
	lock add dword ptr [rax], 1; xchg [rax], ecx
	fld tbyte ptr [rax]; fild qword ptr [rax]; fadd st, st(1); fsub st(1), st; fsubrp st(1), st; fdivp; fxch st(2)
	movsd xmm0, qword ptr [rax]; cmpsd xmm0, xmm1, 1; cvtsi2sd xmm0, dword ptr [rax]; movq rax, xmm0
	vaddps zmm0{k1}{z}, zmm1, dword ptr [rax]{1to16}; vaddpd zmm0, zmm1, qword bcst [rax]
	vaddps zmm0, zmm1, zmm2, {rz-sae}; vaddps zmm0, zmm1, zmm2{ru-sae}; vpgatherdd ymm0, [rax+ymm1*4], ymm2
	vcvtpd2ps xmm0, ymmword ptr [rax]; vpscatterdd [rax+zmm1]{k1}, zmm2
	.att_syntax
	ret
end:

	.data
data:	.long 1
