//! Linker scripts, and the default layout. Where a script fixes every address, the image must be GNU ld's.

use super::PROCESSORS;
use crate::support::{Project, assert_has};
use gantry_test_support::{Platform, Run};

const BARE: &str = "-nostdlib -static -no-pie -Wl,--build-id=none,--no-relax";
const FREESTANDING: &str = "-O1 -fno-pie -ffreestanding -fno-asynchronous-unwind-tables -fno-unwind-tables -ffunction-sections -fdata-sections";

const PROGRAM: &str = "extern char data_load[], data_start[], data_end[]; int counter = 7; static char buffer[100];\n\
    __attribute__((section(\".noinit\"))) int survivor; __attribute__((section(\".stray\"))) const int stray = 9;\n\
    __attribute__((section(\".table.20\"), used)) static const int second = 2;\n\
    __attribute__((section(\".table.10\"), used, aligned(16))) static const int first = 1;\n\
    __attribute__((section(\".fast\"), noinline)) int fast(int n) { return buffer[n]++ + counter + survivor; }\n\
    void unused(void) { counter++; }\n\
    void reset(void) { for (volatile char *p = data_start; p < data_end; p++) *p = data_load[p - data_start]; fast(*(volatile int *)&stray); }\n\
    __attribute__((section(\".vectors\"), used)) static void (*const vectors[])(void) = {reset};";

const FIRMWARE: &str = r#"
ENTRY(reset)
INCLUDE memory.ld
REGION_ALIAS("CODE", FLASH);
stack_size = DEFINED(stack_size) ? stack_size : 2K;
SECTIONS {
    .vectors : { KEEP(*(.vectors)) LONG(image_end - ORIGIN(FLASH)) SHORT(0x1234) BYTE(7) FILL(0xa5); . = 0x40; } > FLASH
    .text : ALIGN(32) { *(.text .text.*) . = ALIGN(16); text_end = .; } > CODE = 0xdeadbeef
    .rodata : { table = .; KEEP(*(SORT(.table.*))) table_end = .; *(.rodata* .srodata*) } > FLASH
    .data : { data_start = .; *(.data* .sdata*) . = ALIGN(8); *(.fast) . = ALIGN(8); } > RAM AT > FLASH = 0
    data_end = .; data_load = LOADADDR(.data);
    image_end = LOADADDR(.data) + SIZEOF(.data);
    .bss (NOLOAD) : { *(.bss* .sbss* COMMON) } > RAM
    .noinit (NOLOAD) : { *(.noinit) } > RAM
    .stack : ALIGN(16) { . += stack_size; stack_top = .; } > RAM
    PROVIDE(never_used = 1); entries = (table_end - table) / 4;
    /DISCARD/ : { *(.comment .note*) }
}
ASSERT(stack_top <= ORIGIN(RAM) + LENGTH(RAM) - 1K, "no room for the heap")
"#;

impl Project {
    /// The loaded bytes, the global symbols, and each loaded segment's addresses and sizes.
    fn image(&self) -> impl PartialEq + std::fmt::Debug + use<> {
        self.binutil("objcopy", "-O binary out out.bin").succeeds();
        let listing = self.binutil("readelf", "-lW out").succeeds();
        let loads = listing.lines().filter(|line| line.contains("LOAD"));
        let loads: Vec<_> = loads.map(|line| line.split_whitespace().skip(2).collect::<Vec<_>>().join(" ")).collect();
        (self.addresses(), loads, self.binutil("objdump", "-s -b binary out.bin").succeeds())
    }
}

#[test]
fn firmware_is_laid_out_in_its_regions() {
    for platform in PROCESSORS {
        let project = Project::new(platform);
        project.objects(FREESTANDING, &[("a.c", PROGRAM)]).write("firmware.ld", FIRMWARE);
        let memory = |flash: &str, ram: &str| {
            let regions = format!(
                "FLASH (rx) : ORIGIN = 0x8000000, LENGTH = {flash}\n RAM (w!rx) : org = 0x8100000, len = {ram}"
            );
            project.write("parts/memory.ld", format!("MEMORY {{\r\n{regions} }}"));
        };
        let line = format!("{BARE} a.o -Lparts -T firmware.ld");
        memory("64K", "8K");
        project.agreed(&format!("-Wl,--defsym=stack_size=4K {line}"), Project::image);
        project.agreed(&format!("{line} -Wl,--defsym=stack_size=4K"), Project::image);
        project.agreed(&format!("{line} -Wl,--gc-sections"), Project::image);
        assert!(!project.addresses().contains_key("unused"));

        let usage = project
            .gantry(&format!("{line} -o raw -Wl,--gc-sections,--oformat=binary,--print-memory-usage,-Map=map"))
            .succeeds();
        assert_eq!(project.folder.read("raw"), project.folder.read("out.bin"));
        assert_has(&usage, &["FLASH:", "64 KB"]);
        let (discarded, placed) = project
            .folder
            .read_text("map")
            .split_once("Memory Configuration")
            .map(|(a, b)| (a.to_owned(), b.to_owned()))
            .unwrap();
        assert_has(&discarded, &[".text.unused"]);
        assert_has(
            &placed,
            &[".vectors        0x0000000008000000       0x40\n", "load address 0x00000000080", " reset\n"],
        );

        memory("0x80", "8K");
        project.refused(&line, &["overflows the region FLASH by"]);
        memory("64K", "3K");
        project.refused(&line, &["firmware.ld:19: no room for the heap"]);
    }
}

