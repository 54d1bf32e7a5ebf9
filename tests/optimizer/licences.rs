//! What the source or an option allows, the passes do.

use gantry_test_support::{Run, Scratch};

fn remarks(source: &str, options: &[&str]) -> String {
    let scratch = Scratch::new();
    scratch.write("source.c", source);
    let finished = scratch.gantry().args(["-O2", "-c", "source.c"]).args(options).finish();
    assert!(finished.status.success(), "{}", finished.stderr);
    finished.stderr
}

#[test]
fn a_guarded_division_leaves_its_loop_only_if_nothing_traps() {
    let source = "void f(double *a, long n, double d) { while (n--) if (a[n] > 0) a[n] = 1 / d; }";
    let hoists = |options: &[&str]| remarks(source, &[options, &["-Rpass=licm"]].concat()).contains("out of a loop");
    assert!(!hoists(&[]));
    assert!(hoists(&["-fno-trapping-math"]));
    assert!(hoists(&["-ffast-math"]));
    assert!(!hoists(&["-ffast-math", "-ftrapping-math"]));
    assert!(!hoists(&["-fno-trapping-math", "-fsignaling-nans"]));
}

#[test]
fn a_function_is_not_inlined_into_one_with_laxer_floating_point() {
    let source = "__attribute__((optimize(\"no-fast-math\"))) static double third(double x) { return x / 3; }
                  __attribute__((optimize(\"no-fast-math\"))) static int next(int x) { return x + 1; }
                  double f(double x, int n) { return third(x) + next(n); }";
    let said = remarks(source, &["-ffast-math", "-Rpass=inline", "-Rpass-missed=inline"]);
    assert!(
        said.contains("'third' is not inlined: it has stricter rules") && said.contains("inlined 'next'"),
        "{said}"
    );
}

#[test]
fn restrict_outlives_inlining() {
    let source = |qualifier: &str| {
        format!(
            "static inline void mix(int *{qualifier} out, int *a, int *b, int *c, int *d, int n) {{
                 for (int i = 0; i < n; i++) out[i] = a[i] + b[i] + c[i] + d[i];
             }}
             void f(int **rows, int count, int n) {{
                 for (int r = 0; r < count; r++) mix(rows[r], rows[r + 1], rows[r + 2], rows[r + 3], rows[r + 4], n);
             }}"
        )
    };
    assert!(remarks(&source("restrict"), &["-Rpass=vectorize"]).contains("vectorized a loop"));
    assert!(!remarks(&source(""), &["-Rpass=vectorize"]).contains("vectorized a loop"));
}

#[test]
fn a_loop_that_is_sure_to_end_is_deleted() {
    let is_deleted = |header: &str| {
        remarks(&format!("void f(unsigned n) {{ for ({header}); }}"), &["-Rpass=delete-loops"]).contains("deleted")
    };
    assert!(is_deleted("unsigned i = 0; i < n; i++"));
    assert!(is_deleted("unsigned i = 0; i != (n & ~3); i += 4"));
    assert!(is_deleted("int i = 0; i <= (int)n; i += 2"));
    assert!(!is_deleted("unsigned i = 0; i <= n; i++"));
    assert!(!is_deleted("unsigned i = 0; i < n; i += 2"));
}

#[test]
fn pointer_arithmetic_stays_in_its_array_and_integer_arithmetic_need_not() {
    let reuses = |element: &str| {
        let source = format!("int a[9], b; int f(int i) {{ b = 1; {element} = 2; return b; }}");
        remarks(&source, &["-Rpass=loads"]).contains("redundant load")
    };
    assert!(reuses("a[i]") && reuses("a[i + 1]") && reuses("*(a + 8 - i)"));
    assert!(!reuses("*(int *)((unsigned long)a + i)"));
}
