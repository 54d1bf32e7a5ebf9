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
    let compiler = Reference(if family == Family::Control { "gcc -O0" } else { "clang-19 -O0" }).command();
    for outcome in bench.run(tests, Platform::Linux, compiler)? {
        let test = tests.iter_mut().find(|test| test.name == outcome.test);
        let Some((test, hash)) = test.zip(outcome.hash) else {
            return Err(format!("{}: {}", outcome.test, outcome.verdict));
        };
        test.expected = Some(hash);
    }
    // The rest need instructions that this processor lacks.
    tests.retain(|test| test.expected.is_some());
    Ok(())
}

/// Builds that stop at undefined behaviour, or that would give other results if the tests relied on any.
pub fn auditors(family: Family) -> Vec<Reference> {
    let sanitized = Reference("gcc -O0 -fsanitize=undefined,address,float-cast-overflow -fno-sanitize-recover=all");
    if family == Family::Control {
        // GCC cannot subtract two labels once it has put them in different sections.
        return vec![sanitized, Reference("gcc -O2 -fno-reorder-blocks-and-partition")];
    }
    // GCC 12's optimizer does not follow an address that was made with integers to another object.
    vec![sanitized, Reference("clang-19 -O0 -fsanitize=undefined -fsanitize-trap=all"), Reference("clang-19 -O2")]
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
