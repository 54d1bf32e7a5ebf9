//! Each name means with `-flto` what it means without.

use super::{SLIM, project};
use crate::support::{assert_has, assert_lacks};
use gantry_test_support::{Platform, Run};

/// Builds from fat objects and from slim ones. The last file is `plain.c` if one is to have no module.
#[track_caller]
pub(super) fn check(platforms: &[Platform], files: &[(&str, &str)], options: &str, link: &str, expected: &str) {
    for &platform in platforms {
        let project = project(platform, files);
        let names: Vec<&str> = files.iter().map(|(name, _)| *name).collect();
        for kind in ["-fno-lto", "-g", SLIM] {
            project.compile_for_link(&format!("{options} {kind} {}", names.join(" ")));
            if names.contains(&"plain.c") {
                project.gcc(&format!("{options} -O2 -c plain.c")).succeeds();
            }
            let objects = names.join(" ").replace(".c", ".o");
            assert_eq!(project.output_of(&format!("{objects} {link}")), expected, "{} {kind}", platform.name());
        }
    }
}

#[test]
fn other_objects_keep_what_they_use() {
    let files = [
        (
            "a.c",
            "int outside(void), value = 1; int called(int x) { return x + value; }
            int main(void) { int first = outside(); printf(\"%d %d\", first, called(2)); }",
        ),
        ("plain.c", "extern int value; int called(int); int outside(void) { value = 10; return called(5); }"),
    ];
    check(&Platform::ALL, &files, "", "", "15 12");
    check(&Platform::ALL, &files, "-ffunction-sections -fdata-sections", "-Wl,--gc-sections", "15 12");
}

#[test]
fn weak_symbols_give_way_as_usual() {
    let files = [
        ("a.c", "#define WEAK __attribute__((weak))
            WEAK int by_module(void) { return 1; } WEAK int by_object(void) { return 2; } WEAK int first(void) { return 3; }
            WEAK int absent(void); WEAK int number = 4;
            int original(void) __attribute__((alias(\"by_module\")));
            int main(void) { printf(\"%d %d %d %d %d %d\", by_module(), by_object(), first(), !absent, number, original()); }"),
        ("b.c", "int by_module(void) { return 5; } __attribute__((weak)) int first(void) { return 6; } int number = 7;"),
        ("plain.c", "int by_object(void) { return 8; }"),
    ];
    check(&[Platform::Linux], &files, "", "", "5 8 3 1 7 1");
    let files = [
        (
            "a.c",
            "__attribute__((weak)) int replaced(void) { return 1; } int kept(void), absent(void) __attribute__((weak));
            __attribute__((selectany)) int one = 4; int *other(void);
            int main(void) { printf(\"%d %d %d %d\", replaced(), kept(), !absent, other() == &one); }",
        ),
        (
            "b.c",
            "int replaced(void) { return 2; } __attribute__((weak)) int kept(void) { return 3; }
            __attribute__((selectany)) int one = 4; int *other(void) { return &one; }",
        ),
    ];
    check(&[Platform::Windows], &files, "", "", "2 3 1 1");
}

#[test]
fn a_declaration_that_only_dead_code_uses_binds_no_other_file() {
    let files = [
        (
            "a.c",
            "int absent(void) __attribute__((weak)), atoi(const char *), other(void); char *volatile text = \"2\";
            int main(void) { printf(\"%d %d %d\", !absent, atoi(text), other()); }",
        ),
        (
            "b.c",
            "int absent(void), atoi(const char *) __attribute__((visibility(\"hidden\")));
            static int never(void) { return 0; } int other(void) { return never() ? absent() + atoi(0) : 3; }",
        ),
    ];
    check(&[Platform::Linux], &files, "", "", "1 2 3");
}

#[test]
fn common_symbols_take_the_largest_size() {
    let files = [
        ("a.c", "int inner[1], after_inner, outer[1], after_outer, valued; void fill(void), fill_outer(void);
            int main(void) { fill(), fill_outer(); printf(\"%d %d %d %d %d\", *inner, after_inner, *outer, after_outer, valued); }"),
        ("b.c", "volatile int inner[64]; int valued = 3; void fill(void) { for (int i = 0; i < 64; i++) inner[i] = 1; }"),
        ("plain.c", "int outer[64]; void fill_outer(void) { for (int i = 0; i < 64; i++) outer[i] = 2; }"),
    ];
    check(&Platform::ALL, &files, "-fcommon", "", "1 0 2 0 3");
}

#[test]
fn constructors_keep_their_order() {
    let source = |name: &str| {
        format!(
            "__attribute__((constructor)) static void early(void) {{ printf(\"{name}1 \"); }}
            __attribute__((constructor)) void {name}(void) {{ printf(\"{name}2 \"); }}
            __attribute__((constructor(200))) static void urgent(void) {{ printf(\"{name}0 \"); }}"
        )
    };
    let main = source("a") + "void c(void); void (*volatile pointer)(void) = c; int main(void) { return !pointer; }";
    let files = [("a.c", &*main), ("b.c", &source("b")), ("c.c", &source("c"))];
    for platform in Platform::ALL {
        let project = project(platform, &files);
        let expected = project.output_of("-O2 a.c b.c c.c");
        project.compile_for_link("a.c c.c").gantry("-O2 -c b.c").succeeds();
        assert_eq!(project.output_of("a.o b.o c.o"), expected);
        project.gantry("-r a.o b.o c.o -o all.o").succeeds();
        assert_eq!(project.output_of("all.o"), expected);
    }
}

#[test]
fn named_sections_keep_their_entries_in_order() {
    let files = [
        (
            "a.c",
            "#define ENTRY __attribute__((section(\"table\")))
            extern int last, __start_table[], __stop_table[]; int *pointer = &last; ENTRY int first = 1;
            int main(void) { for (int *at = __start_table; at < __stop_table; at++) printf(\"%d\", *at); }",
        ),
        ("b.c", "__attribute__((section(\"table\"))) int third = 2, last = 3;"),
        ("plain.c", "__attribute__((section(\"table\"))) int outside = 4;"),
    ];
    check(&[Platform::Linux], &files, "", "", "1234");
}

#[test]
fn wrapping_reaches_only_the_calls_from_other_files() {
    let files = [
        (
            "a.c",
            "int work(int), inside(void), atoi(const char *); const char *volatile text = \"1\";
            int main(void) { printf(\"%d %d %d\", work(1), inside(), atoi(text)); }",
        ),
        ("b.c", "int work(int x) { return x; } int inside(void) { return work(2); }"),
        (
            "c.c",
            "int __real_work(int), __real_atoi(const char *);
            int __wrap_work(int x) { return 10 + __real_work(x); }
            int __wrap_atoi(const char *text) { return 20 + __real_atoi(text); }",
        ),
    ];
    check(&Platform::ALL, &files, "", "-Wl,--wrap=work,--wrap=atoi", "11 2 21");
}

#[test]
fn options_can_name_symbols() {
    let files = [
        (
            "a.c",
            "int second_name(int), overridden(void); int main(void) { printf(\"%d %d\", second_name(1), overridden()); }",
        ),
        ("b.c", "int target(int x) { return x + 1; } int asked_for(void) { return 0; } int other(void) { return 5; }"),
        ("c.c", "int overridden(void) { return 4; }"),
    ];
    check(&[Platform::Linux], &files, "", "-Wl,--defsym=second_name=target,--defsym=overridden=other", "2 5");
    for platform in Platform::ALL {
        let project = project(platform, &files);
        assert_eq!(project.output_of("-O2 -flto a.c b.c c.c -Wl,--defsym=second_name=target -u asked_for"), "2 4");
        assert_has(&project.symbols("out.exe"), &["T asked_for"]);
        assert_lacks(&project.symbols("out.exe"), &["T other\n"]);
    }
}

#[test]
fn helpers_that_code_generation_calls_are_there() {
    let files = [
        (
            "a.c",
            "struct big { char bytes[4096]; } one, two; extern int copies; volatile __int128 wide = 100;
            void copy(struct big *, struct big *); __attribute__((weak)) void escape(void *at) {}
            int main(void) { escape(&one), escape(&two); int before = copies; copy(&one, &two); escape(&one);
                printf(\"%d %d\", *(volatile int *)&copies > before, (int)(wide / (wide - 93))); }",
        ),
        ("b.c", "struct big { char bytes[4096]; }; void copy(struct big *to, struct big *from) { *to = *from; }"),
        (
            "c.c",
            "int copies; void count(void); void *memcpy(void *to, const void *from, __SIZE_TYPE__ size) {
                for (count(); size--;) ((volatile char *)to)[size] = ((char *)from)[size];
                return to; }",
        ),
        ("d.c", "extern int copies; void count(void) { copies++; }"),
    ];
    check(&Platform::ALL, &files, "", "", "1 14");
}

#[test]
fn a_member_that_only_the_new_code_needs_is_linked() {
    for platform in Platform::ALL {
        let project = project(
            platform,
            &[
                (
                    "a.c",
                    "int bonus(int x) { return x + 7; } volatile __int128 wide = 100;
                int main(void) { printf(\"%d %d\", (int)(wide / (wide - 93)), bonus(1)); }",
                ),
                ("helper.c", "int bonus(int); __int128 __divti3(__int128 a, __int128 b) { return bonus(2); }"),
            ],
        );
        for kind in ["", SLIM] {
            project.compile_for_link(&format!("{SLIM} a.c")).compile_for_link(&format!("{kind} helper.c"));
            project.subcommand("ar rcs libhelper.a helper.o").succeeds();
            assert_eq!(project.output_of("a.o libhelper.a"), "9 8");
        }
    }
}

#[test]
fn a_shared_library_gets_the_helpers_of_its_new_code() {
    let project = project(
        Platform::Linux,
        &[
            ("divide.c", "int divide(int x) { volatile __int128 wide = x; return 100 / wide; }"),
            ("main.c", "int divide(int); int main(void) { printf(\"%d\", divide(7)); }"),
        ],
    );
    project.gantry("-O2 -flto -fPIC -shared divide.c -o libdivide.so").succeeds();
    assert_lacks(&project.symbols("-D libdivide.so"), &["__divti3"]);
    assert_eq!(project.output_of("main.c -L. -ldivide -Wl,-rpath,$ORIGIN"), "14");
}

#[test]
fn files_may_disagree_on_types() {
    let files = [
        ("a.c", "struct seen { int length; }; struct outer { struct seen *seen; };
            void grow(struct seen *); int narrow(char); extern char code[]; void *address(void); void poke(float *);
            __attribute__((noipa)) int test(struct seen *seen, int *word) {
                seen->length = 1; grow(seen); int length = seen->length;
                *word = 1; poke((float *)word); return length + *word; }
            int main(void) { struct seen seen; int word; printf(\"%d %d %d\", test(&seen, &word), narrow(3), code == address()); }"),
        ("b.c", "struct real { int length; }; void grow(struct real *real) { real->length++; }
            int narrow(long x) { return (char)x; } void poke(float *at) { *at = 0; }"),
    ];
    let third = ("c.c", "void code(void) {} void *address(void) { return code; }");
    check(&Platform::ALL, &[files[0], files[1], third], "", "", "2 3 1");
    let without_data = files[0].1.replace("extern char code[];", "void code(void);");
    check(&[Platform::Linux], &[("a.c", &without_data), files[1], third], "-w", "", "2 3 1");
}

#[test]
fn a_caller_may_use_both_views_of_an_object() {
    let types = "struct general { short family; }; struct special { short family, port; };";
    let caller = format!(
        "{types} void fill(struct special *);
        __attribute__((noipa)) int test(struct general *general, struct special *special) {{
            special->family = 1; general->family = 0; fill(special); return general->family; }}
        int main(void) {{ struct special address; printf(\"%d\", test((void *)&address, &address)); }}"
    );
    let callee = format!("{types} void fill(struct special *special) {{ special->family = 2; }}");
    check(&[Platform::Linux], &[("a.c", &caller), ("b.c", &callee)], "", "", "2");
}

#[test]
fn threads_labels_and_indirect_functions_cross_files() {
    let files = [
        ("a.c", "extern _Thread_local int shared; int next(void), run(void *), chosen(void); const char *text(void);
            const char *other_text(void);
            int main(void) { shared = next() + next(); printf(\"%d %d %d %d\", shared, run(0), chosen(), text() == other_text()); }"),
        ("b.c", "_Thread_local int shared; static _Thread_local int own; int next(void) { return ++own; }
            void keep(void *); extern void *kept;
            int run(void *at) { keep(&&second); goto *kept; first: keep(&&first); return 1; second: return 2; }
            static int seven(void) { return 7; }
            #ifdef _WIN32
            int chosen(void) __attribute__((alias(\"seven\")));
            #else
            static void *choose(void) { return seven; } int chosen(void) __attribute__((ifunc(\"choose\")));
            #endif
            const char *text(void) { return \"text\"; }"),
        ("c.c", "void *volatile kept; __attribute__((noinline)) void keep(void *at) { kept = at; }
            const char *text(void); __attribute__((noipa)) const char *other_text(void) { return text(); }"),
    ];
    check(&Platform::ALL, &files, "", "", "3 2 7 1");
    check(&[Platform::Linux], &files, "-fPIC", "", "3 2 7 1");
}

const LIBRARY: [(&str, &str); 2] = [
    ("api.c", "int hook(void), inner(void); int api(void) { return hook() + inner(); }"),
    ("inner.c", "int hook(void) { return 1; } int inner(void) { return 10; }"),
];

#[test]
fn a_shared_library_exports_what_it_would_and_can_be_interposed() {
    let main = ("main.c", "int api(void); int hook(void) { return 2; } int main(void) { printf(\"%d\", api()); }");
    let project = project(Platform::Linux, &[LIBRARY[0], LIBRARY[1], main]);
    project.write("versions", "V1 { global: api; hook; local: *; };");
    project.compile_for_link("main.c").compile_for_link("-fPIC api.c inner.c");
    let exports = |option: &str, expected| {
        project.gantry(&format!("-shared api.o inner.o {option} -o libapi.so")).succeeds();
        assert_eq!(project.output_of("main.o -L. -lapi -Wl,-rpath,$ORIGIN"), expected, "{option}");
        project.symbols("-D libapi.so")
    };
    assert_has(&exports("", "12"), &["T api", "T hook", "T inner"]);
    assert_has(&exports("-Wl,-Bsymbolic", "11"), &["T api", "T hook", "T inner"]);
    assert_has(&exports("-Wl,--version-script=versions", "12"), &["T api@@V1", "T hook@@V1"]);
    assert_lacks(&project.symbols("libapi.so"), &[" inner\n"]);
    project.compile_for_link("-fPIC -fno-semantic-interposition inner.c");
    exports("", "12");
}

#[test]
fn a_program_exports_what_it_is_asked_to() {
    let project = project(Platform::Linux, &[(
        "main.c",
        "void *dlsym(void *, const char *); int found(int x) { return x; } int lost(void) { return 0; }
        int main(void) { int (*call)(int) = dlsym(0, \"found\"); printf(\"%d %d %d\", found(1), call(2), !dlsym(0, \"lost\")); }",
    )]);
    assert_eq!(project.output_of("-O2 -flto main.c -rdynamic -ldl"), "1 2 0");
    assert_eq!(project.output_of("-O2 -flto main.c -Wl,--export-dynamic-symbol=found -ldl"), "1 2 1");
}

#[test]
fn a_dll_exports_what_it_would() {
    let main = ("main.c", "__declspec(dllimport) int api(void); int main(void) { printf(\"%d\", api()); }");
    let project = project(Platform::Windows, &[LIBRARY[0], LIBRARY[1], main]);
    project
        .write("api.def", "EXPORTS\napi\n")
        .write("marked.c", "__declspec(dllexport) int api(void);\n#include \"api.c\"");
    for (inputs, exports_all) in [("api.c", true), ("api.c api.def", false), ("marked.c", false)] {
        project.gantry(&format!("-O2 -flto -shared {inputs} inner.c -Wl,--output-def,out.def -o api.dll")).succeeds();
        assert_eq!(project.output_of("-O2 -flto main.c api.dll"), "11");
        assert_eq!(project.folder.read_text("out.def").lines().count(), if exports_all { 4 } else { 2 });
        assert_eq!(project.symbols("api.dll").contains(" inner\n"), exports_all);
    }
}

#[test]
fn faults_name_the_files() {
    for platform in Platform::ALL {
        let project = project(
            platform,
            &[
                ("a.c", "int missing(void); int twice(void) { return 1; } int main(void) { return missing(); }"),
                ("b.c", "int twice(void) { return 2; }"),
            ],
        );
        assert_has(&project.gantry("-O2 -flto a.c").fails(), &["undefined reference to 'missing'", "a.c"]);
        assert_has(&project.gantry("-O2 -flto a.c b.c").fails(), &["'twice'", "a.c", "b.c"]);
    }
}
