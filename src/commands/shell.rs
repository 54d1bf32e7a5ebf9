//! The user's test, for `blame` and `reduce`.

use anyhow::{Context, Result};
use std::ffi::OsStr;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// The shell of the test that is running. It has a process group of its own, which the terminal's interrupt misses.
static RUNNING: Mutex<Option<u32>> = Mutex::new(None);

/// Runs a shell command with no input or output. Gives `None` if it succeeds, and otherwise how it failed.
pub fn run_test(test: &OsStr, timeout: Option<Duration>) -> Result<Option<String>> {
    let mut command = shell();
    command.arg(test).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut listed = running();
    let mut child = command.spawn().context("cannot run the shell")?;
    *listed = Some(child.id());
    drop(listed);
    let failure = wait(&mut child, timeout);
    *running() = None;
    failure
}

/// For a process that is about to end. A thread that wants another test afterwards waits for ever.
pub fn end_running_test() {
    let listed = running();
    if let Some(shell) = *listed {
        let _ = end(shell);
    }
    std::mem::forget(listed);
}

fn running() -> MutexGuard<'static, Option<u32>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn wait(child: &mut Child, timeout: Option<Duration>) -> Result<Option<String>> {
    let start = Instant::now();
    while timeout.is_none_or(|timeout| start.elapsed() < timeout) {
        if let Some(status) = child.try_wait()? {
            return Ok((!status.success()).then(|| format!("the test fails ({status})")));
        }
        std::thread::sleep((start.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(100)));
    }
    end(child.id())?;
    child.wait()?;
    Ok(Some("the test does not end in time".to_owned()))
}

/// A path as one word of a command.
pub fn quote(path: &str) -> Result<String> {
    Ok(if cfg!(windows) { format!("\"{path}\"") } else { shlex::try_quote(path)?.into_owned() })
}

fn shell() -> Command {
    let (program, option) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut command = Command::new(program);
    command.arg(option);
    command
}

/// Ends the shell and whatever it started.
fn end(process: u32) -> Result<()> {
    let kill = if cfg!(windows) { "taskkill /F /T /PID " } else { "kill -s KILL -- -" };
    shell().arg(format!("{kill}{process}")).output().context("cannot end the test")?;
    Ok(())
}
