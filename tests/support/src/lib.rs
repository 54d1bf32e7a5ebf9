//! What the end-to-end tests and the benchmark share: finding tools, running commands, and the corpus.

mod command;
pub mod corpus;
mod emulator;
pub mod generated;
mod platform;
mod scratch;

pub use command::{Finished, Run};
pub use emulator::run_with_avx512;
pub use platform::Platform;
pub use scratch::Scratch;

use std::env;
use std::path::PathBuf;
use std::process::Command;

pub const LEVELS: [&str; 5] = ["-O0", "-O1", "-O2", "-O3", "-Os"];
pub const PORT_LEVELS: [&str; 2] = ["-O0", "-O2"];

/// The compiler under test: `$GANTRY`, or else the one that Cargo built with the running test.
pub fn gantry_path() -> PathBuf {
    env::var_os("GANTRY").map(PathBuf::from).unwrap_or_else(|| {
        let test = env::current_exe().expect("the test knows its own path");
        test.ancestors().nth(2).expect("tests run from Cargo's deps folder").join("gantry")
    })
}

pub fn gantry() -> Command {
    Command::new(gantry_path())
}

/// A program that a test needs. If it is missing, the test fails with the Debian package that has it.
#[track_caller]
pub fn tool(program: &str, debian_package: &str) -> Command {
    match which::which(program) {
        Ok(path) => Command::new(path),
        Err(_) => panic!("this test needs '{program}': install it with `apt-get install {debian_package}`"),
    }
}

/// The root of the checkout.
pub fn repository() -> PathBuf {
    let here = env::current_dir().expect("tests have a working folder");
    let root = here.ancestors().find(|folder| folder.join("tests/corpus/workloads.toml").exists());
    root.expect("run this from inside Gantry's checkout").to_owned()
}
