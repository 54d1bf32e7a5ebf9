//! `gantry blame`: finds the first run of a pass after which a test fails, by bisecting `--opt-bisect-limit`.
//!
//! A false promise does no harm until another pass relies on it, so that run need not be the guilty one. The validator,
//! and a bisection of the user's passes alone, look for an earlier cause.

use super::shell;
use crate::messages::say;
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use similar::TextDiff;
use std::ffi::OsString;
use std::process::Stdio;
use std::time::{Duration, Instant};

const RUN_LINE: &str = "BISECT: running pass (";
const HEADING: &str = "; *** IR ";
const ONLY_USERS: &str = "--opt-bisect-user-passes";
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
    /// Bisect only the passes of the plugins that the arguments load; the standard ones always run
    #[arg(long)]
    user_passes: bool,
    /// The compiler's arguments, which build what the test runs
    #[arg(last = true, required = true, value_name = "ARGUMENTS")]
    compiler: Vec<OsString>,
}

struct Bisection<'a> {
    arguments: &'a Arguments,
    only_users: bool,
    timeout: Option<Duration>,
}

struct Trial {
    /// The compiler's standard error.
    log: String,
    /// `None` if all went well.
    failure: Option<String>,
    test_time: Duration,
}

/// One run of a pass.
#[derive(PartialEq)]
struct Run {
    number: i64,
    pass: String,
    /// As in `the function 'main'`.
    subject: String,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let timeout = arguments.timeout.map(Duration::from_secs);
    let mut bisection = Bisection { arguments: &arguments, only_users: arguments.user_passes, timeout };
    let kind = bisection.kind();
    let none = bisection.attempt(&format!("with no {kind}"), 0)?;
    if let Some(failure) = &none.failure {
        say(&messages(&none.log));
        let rest = if arguments.user_passes { "the standard passes" } else { "code generation" };
        bail!(
            "{failure} even with no {kind}, so no {kind} is to blame; check the test and the program, or else {rest}"
        );
    }
    bisection.timeout.get_or_insert((none.test_time * PATIENCE).max(LEAST_TIMEOUT));
    let all = bisection.attempt(&format!("with every {kind}"), -1)?;
    ensure!(all.failure.is_some(), "the test succeeds with every {kind}, so there is nothing to blame");
    let first = bisection.first_failure(all.log)?;
    let verdict = match bisection.earlier_cause(&first)? {
        Some(cause) => format!(
            "{cause}The test first fails after the pass '{}' on {}, which relies on that.\n",
            first.pass, first.subject
        ),
        None => bisection.verdict(&first)?,
    };
    crate::driver::output::write("-".as_ref(), verdict.as_bytes())
}

impl Run {
    fn of(line: &str) -> Option<Run> {
        let (number, description) = line.strip_prefix(RUN_LINE)?.split_once(") ")?;
        let (pass, subject) = description.trim_end().split_once(" on ")?;
        let (kind, name) = subject.split_once(' ')?;
        Some(Run { number: number.parse().ok()?, pass: pass.to_owned(), subject: format!("the {kind} '{name}'") })
    }

    fn is_like(&self, other: &Run) -> bool {
        self.pass == other.pass && self.subject == other.subject
    }
}

fn runs(log: &str) -> impl Iterator<Item = Run> {
    log.lines().filter_map(Run::of)
}

fn messages(log: &str) -> String {
    log.split_inclusive('\n').filter(|line| !line.starts_with("BISECT: ")).collect()
}

