//! The standard's constraints, clause by clause: `-pedantic-errors` refuses each violation and takes its valid neighbours.

use gantry_test_support::{Platform, Run};

const DECLARATIONS: &str = "extern int i, *p; extern const int c; extern double d; extern void *v; int f(int);
extern struct s { int m; unsigned bits : 1; } s; extern struct open *o;
";

#[test]
fn violations_are_diagnosed_and_valid_programs_are_not() {
    let (mut standard, mut wrong) = ("", Vec::new());
    for line in include_str!("data/constraints.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let Some((verdict, code)) = line.split_once(' ') else {
            standard = line.trim_matches(['[', ']']);
            continue;
        };
        let head = if code.starts_with('{') { "void test(void) " } else { "" };
        let source = format!("{DECLARATIONS}{head}{}\n", code.replace(" ¶ ", "\n"));
        let flags = [&format!("-std={standard}"), "-pedantic-errors", "-fsyntax-only", "-xc", "-"];
        let finished = Platform::Linux.gantry().args(flags).finish_with_input(source.as_bytes());
        if finished.status.code() != Some((verdict == "-").into()) {
            wrong.push(format!("{standard}: {line}\n{}", finished.stderr));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
