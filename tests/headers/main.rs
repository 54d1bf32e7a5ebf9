//! The headers that Gantry carries, held against the real C libraries and GCC's intrinsics.

mod acle;
mod calls;
mod instructions;
mod intrinsics;
mod library;
mod neon;

use std::path::PathBuf;

fn data(name: &str) -> PathBuf {
    gantry_test_support::repository().join("tests/headers/data").join(name)
}

fn read_data(name: &str) -> String {
    std::fs::read_to_string(data(name)).unwrap()
}
