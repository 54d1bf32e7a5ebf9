//! The layout that is used without `-T`. Sections have GNU ld's order and names, so that `INSERT` finds them.

use crate::options::{Kind, Options};
use gantry_targets::Architecture;

const TABLES: &str = "
    .interp : { *(.interp) }
    .note.gnu.property : { *(.note.gnu.property) }
    .note.gnu.build-id : { *(.note.gnu.build-id) }
    .hash : { *(.hash) }
    .gnu.hash : { *(.gnu.hash) }
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .gnu.version : { *(.gnu.version) }
    .gnu.version_d : { *(.gnu.version_d) }
    .gnu.version_r : { *(.gnu.version_r) }
    .rela.dyn : { *(.rela.dyn) }";

/// A static PIE must not have these symbols, or its start-up code would apply the relocations twice.
const STATIC_CALL_RELOCATIONS: &str = "
    .rela.plt : {
        *(.rela.plt) PROVIDE_HIDDEN(__rela_iplt_start = .); *(.rela.iplt) PROVIDE_HIDDEN(__rela_iplt_end = .);
    }";

const CODE: &str = "
    .init : { KEEP(*(SORT_NONE(.init))) }
    .plt : { *(.plt) }
    .plt.sec : { *(.plt.sec) }
    .text : {
        *(.text.unlikely .text.unlikely.*) *(.text.exit .text.exit.*) *(.text.startup .text.startup.*)
        *(.text.hot .text.hot.*) *(SORT(.text.sorted.*)) *(.text .text.* .gnu.linkonce.t.*)
    }
    .fini : { KEEP(*(SORT_NONE(.fini))) }
    PROVIDE(etext = .); PROVIDE(_etext = .); PROVIDE(__etext = .);";

const CONSTANTS: &str = "
    .rodata : { *(.rodata .rodata.* .srodata .srodata.* .gnu.linkonce.r.*) }
    .eh_frame_hdr : { *(.eh_frame_hdr) }
    .eh_frame : ONLY_IF_RO { *(.eh_frame) }
    .gcc_except_table : ONLY_IF_RO { *(.gcc_except_table .gcc_except_table.*) }";

/// GCC's start files mark the two ends of the old lists, which nothing may join.
const RELOCATED_ONCE: &str = "
    . = DATA_SEGMENT_ALIGN(CONSTANT(MAXPAGESIZE), CONSTANT(COMMONPAGESIZE));
    .eh_frame : ONLY_IF_RW { *(.eh_frame) }
    .gcc_except_table : ONLY_IF_RW { *(.gcc_except_table .gcc_except_table.*) }
    .tdata : { PROVIDE_HIDDEN(__tdata_start = .); *(.tdata .tdata.* .gnu.linkonce.td.*) }
    .tbss : { *(.tbss .tbss.* .gnu.linkonce.tb.*) *(.tcommon) }
    .preinit_array : {
        PROVIDE_HIDDEN(__preinit_array_start = .); KEEP(*(.preinit_array)) PROVIDE_HIDDEN(__preinit_array_end = .);
    }
    .init_array : {
        PROVIDE_HIDDEN(__init_array_start = .);
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) SORT_BY_INIT_PRIORITY(.ctors.*)))
        KEEP(*(.init_array EXCLUDE_FILE(*crtbegin.o *crtbegin?.o *crtend.o *crtend?.o) .ctors))
        PROVIDE_HIDDEN(__init_array_end = .);
    }
    .fini_array : {
        PROVIDE_HIDDEN(__fini_array_start = .);
        KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) SORT_BY_INIT_PRIORITY(.dtors.*)))
        KEEP(*(.fini_array EXCLUDE_FILE(*crtbegin.o *crtbegin?.o *crtend.o *crtend?.o) .dtors))
        PROVIDE_HIDDEN(__fini_array_end = .);
    }
    .ctors : { KEEP(*(.ctors)) }
    .dtors : { KEEP(*(.dtors)) }
    .data.rel.ro : { *(.data.rel.ro.local*) *(.data.rel.ro .data.rel.ro.* .gnu.linkonce.d.rel.ro.*) }
    .dynamic : { *(.dynamic) }
    .got : { *(.got) }";

