//! Calls between Gantry's code and GCC's or Clang's, in both directions, with random types and signatures. Every
//! call also checks the registers that the convention preserves.
//!
//! `GANTRY_ABI_SEEDS=FIRST..END` tries other seeds.

mod guard;
mod program;
mod types;

use gantry_test_support::{Platform, Run, Scratch, run_with_avx512};
use std::ops::Range;
use types::Family;

const AVX512: &str = "-march=x86-64-v4";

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
            Family::Gnu | Family::Wide { .. } => platform.reference_compiler(),
            Family::C23 => platform.clang(),
        };
        let mut flags = vec!["-w", "-c", "side.c"];
        let mut of_reference = vec!["-DSELF=reference", "-DOTHER=gantry", "-Wno-psabi", "-o", "reference.o"];
        if let Family::Wide { option, .. } = family {
            flags.push(option);
            // MinGW GCC does not align its own stack for wide vectors.
            of_reference.extend((platform == Platform::Windows).then_some("-Wa,-muse-unaligned-vector-move"));
        }
        scratch.inside(reference).args(&flags).args(of_reference).succeeds();
        for level in ["-O0", "-O2"] {
            let side = ["-DSELF=gantry", "-DOTHER=reference", "-DMAIN", level, "-o", "gantry.o"];
            scratch.inside(platform.gantry()).args(&flags).args(side).succeeds();
            let link = ["reference.o", "gantry.o", "guards.o", "-o", "both.exe"];
            let is_emulated = flags.contains(&AVX512);
            scratch.inside(platform.gantry()).args(link).args(is_emulated.then_some("-static")).succeeds();
            let both = scratch.path("both.exe");
            let report = if is_emulated { run_with_avx512(&both).0 } else { platform.program(both).finish().stdout };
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
fn wide_vectors_on_linux_agree_with_gcc() {
    for option in ["-msse2", "-mavx", "-mavx2", AVX512] {
        agrees_with_reference(Platform::Linux, Family::Wide { widest: 64, option });
    }
}

#[test]
fn wide_vectors_on_windows_agree_with_mingw() {
    agrees_with_reference(Platform::Windows, Family::Wide { widest: 64, option: "-mavx2" });
}

#[test]
fn wide_vectors_on_msvc_agree_with_clang() {
    agrees_with_reference(Platform::Msvc, Family::Wide { widest: 32, option: "-mavx2" });
}

#[test]
fn wide_vectors_on_aarch64_and_riscv64_agree_with_gcc() {
    for platform in [Platform::Aarch64, Platform::Riscv64] {
        agrees_with_reference(platform, Family::Wide { widest: 64, option: "-mlittle-endian" });
    }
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
