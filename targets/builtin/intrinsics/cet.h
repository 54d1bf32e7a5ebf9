/* For assembly files under -fcf-protection: _CET_ENDBR starts what an indirect branch may reach, and including this
   marks the object as keeping the rules. */

#ifndef _CET_H_INCLUDED
#define _CET_H_INCLUDED
#ifdef __ASSEMBLER__

#if defined __CET__ && __CET__ & 1
#define _CET_ENDBR endbr64
#else
#define _CET_ENDBR
#endif

#if defined __CET__ && defined __ELF__
	.pushsection .note.gnu.property, "a", @note
	.p2align 3
	/* The sizes of the name and of the contents, and NT_GNU_PROPERTY_TYPE_0. */
	.long	4, 16, 5
	.asciz	"GNU"
	/* GNU_PROPERTY_X86_FEATURE_1_AND, its size, its bits, and padding. */
	.long	0xc0000002, 4, __CET__ & 3, 0
	.popsection
#endif

#endif
#endif
