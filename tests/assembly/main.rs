//! The assembler, `-S` and the object writers, held against GNU's tools.

mod errors;
mod like_gnu;
mod objects;
mod risc;
mod risc_forms;
mod stages;
mod summary;

use gantry_test_support::repository;
use std::path::PathBuf;

fn source(name: &str) -> PathBuf {
    repository().join("tests/assembly/sources").join(name)
}
