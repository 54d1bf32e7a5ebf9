//! Options, attributes and pragmas whose effect shows only in the code.

use gantry_test_support::{Platform, Run, Scratch, gantry, tool};

#[track_caller]
fn assembly(options: &str, source: &str) -> String {
    let finished = gantry().args(["-S", "-o-", "-"]).args(options.split(' ')).finish_with_input(source.as_bytes());
    assert!(finished.status.success(), "{}", finished.stderr);
    finished.stdout
}

/// The option, the attribute and the pragma each decide whether `sign` is in the code of `function`.
#[track_caller]
fn check_everywhere(option: &str, function: &str, sign: &str, is_there: bool) {
    let has_sign = |options: &str, before: &str| assembly(options, &format!("{before} {function}")).contains(sign);
    let pragma = format!("#pragma GCC push_options\n#pragma GCC optimize(\"{option}\")\n");
    assert_eq!(has_sign("-O2", ""), !is_there, "without {option}");
    assert_eq!(has_sign(&format!("-O2 -f{option}"), ""), is_there, "-f{option}");
    assert_eq!(has_sign("-O2", &format!("__attribute__((optimize(\"{option}\")))")), is_there, "attribute {option}");
    assert_eq!(has_sign("-O2", &pragma), is_there, "pragma {option}");
    assert_eq!(has_sign("-O2", &format!("{pragma}#pragma GCC pop_options\n")), !is_there, "after pragma {option}");
}

#[test]
fn an_option_means_the_same_for_one_function() {
    let clears = "void f(char *p, long n) { while (n-- > 0) *p++ = 0; }";
    check_everywhere("no-tree-loop-distribute-patterns", clears, "memset", false);
    check_everywhere("stack-protector-all", "int f(void) { return 1; }", "__stack_chk_fail", true);
    check_everywhere("no-omit-frame-pointer", "int f(int (*g)(void)) { return g() + 1; }", "%rsp, %rbp", true);
    check_everywhere("no-optimize-sibling-calls", "void f(void (*g)(void)) { g(); }", "call", true);
    check_everywhere("align-functions=128", "void f(void) {}", ".p2align\t7", true);
    check_everywhere("trapv", "int f(int a, int b) { return a + b; }", "ud2", true);
}

#[test]
fn the_later_of_trapping_and_wrapping_holds() {
    let adds = "int f(int a, int b) { return a + b; }";
    assert!(assembly("-fwrapv -ftrapv", adds).contains("ud2"));
    assert!(!assembly("-ftrapv -fwrapv", adds).contains("ud2"));
    let beside_wrapping = format!("__attribute__((optimize(\"wrapv\"))) void g(void) {{}} {adds}");
    assert!(assembly("-ftrapv", &beside_wrapping).contains("ud2"));
}

#[test]
fn the_stack_protector_guards_what_it_is_told_to() {
    let small = "void use(char *); void f(void) { char buffer[4]; use(buffer); }";
    assert!(!assembly("-fstack-protector", small).contains("__stack_chk_fail"));
    assert!(assembly("-fstack-protector --param ssp-buffer-size=4", small).contains("__stack_chk_fail"));
    for exemption in ["no_stack_protector", "optimize(\"no-stack-protector\")"] {
        let source = format!(
            "void use(char *);
             static inline __attribute__((always_inline)) void g(void) {{ char buffer[40]; use(buffer); }}
             __attribute__(({exemption})) void f(void) {{ g(); }}"
        );
        assert!(!assembly("-O2 -fstack-protector-all", &source).contains("__stack_chk_fail"), "{exemption}");
    }
}

#[test]
fn a_target_attribute_takes_features_away() {
    for target in ["no-avx", "arch=x86-64"] {
        let source = format!("__attribute__((target(\"{target}\"))) double f(double a) {{ return a * a; }}");
        let code = assembly("-O2 -march=haswell", &source);
        assert!(code.contains("\tmulsd"), "{code}");
    }
}

#[test]
fn a_function_without_sse_cannot_compute_with_it() {
    let scratch = Scratch::new();
    scratch.write("a.c", "__attribute__((target(\"no-sse\"))) void f(double *p) {\n *p *= *p; }");
    let said = scratch.gantry().args(["-c", "a.c"]).fails();
    assert!(said.contains("a.c:2:") && said.contains("needs SSE2"), "{said}");
}

#[test]
fn definitions_are_kept_when_that_is_asked_for() {
    let source = "static const char version[] = \"1\"; static inline void helper(void) {}";
    assert!(assembly("-O0", source).contains("version:"));
    assert!(!assembly("-O2", source).contains("version:"));
    assert!(assembly("-O2 -fno-toplevel-reorder", source).contains("version:"));
    assert!(assembly("-O2 -fkeep-inline-functions", source).contains("helper:"));
}

