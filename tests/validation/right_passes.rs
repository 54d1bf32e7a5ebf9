//! Changes that are allowed, for which there must be no alarm.

use crate::{assert_mentions, planted, validate};
use gantry_test_support::{Run, Scratch, repository};

/// The validator must have judged every change, and the named pass must have made one.
#[track_caller]
fn accepted(pass: &str, options: &str, source: &str) {
    let mut options: Vec<String> = options.split_whitespace().map(str::to_owned).collect();
    options.extend(["--validate-passes=4", "-Rpass-missed=validate", "--print-changed"].map(str::to_owned));
    let stderr = validate(source, &options).stderr;
    let notes: Vec<&str> =
        stderr.lines().filter(|line| ["error:", "note:", "remark:"].iter().any(|word| line.contains(word))).collect();
    assert_mentions(&notes.join("\n"), &["no fault in", "could not judge 0 changes"]);
    assert!(stderr.contains(&format!(" after {pass}\n")), "'{pass}' changes nothing in: {source}");
}

#[test]
fn floating_point_licences() {
    let dot = "float f(float *a, float *b, int n) { float s = 0; for (int i = 0; i < n; i++) s += a[i] * b[i] / 3; return s; }";
    accepted("vectorize", "-O3 -ffast-math -march=x86-64-v3", dot);
    accepted("contract", "-ffp-contract=fast -mfma", "double f(double a, double b, double c) { return a * b - c; }");
    accepted("simplify", "", "double f(double x, double y) { return x * -1.0 + -y; }");
}

#[test]
fn inlining_moves_variables_to_other_addresses() {
    let source = "struct big { long a[5]; }; void use(void *); void **saved;
        static unsigned g(struct big b) { int x = 1; *saved = &x; use(&b); use(0); return x + b.a[2]; }
        unsigned f(struct big *p, int n) { unsigned s = 0; while (n-- > 0) s += g(*p); return s; }";
    accepted("inline", "", source);
    let hashed = "void use(long); static void g(void) { int x; use((unsigned long)&x >> 44); } void f(void) { int y; use((long)&y); g(); }";
    assert!(validate(hashed, &["-w"]).status.success());
}

#[test]
fn uninitialized_bits_may_become_anything() {
    let source = "struct s { int a : 3, b : 5; char c; long d; }; void use(struct s);
        void f(int x) { struct s v, w; v.a = x; v.d = 1; w = v; use(w); }";
    accepted("sroa", "", source);
}

#[test]
fn aliasing_facts_may_be_used() {
    accepted("loads", "", "int f(int *p, float *q) { *p = 1; *q = 2; return *p; }");
    accepted("loads", "", "void g(void); int f(int *restrict p, int *q) { *p = 1; *q = 2; g(); return *p; }");
    accepted(
        "loads",
        "",
        "void g(void); __attribute__((malloc)) int *make(void); int f(void) { int *p = make(); *p = 1; g(); return *p; }",
    );
    accepted(
        "vectorize",
        "-O3",
        "void f(short *a, short *b, int n) { for (int i = 0; i < n; i++) a[i] += b[i] >> 1; }",
    );
}

#[test]
fn library_calls_may_be_computed_in_place() {
    let source = "#include <string.h>\n#include <math.h>
        double f(char *s, char *t, double x) { strcpy(t, \"abc\"); return (strcmp(s, \"no\") < 0) + !strlen(s) + !memcmp(s, t, 5) + pow(x, 2); }";
    accepted("library-calls", "", source);
    accepted("loop-idioms", "", "void f(char *p, long n) { for (long i = 0; i < n; i++) p[i] = 9; }");
}

#[test]
fn module_passes_may_use_all_that_they_see() {
    let source = "static int step = 4; __attribute__((noinline)) static int g(int x, int by, int unused) { return x * by + step; }
        int f(int x) { return g(x, 3, x) + g(x + 1, 3, 0); }";
    accepted("constant-arguments", "", source);
    accepted("tail-recursion", "", "int f(int n) { return n <= 0 ? 0 : n + f(n - 1); }");
}

#[test]
fn instrumentation_is_no_fault() {
    let scratch = Scratch::new();
    let sample = std::fs::read_to_string(repository().join("tests/plugins/data/sample.c")).unwrap();
    scratch.write("a.c", sample + "long far(long *p, int i) { return p[4] + p[i]; }");
    let example = |name: &str| format!("-fplugin={}", repository().join("plugins/examples").join(name).display());
    let sanitizers = "-fsanitize=address,undefined".to_owned();
    for option in [example("trace_calls.c"), example("bounds.c"), "-fprofile-generate".to_owned(), sanitizers] {
        let finished = scratch.gantry().args(["-O1", "--validate-passes", "-c", "a.c", &option]).finish();
        assert!(finished.status.success(), "{option}: {}", finished.stderr);
    }
}

#[test]
fn what_cannot_be_judged_is_counted_and_explained() {
    let source =
        "int f(int x) { return x - x; }\nint g(int x) { int i; for (i = 0; i < 1 << 30; i++) x += i - i; return x; }";
    let stderr = validate(source, &["--passes=simplify", "-Rpass-missed=validate"]).stderr;
    let expected = "a.c:2:5: remark: cannot judge what 'simplify' did to 'g', which runs for too long [-Rpass-missed=validate-passes]\n\
                    a.c: note: no fault in 2 changes to 2 functions; could not judge 1 change to 1 function\n";
    assert_eq!(stderr, expected);
}

#[test]
fn a_result_that_comes_from_an_added_function_is_not_judged() {
    let options = ["--passes=spoil", "-Rpass-missed=validate"].map(str::to_owned);
    let options = [&options[..], &planted("outside-division")].concat();
    let stderr = validate("int f(int a, int b) { return a / b; }", &options).stderr;
    assert_mentions(&stderr, &["uses the result of a function that the pass added", "could not judge 1 change"]);
}

#[test]
fn validation_leaves_the_code_as_it_is() {
    let scratch = Scratch::new();
    let sample = repository().join("tests/plugins/data/sample.c");
    let assembly =
        |options: &[&str]| scratch.gantry().args(["-O2", "-S", "-o", "-"]).arg(&sample).args(options).succeeds();
    assert_eq!(assembly(&["--validate-passes"]), assembly(&[]));
}
