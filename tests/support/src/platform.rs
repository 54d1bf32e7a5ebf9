//! The systems that tests build for, each with the compiler that it must agree with and its way to run a program.

use crate::{Run, gantry, tool};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Once};
use std::{env, fs};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Platform {
    Linux,
    Windows,
    /// Microsoft's triple, which only the tests of the ABI build for.
    Msvc,
    Musl,
    Aarch64,
    Riscv64,
}

impl Platform {
    /// Those that every feature works on.
    pub const ALL: [Platform; 2] = [Platform::Linux, Platform::Windows];
    /// The other targets, which are tested at [`crate::PORT_LEVELS`].
    pub const PORTS: [Platform; 3] = [Platform::Musl, Platform::Aarch64, Platform::Riscv64];

    pub fn name(self) -> &'static str {
        match self {
            Platform::Linux => "linux",
            Platform::Windows => "windows",
            Platform::Msvc => "msvc",
            Platform::Musl => "musl",
            Platform::Aarch64 => "aarch64",
            Platform::Riscv64 => "riscv64",
        }
    }

    pub fn triple(self) -> &'static str {
        match self {
            Platform::Linux => "x86_64-unknown-linux-gnu",
            Platform::Windows => "x86_64-pc-windows-gnu",
            Platform::Msvc => "x86_64-pc-windows-msvc",
            Platform::Musl => "x86_64-unknown-linux-musl",
            Platform::Aarch64 => "aarch64-unknown-linux-gnu",
            Platform::Riscv64 => "riscv64gc-unknown-linux-gnu",
        }
    }

    /// Gantry, set to this target.
    pub fn gantry(self) -> Command {
        let mut command = gantry();
        command.arg(format!("--target={}", self.triple()));
        command
    }

    /// The compiler whose objects Gantry's must work with: GCC, or Clang where there is none. Clang cannot link.
    pub fn reference_compiler(self) -> Command {
        if self == Platform::Msvc { self.clang() } else { self.gcc() }
    }

    pub fn clang(self) -> Command {
        let mut command = tool("clang-19", "clang-19");
        command.arg(format!("--target={}", self.triple().replace("riscv64gc", "riscv64")));
        command
    }

    pub fn gcc(self) -> Command {
        match self {
            Platform::Linux => tool("gcc", "gcc"),
            Platform::Windows => tool("x86_64-w64-mingw32-gcc", "gcc-mingw-w64-x86-64"),
            Platform::Musl => tool("musl-gcc", "musl-tools"),
            _ => tool(&format!("{}-linux-gnu-gcc", self.name()), &format!("gcc-{}-linux-gnu", self.name())),
        }
    }

    /// One of GNU's binary tools for this target, such as `as` or `objdump`.
    pub fn binutil(self, name: &str) -> Command {
        match self {
            Platform::Linux | Platform::Musl => tool(name, "binutils"),
            Platform::Windows => tool(&format!("x86_64-w64-mingw32-{name}"), "binutils-mingw-w64-x86-64"),
            _ => tool(&format!("{}-linux-gnu-{name}", self.name()), &format!("binutils-{}-linux-gnu", self.name())),
        }
    }

    /// The command that runs a program built for this target.
    pub fn program(self, path: impl AsRef<Path>) -> Command {
        let mut command = match self {
            Platform::Linux | Platform::Musl => return Command::new(path.as_ref()),
            Platform::Windows | Platform::Msvc => {
                static SET_UP: Once = Once::new();
                SET_UP.call_once(start_wine);
                wine()
            }
            Platform::Aarch64 | Platform::Riscv64 => {
                let mut qemu = tool(&format!("qemu-{}", self.name()), "qemu-user");
                qemu.arg("-L").arg(format!("/usr/{}-linux-gnu", self.name()));
                qemu
            }
        };
        command.arg(path.as_ref());
        command
    }
}

/// Wine sets itself up on its first run, and two first runs at once fail. Its server is kept for a minute, so that no
/// test pays to start it, or lends it a pipe that it would hold open.
fn start_wine() {
    let prefix = env::var_os("WINEPREFIX").map_or_else(|| env::home_dir().unwrap().join(".wine"), PathBuf::from);
    fs::create_dir_all(prefix).unwrap();
    // It fails if a server is running already.
    tool("wineserver", "wine wine64").arg("-p60").finish();
    wine().args(["cmd", "/c", "exit"]).succeeds();
}

fn wine() -> Command {
    // Debian's Wine has no preloader, so a randomly placed heap can land on an address that Windows programs need.
    // Containers may forbid turning that off.
    static CAN_FIX_ADDRESSES: LazyLock<bool> =
        LazyLock::new(|| tool("setarch", "util-linux").args(["-R", "true"]).finish().status.success());
    let mut command = tool("wine", "wine wine64");
    if *CAN_FIX_ADDRESSES {
        let wine = std::mem::replace(&mut command, Command::new("setarch"));
        command.arg("-R").arg(wine.get_program());
    }
    // With no debugger, a crash ends the program at once.
    command.env("WINEDEBUG", "-all,err+virtual").env("WINEDLLOVERRIDES", "winedbg.exe,mscoree,mshtml=");
    command
}
