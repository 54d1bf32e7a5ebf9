//! `gantry blame`: finds the first run of a pass after which a test fails, by bisecting `--opt-bisect-limit`.

use crate::messages::say;
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use similar::TextDiff;
use std::ffi::OsString;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const RUN_LINE: &str = "BISECT: running pass (";
const HEADING: &str = "; *** IR ";
/// A broken program may never end. The test gets this many times as long as it took with no pass, and at least this.
const PATIENCE: u32 = 20;
const LEAST_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct Arguments {
    /// A shell command that succeeds when the program is right, such as './a.out'
    #[arg(long, value_name = "COMMAND")]
    test: OsString,
    /// Count a test that takes longer as failed [default: 20 times as long as with no pass, and at least 5]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// The compiler's arguments, which build what the test runs
    #[arg(last = true, required = true, value_name = "ARGUMENTS")]
    compiler: Vec<OsString>,
}

struct Trial {
    /// The compiler's standard error.
    log: String,
    /// `None` if all went well.
    failure: Option<String>,
    test_time: Duration,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let mut timeout = arguments.timeout.map(Duration::from_secs);
    let none = arguments.attempt("with no pass", 0, timeout)?;
    if let Some(failure) = &none.failure {
        say(&messages(&none.log));
        bail!(
            "{failure} even with no pass, so no pass is to blame; check the test and the program, or else code generation"
        );
    }
    timeout.get_or_insert((none.test_time * PATIENCE).max(LEAST_TIMEOUT));
    let all = arguments.attempt("with every pass", -1, timeout)?;
    ensure!(all.failure.is_some(), "the test succeeds with every pass, so there is nothing to blame");

    let last = all.log.lines().filter_map(|line| run_of(line)).map(|(number, _)| number).max();
    let (mut good, mut bad) =
        (0, last.context("no pass ran, yet the test's result changed; it may not be repeatable")?);
    while bad - good > 1 {
        let (middle, steps) = (good.midpoint(bad), (bad - good - 1).ilog2() + 1);
        let trial = arguments.attempt(&format!("up to run {middle} (at most {steps} more)"), middle, timeout)?;
        *(if trial.failure.is_some() { &mut bad } else { &mut good }) = middle;
    }
    let (_, log) = arguments.compile(&[format!("--opt-bisect-limit={bad}"), format!("--opt-bisect-print={bad}")])?;
    crate::driver::output::write("-".as_ref(), verdict(&log, bad)?.as_bytes())
}

/// The number of a run, and `PASS on function NAME` or `PASS on module NAME`.
fn run_of(line: &str) -> Option<(i64, &str)> {
    let (number, description) = line.strip_prefix(RUN_LINE)?.split_once(") ")?;
    Some((number.parse().ok()?, description))
}

fn messages(log: &str) -> String {
    log.split_inclusive('\n').filter(|line| !line.starts_with("BISECT: ")).collect()
}

fn verdict(log: &str, guilty: i64) -> Result<String> {
    let mut lines =
        log.split_inclusive('\n').skip_while(|line| run_of(line).is_none_or(|(number, _)| number != guilty));
    let (_, description) =
        lines.next().and_then(run_of).context("the runs of passes differ from one build to the next")?;
    let (pass, subject) = description.trim_end().split_once(" on ").unwrap_or_default();
    let (kind, name) = subject.split_once(' ').unwrap_or_default();
    let mut text = messages(&lines.collect::<String>());
    let dumps: Vec<&str> = text.split(HEADING).skip(1).filter_map(|dump| Some(dump.split_once('\n')?.1)).collect();
    if let [before, after] = dumps[..] {
        let diff = TextDiff::from_lines(before, after).unified_diff().header("before", "after").to_string();
        text += &format!("; *** The difference ***\n{diff}\n");
    }
    Ok(format!(
        "{text}The pass '{pass}' breaks the {kind} '{name}', in run {guilty}.\n\
         The test succeeds with --opt-bisect-limit={} and fails with --opt-bisect-limit={guilty}.\n",
        guilty - 1
    ))
}

impl Arguments {
    fn attempt(&self, description: &str, limit: i64, timeout: Option<Duration>) -> Result<Trial> {
        say(&format!("blame: {description}: "));
        let (compiled, log) = self.compile(&[format!("--opt-bisect-limit={limit}")])?;
        let start = Instant::now();
        let failure = if compiled { self.run_test(timeout)? } else { Some("the build fails".to_owned()) };
        say(&format!("{}\n", failure.as_deref().unwrap_or("the test succeeds")));
        Ok(Trial { log, failure, test_time: start.elapsed() })
    }

    fn compile(&self, options: &[String]) -> Result<(bool, String)> {
        let output = super::plugin::gantry()?
            .args(&self.compiler)
            .args(options)
            .stdin(Stdio::null())
            .output()
            .context("cannot run Gantry")?;
        Ok((output.status.success(), String::from_utf8_lossy(&output.stderr).into_owned()))
    }

    fn run_test(&self, timeout: Option<Duration>) -> Result<Option<String>> {
        let mut command = shell();
        command.arg(&self.test).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let (start, mut child) = (Instant::now(), command.spawn().context("cannot run the shell")?);
        while timeout.is_none_or(|timeout| start.elapsed() < timeout) {
            if let Some(status) = child.try_wait()? {
                return Ok((!status.success()).then(|| format!("the test fails ({status})")));
            }
            std::thread::sleep((start.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(100)));
        }
        end(&mut child)?;
        Ok(Some("the test does not end in time".to_owned()))
    }
}

fn shell() -> Command {
    let (program, option) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut command = Command::new(program);
    command.arg(option);
    command
}

/// Ends the shell and whatever it started.
fn end(child: &mut Child) -> Result<()> {
    let kill = if cfg!(windows) { "taskkill /F /T /PID " } else { "kill -s KILL -- -" };
    shell().arg(format!("{kill}{}", child.id())).output().context("cannot end the test")?;
    Ok(child.wait().map(drop)?)
}
