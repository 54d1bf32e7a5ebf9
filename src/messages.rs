//! Standard error. A message that cannot be written is lost, and the work goes on.

use std::fmt::Display;
use std::io::Write;

pub fn say(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

pub fn error(error: &anyhow::Error) {
    say(&format!("gantry: error: {error:#}\n"));
}

pub fn warn(warning: impl Display) {
    say(&format!("gantry: warning: {warning}\n"));
}
