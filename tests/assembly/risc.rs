//! The assemblers for AArch64 and RISC-V, against GNU as. GNU as leaves more to the linker, so both objects are linked.

use crate::source;
use gantry_test_support::{Platform, Run, Scratch, corpus};
use object::{Object, ObjectSection, ObjectSymbol, SectionKind};
use std::collections::BTreeSet;
use std::path::Path;

const PLATFORMS: [Platform; 2] = [Platform::Aarch64, Platform::Riscv64];

/// The sections that the source wrote, by name, once GNU ld has linked the object alone.
fn linked_sections(platform: Platform, scratch: &Scratch, object: &str) -> Vec<(String, Vec<u8>)> {
    let input = scratch.read(object);
    let input = object::File::parse(&*input).unwrap();
    let undefined = input.symbols().filter(|symbol| symbol.is_undefined() && symbol.is_global());
    let undefined = undefined.map(|symbol| symbol.name().unwrap()).filter(|&name| name != "_GLOBAL_OFFSET_TABLE_");
    let undefined: BTreeSet<&str> = undefined.collect();
    let definitions: String =
        undefined.iter().zip(0..).map(|(name, index)| format!("{name} = {};", 16 * index)).collect();
    // The unwind tables say the same in other bytes, and would move what follows them. GNU as's empty `.data` would move
    // a GOT that had no place of its own.
    let layout = "SECTIONS { . = 0x10000; .text : { *(.text.*) *(.text) } .rodata : { *(.rodata*) } \
        .data 0x400000 : { *(.data*) } .got 0x480000 : { *(.got .got.plt) } .bss 0x490000 : { *(.bss) } \
        /DISCARD/ : { *(.eh_frame .note* .comment) } }";
    scratch.write("alone.ld", definitions + layout);
    scratch
        .inside(platform.binutil("ld"))
        .args(["--no-relax", "-e0", "-T", "alone.ld", "-o", "linked", object])
        .succeeds();
    let bytes = scratch.read("linked");
    let file = object::File::parse(&*bytes).unwrap();
    let written = file.sections().filter(|section| {
        matches!(
            section.kind(),
            SectionKind::Text | SectionKind::Data | SectionKind::ReadOnlyData | SectionKind::ReadOnlyString
        )
    });
    let written = written.filter(|section| section.size() > 0 && !section.name().unwrap().starts_with(".got"));
    written.map(|section| (section.name().unwrap().to_owned(), section.data().unwrap().to_vec())).collect()
}

fn assemble_with_both(platform: Platform, scratch: &Scratch, path: &Path) {
    scratch.inside(platform.gantry()).args(["-fno-pic", "-c", "-o", "ours.o"]).arg(path).succeeds();
    let own_flags: &[&str] = if platform == Platform::Riscv64 { &["-march=rv64gc", "-mno-relax"] } else { &[] };
    scratch.inside(platform.binutil("as")).args(own_flags).args(["-o", "theirs.o"]).arg(path).succeeds();
}

fn assert_same_bytes(platform: Platform, scratch: &Scratch, objects: [&str; 2], what: &Path) {
    let [ours, theirs] = objects.map(|object| linked_sections(platform, scratch, object));
    assert!(ours.len() == theirs.len() && !ours.is_empty(), "{platform:?} {what:?}");
    for ((name, ours), (_, theirs)) in ours.iter().zip(&theirs) {
        // GNU as pads the end of RISC-V code to the section's alignment.
        let first = (0..ours.len()).find(|&at| Some(&ours[at]) != theirs.get(at));
        assert!(
            first.is_none() && theirs.len() - ours.len() < 16,
            "{platform:?} {what:?}: {name} differs at {first:x?}"
        );
    }
}

