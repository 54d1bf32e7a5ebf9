//! The code generator, judged by running its output.

mod assembly;
mod features;
mod objects;
mod ports;
mod pressure;
mod selection;
mod steps;
mod unwinding;

use gantry_test_support::repository;
use std::path::PathBuf;

fn data(name: &str) -> PathBuf {
    repository().join("tests/codegen/data").join(name)
}
