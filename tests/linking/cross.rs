//! `gantry cross`.

use crate::support::{HELLO, Project, assert_has};
use gantry_test_support::{Platform, Run};
use std::process::Command;

#[test]
fn the_links_are_the_targets_tools() {
    let project = Project::new(Platform::Windows);
    let recipes = project.subcommand("cross x86_64-pc-windows-gnu").arg("my tools").succeeds();
    assert_has(&recipes, &["--host=x86_64-w64-mingw32", "my tools/toolchain.cmake'", "my tools/meson.ini'"]);
    project.subcommand("cross x86_64-pc-windows-gnu").arg("my tools").succeeds();
    let tool = |name: &str, line: &str| {
        project
            .command(Command::new(project.folder.path(format!("my tools/x86_64-w64-mingw32-{name}"))), line)
            .succeeds()
    };
    project.write("hello.c", HELLO).write("data.rc", "1 RCDATA { 1 }");
    tool("gcc", "-c hello.c");
    tool("ar", "rc libhello.a hello.o");
    tool("ranlib", "libhello.a");
    tool("windres", "data.rc data.o");
    tool("cc", "data.o libhello.a");
    assert_eq!(project.program("a.exe").succeeds(), "hello\n");
    assert_has(&tool("nm", "libhello.a"), &[" T main"]);
    assert_has(&tool("objdump", "-f a.exe"), &["file format pei-x86-64"]);
    assert_has(&tool("objdump", "--version"), &["GNU objdump"]);
    assert_has(&tool("ld", "--help"), &["auto-import"]);
    assert_has(&project.folder.read_text("my tools/toolchain.cmake"), &["SYSTEM_NAME Windows", "mingw32-windres\")"]);
    assert_has(&project.folder.read_text("my tools/meson.ini"), &["system = 'windows'", "mingw32-gcc'''"]);
}

#[test]
fn a_real_tool_of_the_same_name_is_kept() {
    let project = Project::new(Platform::Linux);
    project.write("bin/x86_64-linux-gnu-gcc", "real");
    assert_has(&project.subcommand("cross x86_64-linux-gnu bin").fails(), &["is not a link to Gantry"]);
    assert_eq!(project.folder.read_text("bin/x86_64-linux-gnu-gcc"), "real");
}
