//! Assembly that names symbols, which the optimizer cannot read.

use super::project;
use super::symbols::check;
use crate::support::{assert_has, assert_lacks};
use gantry_test_support::{Platform, Run};

#[test]
fn symbols_that_only_assembly_uses_survive() {
    let files = [
        (
            "a.c",
            r#"int from_file(void), from_statement(void), from_static(void), other_static(void);
            int main(void) { printf("%d %d %d %d", from_file(), from_statement(), from_static(), other_static()); }"#,
        ),
        (
            "b.c",
            r#"asm(".text\n.globl from_file\nfrom_file: jmp target");
            __attribute__((used)) static int local = 3;
            int from_static(void) { int x; asm("movl local(%%rip), %0" : "=r"(x)); return x; }"#,
        ),
        (
            "c.c",
            r#"int target(void) { return 1; } int variable = 2; __attribute__((used)) static int local = 4;
            int other_static(void) { int x; asm("movl local(%%rip), %0" : "=r"(x)); return x; }"#,
        ),
        ("d.c", r#"int from_statement(void) { int x; asm("movl variable(%%rip), %0" : "=r"(x)); return x; }"#),
    ];
    check(&Platform::ALL, &files, "", "", "1 2 3 4");
}

#[test]
fn labels_and_macros_stay_in_their_files() {
    let files = [
        (
            "a.c",
            r#"int own(void), twice(void), macro(void); int clash(void) { return 1; }
            int main(void) { printf("%d %d %d %d", clash(), own(), twice() + twice(), macro()); }"#,
        ),
        ("b.c", r#"asm(".text\nclash: movl $2, %eax\nret"); int clash(void); int own(void) { return clash(); }"#),
        ("c.c", r#"int twice(void) { asm volatile("named: nop"); return 3; }"#),
        (
            "d.c",
            r#"asm(".macro five to\nmovl $5, \\to\n.endm");
            int macro(void) { int x; asm("five %0" : "=r"(x)); return x; }"#,
        ),
    ];
    check(&Platform::ALL, &files, "", "", "1 2 6 5");
}

#[test]
fn a_plain_statement_is_inlined_unless_the_syntax_differs() {
    let project = project(
        Platform::Linux,
        &[
            ("a.c", r#"int negate(int); int main(int count, char **words) { printf("%d", negate(count)); }"#),
            ("att.c", r#"int negate(int x) { asm("1: negl %0" : "+r"(x)); return x; }"#),
            ("intel.c", r#"int negate(int x) { asm("imul %0, %0, -1" : "+r"(x)); return x; }"#),
        ],
    );
    project.compile_for_link("a.c att.c").compile_for_link("-masm=intel intel.c");
    assert_eq!(project.output_of("a.o intel.o"), "-1");
    assert_eq!(project.output_of("a.o att.o"), "-1");
    assert_lacks(&project.symbols("out.exe"), &["negate"]);
}

#[test]
fn included_files_are_read_when_the_source_is_compiled() {
    let project = project(
        Platform::Linux,
        &[
            ("a.c", r#"extern char text[]; int main(void) { printf("%s", text); }"#),
            ("b.c", r#"asm(".data\n.globl text\ntext: .incbin \"text\"\n.byte 0\n.text");"#),
        ],
    );
    project.write("text", "first").compile_for_link("-fno-fat-lto-objects a.c b.c").write("text", "later");
    assert_eq!(project.output_of("a.o b.o"), "first");
}

#[test]
fn symbol_versions_survive() {
    let project = project(
        Platform::Linux,
        &[
            (
                "versions.c",
                r#"int base(void); int old(void) { return base(); } int new(void) { return base() + 1; }
            asm(".symver old, api@V1\n.symver new, api@@V2");"#,
            ),
            ("base.c", "int api(void); int base(void) { return 1; } int user(void) { return api(); }"),
            (
                "main.c",
                r#"int api(void), first(void), user(void); asm(".symver first, api@V1");
            int main(void) { printf("%d %d %d", first(), api(), user()); }"#,
            ),
        ],
    );
    project.write("map", "V1 { global: api; user; local: *; }; V2 { global: api; } V1;");
    project.gantry("-O2 -flto -fPIC -shared versions.c base.c -Wl,--version-script=map -o libapi.so").succeeds();
    assert_has(&project.symbols("-D libapi.so"), &["api@V1", "api@@V2"]);
    assert_eq!(project.output_of("-O2 -flto main.c -L. -lapi -Wl,-rpath,$ORIGIN"), "1 2 2");
}
