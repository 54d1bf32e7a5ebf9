//! Gantry inside other people's tools: build systems, compiler caches, and Microsoft's command lines.

mod caches;
mod microsoft;
mod systems;

use gantry_test_support::{Scratch, repository};
use std::fs;

/// A copy of the small project that every build system builds.
fn project() -> Scratch {
    let scratch = Scratch::new();
    for entry in fs::read_dir(repository().join("tests/builds/project")).unwrap().map(Result::unwrap) {
        scratch.write(entry.file_name(), fs::read(entry.path()).unwrap());
    }
    scratch
}

const GREETING: &str = "Hello, builds\n";
