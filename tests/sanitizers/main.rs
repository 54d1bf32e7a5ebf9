//! `-fsanitize=`: programs with faults report what GCC's builds of them report, and right ones report nothing.

mod address;
mod corpus;
mod undefined;

use gantry_test_support::{Run, Scratch, repository};
use std::process::Command;

/// A folder that holds the C files of one of the two sanitizers.
fn sources(sanitizer: &str) -> Scratch {
    let scratch = Scratch::new();
    for entry in repository().join("tests/sanitizers").join(sanitizer).read_dir().unwrap() {
        let path = entry.unwrap().path();
        scratch.write(path.file_name().unwrap(), std::fs::read(&path).unwrap());
    }
    scratch
}

/// Gives the command that runs the program.
#[track_caller]
fn build(scratch: &Scratch, compiler: Command, arguments: &str, program: &str) -> impl Fn() -> Command + use<> {
    scratch.inside(compiler).args(arguments.split(' ')).args(["-w", "-o", program]).succeeds();
    let (folder, path) = (scratch.root().to_owned(), scratch.path(program));
    move || {
        let mut command = Command::new(&path);
        command.current_dir(&folder).env_remove("UBSAN_OPTIONS").env_remove("ASAN_OPTIONS");
        command
    }
}

fn gantry() -> Command {
    let mut command = gantry_test_support::gantry();
    command.arg("--verify-each");
    command
}

fn gcc() -> Command {
    gantry_test_support::Platform::Linux.gcc()
}
