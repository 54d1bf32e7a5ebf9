//! Profiles and coverage. gcov reads the counts, and GCC is the reference for the lines that have them.

mod code;
mod coverage;
mod processes;
mod reading;
mod splitting;

use gantry_test_support::{Platform, Run, Scratch, repository, tool};
use std::collections::BTreeMap;
use std::fs;

/// A folder with one of the test programs as `a.c`.
fn with_source(name: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.c", fs::read(repository().join("tests/profiles").join(name)).unwrap());
    scratch
}

/// Builds `a.exe`, and gives the warnings and remarks.
fn build(scratch: &Scratch, platform: Platform, flags: &[&str]) -> String {
    let built = scratch.inside(platform.gantry()).args(["--verify-each", "a.c", "-o", "a.exe"]).args(flags).finish();
    assert!(built.status.success(), "{flags:?}: {}", built.stderr);
    built.stderr
}

fn run(scratch: &Scratch, platform: Platform, arguments: &[&str]) -> String {
    scratch.inside(platform.program(scratch.path("a.exe"))).args(arguments).succeeds()
}

fn gcov(scratch: &Scratch, arguments: &[&str]) -> String {
    let read = scratch.inside(tool("gcov", "gcc")).arg("--stdout").args(arguments).finish();
    assert!(read.status.success() && read.stderr.is_empty(), "{}", read.stderr);
    read.stdout
}

/// The count and the text of each line of `a.c` that has code, by its number.
fn line_counts(scratch: &Scratch, counts: &str) -> BTreeMap<u32, (u64, String)> {
    let parse = |line: &str| {
        let [count, number, text] = line.splitn(3, ':').collect::<Vec<_>>()[..] else { return None };
        let count = count.trim_matches([' ', '*']).replace("#####", "0").parse().ok()?;
        Some((number.trim().parse().ok()?, (count, text.to_owned())))
    };
    let report = gcov(scratch, &[counts]);
    let own = report.split("0:Source:").find(|part| part.starts_with("a.c\n")).unwrap_or_default();
    own.lines().filter_map(parse).collect()
}

/// Each line of `a.c` that ends in `// runs N` must have run that often in each of `runs`.
#[track_caller]
fn assert_stated_counts(scratch: &Scratch, counts: &str, runs: u64) {
    let (source, found) = (scratch.read_text("a.c"), line_counts(scratch, counts));
    let stated: Vec<_> =
        (1..).zip(source.lines()).filter_map(|(at, line)| Some((at, line.split_once("// runs ")?))).collect();
    assert!(!stated.is_empty());
    for (number, (code, count)) in stated {
        let expected = runs * count.parse::<u64>().unwrap();
        assert_eq!(found.get(&number).map(|found| found.0), Some(expected), "line {number}: {code}");
    }
}
