//! Tries one program in each of its configurations, and keeps what fails.

use crate::bench::{Bench, HARNESS, Outcome};
use crate::configuration::{Configuration, EXACT_ARITHMETIC, WHOLE_PROGRAM};
use crate::program::{self, Test};
use crate::{Family, reference};
use gantry_test_support::Platform;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::slice;

pub enum Subject {
    /// Gantry, on these targets.
    Gantry(Vec<Platform>),
    /// The same, with every program split over files and built with `-flto`.
    WholePrograms(Vec<Platform>),
    /// The programs themselves: that they are free of undefined behaviour.
    Generators,
}

#[derive(Default)]
pub struct Report {
    pub builds: usize,
    pub tests_run: usize,
    pub failures: Vec<String>,
}

pub struct Trials {
    bench: Bench,
    subject: Subject,
    /// Where the programs that fail are kept.
    keep_in: PathBuf,
    /// Whether Gantry builds with `--validate-passes`.
    validates: bool,
}

struct Trial<'a> {
    trials: &'a Trials,
    family: Family,
    seed: u64,
    tests: Vec<Test>,
    report: Report,
}

impl Trials {
    pub fn new(subject: Subject, keep_in: PathBuf) -> Trials {
        Trials { bench: Bench::new(), subject, keep_in, validates: false }
    }

    pub fn with_validation(self, validates: bool) -> Trials {
        Trials { validates, ..self }
    }

    pub fn run(&self, family: Family, seed: u64) -> Report {
        let tests = program::generate(family, seed);
        let mut trial = Trial { trials: self, family, seed, tests, report: Report::default() };
        if let Err(cause) = reference::record(&self.bench, family, &mut trial.tests) {
            trial.fail("the reference compiler", None, &cause);
            return trial.report;
        }
        match &self.subject {
            Subject::Gantry(platforms) | Subject::WholePrograms(platforms) => {
                let mut configurations = Configuration::all_for(family, seed);
                if matches!(self.subject, Subject::WholePrograms(_)) {
                    configurations = configurations.into_iter().map(Configuration::split).collect();
                }
                for configuration in configurations.iter().filter(|wanted| platforms.contains(&wanted.platform)) {
                    trial.check(&configuration.to_string(), configuration.platform, || {
                        gantry(configuration, self.validates)
                    });
                }
            }
            Subject::Generators => {
                for auditor in reference::auditors(family) {
                    trial.check(auditor.0, Platform::Linux, || auditor.command());
                }
            }
        }
        trial.report
    }
}

fn gantry(configuration: &Configuration, validates: bool) -> Command {
    let mut gantry = configuration.platform.gantry();
    gantry.args(["--verify-each", EXACT_ARITHMETIC]).args(&configuration.options);
    gantry.args(validates.then_some("--validate-passes"));
    gantry
}

impl Trial<'_> {
    fn check(&mut self, build: &str, platform: Platform, compiler: impl Fn() -> Command) {
        let run = |tests: &[Test]| self.trials.bench.run(tests, platform, compiler());
        let mut result = run(&self.tests);
        let mut failures = Vec::new();
        // A test that cannot be built must not hide the others.
        if result.is_err() && run(&[]).is_ok() {
            let mut rest = Vec::new();
            for test in &self.tests {
                match run(slice::from_ref(test)) {
                    Ok(_) => rest.push(test.clone()),
                    Err(cause) => failures.push((Some(test.name.clone()), cause)),
                }
            }
            result = run(&rest);
        }
        match result {
            Ok(outcomes) if outcomes.is_empty() => failures.push((None, "no test ran".to_owned())),
            Ok(outcomes) => {
                self.report.tests_run += outcomes.len();
                let wrong = outcomes.into_iter().filter(|outcome| !self.is_right(outcome));
                failures.extend(wrong.map(|outcome| (Some(outcome.test), outcome.verdict)));
            }
            Err(cause) => failures.push((None, cause)),
        }
        self.report.builds += 1;
        for (test, cause) in failures {
            self.fail(build, test.as_deref(), &cause);
        }
    }

    fn is_right(&self, outcome: &Outcome) -> bool {
        let test = self.tests.iter().find(|test| test.name == outcome.test);
        let is_open_to_doubt = ["wrong result", "raised a floating-point exception"].contains(&&*outcome.verdict);
        let (Some(test), Some(found), true) = (test, outcome.digest, is_open_to_doubt) else {
            return outcome.verdict == "ok";
        };
        let second = reference::second_opinion(&self.trials.bench, self.family, test);
        second.is_some_and(|second| found.hash == second.hash && found.raised & !second.raised == 0)
    }

    /// Keeps the program, and the test that failed as a program of its own.
    fn fail(&mut self, build: &str, test_name: Option<&str>, cause: &str) {
        let (family, seed) = (self.family, self.seed);
        let folder = self.trials.keep_in.join(format!("{family}-{seed}"));
        let keep = |name: &str, text: &str| {
            let path = folder.join(name);
            let written = fs::create_dir_all(&folder).and_then(|()| fs::write(&path, text));
            written.unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
            path
        };
        for (name, text) in HARNESS {
            keep(name, text);
        }
        let mut kept = keep("program.c", &program::source(&self.tests));
        if let Some(test) = self.tests.iter().find(|test| Some(test.name.as_str()) == test_name) {
            kept = keep(&format!("{}.c", test.name), &program::source(slice::from_ref(test)));
        }
        if build.contains(WHOLE_PROGRAM) {
            program::split_sources(&self.tests).iter().for_each(|(name, text)| _ = keep(name, text));
            kept = folder.join("part*.c");
        }
        let function = test_name.unwrap_or("the whole program");
        let failure =
            format!("{family}, seed {seed}, {function}: {cause}\n  with {build}\n  kept as {}", kept.display());
        self.report.failures.push(failure);
    }
}
