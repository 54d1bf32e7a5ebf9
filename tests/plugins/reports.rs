//! Seeing what the passes did.

use crate::pipelines::probe;
use crate::{Workspace, assert_mentions, messages, with_sample};
use gantry_test_support::{Run, Scratch};
use serde_json::{Value, json};

pub fn pass_statistics(scratch: &Scratch, pass: &str) -> Value {
    let statistics: Value = serde_json::from_slice(&scratch.read("stats.json")).unwrap();
    statistics["passes"].as_array().unwrap().iter().find(|entry| entry["name"] == pass).unwrap().clone()
}

#[test]
fn remarks_are_chosen_by_kind_and_pass() {
    let with = |option| messages(probe("shrink").args(["-w", option]));
    assert_eq!(with("-Rpass=^shr"), "two.c:3:5: remark: removed <one> [-Rpass=shrink]\n");
    assert_eq!(with("-Rpass-missed=."), "two.c:9:1: remark: nothing to remove [-Rpass-missed=shrink]\n");
    assert_eq!(with("-Rpass=inline"), "");
}

#[test]
fn ir_is_printed_around_the_named_passes_and_functions() {
    let printed = messages(probe("shrink").args([
        "-w",
        "--print-before=shrink",
        "--print-after=shrink",
        "--filter-functions=caller",
    ]));
    let (before, after) = printed.split_once("; *** IR after shrink on caller ***").unwrap();
    assert_mentions(before, &["; *** IR before shrink on caller ***", "v0 = iconst.i32 1"]);
    assert!(after.contains("v1 = iconst.i32 2") && !after.contains("v0 =") && !printed.contains("function @callee"));
    assert_mentions(
        &messages(probe("whole").args(["-w", "--print-after=all"])),
        &["after whole on the module ***\ngantry-clif 1"],
    );
}

#[test]
fn changes_are_printed_as_diffs() {
    let printed = messages(probe("repeat(3, shrink)").args(["-w", "--print-changed"]));
    let marked = printed
        .lines()
        .filter(|line| line.starts_with(['-', '+']))
        .map(|line| line.split(';').next().unwrap().trim_end());
    let [old, new] = ["--- caller before shrink", "+++ caller after shrink"];
    assert_eq!(marked.collect::<Vec<_>>(), [old, new, "-    v0 = iconst.i32 1", old, new, "-    v1 = iconst.i32 2"]);
    assert_eq!(messages(probe("shrink").args(["-w", "--print-changed", "--filter-functions=callee"])), "");
    assert_mentions(
        &messages(probe("shrink").args(["--print-changed", "--filter-functions=kaller"])),
        &["did you mean 'caller'?"],
    );
}

#[test]
fn statistics_hold_counters_and_sizes() {
    let scratch = Scratch::new();
    scratch.inside(probe("repeat(3, shrink)")).arg("--stats=stats.json").succeeds();
    let mut pass = pass_statistics(&scratch, "shrink");
    assert!(pass.as_object_mut().unwrap().remove("seconds").unwrap().is_f64());
    let expected = json!({
        "name": "shrink", "runs": 6, "changed": 2, "instructions_before": 12, "instructions_after": 10, "counters": {"removed": 2}
    });
    assert_eq!(pass, expected);
}

#[test]
fn time_is_reported_for_phases_and_passes_and_watching_changes_nothing() {
    let scratch = with_sample();
    scratch.compile("-O2 -c sample.c -o plain.o").succeeds();
    let watching =
        "-ftime-report -ftime-trace --pass-report=report.html --print-changed --verify-each --opt-bisect-limit=-1";
    let report = messages(&mut scratch.compile(&format!("-O2 -c sample.c {watching}")));
    assert_mentions(&report, &["wall ms", "\ninline ", "\ntotal "]);
    assert!(scratch.read("plain.o") == scratch.read("sample.o"));

    let trace: Value = serde_json::from_slice(&scratch.read("sample.json")).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    assert!(events.iter().all(|event| event["ph"] == "X" && event["ts"].is_number() && event["dur"].is_number()));
    assert!(events.iter().any(|event| event["name"] == "inline" && event["args"]["function"] == "checksum"));
}

#[test]
fn the_first_passs_input_can_be_saved_and_optimized_later() {
    let scratch = with_sample();
    scratch.compile("-O2 --passes=none --emit=clif sample.c -o input.clif").succeeds();
    let direct = scratch.compile("-O2 --emit=clif sample.c -o -").succeeds();
    assert!(scratch.compile("opt -O2 input.clif").succeeds() == direct);
}
