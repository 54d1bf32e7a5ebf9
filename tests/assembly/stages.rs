//! What `-S` writes becomes the same program, under Gantry's assembler and GNU's.

use crate::source;
use gantry_test_support::corpus::workload;
use gantry_test_support::{Platform, Run, Scratch};
use std::path::PathBuf;

/// Builds the sources by way of assembly, once with each assembler, and gives what the two programs print.
fn by_way_of_assembly(platform: Platform, sources: &[PathBuf], flags: &[&str]) -> [String; 2] {
    let scratch = Scratch::new();
    for (index, source) in sources.iter().enumerate() {
        scratch
            .inside(platform.gantry())
            .args(["-w", "-S", "-o", &format!("{index}.s")])
            .args(flags)
            .arg(source)
            .succeeds();
    }
    let assembly = scratch.names();
    [platform.gantry(), platform.gcc()].map(|driver| {
        let built = scratch.inside(driver).args(&assembly).args(["-lm", "-o", "program.exe"]).finish();
        assert!(built.status.success() && !built.stderr.contains(".s:"), "{flags:?}: {}", built.stderr);
        platform.program(scratch.path("program.exe")).succeeds()
    })
}

fn check_workload(name: &str, options: &[&str]) {
    let workload = workload(name);
    let flags: Vec<&str> = workload.flags.iter().map(String::as_str).chain(options.iter().copied()).collect();
    for platform in Platform::ALL {
        let expected = workload.expected_output(platform);
        assert_eq!(by_way_of_assembly(platform, &workload.sources, &flags), [expected; 2], "{name} {options:?}");
    }
}

#[test]
fn a_real_program() {
    check_workload("lz4", &["-O2", "-g"]);
}

#[test]
#[ignore = "takes minutes"]
fn the_corpus() {
    for name in ["lua", "sqlite", "zlib", "bzip2", "lz4", "kernels"] {
        check_workload(name, &["-O2", "-g"]);
        check_workload(name, &["-O0", "-masm=intel"]);
    }
}

#[test]
fn every_kind_of_symbol_with_any_name() {
    let sources = [source("symbols.c"), source("symbols_other.c")];
    for platform in Platform::ALL {
        for flags in
            [&["-O0", "-g"][..], &["-O2", "-masm=intel", "-fPIC"], &["-O1", "-ffunction-sections", "-fdata-sections"]]
        {
            assert_eq!(by_way_of_assembly(platform, &sources, flags), ["ok\n"; 2]);
        }
    }
}

#[test]
fn each_stage_alone() {
    for platform in Platform::ALL {
        let scratch = Scratch::new();
        scratch.write(
            "a.c",
            "#include <stdio.h>\n#define TWICE(x) (2 * (x))\nint main(void) { printf(\"%d\\n\", TWICE(21)); }\n",
        );
        for step in [
            ["-E", "a.c", "-o", "a.i"],
            ["-S", "a.i", "-o", "a.s"],
            ["-c", "a.s", "-o", "a.o"],
            ["-O0", "a.o", "-o", "a.exe"],
        ] {
            scratch.inside(platform.gantry()).args(step).succeeds();
        }
        assert_eq!(platform.program(scratch.path("a.exe")).succeeds(), "42\n");
        let assembly = scratch.read_text("a.s");
        let unwinding = if platform == Platform::Linux { ".cfi_startproc" } else { ".seh_proc main" };
        for part in [".globl\tmain", "main:", ".asciz\t\"%d\\n\"", "\tret", unwinding] {
            assert!(assembly.contains(part), "no {part} in\n{assembly}");
        }
    }
}
