//! Builds a program beside the harness, runs it, and reads what the harness says of each test.

use crate::configuration::{BY_PROFILE, WHOLE_PROGRAM};
use crate::program::{self, Digest, Test};
use gantry_test_support::{Finished, Platform, Run, Scratch, tool};
use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;

pub const HARNESS: [(&str, &str); 2] =
    [("harness.h", include_str!("../harness/harness.h")), ("harness.c", include_str!("../harness/harness.c"))];

/// Stops a compiler or a program that would never end. A busy machine does not use these up.
const COMPILER_CPU_SECONDS: u32 = 120;
const PROGRAM_CPU_SECONDS: u32 = 10;

pub struct Outcome {
    pub test: String,
    /// Nothing if the test did not finish.
    pub digest: Option<Digest>,
    /// `ok`, or what went wrong.
    pub verdict: String,
}

pub struct Bench {
    folder: Scratch,
    harnesses: Mutex<HashMap<Platform, PathBuf>>,
}

impl Bench {
    pub fn new() -> Bench {
        let folder = Scratch::new();
        for (name, text) in HARNESS {
            folder.write(name, text);
        }
        Bench { folder, harnesses: Mutex::default() }
    }

    /// A compiler that has `-flto` gets the program in several files. An error is what it said when it failed.
    pub fn run(&self, tests: &[Test], platform: Platform, mut compiler: Command) -> Result<Vec<Outcome>, String> {
        let scratch = Scratch::new();
        let sources = match compiler.get_args().any(|option| option == WHOLE_PROGRAM) {
            true => program::split_sources(tests),
            false => vec![("program.c".to_owned(), program::source(tests))],
        };
        let sources = sources.into_iter().map(|(name, text)| scratch.write(name, text));
        let program = scratch.path("program.exe");
        compiler.args(["-w", "-I"]).arg(self.folder.root()).args(sources).arg(self.harness(platform));
        compiler.args(["-lm", "-o"]).arg(&program);
        if compiler.get_args().any(|option| option == BY_PROFILE) {
            train(&compiler, platform.program(&program).arg("0"))?;
        }
        let built = finish_within(COMPILER_CPU_SECONDS, &compiler);
        if !built.status.success() {
            return Err(format!("the compiler ended with {}: {}", built.status, built.stderr.trim_end()));
        }
        let mut outcomes = Vec::new();
        loop {
            let ran = finish_within(PROGRAM_CPU_SECONDS, platform.program(&program).arg(outcomes.len().to_string()));
            let ending = format!("{} {}", ran.status, ran.stderr.trim_end());
            outcomes.extend(ran.stdout.lines().map(|line| Outcome::read(line, &ending)));
            // After a crash, the tests that follow get a run of their own.
            if ran.stdout.ends_with(' ') {
                continue;
            }
            let is_explained = ran.status.success() || outcomes.iter().any(|outcome| outcome.verdict != "ok");
            return if is_explained { Ok(outcomes) } else { Err(format!("the program ended with {ending}")) };
        }
    }

    fn harness(&self, platform: Platform) -> PathBuf {
        let mut harnesses = self.harnesses.lock().unwrap();
        let object = harnesses.entry(platform).or_insert_with(|| {
            let object = self.folder.path(format!("{}.o", platform.name()));
            platform.gcc().args(["-O2", "-c"]).arg(self.folder.path("harness.c")).arg("-o").arg(&object).succeeds();
            object
        });
        object.clone()
    }
}

impl Outcome {
    fn read(line: &str, ending: &str) -> Outcome {
        let mut words = line.splitn(4, ' ');
        let test = words.next().unwrap_or_default().to_owned();
        let mut number = || u64::from_str_radix(words.next()?, 16).ok();
        let digest = number().zip(number()).map(|(hash, raised)| Digest { hash, raised });
        Outcome { test, digest, verdict: words.next().unwrap_or(ending).to_owned() }
    }
}

/// Writes the profile that the compiler will look for.
fn train(compiler: &Command, program: &Command) -> Result<(), String> {
    let mut counting = Command::new(compiler.get_program());
    counting.args(compiler.get_args().filter(|&option| option != BY_PROFILE)).arg("-fprofile-generate");
    counting.envs(compiler.get_envs().filter_map(|(name, value)| Some((name, value?))));
    // A test that disagrees with its reference is judged in the run that counts, where it gets a second opinion.
    let steps = [(COMPILER_CPU_SECONDS, &counting, &[0][..]), (PROGRAM_CPU_SECONDS, program, &[0, 1])];
    for (limit, step, accepted) in steps {
        let Finished { status, stdout, stderr } = finish_within(limit, step);
        if !status.code().is_some_and(|code| accepted.contains(&code)) {
            return Err(format!("training ended with {status}: {stdout}{}", stderr.trim_end()));
        }
    }
    Ok(())
}

fn finish_within(cpu_seconds: u32, command: &Command) -> Finished {
    let mut limited = tool("prlimit", "util-linux");
    limited.arg(format!("--cpu={cpu_seconds}")).arg("--core=0").arg(command.get_program()).args(command.get_args());
    limited.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    limited.finish()
}
