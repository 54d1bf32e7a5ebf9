//! Which instructions vectors become, and what cannot be compiled.

use gantry_test_support::{Platform, Run, Scratch};

const TYPES: &str = "
typedef int Ints __attribute__((vector_size(32)));
typedef unsigned char Bytes __attribute__((vector_size(32)));
typedef float Floats __attribute__((vector_size(32)));
typedef unsigned Widest __attribute__((vector_size(64)));
void other(void);
";

/// The mnemonics of a function, in order.
fn mnemonics(processor: &str, function: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("a.c", format!("{TYPES}{function}"));
    let options = ["-O2", &format!("-march={processor}"), "--verify-each", "-S", "a.c", "-o", "-"];
    let text = scratch.inside(Platform::Linux.gantry()).args(options).succeeds();
    let words = text.lines().filter_map(|line| line.strip_prefix('\t')?.split_whitespace().next());
    words.filter(|word| !word.starts_with('.')).collect::<Vec<_>>().join(" ")
}

#[test]
fn avx2_code_has_no_needless_instruction() {
    for (function, expected) in [
        ("Ints f(Ints a, Ints *b, long i) { return b[i + 1] + a; }", "shlq vpaddd ret"),
        ("Ints f(Ints a, Ints b) { return a & ~b; }", "vpandn ret"),
        ("Ints f(Ints a) { return a << 4; }", "vpslld ret"),
        ("Ints f(Ints a, int *b) { return a * *b; }", "vpbroadcastd vpmulld ret"),
        ("Bytes f(Bytes a, unsigned char *b) { return a + *b; }", "vpbroadcastb vpaddb ret"),
        (
            "Ints f(Ints a, Ints b) { return __builtin_shuffle(a, b, (Ints){0, 8, 1, 9, 4, 12, 5, 13}); }",
            "vpunpckldq ret",
        ),
        (
            "Ints f(Ints a, Ints b) { return __builtin_shuffle(a, b, (Ints){0, 9, 2, 3, 12, 13, 6, 7}); }",
            "vpblendd ret",
        ),
        (
            "Ints f(Ints a, Ints b) { return __builtin_shuffle(a, b, (Ints){4, 5, 6, 7, 8, 9, 10, 11}); }",
            "vperm2i128 ret",
        ),
        ("Ints f(Ints a) { return __builtin_shuffle(a, (Ints){2, 3, 4, 5, 6, 7, 0, 1}); }", "vpermq ret"),
        ("Floats f(Ints a) { return __builtin_convertvector(a, Floats); }", "vcvtdq2ps ret"),
        ("void f(Floats *a) { *a += *a; other(); }", "vmovups vaddps vmovups vzeroupper jmp"),
    ] {
        assert_eq!(mnemonics("x86-64-v3", function), expected, "{function}");
    }
}

#[test]
fn avx512_code_keeps_comparisons_in_masks() {
    let choice =
        "Widest f(Widest a, Widest b, Widest c) { Widest less = (Widest)(a < b); return less & b | ~less & c; }";
    assert!(mnemonics("x86-64-v4", choice).starts_with("vpcmpud"));
    assert_eq!(mnemonics("x86-64-v4", "Widest f(Widest a) { return a << 7 | a >> 25; }"), "vprold ret");
}

fn error_in(function: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("a.clif", format!("gantry-clif 1\ntarget x86_64-unknown-linux-gnu\nfeatures sse2\n{function}"));
    let finished = scratch.inside(Platform::Linux.gantry()).args(["-c", "a.clif"]).finish();
    assert!(!finished.status.success() && !finished.stderr.contains("internal"), "{}", finished.stderr);
    finished.stderr
}

#[test]
fn a_wide_parameter_needs_its_register() {
    let error = error_in("function @f(i32x8) system_v {\nblock0(v0: i32x8):\nreturn\n}\n");
    assert!(error.contains("needs a register of 256 bits"), "{error}");
}

#[test]
fn an_operation_on_the_wrong_types_is_refused() {
    let callee = "fn0 = @gantry.low_half(i32x4) -> i32x4";
    let error = error_in(&format!(
        "function @f(i32x4) -> i32x4 system_v {{\n{callee}\nblock0(v0: i32x4):\nv1 = call fn0(v0)\nreturn v1\n}}\n"
    ));
    assert!(error.contains("gantry.low_half does not work on these types"), "{error}");
}
