//! Bad assembly gets a message with its file and line, and leaves no object.

use gantry_test_support::{Platform, Run, Scratch};

/// Each fault is on the second line.
const FAULTS: &[(&str, &str)] = &[
    ("frobnicate %eax", "unknown instruction 'frobnicate'"),
    (".frobnicate", "unknown directive '.frobnicate'"),
    ("movl %rax, %ebx", "'movl' does not take these operands"),
    ("addq $0x80000000, %rax", "does not take these operands"),
    ("movb $256, %al", "does not take these operands"),
    ("mov %foo, %eax", "unknown register '%foo'"),
    ("mov %ah, %sil", "cannot encode 'mov'"),
    ("mov (%rax,%rsp), %eax", "the stack pointer cannot be an index"),
    ("mov (%rax,%rbx,3), %eax", "the scale must be 1, 2, 4 or 8"),
    ("mov (%rax,%ebx), %eax", "as wide as the base"),
    ("lock mov %eax, (%rbx)", "cannot be locked"),
    ("vaddps (%rax){1to8}, %zmm1, %zmm2", "does not take these operands"),
    ("vcvtpd2ps (%rax), %xmm0", "needs a suffix"),
    (".intel_syntax noprefix; inc [rax]", "needs a size"),
    ("start:", "the symbol 'start' is already defined"),
    ("jmp 1f", "there is no label '1:' after this"),
    ("jmp 1b", "there is no label '1:' before this"),
    ("jmp .Lmissing", "the label '.Lmissing' is not defined"),
    ("loop 1f; .skip 200; 1:", "does not fit in 8 bits"),
    (".byte 1f - .; .skip 300; 1:", "does not fit in 8 bits"),
    (".long 1 / 0", "division by zero"),
    (".long one + other", "two addresses cannot be added"),
    (".long one - other", "subtracted only within its own section"),
    (".long 09", "'09' is not a number"),
    (".set a, b; .set b, a; .long a", "defined in terms of itself"),
    (".ascii \"open", "does not end on its line"),
    (".if later; .endif", "'later' is not a constant here"),
    (".if 1", "has no '.endif'"),
    (".else", "has no '.if'"),
    (".macro open", "has no '.endm'"),
    (".macro m a:req; .endm; m", "needs a value for 'a'"),
    (".error \"stop here\"", "stop here"),
    (".include \"absent.s\"", "cannot find the file 'absent.s'"),
    (".bss; .byte 1", "can hold only zeros"),
    (".balign 3", "must be a power of two"),
    (".org 0", "'.org' needs a place at or after this one"),
    (".skip 1f - . + 1; 1:", "depends on itself"),
    (".popsection", "has no '.pushsection'"),
    (".code32", "only 64-bit code"),
    (".loc 3 1; nop", "no '.file' has number 3"),
    (".cfi_def_cfa_offset 16", "no '.cfi_startproc'"),
    (".cfi_startproc", "has no '.cfi_endproc'"),
    (".seh_proc start", "this directive is for COFF"),
    (".macro again; again; .endm; again", "nest more than 200 deep"),
    (".include \"bad.s\"", "nest more than 200 deep"),
    (".rept 1000000000000; .endr", "expand to more than 64 MiB"),
    (".macro grow a; grow \\a\\a; .endm; grow x", "expand to more than 64 MiB"),
    (".skip 1 << 40", "larger than 2 GiB"),
];

const COFF_FAULTS: &[(&str, &str)] = &[
    ("movq x@GOTPCREL(%rip), %rax", "COFF has no relative relocation of 32 bits for GOTPCREL"),
    (".seh_stackalloc 8", "no '.seh_proc'"),
    (".seh_proc start", "has no '.seh_endproc'"),
    (".seh_proc start; .seh_setframe %rbp, 8; .seh_endproc", "a multiple of 16"),
    (".seh_proc start; .skip 256; .seh_endprologue; .seh_endproc", "at most 255 bytes"),
];

#[track_caller]
fn check(platform: Platform, line: &str, message: &str) {
    let scratch = Scratch::new();
    let first = if line.contains("bad.s") { "" } else { "start: nop" };
    scratch.write("bad.s", format!("{first}\n{line}\n"));
    let said = scratch.inside(platform.gantry()).args(["-c", "bad.s"]).fails();
    assert!(said.contains("bad.s:2: ") && said.contains(message), "{line}: {said}");
    assert_eq!(scratch.names(), ["bad.s"]);
}

#[test]
fn each_fault_names_its_line() {
    FAULTS.iter().for_each(|(line, message)| check(Platform::Linux, line, message));
    COFF_FAULTS.iter().for_each(|(line, message)| check(Platform::Windows, line, message));
}

#[test]
fn deep_nesting_is_refused() {
    check(Platform::Linux, &format!(".long {}1", "(".repeat(500_000)), "nests more than 200 deep");
    check(Platform::Linux, &format!(".long {}1", "-".repeat(500_000)), "nests more than 200 deep");
    check(Platform::Linux, &format!(".intel_syntax; inc {}", "[".repeat(500_000)), "nests more than 200 deep");
}

#[test]
fn lines_are_those_of_the_original_source() {
    let scratch = Scratch::new();
    scratch.write("part.h", "\n\nfirst\n");
    scratch
        .write("main.S", "/* one\n two */\n#include \"part.h\"\n.rept 1\n\nsecond\n.endr\n.macro m\nthird\n.endm\nm\n");
    let said = scratch.gantry().args(["-c", "main.S"]).fails();
    let places: Vec<_> = said.lines().filter_map(|line| Some(line.split_once(": error")?.0)).collect();
    assert_eq!(places, ["part.h:3", "main.S:6", "main.S:11"], "{said}");
}

#[test]
fn a_guessed_size_is_a_warning() {
    let scratch = Scratch::new();
    scratch.write("guess.s", "inc (%rax)\n");
    let finished = scratch.gantry().args(["-c", "guess.s"]).finish();
    assert!(finished.status.success());
    assert!(finished.stderr.contains("guess.s:1: warning: nothing gives the size"), "{}", finished.stderr);
}

#[test]
fn a_file_assembles_however_it_was_saved() {
    let text = "# caf\u{e9}\nf: movb $'a', %al\n.ascii \"x\"\nret";
    let crlf = text.replace('\n', "\r\n");
    let utf16: Vec<u8> = format!("\u{feff}{crlf}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = text.chars().map(|character| character as u8).collect();
    let scratch = Scratch::new();
    let assemble = |bytes: &[u8]| {
        scratch.write("saved.s", bytes);
        scratch.gantry().args(["-c", "saved.s"]).succeeds();
        scratch.read("saved.o")
    };
    let clean = assemble(text.as_bytes());
    for saved in [crlf.as_bytes(), format!("\u{feff}{text}").as_bytes(), &utf16, &latin1] {
        assert_eq!(assemble(saved), clean);
    }
}
