//! The share of the generated programs that every change must pass. `cargo xtask generate` runs more.

use gantry_generators::{Family, Subject, Trials};
use gantry_test_support::Platform;
use std::ops::RangeInclusive;
use std::path::Path;

const SEEDS: RangeInclusive<u64> = 1..=3;

fn check(family: Family) {
    let platforms = [&Platform::ALL[..], &Platform::PORTS].concat();
    let trials = Trials::new(Subject::Gantry(platforms), Path::new(env!("CARGO_TARGET_TMPDIR")).join("generated"));
    let failures: Vec<String> = SEEDS.flat_map(|seed| trials.run(family, seed).failures).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn arithmetic() {
    check(Family::Arithmetic);
}

#[test]
fn loops() {
    check(Family::Loops);
}

#[test]
fn kernels() {
    check(Family::Kernels);
}

#[test]
fn nests() {
    check(Family::Nests);
}

#[test]
fn records() {
    check(Family::Records);
}

#[test]
fn floats() {
    check(Family::Floats);
}

#[test]
fn vectors() {
    check(Family::Vectors);
}

#[test]
fn control() {
    check(Family::Control);
}
