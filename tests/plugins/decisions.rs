//! Changing one decision: hooks, replaced passes, and options that are read while registering.

use crate::{Workspace, assert_mentions, example, example_plugin, loops_output, messages, plugin, with_loops};
use gantry_test_support::{Run, Scratch, repository};
use std::process::Command;

fn hooked(scratch: &Scratch, arguments: &str, pass: &str, answer: &str) -> Command {
    let mut command = scratch.compile(arguments);
    command.arg(plugin("hooks.c"));
    command.args([format!("-fplugin-arg-hooks-pass={pass}"), format!("-fplugin-arg-hooks-answer={answer}")]);
    command
}

#[test]
fn a_hook_that_keeps_each_answer_changes_nothing() {
    let scratch = with_loops();
    for level in ["-O2", "-O3", "-O3 -mavx2"] {
        let arguments = format!("{level} -w -S loops.c -o -");
        assert!(
            hooked(&scratch, &arguments, "", "same").succeeds() == scratch.compile(&arguments).succeeds(),
            "{level}"
        );
    }
}

#[test]
fn no_answer_changes_what_a_program_does() {
    let (scratch, expected) = (with_loops(), loops_output());
    for (level, pass, answer) in [
        ("-O3", "", "never"),
        ("-O3", "", "most"),
        ("-O3", "", "random"),
        ("-O2", "vectorize", "most"),
        ("-O2", "vectorize", "two"),
        ("-O1 --passes=O1,unroll-partly", "unroll-partly", "most"),
    ] {
        hooked(&scratch, &format!("{level} loops.c"), pass, answer).succeeds();
        assert_eq!(scratch.run(), expected, "{level} {pass} {answer}");
    }
}

#[test]
fn each_pass_does_as_its_hook_says() {
    let scratch = with_loops();
    for (pass, level) in [("inline", "-O1"), ("unroll", "-O2"), ("unroll-partly", "-O3"), ("vectorize", "-O2")] {
        let arguments = format!("{level} -c loops.c -Rpass=^{pass}$");
        let [never, same, most] = ["never", "same", "most"]
            .map(|answer| messages(&mut hooked(&scratch, &arguments, pass, answer)).lines().count());
        assert!(never == 0 && most > same, "{pass}: {never} {same} {most}");
    }
    let remarks = messages(&mut hooked(&scratch, "-O2 -c loops.c -Rpass=vectorize", "vectorize", "two"));
    assert!(
        remarks.lines().all(|remark| remark.contains(" 2 iterations at a time")) && !remarks.is_empty(),
        "{remarks}"
    );
}

