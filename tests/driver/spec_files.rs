//! `-specs=`, which adds what it adds for GCC.

use gantry_test_support::{Platform, Run, Scratch};

const SPECS: &str = "# Conditions\n*self_spec:\n+ %{!shared:%{!fpic|static:-DA=1}} %{fwrapv:-DB=1;O2|O3:-DB=2 -fPIC;:-DB=3}\n\n\
    *cpp:\r\n+ %{fPIC:-DC=%:getenv(FIRST -%:getenv(SECOND \\\"))} \\\r\n%{std=*:-DD=5%%}\r\n\r\n\
    *cpp_options:\n+ -DE=1\n\n*cc1_options:\n+ -DE=2\n";

#[test]
fn conditions_and_functions_give_what_gcc_gives() {
    let scratch = Scratch::new();
    scratch.write("a.specs", SPECS.replace('\r', ""));
    scratch.write("saved.specs", SPECS);
    scratch.write("a.c", "A B C D E\n");
    for line in
        ["", "-O2", "-O2 -O1", "-fpic -fwrapv", "-fpic -static -O3", "-fwrapv -fno-wrapv -std=c11", "-I -shared"]
    {
        let compilers = [(Platform::Linux.gantry(), "-specs=saved.specs"), (Platform::Linux.gcc(), "-specs=a.specs")];
        let [ours, theirs] = compilers.map(|(mut compiler, specs)| {
            compiler.current_dir(scratch.path("")).envs([("FIRST", "a b"), ("SECOND", "\"c")]);
            compiler.args(line.split_whitespace()).args([specs, "-E", "-P", "a.c"]).succeeds()
        });
        assert_eq!(ours.trim(), theirs.trim(), "{line}");
    }
}

#[test]
fn the_compiler_and_the_linker_get_their_additions() {
    let scratch = Scratch::new();
    scratch.write("compile.specs", "*cc1_options:\n+ -DSTART=7 %{!iplugindir*:%:find-plugindir()} -fplugin=annobin\n");
    scratch.write("link.specs", "*link:\n+ %{!shared:--wrap=other}\n");
    scratch.write("a.c", "int other(void); int main(void) { return other() - START; }");
    scratch.write("b.c", "int __wrap_other(void) { return 7; }");
    scratch.gantry().args(["-specs", "compile.specs", "--specs=link.specs", "a.c", "b.c", "-o", "a"]).succeeds();
    Platform::Linux.program(scratch.path("a")).succeeds();
}

#[test]
fn the_rest_of_the_language_is_refused() {
    let scratch = Scratch::new();
    scratch.write("a.c", "int a;");
    let nested = format!("*cc1:\n+ {}{}", "%{!r:".repeat(5000), "}".repeat(5000));
    for (text, complaint) in [
        ("%rename link old", "'%rename link old' is not supported"),
        ("*startfile:\n+ a.o", "'*startfile:' is not supported"),
        ("*link:\n-s", "not replace it"),
        ("*link:\n-dynamic-linker /lib/ld-musl-x86_64.so.1", "has no '-isystem'"),
        ("*cc1:\n+ %(other)", "'%(other)' is not supported"),
        ("*cc1:\n+ %{!r:-O2", "has no '}'"),
        ("*cc1:\n+ %{.c:-O2}", "the condition '.c'"),
        ("*cc1:\n+ %:getenv(GANTRY_UNSET x)", "GANTRY_UNSET"),
        ("*self_spec:\n-fopenacc", "-fopenacc"),
        ("*self_spec:\n-specs=a.specs", "cannot name another"),
        (&nested, "nests"),
    ] {
        scratch.write("a.specs", text);
        let said = scratch.gantry().args(["-specs=a.specs", "-c", "a.c"]).fails();
        assert!(said.contains("the spec file 'a.specs'") && said.contains(complaint), "{said}");
    }
}

#[test]
fn the_specs_of_musl_gcc_choose_its_library() {
    let scratch = Scratch::new();
    let source = "#include <stdio.h>\n#include <sys/auxv.h>\n#ifdef __GLIBC__\n#error\n#endif\n\
        int main(void) { puts(getauxval(AT_BASE) ? \"dynamic\" : \"static\"); }\n";
    scratch.write("a.c", source);
    for (options, printed) in [(&[][..], "dynamic\n"), (&["-static", "--target=x86_64-linux-gnu"], "static\n")] {
        let mut wrapper = Platform::Musl.gcc();
        wrapper.current_dir(scratch.path("")).env("REALGCC", scratch.gantry().get_program());
        wrapper.args(options).args(["a.c", "-o", "a"]).succeeds();
        assert_eq!(std::process::Command::new(scratch.path("a")).succeeds(), printed);
    }
}
