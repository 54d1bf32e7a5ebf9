	.file "elf.c"
	.file 1 "elf.c"
	.file 2 "include/other.h"
	.text
	.globl exposed, concealed; .hidden concealed; .weak feeble, absent; .protected shielded; .globl shielded
	.type exposed, @function
exposed:
	.cfi_startproc
	.cfi_personality 0x9b, routine
	.cfi_lsda 0x1b, .Ltable
	.loc 1 10 3
	push %rbp
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset %rbp, 0
	.loc 2 5 1 is_stmt 0 discriminator 2 view .Lview1
	.loc 1 11 0 is_stmt 1 prologue_end view .Lview2
	mov %rsp, %rbp
	.cfi_def_cfa_register rbp
	.cfi_remember_state
	.cfi_escape 0x10, 0x3, 0x2, 0x76, 0x78
	.cfi_register 12, 13
	call exposed; call concealed; call feeble; call private; call absent@PLT; call chooser
	jmp exposed; jmp exposed@PLT; jmp concealed; jmp feeble; jmp private
	.cfi_restore_state
	.cfi_undefined %r15
	movq object@GOTPCREL(%rip), %rax; movl object@GOTPCREL(%rip), %eax; call *absent@GOTPCREL(%rip)
	cmpq $0, absent@GOTPCREL(%rip); addq private@GOTPCREL(%rip), %r8; leaq _GLOBAL_OFFSET_TABLE_(%rip), %r15
	.byte 0x66; leaq counter@tlsgd(%rip), %rdi; .value 0x6666; rex64; call __tls_get_addr@PLT
	leaq counter@tlsld(%rip), %rdi; movl counter@dtpoff(%rax), %eax; movq remote@gottpoff(%rip), %rax
	movl %fs:counter@tpoff+4, %eax; movabsq $object@GOTOFF, %rax; movl $object, %eax; movq $object, %rax
	leaq .Lsecond(%rip), %rax; movsd .Lconstant(%rip), %xmm0; movl object(,%rax,4), %eax; call weakly
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret
	.cfi_endproc
	.size exposed, .-exposed
concealed: shielded: feeble: private: ret
	.type chooser, @gnu_indirect_function
	.set chooser, private
	.globl twin; .set twin, exposed
	.weakref weakly, perhaps
	.symver exposed, exposed@@VERSION_2

	.subsection 2
	.byte 2
	.subsection 1
	.byte 1
	.text
	.byte 0

	.section .text.shared,"axG",@progbits,shared,comdat
	.weak shared
shared:	jmp private
	.section .rodata.str1.1,"aMS",@progbits,1
	.string "first"
.Lsecond: .string "second"
	.pushsection .rodata.cst8,"aM",@progbits,8
	.align 8
	.double 1
.Lconstant: .double 2
	.popsection
	.string "third"
	.section "with space","aw"
	.byte 1
	.previous
	.string "fourth"
	.section .init_array,"aw"
	.quad exposed
	.section .tbss,"awT",@nobits
counter: .zero 8
	.section .note.custom,"a",@note
	.long 0, 0, 1
	.section .debug_info,"",@progbits
	.long .Lsecond
	.uleb128 .Lview1, .Lview2
	.data
	.type object, @object
	.size object, 24
	.globl object, "odd name", number
object:	.quad exposed + 4, .Lsecond + 1, absent
"odd name": .long private - ., exposed - object
routine: .Ltable: .quad 0
	number = 42
	.comm tentative, 16, 8
	.local hoard; .comm hoard, 1000000000, 32
	.lcomm small, 3

	.pushsection .note.probe,"?","note"
	.long 1
	.popsection
