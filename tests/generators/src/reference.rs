//! What the tests should give, according to other compilers.

use crate::Family;
use crate::bench::Bench;
use crate::configuration::{EXACT_ARITHMETIC, host_has_x86_64_v3};
use crate::program::Test;
use gantry_test_support::{Platform, tool};
use std::process::Command;

/// Builds the program once without optimization, and writes each test's result into it.
pub fn record(bench: &Bench, family: Family, tests: &mut Vec<Test>) -> Result<(), String> {
    // Clang folds less than GCC before it optimizes, and has `_BitInt`. GCC defines the extensions for control flow.
    let compiler =
        Reference(if family == Family::Control { "gcc -O0" } else { "clang-19 -O0 -ftrapping-math" }).command();
    for outcome in bench.run(tests, Platform::Linux, compiler)? {
        let test = tests.iter_mut().find(|test| test.name == outcome.test);
        let Some((test, digest)) = test.zip(outcome.digest) else {
            return Err(format!("{}: {}", outcome.test, outcome.verdict));
        };
        test.expected = Some(digest);
    }
    // The rest need instructions that this processor lacks.
    tests.retain(|test| test.expected.is_some());
    Ok(())
}

/// Builds that stop at undefined behaviour. They also show whether the two compilers agree.
pub fn auditors(family: Family) -> Vec<Reference> {
    let gcc = "gcc -O0 -fno-trapping-math -fsanitize=undefined,address,float-cast-overflow -fno-sanitize-recover=all";
    let clang = "clang-19 -O0 -D__NO_TRAPPING_MATH__ -fsanitize=undefined -fsanitize-trap=all";
    if family == Family::Control { vec![Reference(gcc)] } else { vec![Reference(gcc), Reference(clang)] }
}

/// A compiler and its options.
pub struct Reference(pub &'static str);

impl Reference {
    pub fn command(&self) -> Command {
        let (program, options) = self.0.split_once(' ').expect("it has a level");
        let mut compiler = tool(program, program);
        compiler.args(options.split(' ')).arg(EXACT_ARITHMETIC).args(host_has_x86_64_v3().then_some("-mavx2"));
        compiler
    }
}
