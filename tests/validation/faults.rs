//! Wrong rewrites, each of which must be found with no test.

use crate::{assert_mentions, planted, validate};
use gantry_test_support::{Run, Scratch};

/// Gives the message, which must blame the planted pass for the function `f`.
#[track_caller]
fn caught(fault: &str, source: &str, parts: &[&str]) -> String {
    let finished = validate(source, &planted(fault));
    assert!(!finished.status.success(), "'{fault}' is not found in: {source}\n{}", finished.stderr);
    assert_mentions(&finished.stderr, &["the pass 'spoil", "changed the meaning in the function 'f'"]);
    assert_mentions(&finished.stderr, parts);
    finished.stderr
}

fn number_after(text: &str, start: &str) -> i64 {
    let (_, rest) = text.split_once(start).unwrap_or_else(|| panic!("'{start}' is missing from:\n{text}"));
    rest.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn the_inputs_of_a_report_show_the_difference() {
    let report = caught("own-remainder", "int f(int x) { return x % x; }", &["pass 'spoil'", "instead of 0", "a.c:1:"]);
    assert_eq!(number_after(&report, "it returns "), number_after(&report, "argument 1 is "));

    let report = caught("division-by-shift", "int f(int *p) { return p[2] / 4; }", &["argument 1 is object1"]);
    let input = number_after(&report, "the i32 at object1+8 is ");
    assert_eq!([number_after(&report, "it returns "), number_after(&report, "instead of ")], [input >> 2, input / 4]);
}

#[test]
fn wrong_integer_arithmetic() {
    caught("logical-shift", "long f(long x) { return x >> 9; }", &["it returns"]);
    caught("zero-extension", "long f(signed char *p) { return *p; }", &["the i8 at object1 is -"]);
    caught("unsigned-test", "int f(int a, int b) { return a < b; }", &["it returns"]);
    caught("one-more", "int f(int x) { return x < 123456789; }", &["argument 1 is 123456789"]);
}

#[test]
fn wrong_floating_point() {
    caught("own-difference", "double f(double x) { return x - x; }", &["it returns 0.0 instead of NaN"]);
    caught("plus-zero", "double f(double x) { return x + 0.0; }", &["it returns -0.0 instead of 0.0"]);
    caught("regrouped-sum", "float f(float a, float b, float c) { return a + b + c; }", &["it returns"]);
}

#[test]
fn fast_math_allows_another_order_but_not_another_sum() {
    let with_fast_math = |fault, source| validate(source, &[&planted(fault)[..], &["-ffast-math".to_owned()]].concat());
    let regrouped = with_fast_math("regrouped-sum", "float f(float a, float b, float c) { return a + b + c; }");
    assert_mentions(&regrouped.stderr, &["no fault in", "could not judge 0 changes"]);
    assert_mentions(
        &with_fast_math("float-sum", "float f(float a, float b) { return a - b; }").stderr,
        &["pass 'spoil'"],
    );
}

#[test]
fn wrong_control_flow() {
    caught("one-more", "void f(int *p, int n) { for (int i = 0; i < n; i++) p[i] = 7; }", &["is 7 instead of"]);
    caught(
        "first-edge",
        "int g(void); int f(int x) { if (x != 77) return 1; return g(); }",
        &["argument 1 is 77", "call to @g"],
    );
    caught(
        "first-edge",
        "int f(unsigned n) { int sum = 0; while (n) sum ^= n, n /= 2; return sum; }",
        &["does not end"],
    );
}

#[test]
fn wrong_memory_accesses() {
    caught("lost-store", "int total; void f(int x) { total = x; }", &["at the return, the i32 at @total"]);
    caught("lost-store", "void g(int *); void f(void) { int x = 5; g(&x); }", &["at the call to @g", "instead of 5"]);
    caught("stale-load", "int f(int *p, int *q) { *p = 1; *q = 2; return *p; }", &["argument 2 is object1"]);
    caught(
        "stale-load",
        "void g(void); int f(int *p) { *p = 1; g(); return *p; }",
        &["after call 1, the i32 at object1"],
    );
    caught("stale-load", "void f(volatile int *p) { *p; *p; }", &["instead of a volatile load"]);
}

#[test]
fn wrong_speculation() {
    caught("early-load", "int f(int *p) { return p ? *p : 0; }", &["argument 1 is 0", "memory that is no object's"]);
    caught("early-division", "int f(int a, int b) { if (b) return a / b; return 0; }", &["it divides by zero"]);
}

#[test]
fn wrong_calls() {
    caught("lost-call", "void g(int); void f(int x) { g(x); }", &["a return instead of a call to @g"]);
    caught(
        "repeated-call",
        "int puts(const char *); void f(void) { puts(\"a\"); }",
        &["call to @puts instead of a return"],
    );
    caught("other-callee", "int g(int); int f(int x) { return g(x); }", &["call to @other instead of a call to @g"]);
    caught("lost-call", "int n; static void g(void) { n++; } void f(void) { g(); }", &["the i32 at @n"]);
}

#[test]
fn false_promises() {
    let promise = "made a false promise";
    caught(
        "no-wrap",
        "unsigned f(unsigned x) { return x + 1; }",
        &[promise, "'no_signed_wrap'", "argument 1 is 2147483647"],
    );
    caught("other-type", "int f(int *p, int *q) { *p = 1; return *q; }", &[promise, "'access'"]);
    caught("restrict", "int f(int *p, int *q) { *p = 1; return *q; }", &[promise, "'restrict'"]);
    caught("pure", "int n; int f(void) { return n++; }", &[promise, "'pure'"]);
    caught("constant-variable", "static int count; int f(void) { return count++; }", &[promise, "'read_only'"]);
    let cases: String = (0..8).map(|case| format!("case {case}: return g({case});")).collect();
    caught("no-default", &format!("int g(int); int f(int x) {{ switch (x) {{ {cases} }} return 0; }}"), &[promise]);
}

#[test]
fn a_static_function_is_judged_by_its_callers() {
    let source = |second: i32| {
        format!(
            "static int scale(int x, int by) {{ return x * by; }} int f(int x) {{ return scale(x, 3) + scale(1, {second}); }}"
        )
    };
    caught("constant-argument", &source(4), &["pass 'spoil-module'"]);
    assert_mentions(&validate(&source(3), &planted("constant-argument")).stderr, &["no fault in", "could not judge 0"]);
}

#[test]
fn a_pass_may_be_let_off() {
    let source = "int f(int x) { return x % x; }";
    for option in ["--no-validate=spoil", "--passes=on-purpose", "--filter-functions=g"] {
        let finished = validate(source, &[&planted("own-remainder")[..], &[option.to_owned()]].concat());
        assert!(finished.status.success(), "{option}: {}", finished.stderr);
    }
}

#[test]
fn the_report_does_not_depend_on_the_threads() {
    let scratch = Scratch::new();
    let function = |index| {
        format!("int f{index}(int *p, int n) {{ int s = 0; while (n-- > {index}) s += p[n] / 4; return s; }}\n")
    };
    scratch.write("a.c", (0..12).map(function).collect::<String>());
    for fault in ["none", "division-by-shift"] {
        let report = |threads| {
            let mut gantry = scratch.gantry();
            gantry.args(["-O3", "--validate-passes", "-Rpass-missed=validate", "-c", "a.c"]).args(planted(fault));
            gantry.env("GANTRY_THREADS", threads).finish().stderr
        };
        let alone = report("1");
        assert_mentions(&alone, &[if fault == "none" { "to 12 functions" } else { "function 'f0'" }]);
        assert_eq!(report("8"), alone);
    }
}
