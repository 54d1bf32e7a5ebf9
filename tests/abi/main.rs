//! Calls between Gantry's code and GCC's or Clang's, in both directions, with random types and signatures. Every
//! call also checks the registers that the convention preserves.
//!
//! `GANTRY_ABI_SEEDS=FIRST..END` tries other seeds.

mod guard;
mod program;
mod types;

use gantry_test_support::{Platform, Run, Scratch};
use std::ops::Range;
use types::Family;

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("GANTRY_ABI_SEEDS") else { return 0..1 };
    let (first, end) = range.split_once("..").expect("GANTRY_ABI_SEEDS has the form FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn agrees_with_reference(platform: Platform, family: Family) {
    for seed in seeds() {
        let scratch = Scratch::new();
        let program = program::generate(seed, platform, family);
        let source = &program.source;
        scratch.write("side.c", source);
        scratch.write("guards.s", &program.guards);
        scratch.inside(platform.reference_compiler()).args(["-c", "guards.s", "-o", "guards.o"]).succeeds();
        let reference = match family {
            Family::Gnu => platform.reference_compiler(),
            Family::C23 => platform.clang(),
        };
        let flags = ["-w", "-c", "side.c"];
        scratch
            .inside(reference)
            .args(flags)
            .args(["-DSELF=reference", "-DOTHER=gantry", "-Wno-psabi", "-o", "reference.o"])
            .succeeds();
        for level in ["-O0", "-O2"] {
            let side = ["-DSELF=gantry", "-DOTHER=reference", "-DMAIN", level, "-o", "gantry.o"];
            scratch.inside(platform.gantry()).args(flags).args(side).succeeds();
            let link = ["reference.o", "gantry.o", "guards.o", "-o", "both.exe"];
            scratch.inside(platform.gantry()).args(link).succeeds();
            let finished = platform.program(scratch.path("both.exe")).finish();
            let report = finished.stdout;
            assert!(report == "done\n", "seed {seed} at {level}:\n{report}\nThe program:\n{source}");
        }
    }
}

#[test]
fn linux_agrees_with_gcc() {
    agrees_with_reference(Platform::Linux, Family::Gnu);
}

#[test]
fn windows_agrees_with_mingw() {
    agrees_with_reference(Platform::Windows, Family::Gnu);
}

#[test]
fn msvc_agrees_with_clang() {
    agrees_with_reference(Platform::Msvc, Family::Gnu);
}

#[test]
fn musl_agrees_with_gcc() {
    agrees_with_reference(Platform::Musl, Family::Gnu);
}

#[test]
fn aarch64_agrees_with_gcc() {
    agrees_with_reference(Platform::Aarch64, Family::Gnu);
}

#[test]
fn riscv64_agrees_with_gcc() {
    agrees_with_reference(Platform::Riscv64, Family::Gnu);
}

#[test]
fn bit_precise_integers_on_linux_agree_with_clang() {
    agrees_with_reference(Platform::Linux, Family::C23);
}

#[test]
fn bit_precise_integers_on_windows_agree_with_clang() {
    agrees_with_reference(Platform::Windows, Family::C23);
}

#[test]
fn bit_precise_integers_on_msvc_agree_with_clang() {
    agrees_with_reference(Platform::Msvc, Family::C23);
}

#[test]
fn bit_precise_integers_on_aarch64_agree_with_clang() {
    agrees_with_reference(Platform::Aarch64, Family::C23);
}

#[test]
fn bit_precise_integers_on_riscv64_agree_with_clang() {
    agrees_with_reference(Platform::Riscv64, Family::C23);
}
