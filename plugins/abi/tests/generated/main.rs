//! The C header and the reference manual are generated from the declarations. `GANTRY_UPDATE=1` rewrites them.

mod header;
mod manual;
mod rust;

use std::collections::BTreeMap;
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

/// Counts by other means than the generator's, so that a form which that does not know is noticed.
#[test]
fn the_manual_has_every_public_function() {
    let mut declared = BTreeMap::new();
    for path in rust::sources() {
        let source = fs::read_to_string(path).unwrap().replace("#[doc(hidden)]\npub", "");
        for rest in source.replace("pub const fn ", "pub fn ").split("pub fn ").skip(1) {
            let name: String = rest.chars().take_while(|&letter| letter.is_alphanumeric() || letter == '_').collect();
            *declared.entry(name).or_insert(0) += 1;
        }
    }
    // One with no name is a macro's pattern.
    declared.remove("");
    assert!(declared.len() > 300);
    let manual = rust::generate();
    for (name, count) in declared {
        let listed = ['(', '<'].iter().map(|next| manual.matches(&format!("fn {name}{next}")).count()).sum::<usize>();
        assert!(listed >= count, "the manual lacks '{name}'");
    }
}
