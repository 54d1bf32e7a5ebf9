//! The analyses and edits that plugins in C share with the standard passes.

use crate::reports::pass_statistics;
use crate::{Workspace, assert_mentions, example_plugin, loops_output, messages, plugin, with_loops};
use gantry_test_support::{Run, Scratch};

/// Runs a pass of `toolkit.c` that makes `loops.c` check its answers.
fn run_checked(passes: &str) -> Scratch {
    let scratch = with_loops();
    scratch.write("expect.c", "void expect(_Bool holds) { if (!holds) __builtin_abort(); }");
    scratch.compile("-c expect.c").succeeds();
    let mut command = scratch.compile("-O2 -w loops.c expect.o --stats=stats.json");
    command.arg(plugin("toolkit.c")).arg(format!("--passes={passes}")).succeeds();
    assert_eq!(scratch.run(), loops_output());
    scratch
}

#[test]
fn ranges_and_possible_bits_hold_when_the_program_runs() {
    run_checked("check-ranges");
    run_checked("O1,check-ranges");
}

#[test]
fn trip_counts_hold_when_the_program_runs() {
    let counters = &pass_statistics(&run_checked("O1,check-trips"), "check-trips")["counters"];
    assert!(counters["loops"].as_u64() >= Some(10) && counters["ending"].as_u64() >= Some(10), "{counters}");
    assert!(counters["with-side-exits"].as_u64() >= Some(1), "{counters}");
}

#[test]
fn c_gets_ranges_constants_and_costs() {
    let scratch = Scratch::new();
    scratch.write(
        "ask.c",
        "void ask(int, int);
         void branches(int a, int b) { if (a > 3 && a < 10) ask(a, 10); else if (a >= b) ask(a, b); }
         void counter(int n) { for (int i = 0; i < n; i++) ask(i, n); }
         void division(int a, int b) { ask(a / b, b); }
         void constant(void) { int a[2] = {6, 7}; ask(a[0] * a[1], 0); }",
    );
    let answers = messages(scratch.compile("-O2 -w -c ask.c --passes=sroa,describe").arg(plugin("toolkit.c")));
    let expected = "branches: 4..9 always
branches: -2147483648..2147483647 never
counter: 0..2147483646 always
division: -2147483648..2147483647 unknown gives 3 costs 3 1 may fault
constant: 42..42 never is 42 gives 14 costs 1 1
";
    assert_eq!(answers, expected);
}

#[test]
fn an_unroller_in_c_takes_loops_with_side_exits() {
    let (scratch, expected) = (with_loops(), loops_output());
    for options in ["-O2", "-O2 --passes=unroll-any", "-O3 -fplugin-arg-unroll-any-times=3"] {
        let mut command = scratch.compile("loops.c -Rpass=unroll-any -fplugin-arg-unroll-any-size=2000");
        let remarks = messages(command.args(options.split(' ')).arg(example_plugin("unroll.c")));
        assert_eq!(scratch.run(), expected, "{options}");
        let line_of =
            |text: &str| scratch.read_text("loops.c").lines().position(|line| line.contains(text)).unwrap() + 1;
        let remark_at = |text: &str| {
            let place = format!("loops.c:{}:", line_of(text));
            remarks.lines().find(|remark| remark.starts_with(&place)).unwrap_or_default().to_owned()
        };
        assert_mentions(&remark_at("while (i < n && bytes[i] != wanted)"), &["repeated a body"]);
        assert_mentions(&remark_at("while (i < 6 && "), &["unrolled all"]);
        assert_mentions(&remark_at("for (int i = 0; i < 5; i++)"), &["unrolled all"]);
    }
}

#[test]
fn a_misuse_of_the_toolkit_names_the_function_and_the_cause() {
    let scratch = with_loops();
    let cases = [
        ("gantry_range_at(f, 0, f->entry)", "range_at: call 'find_ranges'"),
        ("gantry_possible_bits(f, 100000)", "possible_bits: the handle v100000"),
        ("gantry_mend_copies(f, 0)", "mend_copies: the handle copies0"),
        ("gantry_copied_block(f, gantry_copy_blocks(f, &f->entry, 1, 1), 2, f->entry)", "there is no copy 2"),
        (
            "gantry_copy_blocks(f, &f->entry, 1, 1), gantry_remove_unreachable_blocks(f), gantry_mend_copies(f, 0)",
            "mend_copies: the handle block",
        ),
        ("gantry_copy_blocks(f, &f->entry, 1, -1)", "copies are more than"),
        ("gantry_copy_blocks(f, (GantryBlock[]){0, 0}, 2, 1)", "copy_blocks: block0 is in the list twice"),
        ("gantry_promote_accesses(f, GANTRY_I32, (GantryInst[]){0, 0}, 2)", "inst0 is in the list twice"),
        ("gantry_add_block(f, GANTRY_NONE), gantry_surely_ends(f, &(GantryTripCount){0})", "the loop has no such test"),
    ];
    for (call, reason) in cases {
        let pass = r#"GANTRY_PLUGIN("mine") { gantry_add_pass(&(GantryPassInfo){"mine", .run = run}); }"#;
        scratch.write(
            "mine.c",
            format!("#include <gantry.h>\nvoid run(GantryFunction *f, void *state) {{ {call}; }}\n{pass}\n"),
        );
        assert_mentions(
            &scratch.compile("-O2 -c loops.c -fplugin=mine.c --passes=mine").fails(),
            &[reason, "mine.c:2"],
        );
    }
}
