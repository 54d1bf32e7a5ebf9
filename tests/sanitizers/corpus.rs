//! Real programs get no report that GCC's builds of them do not get.

use crate::{gantry, gcc};
use gantry_test_support::corpus::{Workload, workload, workloads};
use gantry_test_support::{Platform, Scratch};
use std::collections::BTreeSet;
use std::process::Command;

/// The files and lines of the undefined behaviour. A fault of an address makes the program fail.
fn reported_lines(workload: &Workload, mut compiler: Command, level: &str) -> BTreeSet<String> {
    let scratch = Scratch::new();
    let defaults = format!(
        "const char *__ubsan_default_options(void) {{ return \"log_path={}\"; }}
         const char *__asan_default_options(void) {{ return \"detect_leaks=0\"; }}",
        scratch.path("log").display()
    );
    // GCC's two runtimes share one log only if they are static.
    compiler.args([level, "-fsanitize=address,undefined", "-static-libubsan", "-static-libasan"]);
    workload.build_and_run(Platform::Linux, compiler.arg(scratch.write("defaults.c", defaults)));
    let logs = scratch.names().into_iter().filter(|name| name.starts_with("log."));
    let text: String = logs.map(|name| scratch.read_text(name)).collect();
    let places = text.lines().filter_map(|line| Some(line.split_once(": runtime error")?.0));
    places.map(|place| place.rsplit_once(':').unwrap().0.to_owned()).collect()
}

fn check(workload: &Workload) {
    let found = reported_lines(workload, gantry(), "-O2");
    if !found.is_empty() {
        let expected = reported_lines(workload, gcc(), "-O0");
        assert!(
            found.is_subset(&expected),
            "{}: {:#?}",
            workload.name,
            found.difference(&expected).collect::<Vec<_>>()
        );
    }
}

#[test]
fn zlib() {
    check(workload("zlib"));
}

#[test]
#[ignore = "takes minutes"]
fn every_workload() {
    workloads().iter().filter(|workload| !workload.uses_intrinsics).for_each(check);
}

#[test]
#[ignore = "takes minutes"]
fn every_workload_with_intrinsics() {
    workloads().iter().filter(|workload| workload.uses_intrinsics).for_each(check);
}