#[test]
fn a_kernel_has_the_segments_that_it_lists() {
    let script = "OUTPUT_FORMAT(\"elf64-x86-64\") OUTPUT_ARCH(i386:x86-64) ENTRY(reset) base = 0xffffffff80000000;\n\
        PHDRS { code PT_LOAD FLAGS(5); constants PT_LOAD; data PT_LOAD; }\n\
        SECTIONS { . = base + 1M;\n\
        .text : AT(ADDR(.text) - base) { *(.vectors) *(.text*) EXCLUDE_FILE(other.o) *(.fast) } :code = 0xcc\n\
        . = ALIGN(4K); .rodata : SUBALIGN(32) { *(SORT_BY_ALIGNMENT(.table.*)) QUAD(data_end) } :constants\n\
        . = ALIGN(CONSTANT(MAXPAGESIZE)); data_start = .; .data : { *(.data* .noinit) page_offset = ABSOLUTE(.) & 0xfff; } :data\n\
        .bss : { *(.bss*) . = ALIGN(4096); } data_end = .; data_load = LOADADDR(.data) + base;\n\
        largest = MAX(SIZEOF(.text), SIZEOF(.bss)) >> 1 | ALIGNOF(.rodata) % 7 * !0 + LOG2CEIL(010); /DISCARD/ : { *(.note*) } }";
    let project = Project::new(Platform::Linux);
    project.objects(&format!("{FREESTANDING} -mcmodel=kernel"), &[("a.c", PROGRAM)]).write("kernel.ld", script);
    project.agreed(&format!("{BARE} a.o -T kernel.ld"), Project::image);
}

#[test]
fn gnu_lds_own_script_links_a_program() {
    let project = Project::new(Platform::Linux).with_data(crate::programs::FEATURES);
    project.gcc("-c features.c other.c").succeeds();
    let expected = project.output_of("features.o other.o");
    for (option, kind) in [("-pie", ""), ("", "-no-pie"), ("", "-static")] {
        let listing = project.binutil("ld", &format!("--verbose {option}")).succeeds();
        project.write("gnu.ld", listing.split("==================================================").nth(1).unwrap());
        project.write("own.ld", project.subcommand(&format!("ld --verbose {option}")).succeeds());
        for script in ["gnu.ld", "own.ld"] {
            assert_eq!(project.output_of(&format!("features.o other.o {kind} -T {script}")), expected);
        }
    }
}

#[test]
fn sections_keep_the_order_of_the_line_and_of_the_script() {
    let project = Project::new(Platform::Linux);
    let piece = |section: &str, alignment: u32, letter: char| {
        format!(
            "__attribute__((section(\"{section}\"), used, aligned({alignment}))) static char {letter} = '{letter}';\n"
        )
    };
    let old = "int putchar(int); static void x(void) { putchar('x'); } static void y(void) { putchar('y'); }\n\
        __attribute__((section(\".ctors\"), used, aligned(8))) static void (*list[])(void) = {y, x};\n\
        __attribute__((constructor(200))) static void w(void) { putchar('w'); }";
    let main = "int putchar(int); extern char __start_tab[], __stop_tab[], from[], to[], __data_start[], _edata[], _end[];\n\
        void show(char *p, char *end) { for (; p < end; p++) if (*p) putchar(*p); } char *volatile inside = from;\n\
        int main(void) { show(__start_tab, __stop_tab); show(from, to); return !(__data_start < inside && inside < _edata); }";
    let (first, second) =
        (piece("tab", 1, 'a') + &piece("own.2", 64, 'e'), piece("tab", 32, 'b') + &piece("own.1", 1, 'd'));
    project.objects(
        "",
        &[("1.c", &first), ("2.c", &second), ("3.c", &piece("tab", 4, 'c')), ("old.c", old), ("main.c", main)],
    );
    project.write("own.ld", "SECTIONS { own : { from = .; KEEP(*(SORT(own.*))) to = .; } } INSERT AFTER .data;");
    let line = "main.o 1.o 2.o 3.o 3.o old.o -T own.ld -Wl,--gc-sections";
    assert_eq!(project.agreed(line, Project::printed), "wxyabccde");
}

