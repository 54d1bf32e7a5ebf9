//! What a linker and a loader see of the code: relocation models, sections and the canary.

use gantry_test_support::{Platform, Run, Scratch, repository};

#[test]
fn symbols_are_reached_under_each_relocation_model() {
    let programs = repository().join("tests/programs");
    let scratch = Scratch::new();
    let compile = |flags: &[&str], source: &str| {
        let mut gantry = scratch.inside(Platform::Linux.gantry());
        gantry.args(["-O2", "-c", "-I"]).arg(&programs).args(flags).arg(programs.join(source)).succeeds();
    };
    let link = |flags: &[&str]| scratch.inside(Platform::Linux.gcc()).args(flags).succeeds();
    for model in ["-ftls-model=global-dynamic", "-ftls-model=initial-exec"] {
        compile(&["-fPIC", model], "codegen/support/definitions.c");
        link(&["-shared", "definitions.o", "-o", "definitions.so"]);
        for (relocation, kind) in [("-fno-pic", "-no-pie"), ("-fPIE", "-pie"), ("-fPIC", "-pie")] {
            compile(&[relocation], "codegen/symbols.c");
            for definitions in ["./definitions.so", "definitions.o"] {
                link(&[kind, "symbols.o", definitions, "-Wl,-z,text", "-o", "program"]);
                scratch.inside(Platform::Linux.program(scratch.path("program"))).succeeds();
            }
        }
    }
}

#[test]
fn a_program_interposes_on_a_library() {
    let scratch = Scratch::new();
    scratch.write("library.c", "int value = 1; int get(void) { return 2; } int sum(void) { return value + get(); }");
    scratch.write(
        "main.c",
        "int value = 10, sum(void); int get(void) { return 20; } int main(void) { return sum() != 30; }",
    );
    scratch
        .inside(Platform::Linux.gantry())
        .args(["-O2", "-fPIC", "-shared", "library.c", "-o", "library.so"])
        .succeeds();
    scratch.inside(Platform::Linux.gcc()).args(["main.c", "./library.so", "-o", "program"]).succeeds();
    scratch.inside(Platform::Linux.program(scratch.path("program"))).succeeds();
}

#[test]
fn a_function_in_its_own_section_is_collected_with_its_jump_table() {
    let cases: String = (0..9).map(|case| format!("case {case}: missing({case}, x * {case});")).collect();
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        format!("void missing(int, int); void unused(int x) {{ switch (x) {{ {cases} }} }} int main(void) {{}}"),
    );
    scratch.inside(Platform::Linux.gantry()).args(["-O2", "-ffunction-sections", "-c", "a.c"]).succeeds();
    scratch.inside(Platform::Linux.gcc()).args(["a.o", "-Wl,--gc-sections"]).succeeds();
}

#[test]
fn the_canary_catches_an_overflow() {
    let source = "#include <stdio.h>\n#include <stdlib.h>
        void __stack_chk_fail(void) { puts(\"caught\"); exit(0); }
        __attribute__((noipa)) void fill(char *bytes, int count) { while (count--) bytes[count] = 'x'; }
        __attribute__((noipa)) void victim(int count) { char bytes[16]; fill(bytes, count); }
        int main(void) { victim(16); puts(\"fits\"); victim(24); }
        #ifdef _WIN32\nvoid *__stack_chk_guard = &__stack_chk_guard;\n#endif\n";
    let scratch = Scratch::new();
    scratch.write("a.c", source);
    for (platform, level) in Platform::ALL.into_iter().flat_map(|platform| [(platform, "-O0"), (platform, "-O2")]) {
        scratch.inside(platform.gantry()).args([level, "-fstack-protector", "a.c", "-o", "a.exe"]).succeeds();
        assert_eq!(platform.program(scratch.path("a.exe")).succeeds(), "fits\ncaught\n", "{platform:?} {level}");
    }
}
