	.data
first:	.quad 1 + 2 * 3, (1 + 2) * 3, 1 << 2 + 1, 6 & 3 + 1, 1 | 2 ^ 3, 7 / 2, -7 / 2, -7 % 3, -8 >> 1, 4 ! 1
	.quad 1 == 1, 1 != 1, 1 <> 2, 1 < 2, 2 <= 1, 1 + 1 > 1, 1 && 2, 0 || 3, !0, !5, ~5, - - 3, +4
	.quad 0x1F, 0X1f, 0b101, 017, 0, 18446744073709551615, 'a, 'b', '\n, '#, ';'
	.byte 255, -128; .short 65535; .word -1; .value 2; .long 0xffffffff; .int 3; .2byte 1; .4byte 1; .8byte 1
	.octa 0x0102030405060708090a0b0c0d0e0f10, 1
	.float 1.5, -0.1, 1e10; .double 3.141592653589793, 0d1.25, 1e-320; .tfloat 0.1
	.ascii "a\tb\\\"\101\x41\0", "; # /* not comments */"; .asciz "x", "y"; .string "z"; .string16 "w"
	.uleb128 0, 127, 128, 624485; .sleb128 -1, 63, 64, -123456
	.zero 3; .skip 2, 0xaa; .space 1; .fill 2, 4, 0x01020304; .fill 2; .fill 1, 8, 5
	.balign 8; .byte 1; .p2align 2, 0xee; .byte 1; .p2align 6,,3; .align 4
length = . - first
	.long length, forward, forward * 2, (last - first) / 4, last - ., first + 3
	.uleb128 last - first, after - before; .sleb128 before - after
	.skip (after - before) & 3, 0x55
	.set counter, 1
	.byte counter
	.set counter, counter + 1
	.byte counter
	.equ alias, first + 1
	.quad alias
1:	.long 1b - first, 1f - 1b
1:	.long 1b - first, before - .
	.org 0x300, 0x11
	. = . + 2
last:	.byte 1 /* a comment
	over two lines */
	forward = 42

	.text
before:	jmp after
	.fill 200, 1, 0xcc
after:	ret
