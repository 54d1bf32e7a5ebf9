//! `dlltool`.

use crate::support::{Project, assert_has, assert_lacks};
use gantry_test_support::{Platform, Run};

const DLL: &str = "int variable = 5; int numbered(void) { return 6; } int inner(void) { return 7; }\n\
    double mixed(int a, double b, int c, float d, int e) { return a + b * 10 + c * 100 + d * 1000 + e * 10000; }";
const DEFINITIONS: &str =
    "LIBRARY late\r\nEXPORTS\r\nmixed\r\nnumbered @9 NONAME\r\nvariable DATA\r\ninner PRIVATE\r\n";
/// Prints whether the DLL is loaded, and what its functions return.
const USER: &str = "int printf(const char *, ...); void *GetModuleHandleA(const char *);\n\
    double mixed(int, double, int, float, int); __declspec(dllimport) int numbered(void);\n\
    int main(void) { printf(\"%d \", !!GetModuleHandleA(\"late.dll\"));\n\
    for (int i = 0; i < 2; i++) printf(\"%.0f %d \", mixed(1, 2, 3, 4, 5), numbered()); }";

fn with_dll() -> Project {
    let project = Project::new(Platform::Windows);
    project.write("late.c", DLL).write("late.def", DEFINITIONS).write("user.c", USER);
    project.gcc("-shared late.c late.def -o late.dll").succeeds();
    project.gcc("-c user.c").succeeds();
    project
}

#[test]
fn import_libraries_serve_both_linkers() {
    let project = with_dll();
    let made = project.subcommand("dlltool -d late.def -l now.a -y late.a").finish();
    assert_has(&made.stderr, &["'variable' is left out"]);
    assert_lacks(&project.ours("nm now.a late.a"), &["inner"]);
    for (library, is_loaded) in [("now.a", 1), ("late.a", 0)] {
        let expected = format!("{is_loaded} 54321 6 54321 6 ");
        project.ours(&format!("strip --strip-unneeded {library}"));
        assert_eq!(project.output_of(&format!("user.o {library} -Wl,--gc-sections")), expected);
        project.gcc(&format!("user.o {library} -o gcc.exe")).succeeds();
        assert_eq!(project.program("gcc.exe").succeeds(), expected);
    }
}

#[test]
fn the_options_of_other_tools_are_taken() {
    let project = with_dll();
    project.write("bare.def", "EXPORTS\nmixed@20\nother == numbered\n");
    project.ours("dlltool -d late.def -D b.dll -l b.a -m i386:x86-64 -f --64 --no-leading-underscore --temp-prefix t");
    project.ours("dlltool --def bare.def --dllname c.dll --output-lib c.a -k");
    project.write(
        "c.c",
        "int f(void) __asm__(\"\\\"mixed@20\\\"\"), other(void); int main(void) { return f() + other(); }",
    );
    project.gcc("-c c.c").succeeds();
    project.gantry("c.o c.a -o c.exe").succeeds();
    assert_has(&project.ours("dump -p c.exe"), &["c.dll", "    mixed\n", "    numbered\n"]);
    assert_has(&project.subcommand("dlltool -d bare.def -l d.a").fails(), &["no LIBRARY line"]);
    assert_has(&project.subcommand("dlltool -d late.def -l late.def").fails(), &["is the same as"]);
    assert_has(
        &project.write("bad.def", "EXPORTS\nf @0\n").subcommand("dlltool -d bad.def -l d.a").fails(),
        &["bad.def:2"],
    );
}

#[test]
fn both_forms_of_library_are_identified() {
    let project = with_dll();
    project.gnu("dlltool -d late.def -l long.a");
    project.ours("dlltool -d late.def -D other.dll -l short.a");
    project.ours("lib /out:both.a long.a short.a");
    project.ours("ar rc plain.a user.o");
    assert_eq!(project.ours("dlltool --identify-strict --identify long.a"), project.gnu("dlltool -I long.a"));
    assert_eq!(project.ours("dlltool -I both.a"), "late.dll\nother.dll\n");
    assert_has(&project.subcommand("dlltool --identify-strict -I both.a").fails(), &["several DLLs"]);
    assert_has(&project.subcommand("dlltool -I plain.a").fails(), &["not an import library"]);
}
