//! Input that would take unbounded time, memory or stack gets an error.

use crate::{check_error, expansion, project};
use gantry_test_support::Run;

fn doubling(first: &str, step: impl Fn(usize) -> String) -> String {
    (1..=40).fold(format!("#define M0{first}\n"), |source, level| {
        source + &format!("#define M{level}{}\n", step(level - 1))
    })
}

#[test]
fn a_file_that_includes_itself() {
    check_error("#include \"main.c\"\n#include \"main.c\"\n", "#include is nested more than 200 deep");
}

#[test]
fn a_device_that_never_ends() {
    check_error("#include \"/dev/zero\"\n", "exceeds the limit of 134217728 bytes");
    check_error("#embed \"/dev/zero\"\n", "exceeds the limit of 134217728 bytes");
}

#[test]
fn macros_that_double() {
    check_error(doubling("", |last| format!(" M{last} M{last}")) + "M40", "macro expansion exceeds the limit");
    check_error(
        doubling("(x) x x", |last| format!("(x) M{last}(x x)")) + "M40(1)",
        "macro expansion exceeds the limit",
    );
    check_error(doubling("(x) x", |last| format!("(x) M{last}(x##x)")) + "M40(1)", "macro expansion exceeds the limit");
}

#[test]
fn long_text_counts_towards_the_limit() {
    let source = doubling(&format!(" \"{}\"", "a".repeat(100_000)), |last| format!(" M{last} M{last}"));
    let errors = project(source + "char *text = M40;").gantry().args(["-fsyntax-only", "main.c"]).fails();
    assert!(errors.contains("macro expansion exceeds the limit"), "{errors}");
}

#[test]
fn deep_nesting() {
    let nested = |open: &str, depth| format!("{}1{}", open.repeat(depth), ")".repeat(depth));
    check_error(format!("#if {}\n#endif\n", nested("(", 500_000)), "nested more than 1024 deep");
    check_error(format!("#define F(x) x\n{}", nested("F(", 2000)), "nested more than 1024 deep");
    check_error(format!("#if {}\n#endif\n", nested("__has_builtin(", 2000)), "nested more than 1024 deep");
    assert_eq!(expansion(&project(format!("#define F(x) x\n{}", nested("F(", 1000))), &[]), "1");
}

#[test]
fn long_input_within_the_limits() {
    let conditionals = format!("{}deep\n{}", "#if 1\n".repeat(100_000), "#endif\n".repeat(100_000));
    let sum = format!("#if {}1 == 100001\nsum\n#endif\n", "1 +\\\n".repeat(100_000));
    let chain: String = (0..100_000).map(|index| format!("#define M{index} M{}\n", index + 1)).collect();
    assert_eq!(expansion(&project(format!("{conditionals}{sum}{chain}M0")), &[]), "deep sum M100000");
}

/// Seeded soup of the preprocessor's own words ends in success or an ordinary error.
#[test]
fn malformed_input_never_crashes() {
    let words = "\n#define |\n#if |\n#else|\n#elif |\n#endif|\n#undef |\n#line |\n# |\n#pragma |\n#embed \"main.c\" |\n|\\\n|\\|A|B|F|F(|\
                 F(a,...) |a|(|)|,|#|##|__VA_OPT__(|__VA_ARGS__|defined|_Pragma(|__has_include(|__has_embed(|__has_builtin(|\"|'|\
                 \"s\"|R\"(|/*|*/|//|1|<|>|?|:|.|%:|\u{e9}|\\u00e9|\0| |limit(|prefix(|GCC poison |once|__LINE__|push_macro(\"F\")";
    let words: Vec<&str> = words.split('|').collect();
    let mut random = fastrand::Rng::with_seed(3);
    for round in 0..300 {
        let source: String = (0..200).map(|_| words[random.usize(..words.len())]).collect();
        let mode: &[&str] =
            [&["-E"][..], &["-E", "-C", "-dD"], &["-E", "-xassembler-with-cpp"], &["-fsyntax-only"]][round % 4];
        let finished = project(&source).gantry().args(mode).arg("main.c").finish();
        let is_clean = matches!(finished.status.code(), Some(0 | 1)) && !finished.stderr.contains("internal");
        assert!(is_clean, "{mode:?} {source:?}\n{}", finished.stderr);
    }
}