#[test]
fn a_scripts_fault_is_reported_with_its_line() {
    let project = Project::new(Platform::Linux);
    project.objects("", &[("a.c", "int gone = 1; int _start(void) { return gone; }")]);
    let cases = [
        ("SECTIONS {\n .text { *(.text) } }", "a.ld:2: expected"),
        ("\n\nx = missing + 1;", "a.ld:3: undefined symbol 'missing'"),
        ("x = 1 / 0;", "a.ld:1: division by zero"),
        ("INCLUDE a.ld", "nested too deeply"),
        ("SECTIONS { .text : { *(.text) . = 1; } }", "cannot go back"),
        ("SECTIONS { .text 0x1000 : { *(.text) } .data 0x1004 : { *(.data) } }", "overlap"),
        ("SECTIONS { /DISCARD/ : { *(.data) } }", "'gone' in function '_start' of a.o leads to a discarded section"),
        ("SECTIONS { .text : { *(.text) } .data 0x100000000 : { *(.data) } }", "out of range"),
        ("SECTIONS { .x : { *(.x) } } INSERT AFTER .nowhere", ".nowhere"),
    ];
    for (script, expected) in cases {
        project.write("a.ld", script).refused(&format!("{BARE} a.o -T a.ld"), &[expected]);
    }
    project.write("a.ld", "\u{feff}SECTIONS {\r\n OVERLAY : { } }");
    assert_has(&project.gantry(&format!("{BARE} a.o -T a.ld")).fails(), &["a.ld:2", "OVERLAY"]);
}

#[test]
fn an_empty_section_keeps_its_addresses() {
    let project = Project::new(Platform::Linux);
    project.write("a.s", ".globl _start, room\n_start: ret\n.bss\nroom: .zero 1\n");
    project.gcc("-c a.s -o with.o").succeeds();
    project.binutil("objcopy", "-R .data with.o without.o").succeeds();
    let rest = ". = ALIGN(16); .bss : { *(.bss) } stored = LOADADDR(.data);";
    let plain =
        format!("SECTIONS {{ .text 0x1000 : {{ *(.text) }} .data 0x20000 : AT(0x1100) {{ *(.data) }} {rest} }}");
    let regions = "MEMORY { ROM : ORIGIN = 0x1000, LENGTH = 4K\n RAM : ORIGIN = 0x20000, LENGTH = 4K }\n\
        SECTIONS { .text : { *(.text) } > ROM .data : { *(.data) } > RAM AT > ROM\n\
        .bss : { *(.bss) } > RAM stored = LOADADDR(.data); }";
    project.write("plain.ld", plain).write("regions.ld", regions);
    for object in ["with.o", "without.o"] {
        let address = |options: &str, name: &str| {
            project.agreed(&format!("{BARE} {object} {options}"), |project| project.addresses()[name])
        };
        assert_eq!(address("-T plain.ld", "room"), 0x20000);
        assert_eq!(address("-T plain.ld", "stored"), 0x1100);
        assert_eq!(address("-T regions.ld", "stored"), 0x1001);
        assert_eq!(address("-Tdata=0x20000000", "room"), 0x2000_0000);
    }
}

#[test]
fn only_the_next_section_inherits_a_load_region() {
    let project = Project::new(Platform::Linux);
    let sections = ["a", "b", "c", "d"].map(|name| format!(".section .{name},\"aw\"\n.zero 16\n")).concat();
    project.objects("", &[("a.s", &format!(".globl _start\n_start: ret\n{sections}"))]);
    let script = "MEMORY { ROM : ORIGIN = 0x1000, LENGTH = 4K\n RAM : ORIGIN = 0x20000, LENGTH = 4K }\n\
        SECTIONS { .text : { *(.text) } > ROM .a : { *(.a) } > RAM AT > ROM .b : { *(.b) } > RAM\n\
        .c : { *(.c) } > ROM .d : { *(.d) } > RAM next = LOADADDR(.b); later = LOADADDR(.d); }";
    project.write("a.ld", script);
    let address = |name: &str| project.agreed(&format!("{BARE} a.o -T a.ld"), |project| project.addresses()[name]);
    assert_eq!((address("next"), address("later")), (0x1011, 0x20020));
}
