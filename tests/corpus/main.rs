//! Real programs print what GCC's builds of them print, on each target at each level.

use gantry_test_support::corpus::{Workload, workload, workloads};
use gantry_test_support::{LEVELS, PORT_LEVELS, Platform};
use libtest_mimic::{Arguments, Trial};
use std::process::ExitCode;

/// Emulation is too slow for all of them.
const EMULATED_WORKLOADS: [&str; 2] = ["lua", "kernels"];

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for level in LEVELS {
        for workload in workloads() {
            trials.extend(Platform::ALL.map(|platform| trial(workload, platform, level)));
        }
    }
    for level in PORT_LEVELS {
        for name in EMULATED_WORKLOADS {
            trials.extend(Platform::PORTS.map(|platform| trial(workload(name), platform, level)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// The drivers print the same on every system, so one build by GCC serves them all.
fn trial(workload: &'static Workload, platform: Platform, level: &'static str) -> Trial {
    Trial::test(format!("{} {} {level}", workload.name, platform.name()), move || {
        assert_eq!(
            workload.build_and_run(platform, platform.gantry().arg(level)),
            workload.expected_output(Platform::Linux)
        );
        Ok(())
    })
}
