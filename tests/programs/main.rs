//! Builds and runs each C file under this folder, on each target at each level. `expectations.rs` lists what a
//! file can say about itself.

mod expectations;

use expectations::{Diagnostic, Expectations};
use gantry_test_support::{Platform, Run, Scratch, repository};
use libtest_mimic::{Arguments, Failed, Trial};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Arc;

struct Program {
    source: PathBuf,
    expected: Expectations,
}

fn main() -> ExitCode {
    let folder = repository().join("tests/programs");
    let mut trials = Vec::new();
    for source in glob::glob(&format!("{}/*/*.c", glob::Pattern::escape(folder.to_str().unwrap()))).unwrap() {
        let source = source.unwrap();
        let name = source.strip_prefix(&folder).unwrap().with_extension("");
        let program = Arc::new(Program { expected: Expectations::read(&source), source });
        for (platform, level) in program.expected.builds() {
            let program = program.clone();
            let title = format!("{} {} {level}", name.display(), platform.name());
            trials.push(Trial::test(title, move || program.check(platform, &level)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

impl Program {
    fn check(&self, platform: Platform, level: &str) -> Result<(), Failed> {
        let scratch = Scratch::new();
        let output = scratch.path("program.exe");
        let mut build = self.build_command(platform, level, &scratch);
        let built = build.arg("-o").arg(&output).finish();
        let fail = |cause: String| Failed::from(format!("{cause}\n{build:?}\n{}", built.stderr));
        if built.status.code() != Some(i32::from(self.expected.has_errors())) {
            return Err(fail(format!("the compiler ended with {}", built.status)));
        }
        self.check_diagnostics(&built.stderr).map_err(fail)?;
        if self.expected.has_errors() {
            return if output.exists() { Err(fail("a failed build left its output".to_owned())) } else { Ok(()) };
        }
        let ran = scratch.inside(platform.program(&output)).finish();
        if ran.status.code() != Some(self.expected.exit) || ran.stdout != self.expected.stdout {
            let (status, wanted) = (ran.status, &self.expected.stdout);
            return Err(fail(format!("{status}, having printed:\n{}{}\nexpected:\n{wanted}", ran.stdout, ran.stderr)));
        }
        Ok(())
    }

    fn build_command(&self, platform: Platform, level: &str, scratch: &Scratch) -> Command {
        let area = self.source.parent().unwrap();
        let include = format!("-I{}", area.parent().unwrap().display());
        let support = |name: &String| area.join("support").join(name);
        let mut command = platform.gantry();
        command.args([level, "--verify-each", &include]).arg(&self.source).args(self.expected.with.iter().map(support));
        for name in &self.expected.with_gcc {
            let object = scratch.path(Path::new(name).with_extension("o"));
            platform.gcc().args(["-O1", "-w", "-c", &include]).arg(support(name)).arg("-o").arg(&object).succeeds();
            command.arg(object);
        }
        command.args(&self.expected.flags).args(self.expected.has_errors().then_some("-c"));
        command
    }

    /// Each mark must match a diagnostic, and each diagnostic a mark.
    fn check_diagnostics(&self, stderr: &str) -> Result<(), String> {
        let reported: Vec<Diagnostic> =
            stderr.lines().filter_map(|line| Diagnostic::parse(line, &self.source)).collect();
        let marks = &self.expected.diagnostics;
        let missing = marks.iter().filter(|mark| !reported.iter().any(|said| mark.matches(said)));
        let unmarked = reported.iter().filter(|said| !marks.iter().any(|mark| mark.matches(said)));
        let faults: Vec<String> = missing
            .map(|mark| format!("missing: {mark:?}"))
            .chain(unmarked.map(|said| format!("unexpected: {said:?}")))
            .collect();
        if faults.is_empty() { Ok(()) } else { Err(faults.join("\n")) }
    }
}
