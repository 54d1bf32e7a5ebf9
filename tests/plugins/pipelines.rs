//! The language of pipelines, options, and listing what there is.

use crate::{Workspace, assert_mentions, data, messages, plugin, with_sample};
use gantry_test_support::{LEVELS, Run, Scratch, gantry};
use std::process::Command;

pub fn probe(passes: &str) -> Command {
    let mut command = gantry();
    command.args(["opt", &data("two.clif"), &plugin("probe.c"), &format!("--passes={passes}")]);
    command
}

#[test]
fn steps_run_in_the_order_that_the_text_says() {
    let cases = [
        ("say(word=a), say(word=b)", "a:caller a:callee b:caller b:callee "),
        ("bottom-up(say(word=a), say(word=b))", "a:callee b:callee a:caller b:caller "),
        ("repeat(2, whole, repeat(0, say)),", "whole whole "),
        ("both", "first:caller first:callee joined:caller joined:callee whole "),
        ("until-stable(9, say, shrink)", "say:caller say:caller say:caller say:callee "),
        ("until-stable(2, say, shrink)", "say:caller say:caller say:callee "),
        ("shrink, if-changed(say), shrink, shrink, if-changed(say)", "say:caller "),
        ("say(total, times=-3, word=\"a, b\") # a comment\n, none", "a, b:caller a, b:callee total:-6 "),
    ];
    for (passes, expected) in cases {
        assert_eq!(messages(probe(passes).arg("-w")), expected, "{passes}");
    }
}

#[test]
fn a_plugin_argument_overrides_a_plugins_pipeline_but_not_the_command_lines() {
    let said = messages(probe("both, say(word=mine), say").args(["-w", "-fplugin-arg-probe-word=x"]));
    assert_eq!(said, "x:caller x:callee x:caller x:callee whole mine:caller mine:callee x:caller x:callee ");
}

#[test]
fn a_bad_pipeline_or_option_is_explained() {
    let deep = "repeat(1,".repeat(5000);
    let cases: [(&str, &str, &[&str]); 14] = [
        ("shrunk", "-w", &["no pass or pipeline 'shrunk'", "did you mean 'shrink'?"]),
        ("say(wrod=x)", "-w", &["probe.c", "no option 'wrod'", "did you mean 'word'?"]),
        ("say(times=many)", "-w", &["probe.c", "takes a whole number, not 'many'"]),
        ("say(word=x", "-w", &["expected ',' or ')' at the end"]),
        ("say shrink", "-w", &["expected ',' before 'shrink'"]),
        ("repeat(say)", "-w", &["needs a count first"]),
        ("bottom-up(whole)", "-w", &["'whole'", "is a module pass"]),
        ("regalloc(kind=best)", "-w", &["'single-pass', 'backtracking', 'greedy'"]),
        ("repeat(4000000000, repeat(4000000000))", "-w", &["more than 100000 steps"]),
        (&deep, "-w", &["nested more than 64 deep"]),
        ("say", "-fplugin-arg-prob-word=x", &["'standard', 'probe'", "-fplugin=FILE"]),
        ("say", "-fplugin-arg-probe-total=2", &["probe.c", "'true' or 'false'"]),
        ("say", "--print-after=shrnk", &["did you mean 'shrink'?"]),
        ("say", "-Rpass=(", &["bad regular expression"]),
    ];
    for (passes, option, parts) in cases {
        assert_mentions(&probe(passes).arg(option).fails(), parts);
    }
}

#[test]
fn a_pass_that_never_runs_is_said_so() {
    let warnings = messages(&mut probe("whole"));
    assert_mentions(
        &warnings,
        &["'say' of the plugin 'probe'", "never runs: it joins '@between'", "'--passes=O2,shrink'"],
    );
    assert!(!warnings.contains("'whole'"));
}

#[test]
fn a_printed_pipeline_gives_the_same_object_as_its_level() {
    let scratch = with_sample();
    let mut printed = Vec::new();
    for level in LEVELS {
        let text = scratch.compile(&format!("{level} --print-pipeline")).succeeds();
        assert_mentions(&text, &["# @start\n", "# @end\n"]);
        scratch.compile(&format!("{level} -c sample.c -o level.o")).succeeds();
        scratch.compile(&format!("{level} -c sample.c")).arg(format!("--passes={text}")).succeeds();
        assert!(scratch.read("level.o") == scratch.read("sample.o"), "{level}");
        assert!(!printed.contains(&text), "{level} is the same as another level");
        printed.push(text);
    }
}

#[test]
fn the_list_shows_everything_and_where_it_came_from() {
    let scratch = Scratch::new();
    scratch.write("found/faulty.c", std::fs::read(data("faulty.c")).unwrap());
    let list = scratch.compile("plugin list").arg(data("probe.c")).env("GANTRY_PLUGIN_PATH", "found").succeeds();
    let parts = [
        "step until-stable",
        "plugin standard from /",
        "pass inline ",
        "pipeline O2 ",
        "plugin faulty from found/faulty.c",
    ];
    assert_mentions(&list, &parts);
    assert_mentions(
        &list,
        &[&format!("plugin probe from {}", data("probe.c")), "times=1 (int)", "module pass whole", "joins @between"],
    );
}
