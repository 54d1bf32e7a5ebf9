//! Each function keeps the options of its own file.

use super::project;
use crate::support::{Project, assert_has, assert_lacks};
use gantry_test_support::{Platform, Run};

/// Builds `out.exe` from files that each have options of their own, and gives what it prints.
#[track_caller]
fn build(files: &[(&str, &str)]) -> (Project, String) {
    let names: Vec<String> = (0..files.len()).map(|number| format!("{number}.c")).collect();
    let sources: Vec<(&str, &str)> = names.iter().zip(files).map(|(name, (_, text))| (&**name, *text)).collect();
    let project = project(Platform::Linux, &sources);
    names.iter().zip(files).for_each(|(name, (options, _))| _ = project.compile_for_link(&format!("{options} {name}")));
    let printed = project.output_of(&format!("-O3 -ffast-math {} -lm", names.join(" ").replace(".c", ".o")));
    (project, printed)
}

fn code_of(project: &Project, function: &str) -> String {
    project.binutil("objdump", &format!("--disassemble={function} out.exe")).succeeds()
}

#[test]
fn arithmetic_keeps_its_rules() {
    let (_, printed) = build(&[
        (
            "-ffast-math",
            "int wraps(int), is_nan(double); double error(double, double); volatile double big = 1e30, zero;
            volatile int most = 2147483647;
            int main(void) { printf(\"%d %d %g\", wraps(most), is_nan(zero / zero), error(1, big)); }",
        ),
        ("-fwrapv", "int wraps(int x) { return x + 1 < x; }"),
        ("", "int is_nan(double x) { return x != x; } double error(double a, double b) { return a + b - b; }"),
    ]);
    assert_eq!(printed, "1 1 0");
}

#[test]
fn a_library_name_is_not_taken_for_the_library_s() {
    let (_, printed) = build(&[
        (
            "",
            "unsigned long strlen(const char *); int measure(const char *); char *volatile text = \"\";
            int main(void) { printf(\"%d %d\", measure(\"abc\"), (int)strlen(text)); }",
        ),
        ("-fno-builtin", "unsigned long strlen(const char *); int measure(const char *text) { return strlen(text); }"),
        ("", "unsigned long strlen(const char *text) { return 42; }"),
    ]);
    assert_eq!(printed, "42 42");
}

#[test]
fn features_stay_with_their_functions() {
    let sum = |name| format!("void {name}(int *restrict a, int *b) {{ for (int i = 0; i < 64; i++) a[i] += b[i]; }}");
    let main = format!(
        "void wide(int *, int *); volatile int never; int a[64], b[64]; __attribute__((noipa)) {}
        int main(void) {{ if (never) wide(a, b); narrow(a, b); }}",
        sum("narrow")
    );
    let (project, _) = build(&[("-O3", &main), ("-O3 -mavx2", &sum("wide"))]);
    assert_has(&code_of(&project, "wide"), &["%ymm"]);
    assert_lacks(&(code_of(&project, "main") + &code_of(&project, "narrow")), &["%ymm", "vpadd"]);
}

#[test]
fn levels_and_hardening_stay_with_their_functions() {
    let function = |name| format!("__attribute__((noinline)) int {name}(int x) {{ return printf(\"%d\", x) + x; }}");
    let small = |name| format!("int {name}(int x) {{ int copy = x; return copy + 1; }}");
    let main = "int plain(int), framed(int), guarded(int), zeroed(int), unoptimized(int), tracked(int);
        int (*volatile pointer)(int) = tracked;
        int main(int n, char **words) { plain(n), framed(n), guarded(n), pointer(n); return zeroed(n) - unoptimized(n); }";
    let (project, printed) = build(&[
        ("", main),
        ("-Os", &function("plain")),
        ("-O1 -fno-omit-frame-pointer", &function("framed")),
        ("-O3 -fstack-protector-all", &function("guarded")),
        ("-fcf-protection", &function("tracked")),
        ("-fzero-call-used-regs=all-gpr", &small("zeroed")),
        ("-O0 -g", &small("unoptimized")),
    ]);
    assert_eq!(printed, "1111");
    let marks = [
        ("framed", "mov    %rsp,%rbp"),
        ("guarded", "%fs:0x28"),
        ("tracked", "endbr64"),
        ("zeroed", "xor    %r11d,%r11d"),
        ("unoptimized", "mov    %rsp,%rbp"),
    ];
    for (function, mark) in marks {
        assert_has(&code_of(&project, function), &[mark]);
        assert_lacks(&code_of(&project, "plain"), &[mark]);
    }
}

#[test]
fn code_for_debugging_is_neither_inlined_nor_inlined_into() {
    for level in ["-O0", "-Og"] {
        let (project, printed) = build(&[
            ("", "int middle(int); int inner(int x) { return x + 1; } int main(void) { printf(\"%d\", middle(1)); }"),
            (level, "int inner(int); int middle(int x) { return 2 * inner(x); } int unused(void) { return 0; }"),
        ]);
        assert_eq!(printed, "4");
        assert_has(&project.symbols("out.exe"), &[" middle\n", " inner\n", " unused\n"]);
    }
}

#[test]
fn a_reserved_register_is_reserved_only_where_it_was() {
    let (_, printed) = build(&[
        ("", "long run(long); int main(int count, char **words) { printf(\"%ld\", run(count)); }"),
        (
            "",
            "register long state asm(\"r12\"); long busy(long);
            long run(long x) { long old = state; state = x; long y = busy(x) + state; state = old; return y; }",
        ),
        (
            "",
            "volatile long v = 1; long busy(long x) {
            long a = v, b = v, c = v, d = v, e = v, f = v; printf(\"%ld \", x); return a + b + c + d + e + f; }",
        ),
    ]);
    assert_eq!(printed, "1 7");
}

#[test]
fn a_null_check_stays_where_it_was_asked_to() {
    let (project, _) = build(&[
        ("", "int check(int *); int x, *volatile at = &x; int main(void) { return check(at); }"),
        ("-fno-delete-null-pointer-checks", "int check(int *at) { int x = *at; if (!at) printf(\"null\"); return x; }"),
    ]);
    assert_has(&project.symbols("out.exe"), &["printf"]);
}

#[test]
fn each_file_keeps_its_macros() {
    let (project, _) = build(&[
        ("-g3", "#define FIRST 1\nint other(void); int main(void) { return other() - FIRST; }"),
        ("-g3 -O1", "#define SECOND 1\n__attribute__((noipa)) int other(void) { return SECOND; }"),
    ]);
    assert_has(&project.binutil("readelf", "--debug-dump=macro out.exe").succeeds(), &["FIRST 1", "SECOND 1"]);
}

#[test]
fn an_externally_visible_symbol_stays_global() {
    let (project, _) = build(&[
        ("", "int main(void) {}"),
        ("", "__attribute__((externally_visible)) int hook(void) { return 1; } [[gnu::externally_visible]] int n = 1;"),
    ]);
    assert_has(&project.symbols("out.exe"), &["T hook", "D n\n"]);
}