impl Bisection<'_> {
    fn kind(&self) -> &'static str {
        if self.only_users { "user's pass" } else { "pass" }
    }

    /// `log` is that of a build with every pass, which fails.
    fn first_failure(&self, mut log: String) -> Result<Run> {
        let last = runs(&log).map(|run| run.number).max();
        let (mut good, mut bad) =
            (0, last.context("no pass ran, yet the test's result changed; it may not be repeatable")?);
        while bad - good > 1 {
            let (middle, steps) = (good.midpoint(bad), (bad - good - 1).ilog2() + 1);
            let trial = self.attempt(&format!("up to run {middle} (at most {steps} more)"), middle)?;
            match trial.failure {
                Some(_) => (bad, log) = (middle, trial.log),
                None => good = middle,
            }
        }
        runs(&log).find(|run| run.number == bad).context("the runs of passes differ from one build to the next")
    }

    /// The verdict on a run that sets a trap for this one, if there is such a run.
    fn earlier_cause(&self, first: &Run) -> Result<Option<String>> {
        if self.only_users {
            return Ok(None);
        }
        say("blame: looking for a false promise\n");
        let options = [format!("--opt-bisect-limit={}", first.number), "--validate-passes=4".to_owned()];
        let (is_valid, log) = self.compile(&options)?;
        let refuted = runs(&log).last().filter(|_| !is_valid && log.contains("changed the meaning"));
        if refuted.as_ref() == Some(first) {
            return Ok(None);
        }
        let finding = log.find("gantry: error: ").map_or(String::new(), |start| messages(&log[start..]));
        let promise = refuted.filter(|_| log.contains(gantry_host::FALSE_PROMISE));
        // The validator may have found a fault that this test does not meet, so what the test itself shows comes first.
        if let Some(guilty) = self.guilty_users_run(first)? {
            let users = Bisection { only_users: true, ..*self };
            let evidence = if promise.is_some_and(|run| run.is_like(&guilty)) { &*finding } else { "" };
            return Ok(Some(format!("{evidence}{}", users.verdict(&guilty)?)));
        }
        let Some(Run { number, pass, subject }) = promise else { return Ok(None) };
        let change = self.change(number)?;
        Ok(Some(format!(
            "{change}{finding}The pass '{pass}' breaks {subject} with a false promise, in run {number}.\n"
        )))
    }

    /// The run of a user's pass without which the test succeeds, unless `first` is itself such a run.
    fn guilty_users_run(&self, first: &Run) -> Result<Option<Run>> {
        let users = Bisection { only_users: true, ..*self };
        let (_, log) = users.compile(&["--opt-bisect-limit=-1".to_owned()])?;
        let has_others = runs(&log).next().is_some() && runs(&log).all(|run| run.pass != first.pass);
        if !has_others || users.attempt("with no user's pass", 0)?.failure.is_some() {
            return Ok(None);
        }
        users.first_failure(log).map(Some)
    }

    fn verdict(&self, Run { number, pass, subject }: &Run) -> Result<String> {
        let options =
            if self.only_users { format!("{ONLY_USERS} --opt-bisect-limit") } else { "--opt-bisect-limit".to_owned() };
        Ok(format!(
            "{}The pass '{pass}' breaks {subject}, in run {number}.\n\
             The test succeeds with {options}={} and fails with --opt-bisect-limit={number}.\n",
            self.change(*number)?,
            number - 1
        ))
    }

    /// The IR before and after a run, and the difference.
    fn change(&self, number: i64) -> Result<String> {
        let (_, log) =
            self.compile(&[format!("--opt-bisect-limit={number}"), format!("--opt-bisect-print={number}")])?;
        let lines = log.split_inclusive('\n').skip_while(|line| Run::of(line).is_none_or(|run| run.number != number));
        let mut text = messages(&lines.collect::<String>());
        let dumps: Vec<&str> = text.split(HEADING).skip(1).filter_map(|dump| Some(dump.split_once('\n')?.1)).collect();
        if let [before, after] = dumps[..] {
            let diff = TextDiff::from_lines(before, after).unified_diff().header("before", "after").to_string();
            text += &format!("; *** The difference ***\n{diff}\n");
        }
        Ok(text)
    }

    fn attempt(&self, description: &str, limit: i64) -> Result<Trial> {
        say(&format!("blame: {description}: "));
        let (compiled, log) = self.compile(&[format!("--opt-bisect-limit={limit}")])?;
        let start = Instant::now();
        let failure = match compiled {
            true => shell::run_test(&self.arguments.test, self.timeout)?,
            false => Some("the build fails".to_owned()),
        };
        say(&format!("{}\n", failure.as_deref().unwrap_or("the test succeeds")));
        Ok(Trial { log, failure, test_time: start.elapsed() })
    }

    fn compile(&self, options: &[String]) -> Result<(bool, String)> {
        let output = super::plugin::gantry()?
            .args(&self.arguments.compiler)
            .args(options)
            .args(self.only_users.then_some(ONLY_USERS))
            .stdin(Stdio::null())
            .output()
            .context("cannot run Gantry")?;
        Ok((output.status.success(), String::from_utf8_lossy(&output.stderr).into_owned()))
    }
}
