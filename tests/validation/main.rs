//! Finding a wrong pass, and making its example small.

mod blame;
mod faults;
mod reduction;
mod right_passes;

use gantry_test_support::{Finished, Run, Scratch, repository};

/// The options that load `wrong.c`, and make it commit this fault.
fn planted(fault: &str) -> [String; 3] {
    let plugin = repository().join("tests/validation/data/wrong.c");
    [format!("-fplugin={}", plugin.display()), format!("-fplugin-arg-wrong-fault={fault}"), "-w".to_owned()]
}

/// Compiles some source at `-O2` with the validator.
fn validate(source: &str, options: &[impl AsRef<std::ffi::OsStr>]) -> Finished {
    let scratch = Scratch::new();
    scratch.write("a.c", source);
    let finished = scratch.gantry().args(["-O2", "--validate-passes", "-c", "a.c"]).args(options).finish();
    assert_eq!(scratch.path("a.o").exists(), finished.status.success(), "{}", finished.stderr);
    finished
}

#[track_caller]
fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "'{part}' is missing from:\n{text}");
    }
}