const GOT_PLT: &str = "\n    .got.plt : { *(.got.plt) }";
const RELRO_END: &str = "\n    . = DATA_SEGMENT_RELRO_END(0, .);";
const NEXT_PAGE: &str = "\n    . = ALIGN(CONSTANT(MAXPAGESIZE));";

/// `.data1` comes after any sections that follow `.data`, so that `_edata` includes them.
const DATA: &str = "
    .data : { *(.data .data.* .gnu.linkonce.d.*) }
    .data1 : { *(.data1) }
    .sdata : { *(.sdata .sdata.*) }";

const ZEROS: &str = "
    .sbss : { *(.sbss .sbss.*) }
    .bss : { *(.dynbss) *(.bss .bss.* .gnu.linkonce.b.*) *(COMMON) }
    .lbss : { *(.lbss .lbss.*) *(LARGE_COMMON) }
    .lrodata ALIGN(CONSTANT(MAXPAGESIZE)) + (. & (CONSTANT(MAXPAGESIZE) - 1)) : { *(.lrodata .lrodata.*) }
    .ldata ALIGN(CONSTANT(MAXPAGESIZE)) + (. & (CONSTANT(MAXPAGESIZE) - 1)) : { *(.ldata .ldata.*) }
    . = ALIGN(8);";

const NOT_LOADED: &str = "
    .comment 0 : { *(.comment) }
    .gnu.build.attributes 0 : { *(.gnu.build.attributes .gnu.build.attributes.*) }
    /DISCARD/ : { *(.gnu_debuglink) *(.gnu.lto_*) *(.ARM.attributes) }
}
";

pub(crate) fn default_script(options: &Options) -> String {
    if options.is_partial() {
        return String::new();
    }
    let is_fixed = options.kind == Kind::Fixed;
    let next_page = if options.separates_code() { NEXT_PAGE } else { "" };
    // A library defines these only for its own use.
    let mark = |name: &str| {
        if options.is_program() { format!("\n    {name} = .;") } else { format!("\n    PROVIDE({name} = .);") }
    };
    let start =
        format!("SEGMENT_START(\"text-segment\", {:#x})", if is_fixed { options.machine.image_base() } else { 0 });
    let mut script =
        format!("SECTIONS {{\n    PROVIDE_HIDDEN(__executable_start = {start});\n    . = {start} + SIZEOF_HEADERS;");
    script += TABLES;
    script += if is_fixed { STATIC_CALL_RELOCATIONS } else { "\n    .rela.plt : { *(.rela.plt) }" };
    script.extend(["\n    .relr.dyn : { *(.relr.dyn) }", next_page, CODE, next_page]);
    script.extend(["\n    . = SEGMENT_START(\"rodata-segment\", .);", CONSTANTS, RELOCATED_ONCE]);
    script.extend(if options.binds_now() { [GOT_PLT, RELRO_END] } else { [RELRO_END, GOT_PLT] });
    script.extend([
        DATA,
        &mark("_edata"),
        " PROVIDE(edata = .);",
        &mark("__bss_start"),
        ZEROS,
        &mark("_end"),
        " PROVIDE(end = .);",
    ]);
    script += match options.machine.0 {
        Architecture::X86_64 => "",
        Architecture::Aarch64 => {
            "\n    PROVIDE(__bss_start__ = __bss_start); PROVIDE(__bss_end__ = .); PROVIDE(__end__ = .);"
        }
        Architecture::Riscv64 => "\n    PROVIDE(__global_pointer$ = ADDR(.sdata) + 0x800);",
    };
    script + NOT_LOADED
}
