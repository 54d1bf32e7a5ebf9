//! The plugins in `plugins/examples`.

use crate::{Workspace, assert_mentions, example, messages, sample_output, with_sample};
use gantry_test_support::{Run, Scratch, gantry, tool};

#[test]
fn the_c_examples_pass_their_tests() {
    assert_mentions(&gantry().args(["plugin", "test"]).arg(example("tests")).succeeds(), &["4 passed"]);
}

#[test]
fn the_custom_level_adds_one_pipeline_and_replaces_another() {
    let (scratch, plugin) = (with_sample(), format!("-fplugin={}", example("custom_level.c").display()));
    let plain = |level| scratch.compile(level).arg("--print-pipeline").succeeds();
    assert_eq!(scratch.compile("-O3 --print-pipeline").arg(&plugin).succeeds(), plain("-O1") + &plain("-O3"));
    for choice in ["-O3", "--passes=quick"] {
        scratch.compile("sample.c").args([choice, &plugin]).succeeds();
        assert_eq!(scratch.run(), sample_output());
    }
}

const LOOPS: &str = "
int printf(const char *, ...);
void fill(float *to, const int *size, const float *scale) {
    int i = 0;
    do to[i] = *size * *scale; while (++i < 4);
}
int main(void) {
    float to[4] = {2};
    fill(to, &(int){3}, to);
    printf(\"%g %g\\n\", to[0], to[3]);
}";

#[test]
fn the_rust_examples_build_and_work() {
    let build = Scratch::new();
    let mut cargo = tool("cargo", "cargo");
    cargo
        .args(["build", "--offline", "--examples", "--package=gantry-plugin-examples", "--target-dir"])
        .arg(build.root())
        .succeeds();
    let plugin = |name| format!("-fplugin={}", build.path(format!("debug/examples/lib{name}.so")).display());

    let scratch = with_sample();
    let counts =
        messages(scratch.compile("-c sample.c -fplugin-arg-instruction-count-top=2").arg(plugin("instruction_count")));
    let ir = scratch.compile("sample.c --emit=clif -o -").succeeds();
    assert_eq!(counts.lines().count(), 3);
    assert_mentions(&counts, &[" instructions in 10 functions", &format!(" {} load\n", ir.matches("= load").count())]);

    let looping = crate::with_loops();
    let eager = |options: &str| {
        let mut command = looping.compile(&format!("loops.c -Rpass=^(eager|vectorize)$ {options}"));
        messages(command.arg(plugin("eager_inlining")))
    };
    assert_mentions(&eager("-O2"), &["vectorized"]);
    assert!(!eager("-O2 -fplugin-arg-eager-scalar").contains("vectorized"));
    assert_eq!(eager("-O1 -fplugin-arg-eager-most=0"), "");
    assert_mentions(&eager("-O1"), &["overruled the inliner"]);
    assert_eq!(looping.run(), crate::loops_output());

    scratch.write("loops.c", LOOPS);
    let mut compile = scratch.compile("-O1 loops.c --passes=loop-invariants -Rpass=. -Rpass-missed=.");
    assert_mentions(
        &messages(compile.arg(plugin("loop_invariants"))),
        &["moved load out of a loop", "may write to what this load reads"],
    );
    assert_eq!(scratch.run(), "6 18\n");
    scratch.compile("-O2 sample.c").arg(plugin("loop_invariants")).succeeds();
    assert_eq!(scratch.run(), sample_output());

    crate::source_examples::count_fields_through_make(&plugin("field_counts"));
    crate::source_examples::find_branches_on_secrets(&plugin("secrets"));
}