#[test]
fn a_hook_is_not_asked_about_what_must_stay() {
    let scratch = Scratch::new();
    scratch.write(
        "stay.c",
        "__attribute__((noinline)) int forbidden(int x) { return x + 1; }
         __attribute__((weak)) int replaceable(int x) { return x + 2; }
         int calls(int x) { return forbidden(x) + replaceable(x); }
         void chain(int *p, int n) { for (int i = 1; i < n; i++) p[i] = p[i - 1] * 3; }
         void label(void) { for (int i = 0; i < 2; i++) __asm__ volatile(\"once:\"); }",
    );
    for pass in ["inline", "unroll", "vectorize"] {
        let asked =
            hooked(&scratch, "-O2 -c stay.c --passes=inline,rotate,cleanup,unroll,vectorize", pass, "show").succeeds();
        assert_eq!(asked, "", "{pass}");
    }
}

#[test]
fn hooks_are_asked_in_one_order_and_the_manual_lists_their_features() {
    let scratch = with_loops();
    let asked = |threads| hooked(&scratch, "-O3 -c loops.c", "", "show").env("GANTRY_THREADS", threads).succeeds();
    let questions = asked("1");
    assert!(questions == asked("8"));
    assert_mentions(
        &questions,
        &["unroll short_search iterations 6\n", "inline sum in_loop 1\n", "vectorize add overlap_tests 1\n"],
    );
    let manual = std::fs::read_to_string(repository().join("docs/plugin-decisions.md")).unwrap();
    for question in questions.lines() {
        let [pass, _, feature, _] = question.split(' ').collect::<Vec<_>>()[..] else { panic!("{question}") };
        let section = manual.split("\n### ").find(|section| section.starts_with(&format!("`{pass}`"))).unwrap();
        assert_mentions(section, &[&format!("`{feature}`")]);
    }
}

#[test]
fn a_hook_that_goes_wrong_is_named() {
    let scratch = with_loops();
    for (answer, reason) in [
        ("beyond", "it answered 2, and the answer must be from 0 to 1"),
        ("edit", "remove_inst: a hook may not edit"),
        ("declare", "declare_data: a hook may not edit"),
        ("misspelt", "no feature of that name"),
    ] {
        let error = hooked(&scratch, "-O2 -c loops.c", "inline", answer).fails();
        assert_mentions(&error, &["the hook on 'inline' of the plugin 'hooks'", "in the function", reason]);
        assert_eq!(scratch.names(), ["loops.c"]);
    }
    assert_mentions(
        &hooked(&scratch, "-c loops.c", "gvn", "same").fails(),
        &["no pass 'gvn' asks hooks", "'vectorize'"],
    );
    let warning = messages(&mut hooked(&scratch, "-O0 -c loops.c", "inline", "same"));
    assert_mentions(&warning, &["is never asked: this pipeline has no 'inline'"]);
}

#[test]
fn a_python_script_decides_inlining() {
    let scratch = with_loops();
    let with_script = |script: &str| {
        let mut command = scratch.compile("-O1 loops.c -Rpass=inline -Rpass-missed=inline");
        command.arg(example_plugin("inline_policy.c")).arg(format!("-fplugin-arg-inline-policy-script={script}"));
        command
    };
    let usual = messages(&mut scratch.compile("-O1 -c loops.c -Rpass=inline"));
    let decided = messages(&mut with_script(&example("inline_policy.py").display().to_string()));
    assert!(!usual.contains("inlined 'mix'") && decided.contains("inlined 'mix'"), "{usual}{decided}");
    assert_eq!(scratch.run(), loops_output());

    scratch.write("refuse.py", "import sys\nfor line in sys.stdin:\n    print(0)\n");
    assert_mentions(&messages(&mut with_script("refuse.py")), &["'clamp' is not inlined: a hook decided so"]);
    assert_mentions(&with_script("missing.py").fails(), &["missing.py", "the script gave no number"]);
}

/// Replaces what its options say, and has a pass `mine` that prints how often it has run.
const REPLACER: &str = r#"
#include <gantry.h>
#include <stdio.h>
static void run(void *state) {
    static int runs;
    fprintf(stderr, "%d ", runs += gantry_option_int("step"));
}
static void nothing(GantryFunction *f, void *state) {}
GANTRY_PLUGIN("mine") {
    gantry_add_option(&(GantryOptionInfo){"name", GANTRY_OPTION_TEXT, "gvn", "What to replace"});
    gantry_add_option(&(GantryOptionInfo){"with", GANTRY_OPTION_TEXT, "none", "The steps"});
    gantry_add_option(&(GantryOptionInfo){"step", GANTRY_OPTION_INT, "1", "What to count by"});
    gantry_add_pass(&(GantryPassInfo){"whole", .run_module = run});
    gantry_add_pass(&(GantryPassInfo){"mine", .run = nothing});
    gantry_replace(gantry_option_text("name"), gantry_option_text("with"));
}
"#;

fn replacing(scratch: &Scratch, name: &str, steps: &str, arguments: &str) -> Command {
    scratch.write("mine.c", REPLACER);
    let mut command = scratch.compile(&format!("-fplugin=mine.c -fplugin-arg-mine-name={name} {arguments}"));
    command.arg(format!("-fplugin-arg-mine-with={steps}"));
    command
}

#[test]
fn a_replacement_stands_wherever_the_pass_did_and_can_call_it() {
    let scratch = with_loops();
    let plain = scratch.compile("-O3 --print-pipeline").succeeds();
    let printed = replacing(&scratch, "inline", "mine, inline(hinted=7)", "-O3 --print-pipeline").succeeds();
    let originals = plain.lines().filter(|line| line.trim().starts_with("inline(")).count();
    assert!(originals > 0 && printed.matches("mine,").count() == originals, "{printed}");
    assert_mentions(&printed, &["until-stable(1,", "inline(size=40, hinted=7"]);
    let mut again = replacing(&scratch, "inline", "mine, inline(hinted=7)", "--print-pipeline");
    let without_points = |text: &str| text.lines().filter(|line| !line.contains('#')).collect::<String>();
    assert_eq!(without_points(&again.arg(format!("--passes={printed}")).succeeds()), without_points(&printed));

    let remarks = messages(&mut replacing(&scratch, "vectorize", "none", "-O3 -w loops.c -Rpass=^vectorize"));
    assert_eq!((remarks, scratch.run()), (String::new(), loops_output()));
    let printed = replacing(&scratch, "cleanup", "cleanup, mine", "--passes=cleanup --print-pipeline").succeeds();
    assert_eq!(printed, scratch.compile("--passes=cleanup --print-pipeline").succeeds() + "mine,\n");
    let mut with_setting = replacing(&scratch, "cleanup", "inline", "--passes=cleanup(inline.size=3) --print-pipeline");
    assert_eq!(with_setting.succeeds(), "inline(size=3),\n");
}

#[test]
fn a_bad_or_idle_replacement_is_reported() {
    let scratch = with_loops();
    let error = |name, steps| replacing(&scratch, name, steps, "-O2 -c loops.c").fails();
    assert_mentions(&error("gnv", "none"), &["no pass or pipeline 'gnv' to replace; did you mean 'gvn'?"]);
    assert_mentions(&error("gvn", "nowhere"), &["replaces 'gvn' with", "no pass or pipeline 'nowhere'"]);
    assert_mentions(&error("gvn", "whole"), &["is a module pass"]);
    assert_mentions(
        &messages(&mut replacing(&scratch, "gvn", "mine", "-O0 -c loops.c")),
        &["replaces 'gvn', which no level"],
    );
}

#[test]
fn an_option_cannot_be_declared_twice() {
    let scratch = Scratch::new();
    let declare = r#"gantry_add_option(&(GantryOptionInfo){"size", GANTRY_OPTION_INT, "1", ""});"#;
    scratch.write("mine.c", format!("#include <gantry.h>\nGANTRY_PLUGIN(\"mine\") {{ {declare} {declare} }}"));
    assert_mentions(&scratch.compile("plugin list mine.c").fails(), &["already has an option 'size'"]);
}

#[test]
fn a_plugins_options_are_checked_and_its_statics_last_through_the_command() {
    let scratch = Scratch::new();
    ["a.c", "b.c", "c.c"].iter().for_each(|name| _ = scratch.write(name, "int x;"));
    let with = |option: &str| replacing(&scratch, "gvn", "none", &format!("-w -c a.c b.c c.c --passes=whole {option}"));
    assert_eq!(messages(&mut with("-fplugin-arg-mine-step=5")), "5 10 15 ");
    assert_mentions(&with("-fplugin-arg-mine-step=x").fails(), &["bad option", "takes a whole number"]);
    assert_mentions(&with("-fplugin-arg-mine-stepp=1").fails(), &["did you mean 'step'?"]);
    assert_mentions(&scratch.compile("plugin list mine.c").succeeds(), &["step=1 (int)", "replaces gvn"]);
}