#[test]
fn written_zeros_can_stay_out_of_bss() {
    assert!(assembly("-O2", "int a = 0;").contains(".bss"));
    assert!(!assembly("-fno-zero-initialized-in-bss", "int a = 0;").contains(".bss"));
    assert!(assembly("-fno-zero-initialized-in-bss", "int a;").contains(".bss"));
}

#[test]
fn calls_can_go_round_the_linkers_stubs() {
    let scratch = Scratch::new();
    scratch.write("a.c", "int puts(const char *) MARK; void say(void) { puts(\"a\"); } int main(void) { say(); }");
    for platform in [Platform::Linux].into_iter().chain(Platform::PORTS) {
        for options in [["-fno-plt", "-DMARK="], ["-O2", "-DMARK=__attribute__((noplt))"]] {
            let compiler = || {
                let mut command = scratch.gantry();
                command.args(["--target", platform.triple()]).args(options);
                command
            };
            compiler().args(["-c", "a.c"]).succeeds();
            let relocations = scratch.inside(tool("readelf", "binutils")).args(["-rW", "a.o"]).succeeds();
            let mut of_puts = relocations.lines().filter(|line| line.contains("puts")).peekable();
            assert!(of_puts.peek().is_some() && of_puts.all(|line| line.contains("GOT")), "{relocations}");
            compiler().args(["a.o", "-o", "a"]).succeeds();
            assert_eq!(platform.program(scratch.path("a")).succeeds(), "a\n");
        }
    }
}

#[test]
fn the_assemblers_warnings_can_be_errors() {
    let scratch = Scratch::new();
    scratch.write("a.s", ".warning \"look\"\n");
    assert!(scratch.gantry().args(["-c", "a.s", "-Wa,--fatal-warnings"]).fails().contains("look"));
    assert_eq!(scratch.gantry().args(["-c", "a.s", "-Wa,--no-warn"]).finish().stderr, "");
}

#[test]
fn microsofts_pragmas_are_obeyed_or_refused() {
    let target = "--target=x86_64-pc-windows-msvc";
    let packed =
        "#define N 1\n#pragma pack(push, N)\nstruct s { char c; int i; }; _Static_assert(sizeof(struct s) == 5, \"\");";
    assembly(target, packed);
    let length =
        "unsigned long long strlen(const char *);\n#pragma function(strlen)\nint f(void) { return strlen(\"a\"); }";
    assert!(assembly(&format!("{target} -O2"), length).contains("strlen"));
    for pragma in ["comment(linker, \"/base:0x10000000\")", "section(\".s\", read, nocache)"] {
        let refused =
            gantry().args([target, "-fsyntax-only", "-"]).finish_with_input(format!("#pragma {pragma}\n").as_bytes());
        assert!(!refused.status.success() && refused.stderr.contains("not supported"), "{pragma}");
    }
}

#[test]
fn merged_modules_keep_only_the_promises_of_both() {
    let scratch = Scratch::new();
    scratch.write("a.c", "_Noreturn void report(int); void stop(void) { report(1); }");
    scratch.write("b.c", "void report(int); int go_on(void) { report(0); return 77; }");
    scratch.gantry().args(["-O2", "--passes=none", "--emit=clif", "a.c", "b.c"]).succeeds();
    assert!(scratch.gantry().args(["opt", "-O2", "a.clif", "b.clif"]).succeeds().contains("77"));
}

#[test]
fn a_fortified_call_keeps_only_a_check_that_can_fail() {
    for level in ["-O1", "-O2", "-Os"] {
        let code = |body: &str| {
            let function = format!("void use(char *); void f(char *p, char *q, size_t n) {{ char b[16]; {body} }}");
            assembly(
                &format!("{level} -D_FORTIFY_SOURCE=2"),
                &format!("#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\n{function}"),
            )
        };
        assert!(!code("memcpy(p, q, 8); memset(q, 0, 4);").contains("mem"));
        assert!(
            !code("memmove(p, q, n); strcat(p, q); memcpy(b, q, 16); strcpy(b, \"fits\"); use(b);").contains("_chk")
        );
        assert!(!code("use(p + read(0, p, n));").contains("_chk"));
        assert!(code("use(b + read(0, b, n));").contains("__read_chk"));
        assert!(code("memcpy(b, q, n); use(b);").contains("__memcpy_chk"));
        assert!(code("memset(b + 1, 0, 16); use(b);").contains("__memset_chk"));
        assert!(code("strcpy(b, q); use(b);").contains("__strcpy_chk"));
        assert!(code("p = malloc(8); strncpy(p, q, 9); use(p);").contains("__strncpy_chk"));
    }
}
