//! Real programs print what GCC's builds of them print, on each target at each level.
//! `cargo test --test corpus -- --include-ignored` runs every combination.

use gantry_test_support::corpus::{Workload, workloads};
use gantry_test_support::{LEVELS, PORT_LEVELS, Platform};
use libtest_mimic::{Arguments, Trial};
use std::process::ExitCode;

const VALIDATED_LEVELS: [&str; 3] = ["-O2", "-O3", "-Os"];

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for level in LEVELS {
        for workload in workloads() {
            let ports = Platform::PORTS.into_iter().filter(|&port| workload.runs_on(port));
            for platform in Platform::ALL.into_iter().chain(ports) {
                let is_routine = is_routine(&workload.name, platform, level);
                trials.push(trial(workload, platform, level, "--verify-each").with_ignored_flag(!is_routine));
            }
            if VALIDATED_LEVELS.contains(&level) {
                let is_routine = (&*workload.name, level) == ("lua", "-O2");
                trials
                    .push(trial(workload, Platform::Linux, level, "--validate-passes").with_ignored_flag(!is_routine));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// All the builds together take too long for every run.
fn is_routine(workload: &str, platform: Platform, level: &str) -> bool {
    match (workload, platform) {
        ("lua" | "lz4" | "kernels", Platform::Linux | Platform::Windows) => true,
        ("zstd" | "quickjs" | "argon2" | "blake3" | "libdeflate" | "xxh3", _) => {
            (platform, level) == (Platform::Linux, "-O2")
        }
        ("webp", _) => false,
        (_, Platform::Linux | Platform::Windows) => PORT_LEVELS.contains(&level),
        _ => workload == "lua" && level == "-O2",
    }
}

/// The drivers print the same on every system, so one build by GCC serves them all.
fn trial(workload: &'static Workload, platform: Platform, level: &'static str, check: &'static str) -> Trial {
    Trial::test(format!("{} {} {level} {check}", workload.name, platform.name()), move || {
        assert_eq!(
            workload.build_and_run(platform, platform.gantry().args([level, check])),
            workload.expected_output(Platform::Linux)
        );
        Ok(())
    })
}
