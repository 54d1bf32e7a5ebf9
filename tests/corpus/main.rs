//! Real programs print what GCC's builds of them print, on each target at each level.

use gantry_test_support::corpus::workloads;
use gantry_test_support::{LEVELS, Platform};
use libtest_mimic::{Arguments, Trial};
use std::process::ExitCode;

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for level in LEVELS {
        for workload in workloads() {
            for platform in Platform::ALL {
                trials.push(Trial::test(format!("{} {} {level}", workload.name, platform.name()), move || {
                    let printed = workload.build_and_run(platform, platform.gantry().arg(level));
                    assert_eq!(printed, workload.expected_output(platform));
                    Ok(())
                }));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
