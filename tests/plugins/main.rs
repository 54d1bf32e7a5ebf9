//! Plugins and the tools for their authors, used as a user would.

mod api;
mod bisection;
mod boundary;
mod browser;
mod decisions;
mod examples;
mod frozen;
mod link_time;
mod notes;
mod pipelines;
mod reports;
mod scaffold;
mod source;
mod source_examples;
mod toolkit;
mod whole_program;

use gantry_test_support::{Run, Scratch, repository, tool};
use std::path::PathBuf;
use std::process::Command;

fn data(name: &str) -> String {
    repository().join("tests/plugins/data").join(name).display().to_string()
}

/// The option that loads one of the test plugins.
fn plugin(name: &str) -> String {
    format!("-fplugin={}", data(name))
}

fn example(name: &str) -> PathBuf {
    repository().join("plugins/examples").join(name)
}

/// The option that loads one of the examples.
fn example_plugin(name: &str) -> String {
    format!("-fplugin={}", example(name).display())
}

trait Workspace {
    /// Gantry in this folder, with these space-separated arguments.
    fn compile(&self, arguments: &str) -> Command;
    /// What `a.out` prints.
    fn run(&self) -> String;
}

impl Workspace for Scratch {
    fn compile(&self, arguments: &str) -> Command {
        let mut command = self.gantry();
        command.args(arguments.split_whitespace());
        command
    }

    #[track_caller]
    fn run(&self) -> String {
        self.inside(Command::new(self.path("a.out"))).succeeds()
    }
}

/// A folder that holds `sample.c`.
fn with_sample() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("sample.c", std::fs::read(data("sample.c")).unwrap());
    scratch
}

/// What GCC's build of `sample.c` prints.
fn sample_output() -> String {
    let scratch = with_sample();
    scratch.inside(tool("gcc", "gcc")).args(["sample.c", "-lm"]).succeeds();
    scratch.run()
}

/// A folder that holds `loops.c`.
fn with_loops() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("loops.c", std::fs::read(data("loops.c")).unwrap());
    scratch
}

/// What GCC's build of `loops.c` prints.
fn loops_output() -> String {
    let scratch = with_loops();
    scratch.inside(tool("gcc", "gcc")).arg("loops.c").succeeds();
    scratch.run()
}

/// Standard error, of a command that must succeed.
#[track_caller]
fn messages(command: &mut Command) -> String {
    let finished = command.finish();
    assert!(finished.status.success(), "{command:?}\n{}", finished.stderr);
    finished.stderr
}

#[track_caller]
fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "'{part}' is missing from:\n{text}");
    }
}
