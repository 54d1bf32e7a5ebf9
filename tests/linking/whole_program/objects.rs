//! Objects that hold modules, in the hands of archivers, other linkers and tools that edit them.

use super::{PRINTED, SLIM, assert_optimized, project, sample};
use crate::support::{Project, assert_has};
use gantry_test_support::{Platform, Run};
use object::{Object, ObjectSection};

#[test]
fn archives_of_any_kind_supply_modules() {
    for platform in Platform::ALL {
        let project = sample(platform);
        project.write("unused.c", "int missing(void); __attribute__((constructor)) void unused(void) { missing(); }");
        for (kind, flags) in [("", "rcs"), (SLIM, "rcs"), (SLIM, "rcsT")] {
            project.compile_for_link(&format!("{kind} main.c library.c unused.c"));
            project.subcommand(&format!("ar {flags} libown{flags}.a unused.o library.o")).succeeds();
            project.binutil("ar", &format!("{flags} libgnu{flags}.a unused.o library.o")).succeeds();
            for name in ["own", "gnu"] {
                assert_eq!(project.output_of(&format!("main.o -L. -l{name}{flags}")), PRINTED);
                assert_optimized(&project);
            }
        }
    }
}

#[test]
fn other_linkers_take_the_machine_code() {
    for platform in Platform::ALL {
        let project = sample(platform);
        project.compile_for_link("-g main.c library.c");
        project.gcc("main.o library.o -o gcc.exe").succeeds();
        assert_eq!(project.program("gcc.exe").succeeds(), PRINTED);
        assert!(!project.folder.read("gcc.exe").windows(8).any(|bytes| bytes == b"gantry\0m"));
        for option in ["-fuse-ld=lld", "-fno-lto"] {
            assert_eq!(project.output_of(&format!("-flto {option} main.o library.o")), PRINTED);
            assert_has(&project.symbols("out.exe"), &["dead_function"]);
        }
    }
}

#[test]
fn a_slim_object_is_small_and_fails_clearly_elsewhere() {
    for platform in Platform::ALL {
        let project = sample(platform);
        project.compile_for_link("main.c library.c").compile_for_link(&format!("{SLIM} library.c -o slim.o"));
        assert_has(&project.symbols("slim.o"), &["T sum", "D never_written"]);
        assert!(!project.symbols("slim.o").contains("hidden"));
        assert_has(&project.gcc("main.o slim.o").fails(), &["fno_fat_lto_objects"]);
        assert_has(&project.gantry("-fno-lto main.o slim.o").fails(), &["'slim.o'", "-fno-fat-lto-objects"]);
    }
}

#[test]
fn partial_links_give_ordinary_objects() {
    for platform in Platform::ALL {
        let project = sample(platform);
        project.write("more.c", "int sum(void *); int more(void *pair) { return sum(pair); }");
        for kind in ["", SLIM] {
            project.compile_for_link(&format!("{kind} main.c library.c more.c"));
            project.gantry("-r library.o more.o -o driver.o").succeeds();
            let emulation = if platform == Platform::Windows { "-m i386pep" } else { "" };
            project.subcommand(&format!("ld {emulation} -r library.o more.o -o linker.o")).succeeds();
            for joined in ["driver.o", "linker.o"] {
                assert_has(&project.symbols(joined), &["T sum", "T more", "T dead_function"]);
                assert_eq!(project.output_of(&format!("main.o {joined}")), PRINTED);
            }
        }
        // GNU ld puts the modules end to end, or leaves one beside the code of two files.
        project.compile_for_link("main.c library.c").gantry("-c more.c").succeeds();
        for (inputs, rest) in [("main.o library.o", ""), ("library.o more.o", "main.o -Wl,--require-defined=more")] {
            project.binutil("ld", &format!("-r {inputs} -o gnu.o")).succeeds();
            assert_eq!(project.output_of(&format!("gnu.o {rest}")), PRINTED);
        }
    }
}

#[test]
fn an_edited_object_is_not_linked_from_its_module() {
    for platform in Platform::ALL {
        let project = project(
            platform,
            &[
                ("main.c", "int first(void), second(void); int main(void) { printf(\"%d %d\", first(), second()); }"),
                ("edited.c", "int first(void) { return 1; } int old(void) { return 2; }"),
                ("other.c", "int first(void) { return 3; }"),
            ],
        );
        project.compile_for_link("main.c edited.c other.c").compile_for_link(&format!("{SLIM} edited.c -o slim.o"));
        let edit = "--redefine-sym old=second --localize-symbol first";
        project.subcommand(&format!("objcopy {edit} edited.o own.o")).succeeds();
        project.binutil("objcopy", &format!("{edit} edited.o gnu.o")).succeeds();
        for name in ["own.o", "gnu.o"] {
            assert_eq!(project.output_of(&format!("main.o {name} other.o")), "3 2");
        }
        project.binutil("objcopy", &format!("{edit} slim.o")).succeeds();
        assert_has(&project.gantry("main.o slim.o other.o").fails(), &["has changed 'slim.o'"]);
    }
}

#[test]
fn a_copied_or_stripped_object_still_links() {
    for platform in Platform::ALL {
        let project = sample(platform);
        for (kind, option) in
            [("", "-g"), (SLIM, "-g"), ("-g", "-g"), ("", "--strip-unneeded"), (SLIM, "--strip-unneeded")]
        {
            project.compile_for_link(&format!("{kind} main.c library.c"));
            project.subcommand(&format!("strip {option} main.o")).succeeds();
            project.binutil("strip", &format!("{option} library.o")).succeeds();
            assert_eq!(project.output_of("main.o library.o"), PRINTED, "{} {kind} {option}", platform.name());
            if option == "-g" && kind != "-g" && platform == Platform::Linux {
                assert_optimized(&project);
            }
        }
    }
}

/// Users have stored objects like this one, so it is never made again. It is `version-1.c` at
/// `-O2 -g -flto -fno-fat-lto-objects`.
#[test]
fn a_module_of_version_1_still_links() {
    let project = Project::new(Platform::Linux).with_data(&["version-1.c", "version-1.o"]);
    assert_eq!(project.output_of("--verify-each version-1.o"), project.output_of("version-1.c"));
}

fn module_range(project: &Project) -> std::ops::Range<usize> {
    let bytes = project.folder.read("library.o");
    let file = object::File::parse(&*bytes).unwrap();
    let (start, size) = file.section_by_name(".gantry.lto").unwrap().file_range().unwrap();
    start as usize..(start + size) as usize
}

#[test]
fn a_damaged_or_newer_module_is_refused() {
    const VERSION: usize = 8;
    for platform in Platform::ALL {
        let project = sample(platform);
        project.compile_for_link("main.c library.c");
        let (whole, range) = (project.folder.read("library.o"), module_range(&project));
        for offset in [0, VERSION, 14, 28, 33, 44, 60, range.len() - 1] {
            let mut bytes = whole.clone();
            bytes[range.start + offset] ^= 2;
            project.write("bad.o", bytes);
            let fault = if offset == VERSION { "format version 3" } else { "is damaged" };
            assert_has(&project.gantry("main.o bad.o -o bad.exe").fails(), &["'bad.o'", fault, "-fno-lto"]);
            assert!(!project.folder.path("bad.exe").exists());
        }
        assert_eq!(project.output_of("-fno-lto main.o bad.o"), PRINTED);
    }
}
