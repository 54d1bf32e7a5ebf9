//! Gantry on other hosts: built here, and run under Wine or QEMU.

mod aarch64;
mod windows;

use gantry_test_support::repository;
use std::env;
use std::path::PathBuf;
use std::process::Command;

const HELLO: &str = "#include <stdio.h>\nint main(void) { puts(\"hello\"); }\n";

/// The folder that one of xtask's builds fills. One build waits for the other, so neither has a time limit.
fn build(task: &str) -> PathBuf {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    let ended = cargo.args(["xtask", task]).current_dir(repository()).output().unwrap();
    assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
    String::from_utf8(ended.stdout).unwrap().trim().into()
}
