//! The systems that tests build for, each with its GCC and its way to run a program.

use crate::{Run, gantry, tool};
use std::path::Path;
use std::process::Command;
use std::sync::Once;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Platform {
    Linux,
    Windows,
}

impl Platform {
    pub const ALL: [Platform; 2] = [Platform::Linux, Platform::Windows];

    pub fn name(self) -> &'static str {
        match self {
            Platform::Linux => "linux",
            Platform::Windows => "windows",
        }
    }

    pub fn triple(self) -> &'static str {
        match self {
            Platform::Linux => "x86_64-unknown-linux-gnu",
            Platform::Windows => "x86_64-pc-windows-gnu",
        }
    }

    /// Gantry, set to this target.
    pub fn gantry(self) -> Command {
        let mut command = gantry();
        command.arg(format!("--target={}", self.triple()));
        command
    }

    pub fn gcc(self) -> Command {
        match self {
            Platform::Linux => tool("gcc", "gcc"),
            Platform::Windows => tool("x86_64-w64-mingw32-gcc", "gcc-mingw-w64-x86-64"),
        }
    }

    /// One of GNU's binary tools for this target, such as `as` or `objdump`.
    pub fn binutil(self, name: &str) -> Command {
        match self {
            Platform::Linux => tool(name, "binutils"),
            Platform::Windows => tool(&format!("x86_64-w64-mingw32-{name}"), "binutils-mingw-w64-x86-64"),
        }
    }

    /// The command that runs a program built for this target.
    pub fn program(self, path: impl AsRef<Path>) -> Command {
        let mut command = match self {
            Platform::Linux => return Command::new(path.as_ref()),
            Platform::Windows => wine(),
        };
        // Wine sets itself up on its first run, and two first runs at once fail.
        static SET_UP: Once = Once::new();
        SET_UP.call_once(|| drop(wine().args(["cmd", "/c", "exit"]).succeeds()));
        command.arg(path.as_ref());
        command
    }
}

fn wine() -> Command {
    let mut command = tool("wine", "wine wine64");
    // With no debugger, a crash ends the program at once.
    command.env("WINEDEBUG", "-all").env("WINEDLLOVERRIDES", "winedbg.exe,mscoree,mshtml=");
    command
}
