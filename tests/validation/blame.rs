//! Telling the pass that makes a false promise from the one that relies on it.

use crate::{assert_mentions, planted};
use gantry_test_support::{Finished, Run, Scratch};

/// Right unless its sum is taken not to wrap.
const WRAPS: &str = "__attribute__((noinline)) int grows(unsigned x) { return (int)(x + 1) > 0 || (int)x < 0; }
    int main(void) { volatile unsigned most = 0x7fffffff; return grows(most); }";

fn blame(options: &[&str], source: &str, fault: &str) -> Finished {
    let scratch = Scratch::new();
    scratch.write("a.c", source);
    scratch
        .gantry()
        .arg("blame")
        .args(options)
        .args(["--test", "./a.out", "--", "-O2", "a.c"])
        .args(planted(fault))
        .finish()
}

#[test]
fn the_pass_that_made_a_false_promise_is_named() {
    let Finished { stdout, stderr, .. } = blame(&[], WRAPS, "no-wrap");
    let parts =
        ["The pass 'spoil' breaks the function 'grows'", "breaks the promise 'no_signed_wrap'", "which relies on that"];
    assert_mentions(&(stderr + &stdout), &parts);
    assert_eq!(stdout.matches("The pass '").count(), 1, "{stdout}");
}

#[test]
fn the_users_passes_can_be_bisected_alone() {
    let Finished { stdout, stderr, .. } = blame(&["--user-passes"], WRAPS, "no-wrap");
    assert_mentions(&stderr, &["with no user's pass: the test succeeds"]);
    assert_mentions(&stdout, &["The pass 'spoil' breaks the function 'grows', in run 1.", "--opt-bisect-user-passes"]);
    let failed = blame(&["--user-passes"], "int main(void) { return 1; }", "none");
    assert_mentions(&failed.stderr, &["even with no user's pass"]);
}