#[test]
fn written_assembly_has_gnu_as_bytes() {
    for (platform, name) in PLATFORMS.into_iter().zip(["aarch64.s", "riscv64.s"]) {
        let scratch = Scratch::new();
        assemble_with_both(platform, &scratch, &source(name));
        assert_same_bytes(platform, &scratch, ["ours.o", "theirs.o"], name.as_ref());
        let rules = ["ours.o", "theirs.o"].map(|object| {
            let table =
                scratch.inside(platform.binutil("readelf")).args(["--debug-dump=frames-interp", object]).succeeds();
            table
                .lines()
                .rfind(|line| !line.is_empty())
                .unwrap()
                .split_whitespace()
                .skip(1)
                .collect::<Vec<_>>()
                .join(" ")
        });
        assert_eq!(rules[0], rules[1]);
    }
}

#[test]
fn the_preprocessor_pastes_what_is_no_token_of_c() {
    let scratch = Scratch::new();
    let text = "#define LOCAL(name) .L ## name\n\
        #define JOIN(left, right) left ## right\n\
        .macro spin name; LOCAL(\\name): b LOCAL(\\name); .endm\n\
        spin here\n\
        add JOIN(v,1.4s), JOIN(v2,.4s), v3.4s\n";
    scratch.write("a.S", text);
    scratch.inside(Platform::Aarch64.gantry()).args(["-c", "a.S", "-o", "ours.o"]).succeeds();
    scratch.inside(Platform::Aarch64.gcc()).args(["-c", "a.S", "-o", "theirs.o"]).succeeds();
    assert_same_bytes(Platform::Aarch64, &scratch, ["ours.o", "theirs.o"], "a.S".as_ref());
}

#[test]
fn an_expression_is_widened_to_128_bits_as_by_gnu_as() {
    let scratch = Scratch::new();
    let values = ["1 << 63", "(0xff00000000000000)", "~0", "mask", "1 - 2", "-1", "(-2 * 3)"];
    let uses = values.map(|value| format!("ldr q0, ={value}; .ltorg; .octa {value}\n"));
    scratch.write("a.s", format!("mask = 0xffff000000000000\n{}", uses.concat()));
    assemble_with_both(Platform::Aarch64, &scratch, "a.s".as_ref());
    assert_same_bytes(Platform::Aarch64, &scratch, ["ours.o", "theirs.o"], "a.s".as_ref());
}

fn check_compiled(workload: &str, level: &str, is_wanted: fn(&Path) -> bool) {
    let (scratch, workload) = (Scratch::new(), corpus::workload(workload));
    for platform in PLATFORMS {
        for path in workload.sources.iter().filter(|path| is_wanted(path)) {
            scratch
                .inside(platform.gcc())
                .args([level, "-g", "-w", "-S", "-o", "a.s"])
                .args(&workload.flags)
                .arg(path)
                .succeeds();
            assemble_with_both(platform, &scratch, "a.s".as_ref());
            assert_same_bytes(platform, &scratch, ["ours.o", "theirs.o"], path);
        }
    }
}

#[test]
fn what_gcc_writes_has_gnu_as_bytes() {
    check_compiled("lua", "-O2", |path| path.ends_with("lmathlib.c") || path.ends_with("ltable.c"));
}

#[test]
#[ignore = "slow"]
fn what_gcc_writes_for_the_corpus_has_gnu_as_bytes() {
    for workload in ["lua", "sqlite", "zlib", "bzip2", "lz4", "kernels"] {
        check_compiled(workload, "-O2", |path| path.extension().is_some_and(|extension| extension == "c"));
    }
}

#[test]
fn printed_assembly_runs_through_either_assembler() {
    for platform in PLATFORMS {
        for flags in [&["-O0"][..], &["-O2", "-g", "-fPIC"]] {
            let scratch = Scratch::new();
            let sources = ["symbols.c", "symbols_other.c"].map(source);
            scratch.inside(platform.gantry()).arg("-S").args(flags).args(sources).succeeds();
            for compiler in [platform.gantry(), platform.gcc()] {
                scratch.inside(compiler).args(["symbols.s", "symbols_other.s", "-o", "a.exe"]).succeeds();
                assert_eq!(platform.program(scratch.path("a.exe")).succeeds(), "ok\n", "{platform:?} {flags:?}");
            }
        }
    }
}

