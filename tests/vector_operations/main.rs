//! Every vector operation of the IR at every width, on each processor and CPU level, beside scalar C that GCC compiles.

mod cases;
mod permutations;
mod selection;
mod shape;

use cases::Case;
use gantry_test_support::{Platform, Run, Scratch, repository, run_with_avx512};
use std::fmt::Write;

const DRIVER: &str = include_str!("driver.c");

/// Each function stores what it makes of three vectors, which it loads as `v1`, `v2` and `v3`.
fn functions(cases: &[Case]) -> String {
    let mut text = String::new();
    for (number, Case { operands, code, .. }) in cases.iter().enumerate() {
        let (callees, lines): (Vec<&str>, Vec<&str>) = code.split("; ").partition(|line| line.starts_with("fn"));
        let loads = [1, 2, 3].map(|index| format!("v{index} = load.{operands} v10{index}"));
        let (callees, loads, lines) = (callees.join("\n"), loads.join("\n"), lines.join("\n"));
        let head = format!("function @tested{number}(i64, i64, i64, i64) system_v {{\n{callees}");
        let entry = "block0(v100: i64, v101: i64, v102: i64, v103: i64):";
        writeln!(text, "{head}\n{entry}\n{loads}\n{lines}\nstore v0, v100\nreturn\n}}").unwrap();
    }
    text
}

fn driver(cases: &[Case]) -> String {
    let (mut models, mut table) = (String::new(), String::new());
    for (number, Case { operands, code, model, .. }) in cases.iter().enumerate() {
        writeln!(models, "Tested tested{number}; static void model{number}(void) {{ {model}; }}").unwrap();
        let reals = if operands.is_real { operands.lane_bits } else { 0 };
        writeln!(table, "{{ tested{number}, model{number}, {reals}, \"{operands}: {code}\" }},").unwrap();
    }
    DRIVER.replace("/* models */", &models).replace("/* cases */", &table)
}

/// Builds the cases for each set of options, and has `run` say what the program prints.
fn check(platform: Platform, option_sets: &[&str], run: impl Fn(&Scratch) -> String) {
    let (scratch, cases) = (Scratch::new(), [cases::all(), permutations::all()].concat());
    scratch.write("driver.c", driver(&cases));
    scratch.write("empty.c", "");
    scratch.inside(platform.gcc()).args(["-c", "-w", "-fwrapv", "-ffp-contract=off", "driver.c"]).succeeds();
    for options in option_sets {
        let gantry = || {
            let mut gantry = scratch.inside(platform.gantry());
            gantry.args(options.split(' '));
            gantry
        };
        let header = gantry().args(["--emit=clif", "empty.c", "-o", "-"]).succeeds();
        scratch.write("cases.clif", header + &functions(&cases));
        gantry().args(["--verify-each", "-c", "cases.clif"]).succeeds();
        scratch.inside(platform.gcc()).args(["-static", "driver.o", "cases.o", "-lm", "-o", "cases.exe"]).succeeds();
        assert_eq!(run(&scratch).trim_end(), "done", "with {options}");
    }
}

fn check_on(platform: Platform, option_sets: &[&str]) {
    check(platform, option_sets, |scratch| platform.program(scratch.path("cases.exe")).succeeds());
}

#[test]
fn without_wide_registers() {
    check_on(Platform::Linux, &["-O0", "-O1 -march=x86-64-v2"]);
}

#[test]
fn with_avx() {
    check_on(Platform::Linux, &["-O1 -mavx", "-O0 -march=x86-64-v3", "-O2 -march=x86-64-v3"]);
}

#[test]
fn with_avx512() {
    let option_sets = ["-O1 -mavx512f", "-O0 -march=x86-64-v4", "-O2 -march=icelake-server"];
    check(Platform::Linux, &option_sets, |scratch| run_with_avx512(&scratch.path("cases.exe")).0);
}

#[test]
fn on_aarch64() {
    check_on(Platform::Aarch64, &["-O1"]);
}

#[test]
fn on_riscv64() {
    check_on(Platform::Riscv64, &["-O0"]);
}

#[test]
fn all_the_registers_of_avx512_keep_their_vectors() {
    let (scratch, source) = (Scratch::new(), repository().join("tests/programs/codegen/wide_registers.c"));
    for options in ["-O0 -march=x86-64-v4", "-O2 -mavx512f", "-O2 -march=x86-64-v4"] {
        let mut gantry = scratch.inside(Platform::Linux.gantry());
        gantry.args(options.split(' ')).args(["--verify-each", "-static", "-o", "program"]).arg(&source).succeeds();
        assert_eq!(run_with_avx512(&scratch.path("program")), (String::new(), 0), "with {options}");
    }
}
