//! Gantry's assembler gives the objects that GNU as gives.

use crate::source;
use crate::summary::summary;
use gantry_test_support::corpus::workload;
use gantry_test_support::{Platform, Run, Scratch};
use std::path::Path;

#[track_caller]
fn check(path: &Path, platform: Platform) {
    let scratch = Scratch::new();
    let (ours, theirs) = (scratch.path("gantry.o"), scratch.path("gnu.o"));
    platform.gantry().arg("-c").arg(path).arg("-o").arg(&ours).succeeds();
    platform.gcc().arg("-c").arg(path).arg("-o").arg(&theirs).succeeds();
    let (ours, theirs) = (summary(&ours, platform), summary(&theirs, platform));
    assert!(!theirs.is_empty());
    if ours != theirs {
        let same = ours.iter().zip(&theirs).take_while(|(ours, theirs)| ours == theirs).count();
        let section = theirs[..same].iter().rfind(|line| line.starts_with("section"));
        let next = |lines: &[String]| lines[same..].iter().take(6).cloned().collect::<Vec<_>>().join("\n");
        panic!("{} differs in {section:?}\nGantry:\n{}\nGNU as:\n{}", path.display(), next(&ours), next(&theirs));
    }
}

#[test]
fn instructions_expressions_and_macros() {
    for name in ["att.s", "intel.s", "expressions.s", "macros.s", "alternate_macros.s"] {
        Platform::ALL.into_iter().for_each(|platform| check(&source(name), platform));
    }
}

#[test]
fn elf_directives() {
    check(&source("elf.s"), Platform::Linux);
}

#[test]
fn coff_directives() {
    check(&source("coff.s"), Platform::Windows);
}

#[test]
fn jumps_among_padding() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut text = String::new();
    for label in 0..3000_i32 {
        let target = (label + random.i32(-12..12)).clamp(0, 2999);
        let jump = random.choice(["jmp", "jne", "jb"]).unwrap();
        let padding = random.choice(["", "", "", ".p2align 4,,10", ".p2align 3"]).unwrap();
        text += &format!(".L{label}: {jump} .L{target}; .skip {}, 0xcc; {padding}\n", random.u32(1..24));
    }
    let scratch = Scratch::new();
    check(&scratch.write("jumps.s", text), Platform::Linux);
}

#[test]
fn zstd_huffman_decoder() {
    let pattern = format!("{}/**/huf_decompress_amd64.S", workload("zstd").root.display());
    let path = glob::glob(&pattern).unwrap().next().unwrap().unwrap();
    Platform::ALL.into_iter().for_each(|platform| check(&path, platform));
}

fn check_gcc_output(name: &str, flags: &[&str]) {
    let (workload, scratch) = (workload(name), Scratch::new());
    for platform in Platform::ALL {
        for source in &workload.sources {
            let assembly = scratch.path(source.file_name().unwrap()).with_extension("s");
            platform
                .gcc()
                .args(["-w", "-S"])
                .args(flags)
                .args(&workload.flags)
                .arg(source)
                .arg("-o")
                .arg(&assembly)
                .succeeds();
            check(&assembly, platform);
        }
    }
}

#[test]
fn what_gcc_writes() {
    check_gcc_output("zlib", &["-O2", "-g"]);
    check_gcc_output("kernels", &["-O3", "-masm=intel", "-march=skylake-avx512", "-fPIC", "-ffunction-sections"]);
}

#[test]
#[ignore = "GCC takes minutes"]
fn what_gcc_writes_for_the_corpus() {
    for name in ["lua", "sqlite", "zlib", "bzip2", "lz4", "kernels"] {
        check_gcc_output(name, &["-O2", "-g"]);
    }
}