#[test]
fn a_listing_shows_instructions_and_their_targets() {
    let expected = [["b.ne", "<start+0x", "ld1    {v0.16b, v1.16b"], ["beqz", "<start+0x", "sd     ra, 8(sp)"]];
    for ((platform, name), expected) in PLATFORMS.into_iter().zip(["aarch64.s", "riscv64.s"]).zip(expected) {
        let scratch = Scratch::new();
        scratch.inside(platform.gantry()).args(["-c", "-o", "a.o"]).arg(source(name)).succeeds();
        let listing = scratch.gantry().args(["dump", "-d", "a.o"]).succeeds();
        let [branch, target, other] = expected;
        assert!(listing.lines().any(|line| line.contains(branch) && line.contains(target)), "{listing}");
        assert!(listing.contains(other), "{listing}");
    }
}

#[test]
fn what_cannot_be_encoded_is_an_error_on_its_line() {
    let cases = [
        (Platform::Aarch64, "add x0, x1, #4097", "cannot hold the value 4097"),
        (Platform::Aarch64, "and w0, w0, #0", "cannot hold the value 0"),
        (Platform::Aarch64, "add x0, w1, x2", "no form of 'add'"),
        (Platform::Aarch64, "ld1 {v0.4s, v2.4s}, [x0]", "no form of 'ld1'"),
        (Platform::Aarch64, "mov x0, #later", "'#later' is neither a constant"),
        (Platform::Aarch64, "add x0, x0, #later; later = 4097", "cannot hold the value 4097"),
        (Platform::Aarch64, "movz x0, :abs_g0:0x10000", "cannot hold the value 65536"),
        (Platform::Aarch64, "movk x0, :tprel_g1:a", "no form of 'movk'"),
        (Platform::Aarch64, "tbz x0, 1, 1f; .skip 40000; 1:", "cannot reach 40004 bytes"),
        (Platform::Aarch64, "adrp x0, 4096", "must be a symbol"),
        (Platform::Aarch64, "ptrue p0.b", "unknown instruction 'ptrue'"),
        (Platform::Riscv64, "addi a0, a0, 2048", "cannot hold the value 2048"),
        (Platform::Riscv64, "c.addi a0, 40", "'c.addi' cannot hold"),
        (Platform::Riscv64, ".insn r 0x33, 8, 0, a0, a1, a2", "'8' is not a constant of 3 bits"),
        (Platform::Riscv64, ".insn i 0x12, 0, a0, a1, 1", "not the opcode of a 32-bit instruction"),
        (Platform::Riscv64, ".insn 0xffffffff", "more than 32 bits"),
        (Platform::Riscv64, "lui a0, %hi(0x100000000)", "cannot hold the value 4294967296"),
        (Platform::Riscv64, "addi a0, a0, %lo(later); later = -0x100000000", "cannot hold the value -4294967296"),
        (Platform::Riscv64, ".option arch, rv32gc", "a set that starts with 'rv64'"),
        (Platform::Riscv64, ".option arch, zbb", "'zbb' is not '+EXTENSION'"),
        (Platform::Riscv64, ".attribute arch, \"rv32gc\"", "a set that starts with 'rv64'"),
        (Platform::Riscv64, "j 8", "must be a label"),
        (Platform::Riscv64, "j 1f; .skip 2000000; 1:", "cannot reach"),
    ];
    for (platform, line, message) in cases {
        let scratch = Scratch::new();
        scratch.write("a.s", format!("nop\n{line}\n"));
        let said = scratch.inside(platform.gantry()).args(["-c", "a.s"]).fails();
        assert!(said.contains("a.s:2") && said.contains(message), "{line}: {said}");
    }
}
