# Under .altmacro, arguments may be computed or bracketed, and parameters need no backslash.
        .data
        .altmacro
        .macro entry index
item&index&_end: .byte index, \index + 1, 0x10
        .ascii "index \index indexes"
        .endm
        .set count, 0
        .rept 3
        entry %count
        .set count, count + 5
        .endr
        entry %(6 * 7)

        .macro pair first, second=<1, 2>
        .byte first, second
        .endm
        pair <3, 4>
        pair <8 !>!> 1>, %1 + 2
        pair <(1 <<2 >> 1)>, %-1

        .macro counted text
        LOCAL start, stop
        .byte stop - start
start:  .ascii text
stop:
        .endm
        counted "a, b; local c"
        counted "wow!!"

        .macro down depth
        .byte depth&3, \depth&4, (depth)&(1)
        .if depth
        down %depth - 1
        .endif
        .endm
        down 5

        .irp value, %count * 2, <7, 8>
        .byte value
        .endr

        .noaltmacro
        .macro plain count
        .byte count, \count
        .endm
        plain 1
