//! Runs programs that use AVX-512 on a machine that lacks it, under Bochs. QEMU does not have those instructions.

use crate::{Platform, Run, Scratch, repository, tool};
use std::path::Path;

/// A disk image must have a whole number of cylinders.
const CYLINDER_BYTES: usize = 16 * 63 * 512;

const MACHINE: &str = "\
megs: 256
cpu: model=tigerlake, reset_on_triple_fault=0
romimage: file=firmware
ata0-master: type=disk, path=disk, mode=flat
display_library: term
port_e9_hack: enabled=1
speaker: enabled=0
sound: driver=dummy
panic: action=fatal
log: log
";

/// Gives the output and the exit status of a static x86-64 Linux program, which may compute, allocate and print. The
/// processor is at least a Tiger Lake. A fault fails the test.
#[track_caller]
pub fn run_with_avx512(program: &Path) -> (String, i32) {
    if host_is_as_capable() {
        let finished = Platform::Linux.program(program).finish();
        return (finished.stdout, finished.status.code().expect("the program ends without a signal"));
    }
    let scratch = Scratch::new();
    build_firmware(&scratch);
    let mut disk = std::fs::read(program).expect("the program has been built");
    disk.resize(disk.len().next_multiple_of(CYLINDER_BYTES), 0);
    scratch.write("disk", disk);
    scratch.write("machine", MACHINE);
    // Debian's build starts in its debugger.
    scratch.write("commands", "continue\nquit\n");

    let mut bochs = scratch.inside(tool("bochs", "bochs bochs-term"));
    let finished = bochs.env("TERM", "dumb").args(["-q", "-f", "machine", "-rc", "commands"]).finish();
    let console = finished.stdout.split_once("<output>").map_or("", |(_, rest)| rest);
    let Some((output, status)) = console.split_once("</output>") else {
        panic!("the program did not finish: {console}\n{}\n{}", finished.stderr, scratch.read_text("log"));
    };
    (output.to_owned(), status[..3].parse().expect("the firmware prints three digits"))
}

fn build_firmware(scratch: &Scratch) {
    let sources =
        ["firmware.ld", "boot.s", "system.c"].map(|name| repository().join("tests/support/emulator").join(name));
    let options = "-O1 -ffreestanding -fno-pie -mgeneral-regs-only -fno-stack-protector -nostdlib -static \
                   -Wl,--build-id=none -o firmware -T";
    scratch.inside(Platform::Linux.gcc()).args(options.split(' ')).args(sources).succeeds();
}

#[cfg(target_arch = "x86_64")]
fn host_is_as_capable() -> bool {
    // Every processor with these has the rest too.
    is_x86_feature_detected!("avx512vbmi2") && is_x86_feature_detected!("vaes") && is_x86_feature_detected!("gfni")
}

#[cfg(not(target_arch = "x86_64"))]
fn host_is_as_capable() -> bool {
    false
}
