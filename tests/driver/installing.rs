use crate::HELLO;
use gantry_test_support::{Platform, Run, Scratch, gantry_path};
use std::process::Command;
use std::{fs, thread};

/// A machine with nothing on it but a copy of the binary.
struct BareMachine(Scratch);

impl BareMachine {
    fn new() -> BareMachine {
        let scratch = Scratch::new();
        scratch.write("hello.c", HELLO);
        fs::create_dir(scratch.path("temporary")).unwrap();
        // A copy that this process wrote would be busy in the children that other tests are starting.
        Command::new("cp").arg(gantry_path()).arg(scratch.path("gantry")).succeeds();
        BareMachine(scratch)
    }

    fn build_and_run(&self, home: &str, triple: &str, platform: Platform, program: &str) {
        let scratch = &self.0;
        let mut gantry = scratch.inside(Command::new(scratch.path("gantry")));
        gantry.env_clear().env("PATH", "").env("HOME", scratch.path(home)).env("TMPDIR", scratch.path("temporary"));
        gantry.args(["--target", triple, "--sysroot=builtin", "-O2", "hello.c", "-o", program]).succeeds();
        assert_eq!(platform.program(scratch.path(program)).succeeds(), "hello\n");
    }
}

#[test]
fn sixteen_first_runs_at_once_all_work() {
    let machine = &BareMachine::new();
    thread::scope(|scope| {
        for index in 0..16 {
            let program = format!("hello{index}");
            scope.spawn(move || machine.build_and_run("home", Platform::Linux.triple(), Platform::Linux, &program));
        }
    });
    assert!(machine.0.path("home/.cache/gantry/plugins").is_dir());
}

#[test]
fn a_home_that_cannot_be_written_is_no_obstacle() {
    let machine = BareMachine::new();
    // Nothing can be made inside a file, even by root.
    machine.0.write("home", "");
    machine.build_and_run("home", "x86_64-pc-windows-msvc", Platform::Windows, "hello.exe");
}
