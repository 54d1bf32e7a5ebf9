//! The system's unwinder must find the caller, and the caller's registers, from every instruction.

use crate::data;
use gantry_test_support::{Platform, Run, Scratch};

#[test]
fn every_instruction_unwinds() {
    for platform in Platform::ALL {
        let scratch = Scratch::new();
        scratch.inside(platform.gcc()).args(["-c", "-o", "stepper.o"]).arg(data("stepper.c")).succeeds();
        for flags in [
            &["-O0"][..],
            &["-O2"],
            &["-Os"],
            &["-O2", "-fno-omit-frame-pointer", "-fstack-protector-all"],
            &["-O2", "-fcf-protection", "-mstackrealign", "-fzero-call-used-regs=all"],
        ] {
            scratch
                .inside(platform.gantry())
                .args(flags)
                .args(["-c", "-o", "frames.o"])
                .arg(data("frames.c"))
                .succeeds();
            // MinGW keeps the canary in a library of its own.
            let libraries = if platform == Platform::Windows { &["-l:libssp.a"][..] } else { &[] };
            scratch
                .inside(platform.gcc())
                .args(["stepper.o", "frames.o", "-o", "stepper.exe"])
                .args(libraries)
                .succeeds();
            let steps = platform.program(scratch.path("stepper.exe")).succeeds();
            assert!(steps.trim().parse::<u32>().unwrap() > 200, "{platform:?} {flags:?} took {steps} steps");
        }
    }
}

#[test]
fn every_instruction_of_the_ports_unwinds() {
    for platform in [Platform::Aarch64, Platform::Riscv64] {
        let scratch = Scratch::new();
        scratch
            .inside(platform.gcc())
            .args(["-c", "-funwind-tables", "-o", "trapper.o"])
            .arg(data("trapper.c"))
            .succeeds();
        let hardened =
            if platform == Platform::Aarch64 { "-mbranch-protection=standard" } else { "-fstack-protector-all" };
        for flags in [&["-O0"][..], &["-O2"], &["-Os"], &["-O2", "-fno-omit-frame-pointer"], &["-O2", hardened]] {
            scratch
                .inside(platform.gantry())
                .args(flags)
                .args(["-c", "-o", "frames.o"])
                .arg(data("frames.c"))
                .succeeds();
            scratch
                .inside(platform.binutil("objcopy"))
                .args(["--rename-section", ".text=tested", "frames.o"])
                .succeeds();
            scratch.inside(platform.gcc()).args(["trapper.o", "frames.o", "-o", "trapper"]).succeeds();
            let steps = platform.program(scratch.path("trapper")).succeeds();
            assert!(steps.trim().parse::<u32>().unwrap() > 150, "{platform:?} {flags:?} took {steps} steps");
        }
    }
}
