//! `strip` and `objcopy` on linked files.

use super::{PLATFORMS, built};
use crate::support::{Project, assert_has, assert_lacks};
use gantry_test_support::{Platform, Run, tool};

fn lint(project: &Project, file: &str) {
    if project.platform == Platform::Linux {
        project.command(tool("eu-elflint", "elfutils"), &format!("--gnu-ld {file}")).succeeds();
    }
}

fn section_addresses(project: &Project, file: &str) -> Vec<String> {
    let listing = project.gnu(&format!("size -A {file}"));
    let rows = listing.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()).filter(|words| words.len() == 3);
    rows.map(|words| format!("{} {}", words[0], words[2])).collect()
}

#[test]
fn stripped_programs_and_libraries_run() {
    for platform in PLATFORMS {
        let project = built(platform);
        project.gantry("-g a.c main.c -o gantry.exe").succeeds();
        project.gcc("-static -Wl,--emit-relocs a.o main.o -o static.exe").succeeds();
        for program in ["gcc.exe", "gantry.exe", "static.exe"] {
            project.gnu(&format!("strip {program} -o gnu.exe"));
            project.ours(&format!("strip {program}"));
            project.assert_runs(program);
            assert_eq!(project.gnu(&format!("nm {program}")), "");
            let sections = |file| section_addresses(&project, file);
            assert_eq!(sections(program), sections("gnu.exe"), "{platform:?}: {program}");
            assert!(project.folder.read(program).len() <= project.folder.read("gnu.exe").len() + 64);
        }
        lint(&project, "gcc.exe gantry.exe");
        project.gcc("-shared a.o -o a.dll").succeeds();
        project.ours("strip --strip-unneeded --remove-section=.comment --remove-section=.note* a.dll");
        project.gcc("main.o ./a.dll -o user.exe").succeeds();
        project.assert_runs("user.exe");
    }
}

#[test]
fn a_debugger_follows_the_link_to_the_debug_file() {
    for platform in Platform::ALL {
        let project = built(platform);
        project.gantry("-g a.c main.c -Wl,--build-id -o gantry.exe").succeeds();
        let packing = if platform == Platform::Linux { "--compress-debug-sections" } else { "" };
        for program in ["gcc.exe", "gantry.exe"] {
            let ask = |file: &str| {
                let mut gdb = project.command(tool("gdb", "gdb"), "-nx -batch");
                gdb.args(["-ex", "info line helper", "-ex", "print limit", file]).finish().stdout
            };
            let expected = ask(program);
            assert_has(&expected, &["Line 8 of \"a.c\"", "= 2"]);
            project.ours(&format!("objcopy --only-keep-debug {packing} {program} a.debug"));
            project.ours(&format!("strip {program}"));
            assert_lacks(&ask(program), &["Line 8"]);
            project.ours(&format!("objcopy --add-gnu-debuglink=./a.debug {program}"));
            assert_eq!(ask(program), expected);
            project.assert_runs(program);
            lint(&project, program);
            assert_has(&project.subcommand("objcopy --dump-section .text=t a.debug").fails(), &["has no contents"]);
        }
    }
}

#[test]
fn sections_of_programs_are_added_replaced_and_removed() {
    for platform in Platform::ALL {
        let project = built(platform);
        project.write("new", "other").write("large", [1; 5000]);
        project.ours("objcopy --add-section .a_long_name=large --update-section .extra=new gcc.exe added.exe");
        project.assert_runs("added.exe");
        project.gnu("objcopy --dump-section .a_long_name=one --dump-section .extra=two added.exe copy.exe");
        assert_eq!((project.folder.read("one"), project.folder.read_text("two")), (vec![1; 5000], "other".into()));
        project.ours("objcopy -R .extra gcc.exe removed.exe");
        project.assert_runs("removed.exe");
        assert_lacks(&project.gnu("objdump -h -t removed.exe"), &["extra", "spare"]);
        assert_has(&project.subcommand("objcopy --update-section .extra=large gcc.exe").fails(), &["has room for"]);
    }
}

#[test]
fn debug_sections_are_compressed_and_expanded() {
    let project = built(Platform::Linux);
    let expected = project.gnu("readelf -wi gcc.exe");
    for option in ["--compress-debug-sections=zstd", "--compress-debug-sections", "--decompress-debug-sections"] {
        project.ours(&format!("objcopy {option} gcc.exe"));
        assert_eq!(project.gnu("readelf -wi gcc.exe"), expected);
        assert_eq!(project.gnu("readelf -t gcc.exe").contains("COMPRESSED"), option.starts_with("--compress"));
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_is_edited_in_place_keeps_its_mode_and_its_links() {
    use std::fs::{self, File, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = built(Platform::Linux);
    let (program, link) = (project.folder.path("gcc.exe"), project.folder.path("link"));
    File::open(&program).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    fs::set_permissions(&program, Permissions::from_mode(0o2551)).unwrap();
    symlink("gcc.exe", &link).unwrap();
    symlink(gantry_test_support::gantry_path(), project.folder.path("x86_64-linux-gnu-strip")).unwrap();
    project.program("x86_64-linux-gnu-strip").args(["-p", "link"]).succeeds();
    let found = fs::metadata(&program).unwrap();
    assert_eq!((found.permissions().mode() & 0o7777, found.modified().unwrap()), (0o2551, std::time::UNIX_EPOCH));
    assert!(link.is_symlink());
    assert_eq!(project.gnu("nm gcc.exe"), "");
}

#[cfg(unix)]
#[test]
fn hard_links_stay_one_file() {
    let project = built(Platform::Linux);
    std::fs::hard_link(project.folder.path("gcc.exe"), project.folder.path("twin")).unwrap();
    for edit in ["objcopy --add-section .added=both.a", "strip"] {
        project.ours(&format!("{edit} gcc.exe"));
        assert!(project.folder.read("gcc.exe") == project.folder.read("twin"), "{edit}");
        project.assert_runs("twin");
    }
    assert_eq!(project.gnu("nm twin"), "");
}

#[test]
fn bytes_after_the_sections_are_not_lost_in_silence() {
    for platform in [Platform::Linux, Platform::Windows] {
        let project = built(platform);
        let said = |file: &str| project.subcommand(&format!("strip {file} -o copy.exe")).finish().stderr;
        project.write("packed.exe", [project.folder.read("gcc.exe"), b"payload".to_vec()].concat());
        assert!(said("packed.exe").contains("the last 7 bytes"), "{platform:?}");
        assert_eq!(said("gcc.exe"), "");
    }
}
