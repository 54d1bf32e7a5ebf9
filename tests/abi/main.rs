//! Calls between Gantry's code and GCC's or Clang's, in both directions, with random types and signatures.
//!
//! `GANTRY_ABI_SEEDS=FIRST..END` tries other seeds.

mod program;
mod types;

use gantry_test_support::{Platform, Run, Scratch};
use std::ops::Range;

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("GANTRY_ABI_SEEDS") else { return 0..1 };
    let (first, end) = range.split_once("..").expect("GANTRY_ABI_SEEDS has the form FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn agrees_with_reference(platform: Platform) {
    for seed in seeds() {
        let scratch = Scratch::new();
        let source = program::generate(seed, platform);
        scratch.write("side.c", &source);
        let flags = ["-w", "-c", "side.c"];
        scratch
            .inside(platform.reference_compiler())
            .args(flags)
            .args(["-DSELF=reference", "-DOTHER=gantry", "-Wno-psabi", "-o", "reference.o"])
            .succeeds();
        for level in ["-O0", "-O2"] {
            let side = ["-DSELF=gantry", "-DOTHER=reference", "-DMAIN", level, "-o", "gantry.o"];
            scratch.inside(platform.gantry()).args(flags).args(side).succeeds();
            scratch.inside(platform.gantry()).args(["reference.o", "gantry.o", "-o", "both.exe"]).succeeds();
            let finished = platform.program(scratch.path("both.exe")).finish();
            let report = finished.stdout;
            assert!(report == "done\n", "seed {seed} at {level}:\n{report}\nThe program:\n{source}");
        }
    }
}

#[test]
fn linux_agrees_with_gcc() {
    agrees_with_reference(Platform::Linux);
}

#[test]
fn windows_agrees_with_mingw() {
    agrees_with_reference(Platform::Windows);
}

#[test]
fn msvc_agrees_with_clang() {
    agrees_with_reference(Platform::Msvc);
}

#[test]
fn musl_agrees_with_gcc() {
    agrees_with_reference(Platform::Musl);
}

#[test]
fn aarch64_agrees_with_gcc() {
    agrees_with_reference(Platform::Aarch64);
}

#[test]
fn riscv64_agrees_with_gcc() {
    agrees_with_reference(Platform::Riscv64);
}
