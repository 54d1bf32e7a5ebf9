//! How diagnostics look, and what controls them.

use crate::{check_error, project};
use gantry_test_support::Run;

#[test]
fn an_error_shows_its_line_includes_and_macros() {
    let scratch = project("\n#include \"h.h\"\n");
    scratch.write("h.h", "#define INNER 1 / 0\n#define OUTER INNER\n#if OUTER\n#endif\n");
    let expected = "\
In file included from main.c:2:
h.h:3:5: error: division by zero in #if
  3 | #if OUTER
    |     ^^^^^
h.h:2:15: note: in expansion of macro 'OUTER'
  2 | #define OUTER INNER
    |               ^^^^^
h.h:1:17: note: in expansion of macro 'INNER'
  1 | #define INNER 1 / 0
    |                 ^
";
    assert_eq!(scratch.gantry().args(["-E", "main.c"]).fails(), expected);
    assert!(scratch.gantry().args(["-E", "-fdiagnostics-color=always", "main.c"]).fails().contains("\x1b["));
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    let errors = project("#error \x1b[2J\n").gantry().args(["-E", "main.c"]).fails();
    assert!(errors.contains("#error") && !errors.contains('\x1b'), "{errors}");
}

#[test]
fn options_choose_a_warnings_severity() {
    let cases = [
        ("", None),
        ("-Wundef", Some("warning")),
        ("-Wundef -Wno-undef", None),
        ("-Wundef -w", None),
        ("-Wundef -Werror", Some("error")),
        ("-Werror=undef", Some("error")),
        ("-Wundef -Werror -Wno-error=undef", Some("warning")),
    ];
    for (options, expected) in cases {
        let finished =
            project("#if UNSET\n#endif\n").gantry().args(["-E", "main.c"]).args(options.split_whitespace()).finish();
        assert_eq!(finished.stderr.split(": ").nth(1), expected, "{options}");
        assert_eq!(finished.status.success(), expected != Some("error"), "{options}");
    }
}

#[test]
fn pedantic_refuses_commas_that_are_evaluated_and_lines_out_of_range() {
    let cases = [
        ("#if (1, 2)\n#endif", false),
        ("#if 0 && (1, 2)\n#endif", true),
        ("#line 0", false),
        ("#line 2147483648", false),
    ];
    for (source, is_valid) in cases {
        let finished = project(source).gantry().args(["-E", "-pedantic-errors", "main.c"]).finish();
        assert_eq!(finished.status.success(), is_valid, "{source}");
    }
}

#[test]
fn variadic_macros_have_a_warning_of_their_own() {
    let scratch = project("#define F(rest...) rest\n");
    scratch.gantry().args(["-E", "-pedantic", "-Werror", "main.c"]).fails();
    scratch.gantry().args(["-E", "-pedantic", "-Werror", "-Wno-variadic-macros", "main.c"]).succeeds();
}

#[test]
fn system_headers_are_quiet() {
    let scratch = project("#include <s.h>\n#include \"marked.h\"\n#if FROM_SYSTEM\n#endif\n");
    scratch.write("system/s.h", "#if UNSET\n#endif\n#define FROM_SYSTEM UNSET\n");
    scratch.write("marked.h", "#pragma GCC system_header\n#if UNSET\n#endif\n");
    let run = |option| scratch.gantry().args(["-E", "-Wundef", "-isystem", "system", option, "main.c"]).finish().stderr;
    assert_eq!(run("-Wall"), "");
    assert_eq!(run("-Wsystem-headers").matches("warning:").count(), 3);
}

#[test]
fn a_warning_directive_speaks_even_in_a_system_header() {
    let scratch = project("#include <s.h>\n");
    scratch.write("system/s.h", "#warning obsolete\n");
    assert!(scratch.gantry().args(["-E", "-isystem", "system", "main.c"]).finish().stderr.contains("obsolete"));
}

#[test]
fn pedantic_names_each_extension() {
    let scratch = project("#define A(x, ...)\n#define B(x...)\nA(1)\n#embed \"main.c\" limit(1)\n#ident \"x\"\n");
    for (standard, expected) in
        [("-std=c89", &["1", "2", "3", "4", "5"][..]), ("-std=c17", &["2", "3", "4", "5"]), ("-std=c23", &["2", "5"])]
    {
        let errors = scratch.gantry().args(["-E", standard, "-pedantic-errors", "main.c"]).fails();
        let lines: Vec<&str> =
            errors.lines().filter_map(|line| line.strip_prefix("main.c:")?.split(':').next()).collect();
        assert_eq!(lines, expected, "{errors}");
    }
    assert_eq!(scratch.gantry().args(["-E", "main.c"]).finish().stderr, "");
}

#[test]
fn errors_stop_at_the_limit() {
    let errors = project("#error again\n".repeat(10)).gantry().args(["-E", "-fmax-errors=3", "main.c"]).fails();
    assert_eq!(errors.matches("error: #error again").count(), 3);
}

/// cgo provokes several for each C name that a Go file uses, and needs them all.
#[test]
fn thousands_of_errors_are_all_reported() {
    let source: String = (0..5000).map(|number| format!("void f{number}(void) {{ missing{number}; }}\n")).collect();
    let errors = project(source).gantry().args(["-fsyntax-only", "main.c"]).fails();
    assert_eq!(errors.matches("undeclared").count(), 5000);
}

#[test]
fn unfinished_input_is_an_error() {
    check_error("/* open", "main.c:1:1: error: unterminated comment");
    check_error("#if 'a\\", "main.c:1:5: error: expected a value");
    check_error("#if 1\n", "main.c:1:2: error: unterminated #if");
    check_error("#ifdef A\n", "main.c:1:2: error: unterminated #ifdef");
    check_error("#define F(x)\nF(1", "main.c:2:1: error: unterminated argument list");
    check_error("#include <absent.h>\n", "main.c:1:10: fatal error: absent.h: No such file or directory");
}
