use crate::{GREETING, project};
use gantry_test_support::{Platform, Run, Scratch};

fn gantry(scratch: &Scratch, line: &str) -> String {
    scratch.gantry().args(line.split(' ')).succeeds()
}

fn output_of(scratch: &Scratch, program: &str) -> String {
    Platform::Windows.program(scratch.path(program)).succeeds()
}

#[test]
fn each_stage_runs_by_itself() {
    let scratch = project();
    gantry(&scratch, "cl /nologo /P greet.c");
    assert!(scratch.read_text("greet.i").contains("int greet(char *to"));
    gantry(&scratch, "cl /c /O2 /W4 /WX /std:c17 greet.i check.c");
    gantry(&scratch, "link /NOLOGO check.obj greet.obj kernel32.lib /OUT:a.exe /SUBSYSTEM:CONSOLE");
    assert_eq!(output_of(&scratch, "a.exe"), GREETING);
}

#[test]
fn macros_and_folders_are_spelled_both_ways() {
    let scratch = Scratch::new();
    scratch.write("my headers/b.h", "B");
    let source = scratch.write("a.c", "A\n#include <b.h>\nC\n");
    scratch.write("options", "/I \"my headers\"\r\n/DA#1 -D B=\\\"c:\\d\\\" /DC /UC");
    let printed = scratch.gantry().args(["cl", "/EP", "@options"]).arg(source).succeeds();
    assert_eq!(printed.split_whitespace().collect::<Vec<_>>(), ["1", "\"c:\\d\"", "C"]);
}

#[test]
fn a_dll_comes_with_its_import_library() {
    let scratch = project();
    scratch.write("greet.def", "EXPORTS\ngreet\n");
    scratch.write("objects/keep", "");
    gantry(&scratch, "cl /LD /O1 greet.c /Foobjects/ /link /DEF:greet.def");
    gantry(&scratch, "cl check.c greet.lib /Fefirst");
    gantry(&scratch, "link /dll /def:greet.def objects/greet.obj /out:second.dll");
    gantry(&scratch, "link check.obj second.lib");
    assert_eq!([output_of(&scratch, "first.exe"), output_of(&scratch, "check.exe")], [GREETING; 2]);
}

#[test]
fn a_static_library_grows_and_has_its_members_replaced() {
    let scratch = project();
    scratch.write("old.c", "int greet;");
    gantry(&scratch, "cl /c old.c /Fogreet.obj");
    gantry(&scratch, "lib /NOLOGO greet.obj");
    gantry(&scratch, "cl /c greet.c check.c");
    gantry(&scratch, "lib -out:greet.lib greet.lib greet.obj check.obj");
    assert_eq!(gantry(&scratch, "ar t greet.lib"), "greet.obj\ncheck.obj\n");
    gantry(&scratch, "link greet.lib /OUT:a.exe");
    assert_eq!(output_of(&scratch, "a.exe"), GREETING);
}

#[test]
fn the_windows_subsystem_starts_at_win_main() {
    let scratch = Scratch::new();
    scratch.write("a.c", "int WinMain(void *instance, void *previous, char *line, int show) { return line[0]; }");
    gantry(&scratch, "cl a.c /link /SUBSYSTEM:WINDOWS");
    assert_eq!(Platform::Windows.program(scratch.path("a.exe")).arg("A").finish().status.code(), Some(65));
}

#[test]
fn an_option_that_cannot_be_honoured_is_an_error() {
    let scratch = project();
    for (line, expected) in [
        ("cl /Zi greet.c", "no PDB"),
        ("cl /clr greet.c", "'/clr': not supported"),
        ("cl /c greet.c check.c /Foone.obj", "several sources"),
        ("link /MACHINE:ARM64 a.obj", "not supported"),
        ("link /OUT: a.obj", "needs a value"),
    ] {
        let said = scratch.gantry().args(line.split(' ')).fails();
        assert!(said.contains(expected), "{line}: {said}");
    }
}
