OUTPUT_FORMAT(binary)
SECTIONS {
    .text 0xf0000 : { *(.text.boot) *(.text*) *(.rodata*) }
    .reset 0xffff0 : { *(.reset) }
    /DISCARD/ : { *(*) }
}
