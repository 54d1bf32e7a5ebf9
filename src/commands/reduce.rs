//! `gantry reduce`: shrinks a module while a command succeeds.

use super::shell;
use crate::driver::output;
use crate::messages::say;
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use gantry_check::reduce::{Oracle, reduce};
use gantry_ir::text;
use gantry_toolchain::Temporary;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const PLACEHOLDER: &str = "{}";
/// A candidate may never end. The test gets this many times as long as it last took to succeed, and at least this.
const PATIENCE: u32 = 4;
const LEAST_TIMEOUT: Duration = Duration::from_secs(3);
const TIME_BETWEEN_REPORTS: Duration = Duration::from_secs(1);

#[derive(Args)]
#[command(after_help = "\
The output is the smallest module so far, so the reduction can be interrupted. For example:
    gantry reduce --test 'gantry opt -O2 --validate-passes {} 2>&1 | grep -q \"changed the meaning\"' a.clif -o small.clif")]
pub struct Arguments {
    /// A shell command that succeeds while the module is of interest; {} stands for its file
    #[arg(long, value_name = "COMMAND")]
    test: String,
    /// Count a test that takes longer as failed [default: 4 times as long as the last that succeeded, and at least 3]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// A module, as 'gantry -O2 --passes=none --emit=clif' writes it
    #[arg(value_name = "IN.clif")]
    input: PathBuf,
    /// Where the smaller module goes
    #[arg(short, value_name = "OUT.clif")]
    output: PathBuf,
}

struct Reduction<'a> {
    arguments: &'a Arguments,
    candidate: PathBuf,
    command: String,
    timeout: Option<Duration>,
    start: Instant,
    last_report: Instant,
    tests: usize,
    smallest: String,
    /// The kind of cut that last succeeded.
    cut: String,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let Arguments { test, input, output, .. } = &arguments;
    ensure!(test.contains(PLACEHOLDER), "the test needs '{PLACEHOLDER}' where the file of each candidate goes");
    output::protect_inputs(output, [input.as_path()])?;
    let module = super::opt::read(input).with_context(|| format!("'{}'", input.display()))?;
    let folder = Temporary::folder().context("cannot make a temporary folder")?;
    let candidate = folder.path().join("candidate.clif");
    let path = candidate.to_str().context("the path of the temporary folder is not UTF-8")?;
    let mut reduction = Reduction {
        arguments: &arguments,
        command: test.replace(PLACEHOLDER, &shell::quote(path)?),
        candidate,
        timeout: arguments.timeout.map(Duration::from_secs),
        start: Instant::now(),
        last_report: Instant::now(),
        tests: 0,
        smallest: String::new(),
        cut: String::new(),
    };
    let whole = text::write_module(&module);
    if let Some(failure) = reduction.test(&whole)? {
        bail!("{failure} on '{}' itself; it must succeed there", input.display());
    }
    reduction.accept(&whole, "the input")?;
    reduction.report();
    reduce(module, &mut reduction)?;
    "done".clone_into(&mut reduction.cut);
    reduction.report();
    output::write(output, reduction.smallest.as_bytes())
}

impl Reduction<'_> {
    /// `None` if it succeeds.
    fn test(&mut self, text: &str) -> Result<Option<String>> {
        std::fs::write(&self.candidate, text).context("cannot write a temporary file")?;
        let start = Instant::now();
        let failure = shell::run_test(self.command.as_ref(), self.timeout)?;
        if failure.is_none() && self.arguments.timeout.is_none() {
            self.timeout = Some((start.elapsed() * PATIENCE).max(LEAST_TIMEOUT));
        }
        self.tests += 1;
        Ok(failure)
    }

    fn report(&mut self) {
        let (seconds, lines) = (self.start.elapsed().as_secs(), self.smallest.lines().count());
        say(&format!("reduce: {seconds} s, test {}: {lines} lines ({})\n", self.tests, self.cut));
        self.last_report = Instant::now();
    }
}

impl Oracle for Reduction<'_> {
    type Error = anyhow::Error;

    fn holds(&mut self, text: &str) -> Result<bool> {
        if self.last_report.elapsed() >= TIME_BETWEEN_REPORTS {
            self.report();
        }
        Ok(self.test(text)?.is_none())
    }

    fn accept(&mut self, text: &str, cut: &str) -> Result<()> {
        (self.smallest, self.cut) = (text.to_owned(), cut.to_owned());
        // A pipe gets only the last.
        let output = &self.arguments.output;
        if output::is_replaceable(output) { output::write(output, text.as_bytes()) } else { Ok(()) }
    }
}
