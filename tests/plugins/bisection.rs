//! Finding the guilty pass.

use crate::pipelines::probe;
use crate::{Workspace, assert_mentions, messages, plugin, sample_output, with_sample};
use gantry_test_support::{Finished, Run};

#[test]
fn runs_past_the_limit_are_skipped() {
    let Finished { stdout, stderr, .. } = probe("shrink, shrink, whole").args(["-w", "--opt-bisect-limit=1"]).finish();
    let expected = "BISECT: running pass (1) shrink on function caller\n\
                    BISECT: NOT running pass (2) shrink on function caller\n\
                    BISECT: NOT running pass (3) shrink on function callee\n\
                    BISECT: NOT running pass (4) shrink on function callee\n\
                    BISECT: NOT running pass (5) whole on module two.c\n";
    assert_eq!(stderr, expected);
    assert!(stdout.contains("iconst.i32 2") && !stdout.contains("iconst.i32 1"));
}

#[test]
fn numbers_depend_on_neither_threads_nor_the_limit() {
    let (scratch, expected) = (with_sample(), sample_output());
    let runs = |limit: i32, threads| {
        let log = messages(
            scratch.compile(&format!("-O2 sample.c --opt-bisect-limit={limit}")).env("GANTRY_THREADS", threads),
        );
        assert_eq!(scratch.run(), expected);
        log.lines().filter(|line| !line.contains("NOT running")).map(str::to_owned).collect::<Vec<_>>()
    };
    let all = runs(-1, "1");
    assert_eq!(runs(-1, "8"), all);
    assert_eq!(runs(all.len() as i32 / 2, "8"), all[..all.len() / 2]);
}

fn blame(fault: &str, options: &[&str]) -> Finished {
    let scratch = with_sample();
    scratch.write("expected", sample_output());
    scratch.write("first.c", "int first(int x) { return x + 1; }");
    let mut command = scratch.compile("blame");
    command.args(options).args([
        "--test",
        "./a.out | cmp - expected",
        "--",
        "-O2",
        "first.c",
        "sample.c",
        &plugin("faulty.c"),
    ]);
    command.arg(format!("-fplugin-arg-faulty-fault={fault}")).finish()
}

#[test]
fn blame_names_a_wrong_pass_and_shows_what_it_did() {
    let Finished { status, stdout, stderr } = blame("wrong-code", &[]);
    assert!(status.success(), "{stderr}");
    assert_mentions(&stderr, &["with no pass: the test succeeds", "with every pass: the test fails", "up to run"]);
    assert_mentions(
        &stdout,
        &["The pass 'saboteur' breaks the function 'checksum'", "IR before saboteur", "IR after saboteur"],
    );
    let marked = |mark, opcode| stdout.lines().any(|line| line.starts_with(mark) && line.contains(opcode));
    assert!(marked('-', "= bxor") && marked('+', "= bor"), "{stdout}");
}

#[test]
fn blame_copes_with_a_program_that_hangs_and_a_pass_that_crashes() {
    let Finished { stdout, stderr, .. } = blame("crash", &[]);
    assert_mentions(
        &(stdout + &stderr),
        &["the build fails", "it crashed", "The pass 'saboteur' breaks the function 'checksum'"],
    );
    let Finished { stdout, stderr, .. } = blame("endless", &["--timeout=1"]);
    assert_mentions(
        &(stdout + &stderr),
        &["does not end in time", "The pass 'saboteur' breaks the function 'checksum'"],
    );
}

#[test]
fn blame_says_when_no_pass_is_guilty() {
    assert_mentions(&blame("none", &[]).stderr, &["nothing to blame"]);
    assert_mentions(&with_sample().compile("blame --test false -- -O2 sample.c").fails(), &["even with no pass"]);
}
