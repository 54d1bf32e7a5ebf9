//! The tools that the tests compare Gantry with.

use crate::run;
use anyhow::{Context, Result};
use std::path::Path;
use std::process::Command;

/// Each Debian package, and a program or file that shows that it is installed.
const PACKAGES: &[(&str, &str)] = &[
    ("gcc", "gcc"),
    ("g++", "g++"),
    ("elfutils", "eu-elflint"),
    ("dwz", "dwz"),
    ("libc6-dev", "/usr/include/stdio.h"),
    ("systemtap-sdt-dev", "/usr/include/x86_64-linux-gnu/sys/sdt.h"),
    ("make", "make"),
    ("gcc-mingw-w64-x86-64", "x86_64-w64-mingw32-gcc"),
    ("wine", "wine"),
    ("wine64", "wine"),
    ("musl-tools", "musl-gcc"),
    ("gcc-aarch64-linux-gnu", "aarch64-linux-gnu-gcc"),
    ("libc6-dev-arm64-cross", "/usr/aarch64-linux-gnu/include/stdio.h"),
    ("musl-dev:arm64", "aarch64-linux-musl-gcc"),
    ("gcc-riscv64-linux-gnu", "riscv64-linux-gnu-gcc"),
    ("libc6-dev-riscv64-cross", "/usr/riscv64-linux-gnu/include/stdio.h"),
    ("qemu-user", "qemu-riscv64"),
    ("bochs", "bochs"),
    ("bochs-term", "/usr/lib/x86_64-linux-gnu/bochs/plugins/libbx_term_gui.so"),
    ("clang-19", "clang-19"),
    ("lld-19", "ld.lld-19"),
    ("llvm-19", "llvm-dwarfdump-19"),
    ("csmith", "csmith"),
    ("libcsmith-dev", "/usr/include/csmith/csmith.h"),
    ("chromium", "chromium"),
    ("autoconf", "autoreconf"),
    ("automake", "automake"),
    ("libtool", "libtoolize"),
    ("cmake", "cmake"),
    ("meson", "meson"),
    ("ninja-build", "ninja"),
    ("ccache", "ccache"),
    ("sccache", "sccache"),
    ("distcc", "distccd"),
    ("dpkg-dev", "dpkg-buildflags"),
    ("gdb", "gdb"),
    ("gdb-multiarch", "gdb-multiarch"),
    ("lldb-19", "lldb-19"),
    ("valgrind", "valgrind"),
    ("python3", "python3"),
    ("flake8", "flake8"),
    ("mypy", "mypy"),
    ("shellcheck", "shellcheck"),
    ("node-typescript", "tsc"),
    ("npm", "npx"),
];

pub fn install_missing() -> Result<()> {
    let is_present =
        |sign: &str| if sign.starts_with('/') { Path::new(sign).exists() } else { which::which(sign).is_ok() };
    let missing: Vec<&str> =
        PACKAGES.iter().filter(|(_, sign)| !is_present(sign)).map(|(package, _)| *package).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let apt =
        |arguments: &[&str]| run(Command::new("apt-get").env("DEBIAN_FRONTEND", "noninteractive").args(arguments));
    let mut foreign = missing.iter().filter_map(|package| Some(package.split_once(':')?.1));
    foreign
        .try_for_each(|architecture| run(Command::new("dpkg").args(["--add-architecture", architecture])))
        .and_then(|()| apt(&["update", "-qq"]))
        .and_then(|()| apt(&[&["install", "-qq", "--yes", "--no-install-recommends"], &missing[..]].concat()))
        .with_context(|| {
            let prepare = "sudo dpkg --add-architecture arm64 && sudo apt-get update";
            format!("the tests need more tools; on Debian: {prepare} && sudo apt-get install {}", missing.join(" "))
        })
}
