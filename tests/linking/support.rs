use gantry_test_support::{Platform, Run, Scratch, repository, tool};
use std::process::Command;

pub const MSVC: &str = "--target=x86_64-pc-windows-msvc";
pub const HELLO: &str = "#include <stdio.h>\nint main(void) { puts(\"hello\"); }\n";

/// A folder in which programs are built for one platform. Command lines are split at spaces.
pub struct Project {
    pub platform: Platform,
    pub folder: Scratch,
}

impl Project {
    pub fn new(platform: Platform) -> Project {
        Project { platform, folder: Scratch::new() }
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Project {
        self.folder.write(name, contents);
        self
    }

    /// Copies files from this test's data folder.
    pub fn with_data(self, names: &[&str]) -> Project {
        for name in names {
            self.write(name, std::fs::read(repository().join("tests/linking/data").join(name)).unwrap());
        }
        self
    }

    pub fn command(&self, command: Command, line: &str) -> Command {
        let mut command = self.folder.inside(command);
        command.args(line.split_whitespace());
        command
    }

    /// Gantry as a compiler, with no other program to be found.
    pub fn gantry(&self, line: &str) -> Command {
        let mut command = self.command(self.platform.gantry(), line);
        if !line.contains("-fuse-ld") {
            command.env("PATH", "");
        }
        command
    }

    pub fn subcommand(&self, line: &str) -> Command {
        self.command(gantry_test_support::gantry(), line)
    }

    pub fn gcc(&self, line: &str) -> Command {
        self.command(self.platform.gcc(), line)
    }

    pub fn clang(&self, line: &str) -> Command {
        self.command(tool("clang-19", "clang-19"), line)
    }

    pub fn binutil(&self, name: &str, line: &str) -> Command {
        self.command(self.platform.binutil(name), line)
    }

    pub fn program(&self, name: &str) -> Command {
        self.folder.inside(self.platform.program(self.folder.path(name)))
    }

    /// Builds `out.exe`, with no warning, and returns what it prints.
    #[track_caller]
    pub fn output_of(&self, line: &str) -> String {
        let built = self.gantry(line).args(["-o", "out.exe"]).finish();
        assert!(built.status.success() && built.stderr.is_empty(), "gantry {line}\n{}", built.stderr);
        self.program("out.exe").succeeds()
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
    }
}

/// A copy with a few bytes changed, and sometimes cut short.
pub fn mutate(random: &mut fastrand::Rng, whole: &[u8], is_text: bool) -> Vec<u8> {
    let mut bytes = whole.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..whole.len());
        match random.u8(..8) {
            _ if is_text => bytes[at] = whole[random.usize(..whole.len())],
            0 => bytes[at..].iter_mut().take(8).for_each(|byte| *byte = 0xff),
            1 | 2 => bytes[at] ^= 1 << random.u8(..8),
            _ => bytes[at] = random.u8(..),
        }
    }
    if random.u8(..20) == 0 {
        bytes.truncate(random.usize(..whole.len()));
    }
    bytes
}
