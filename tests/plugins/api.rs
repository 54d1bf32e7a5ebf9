//! What plugins can do through the API.

use crate::{Workspace, data, messages, plugin, sample_output, with_sample};
use gantry_test_support::{Platform, Run, Scratch};

#[test]
fn each_kind_of_edit_keeps_a_programs_behaviour() {
    let (scratch, expected) = (with_sample(), sample_output());
    for passes in [
        "rebuild",
        "split",
        "split,merge",
        "copy",
        "inline-all",
        "add-symbols",
        "O2,inline-all,rebuild,split,copy,merge,O2",
    ] {
        scratch.compile("-O1 -w sample.c").arg(plugin("exercise.c")).arg(format!("--passes={passes}")).succeeds();
        assert_eq!(scratch.run(), expected, "{passes}");
    }
}

#[test]
fn a_module_pass_adds_clones_and_deletes_for_each_target() {
    let (scratch, expected) = (with_sample(), format!("one\n-5 -5.0\n{}", sample_output()));
    for platform in Platform::ALL.into_iter().chain(Platform::PORTS) {
        let mut compiler = scratch.inside(platform.gantry());
        compiler.args(["--passes=everything", &plugin("exercise.c"), "sample.c", "-o", "sample.exe"]).succeeds();
        assert_eq!(platform.program(scratch.path("sample.exe")).succeeds(), expected);
    }
}

#[test]
fn the_output_does_not_depend_on_the_number_of_threads() {
    let scratch = with_sample();
    let object = |threads| {
        let mut command = scratch.compile("-O2 -c sample.c --passes=everything,add-symbols,O2 -Rpass=.");
        (messages(command.arg(plugin("exercise.c")).env("GANTRY_THREADS", threads)), scratch.read("sample.o"))
    };
    let alone = object("1");
    assert!(["2", "7", "16"].into_iter().all(|threads| object(threads) == alone));
}

#[test]
fn dominators_and_loops_match_their_definitions_on_random_graphs() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut text = "gantry-clif 1\ntarget x86_64-unknown-linux-gnu\n".to_owned();
    for function in 0..400 {
        text += &format!("function @f{function}(i32) system_v {{\nblock0(v0: i32):\n    jump block1\n");
        let count = random.usize(2..30);
        for block in 1..=count {
            let [near, far] = [(block + 1).min(count), random.usize(1..=count)];
            text += &match random.u8(..10) {
                0 => format!("block{block}:\n    return\n"),
                1 => format!("block{block}:\n    jump block{far}\n"),
                2..6 => format!("block{block}:\n    brif v0, block{near}, block{far}\n"),
                _ => format!(
                    "block{block}:\n    brif v0, block{}, block{near}\n",
                    block.saturating_sub(random.usize(..4)).max(1)
                ),
            };
        }
        text += "}\n";
    }
    let scratch = Scratch::new();
    scratch.write("graphs.clif", text);
    scratch.compile("opt --passes=check-flow graphs.clif --stats=stats.json").arg(plugin("analyses.c")).succeeds();
    assert!(crate::reports::pass_statistics(&scratch, "check-flow")["counters"]["loops"].as_u64().unwrap() > 1000);
}

#[test]
fn aliasing_tells_what_c_guarantees_and_no_more() {
    let mut command = Scratch::new().compile("-O2 -w --passes=describe-stores --emit=clif -o -");
    let answers = messages(command.current_dir(data("")).args(["aliasing.c", "-fplugin=analyses.c"]));
    assert_eq!(answers.lines().count(), 16, "{answers}");
    for (function, answer) in answers.lines().map(|line| line.split_once(' ').unwrap()) {
        assert!(function.starts_with(answer), "{function}: {answer}");
    }
}

#[test]
fn what_cannot_be_inlined_though_it_must_is_an_error_at_its_line() {
    const ALWAYS: &str = "static inline __attribute__((always_inline))";
    let doubling = (1..40).map(|level| format!("{ALWAYS} void f{level}(void) {{ f{0}(); f{0}(); }}\n", level - 1));
    let cases = [
        (
            format!("{ALWAYS} int n(int a, ...) {{ return __builtin_va_arg_pack_len(); }}\nvoid *p = n;"),
            "must be a call that is always inlined",
        ),
        (
            format!("void f0(void);\n{}void m(void) {{ f39(); }}", doubling.collect::<String>()),
            "would have more than 2000000 instructions",
        ),
    ];
    let scratch = Scratch::new();
    for (source, reason) in cases {
        scratch.write("bad.c", source);
        crate::assert_mentions(&scratch.compile("-c bad.c").fails(), &["bad.c:", reason]);
    }
}
