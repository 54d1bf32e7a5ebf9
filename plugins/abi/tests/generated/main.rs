//! The C header and the reference manual are generated from the declarations. `GANTRY_UPDATE=1` rewrites them.

mod header;
mod manual;

use std::fs;

fn check(path: &str, generated: &str) {
    if std::env::var_os("GANTRY_UPDATE").is_some() {
        fs::write(path, generated).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == generated,
        "{path} is out of date: run this test with GANTRY_UPDATE=1"
    );
}

#[test]
fn the_header_is_current() {
    check("include/gantry_abi.h", &header::generate());
}

#[test]
fn the_manual_is_current() {
    check("../../docs/plugin-api.md", &manual::generate());
}
