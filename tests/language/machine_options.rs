//! The `-m` options that build systems pass for each processor.

use gantry_test_support::{Platform, Run};
use std::collections::BTreeSet;
use std::process::Command;

fn macros(mut compiler: Command, options: &str) -> Command {
    compiler.args(options.split(' ')).args(["-dM", "-E", "-xc", "-"]);
    compiler
}

#[test]
fn those_that_the_code_suits_are_accepted() {
    for (platform, options) in [
        (Platform::Aarch64, "-march=armv8.2-a+crc -mabi=lp64 -mlittle-endian -mno-outline-atomics"),
        (Platform::Riscv64, "-march=rv64gc -mabi=lp64d -mcmodel=medany -mno-relax"),
        (Platform::Linux, "-mno-3dnow -mno-amx-tile"),
    ] {
        assert_eq!(macros(platform.gantry(), options).succeeds(), macros(platform.gantry(), "-O0").succeeds());
    }
}

#[test]
fn those_that_ask_for_other_code_are_refused() {
    for (platform, option) in [
        (Platform::Aarch64, "-march=armv8-a+nofp"),
        (Platform::Aarch64, "-mavx2"),
        (Platform::Riscv64, "-march=rv64imac"),
        (Platform::Riscv64, "-mabi=lp64"),
        (Platform::Linux, "-mabi=lp64d"),
    ] {
        assert!(macros(platform.gantry(), option).fails().contains(&option[2..]));
    }
}

#[test]
fn a_processor_has_no_feature_that_gcc_denies_it() {
    let names = |compiler, options: &str| -> BTreeSet<String> {
        macros(compiler, options)
            .succeeds()
            .lines()
            .filter_map(|line| Some(line.split(' ').nth(1)?.to_owned()))
            .collect()
    };
    let baseline = names(Platform::Linux.gantry(), "-O0");
    for processor in ["goldmont", "tremont", "amdfam10", "btver1", "btver2", "haswell", "znver3"] {
        let option = format!("-march={processor}");
        let added = &names(Platform::Linux.gantry(), &option) - &baseline;
        assert!(!added.is_empty());
        assert_eq!(&added - &names(Platform::Linux.gcc(), &option), BTreeSet::new(), "{processor}");
    }
}
