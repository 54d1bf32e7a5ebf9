//! `gantry ar` and `gantry ranlib`, beside GNU's.

use crate::support::{Project, assert_has};
use gantry_test_support::{Platform, Run};

fn project(platform: Platform) -> Project {
    let project = Project::new(platform);
    project.write("a.c", "int a(void) { return 1; }").write("a_long_member_name.c", "int b = 2;");
    project.write("main.c", "int a(void); extern int b; int main(void) { return a() + b - 3; }");
    project.gcc("-c a.c a_long_member_name.c").succeeds();
    project
}

#[test]
fn each_operation_leaves_the_members_that_gnu_ar_leaves() {
    let project = project(Platform::Linux);
    project.write("odd", "x").write("one/same.o", "first").write("two/same.o", "second");
    let steps = [
        "rcs @ a.o a_long_member_name.o",
        "-q -c @ odd a.o",
        "cru @ one/same.o two/same.o",
        "r @ two/same.o",
        "mb a.o @ odd",
        "d @ a.o",
        "ra odd @ a.c",
        "m @ odd",
    ];
    for step in steps {
        project.subcommand(&format!("ar {}", step.replace('@', "ours.a"))).succeeds();
        project.binutil("ar", &step.replace('@', "gnu.a")).succeeds();
        for query in ["t", "p"] {
            let expected = project.binutil("ar", &format!("{query} gnu.a")).succeeds();
            assert_eq!(project.binutil("ar", &format!("{query} ours.a")).succeeds(), expected, "{step}");
            assert_eq!(project.subcommand(&format!("ar {query} gnu.a")).succeeds(), expected, "{step}");
        }
    }
    project.write("odd", "changed").subcommand("ar x ours.a odd").succeeds();
    assert_eq!(project.folder.read_text("odd"), "x");
}

#[test]
fn gnu_linkers_read_the_index_of_full_and_thin_archives() {
    for platform in Platform::ALL {
        let project = project(platform);
        project.write("members", "a.o\n'a_long_member_name.o'").write("thin/keep", "");
        project.subcommand("ar csrD full.a @members").succeeds();
        project.subcommand("ar rcT thin/thin.a @members").succeeds();
        project.binutil("ar", "rcS late.a @members").succeeds();
        project.subcommand("ranlib late.a").succeeds();
        assert!(project.folder.read("late.a") == project.folder.read("full.a"));
        for archive in ["full.a", "thin/thin.a"] {
            project.gcc(&format!("main.c {archive}")).succeeds();
            project.output_of(&format!("main.c {archive}"));
        }
    }
}

#[test]
fn a_failed_operation_changes_nothing() {
    let project = project(Platform::Linux);
    project.subcommand("ar rc lib.a a.o").succeeds();
    let before = [project.folder.read("lib.a"), project.folder.read("a.o")];
    assert_has(&project.subcommand("ar r lib.a a.c absent.o").fails(), &["absent.o"]);
    assert_has(&project.subcommand("ar d lib.a a.o absent.o").fails(), &["no member 'absent.o'"]);
    assert_has(&project.subcommand("ar rc a.o a.c").fails(), &["'a.o'", "not an archive"]);
    assert_has(&project.subcommand("ar rz lib.a").fails(), &["'z'"]);
    assert!(before == [project.folder.read("lib.a"), project.folder.read("a.o")]);
    assert_has(&project.write("cut.a", &before[0][..200]).subcommand("ranlib cut.a").fails(), &["truncated"]);
}

#[test]
fn names_may_be_in_any_script() {
    for platform in Platform::ALL {
        let project = project(platform);
        let names = "é.o 日本語の長い名前.o";
        project
            .write("é.o", project.folder.read("a.o"))
            .write("日本語の長い名前.o", project.folder.read("a_long_member_name.o"));
        project.subcommand(&format!("ar rc libü.a {names}")).succeeds();
        assert_eq!(project.binutil("ar", "t libü.a").succeeds().replace('\n', " ").trim(), names);
        project.output_of("main.c -L. -lü");
    }
    let project = project(Platform::Windows);
    project.gantry("-shared a.o a_long_member_name.o -o é.dll -Wl,--out-implib,é.lib").succeeds();
    project.gantry("main.c é.lib").succeeds();
    assert_has(&project.subcommand("dump -p a.exe").succeeds(), &["DLL Name: é.dll"]);
}
