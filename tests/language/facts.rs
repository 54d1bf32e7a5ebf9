//! What passes are told. A missing fact only makes code slower, so no program that runs would notice.

use gantry_test_support::{Platform, Run, Scratch};

/// The module as the first pass receives it.
fn lowered(source: &str, flags: &[&str]) -> String {
    let scratch = Scratch::new();
    scratch.write("a.c", source);
    let arguments = ["-O2", "--passes=none", "--emit=clif", "a.c", "-o", "-"];
    scratch.inside(Platform::Linux.gantry()).args(arguments).args(flags).succeeds()
}

#[track_caller]
fn only_with(fact: &str, with: (&str, &[&str]), without: (&str, &[&str])) {
    let (with, without) = (lowered(with.0, with.1), lowered(without.0, without.1));
    assert!(with.contains(fact), "no '{fact}' in\n{with}");
    assert!(!without.contains(fact), "'{fact}' in\n{without}");
}

#[test]
fn only_signed_arithmetic_cannot_wrap() {
    let signed = "int f(int a, int *p, long i) { return a + p[i]; }";
    only_with("no_signed_wrap", (signed, &[]), (signed, &["-fwrapv"]));
    only_with(
        "no_signed_wrap",
        ("int f(int a) { return a * 3; }", &[]),
        ("unsigned f(unsigned a) { return a * 3; }", &[]),
    );
}

#[test]
fn accesses_have_types_unless_they_may_pun() {
    let plain = "struct s { int a[2]; float b; }; int f(struct s *p) { return p->a[1]; }";
    only_with("access=", (plain, &[]), (plain, &["-fno-strict-aliasing"]));
    only_with("access=", (plain, &[]), (&plain.replace("struct", "union"), &[]));
    only_with("access=", (plain, &[]), (&plain.replace("p->a[1]", "*(int *)&p->b"), &[]));
}

#[test]
fn expectations_reach_branches() {
    let source = "void g(void); void f(int a, int b) { if (__builtin_expect(!!(a || b), 0)) g(); }";
    assert_eq!(lowered(source, &[]).matches("probability=10").count(), 2);
}

#[test]
fn a_lifetime_is_marked_unless_a_jump_may_skip_its_start() {
    let source = "void g(char *); void f(int x) { if (x) goto out; { char a[100]; g(a); } out:; }";
    let entered = source.replace("g(a); } out:;", "out: g(a); }");
    assert_eq!(lowered(source, &[]).matches("; @gantry.lifetime").count(), 2);
    assert_eq!(lowered(&entered, &[]).matches("; @gantry.lifetime").count(), 0);
}

#[test]
fn scalars_need_no_slots_and_unchanged_ones_no_parameters() {
    let module =
        lowered("int f(int n, int k) { int s = 0; for (int i = 0; i < n; i++) if (i & 1) s += k; return s; }", &[]);
    let parameters = module.lines().filter(|line| line.starts_with("block")).map(|line| line.matches(": i32").count());
    assert!(!module.contains("explicit_slot"), "{module}");
    // The function's two, `s` and `i` at the loop's head, and `s` after the `if`.
    assert_eq!(parameters.sum::<usize>(), 5, "{module}");
}

#[test]
fn dense_cases_get_a_table() {
    let cases: String = (0..8).map(|case| format!("case {case}: return g({case});")).collect();
    let source = format!("int g(int); int f(int x) {{ switch (x) {{ {cases} }} return 0; }}");
    only_with("br_table", (&source, &[]), (&source, &["-fno-jump-tables"]));
}

#[test]
fn library_functions_are_known_unless_builtins_are_off() {
    let source = "void *memcpy(void *, const void *, unsigned long); void f(char *a, char *b) { memcpy(a, b, 9); }";
    only_with("gantry.memcpy", (source, &[]), (source, &["-fno-builtin"]));
}
