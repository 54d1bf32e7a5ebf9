//! Turns a panic into an error that asks for a report.

use anyhow::{Result, anyhow};
use std::backtrace::Backtrace;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;

pub const PLEASE_REPORT: &str = "This is a fault in Gantry. Please report it, with the command and the output of -E.";

/// The last panic's message and place. A stage that catches its own panics reports them itself.
static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

pub fn catch<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::set_hook(Box::new(|panic| {
        if std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0") {
            crate::messages::say(&format!("{panic}\n{}\n", Backtrace::capture()));
        }
        let place = panic.location().map(|place| format!(" (at {place})")).unwrap_or_default();
        if let Ok(mut last) = LAST_PANIC.lock() {
            *last = format!("{}{place}", panic.payload_as_str().unwrap_or("a panic"));
        }
    }));
    within(|| "running".to_owned(), work)
}

/// Like [`catch`], inside it, with a description of what `work` does.
pub fn within<T>(doing: impl FnOnce() -> String, work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let message = LAST_PANIC.lock().map(|last| last.clone()).unwrap_or_default();
        Err(anyhow!("internal error while {}: {message}\n{PLEASE_REPORT}", doing()))
    })
}
