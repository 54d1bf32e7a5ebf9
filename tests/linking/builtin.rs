//! The built-in C libraries' start-up code, wrappers and symbol lists, against the real libraries.

use crate::support::{HELLO, MSVC, Project, assert_has};
use gantry_test_support::{Platform, Run};
use std::collections::BTreeMap;

fn words(list: &str) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
    let text = std::str::from_utf8(gantry_builtin::RUNTIME.file(list).unwrap()).unwrap();
    text.lines().filter(|line| !line.starts_with('#')).flat_map(|line| {
        let (version, names) = line.split_once(':').unwrap_or(("", line));
        names.split_whitespace().map(move |name| (version, name))
    })
}

#[test]
fn each_glibc_symbol_has_the_newest_version_up_to_the_baseline() {
    let project = Project::new(Platform::Linux);
    let numbers = |version: &str| {
        version.strip_prefix("GLIBC_")?.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>()
    };
    for library in ["libc.so.6", "libm.so.6", "ld-linux-x86-64.so.2"] {
        let path = project.gcc(&format!("-print-file-name={library}")).succeeds();
        let table = project.binutil("nm", &format!("-D --defined-only {path}")).succeeds();
        let symbols = table.lines().filter_map(|line| line.rsplit(' ').next()?.split_once('@'));
        let mut newest = BTreeMap::new();
        for (name, version) in
            symbols.filter_map(|(name, version)| Some((name, numbers(version.trim_start_matches('@'))?)))
        {
            if version <= vec![2, 34] && newest.get(name).is_none_or(|known| *known < version) {
                newest.insert(name, version);
            }
        }
        for (version, name) in words(&format!("glibc/{library}.symbols")) {
            assert_eq!(newest.get(name.trim_end_matches("[8]")), numbers(version).as_ref(), "{name}");
        }
    }
}

#[test]
fn each_import_is_one_that_windows_exports() {
    let project = Project::new(Platform::Windows);
    for library in ["ucrtbase", "kernel32"] {
        let path = project.gcc(&format!("-print-file-name=lib{library}.a")).succeeds();
        let table = project.binutil("nm", &path).succeeds();
        // MinGW supplies its own version of these in place of the import.
        let replaced = ["strnlen"];
        let imports = words(&format!("ucrt/{library}.dll.symbols")).map(|(_, word)| word.rsplit('=').next().unwrap());
        let unknown: Vec<_> =
            imports.filter(|name| !table.contains(&format!(" I __imp_{name}\n")) && !replaced.contains(name)).collect();
        assert!(unknown.is_empty(), "{unknown:?}");
    }
}

#[test]
fn the_wrappers_behave_as_glibc_does() {
    let linux = Project::new(Platform::Linux).with_data(&["wrappers.c"]);
    linux.gcc("wrappers.c -w -lm -o reference").succeeds();
    let expected = linux.program("reference").succeeds();
    assert_eq!(linux.output_of("--sysroot=builtin wrappers.c -w -lm"), expected);
    let windows = Project::new(Platform::Windows).with_data(&["wrappers.c"]);
    assert_eq!(windows.output_of(&format!("{MSVC} wrappers.c -w -lm")), expected);
}

#[test]
fn a_program_may_define_one_function_of_a_wrapped_family() {
    let project = Project::new(Platform::Windows);
    project.write(
        "a.c",
        "#include <stdio.h>\nint snprintf(char *s, size_t n, const char *f, ...) { return 7; }\n\
        int main(int count, char **words) { printf(\"%d\\n\", snprintf(0, 0, words[0])); }",
    );
    assert_eq!(project.output_of(&format!("{MSVC} -w a.c")), "7\n");
}

#[test]
fn what_the_builtin_library_lacks_names_the_command_that_brings_it() {
    let linux = Project::new(Platform::Linux);
    let advice = ["gantry sysroot add x86_64-unknown-linux-gnu"];
    linux
        .write("a.c", "int getppid(void); int main(void) { return getppid(); }")
        .write("hello.c", HELLO)
        .write("posix.c", "#include <unistd.h>");
    for line in ["a.c", "hello.c -static", "hello.c -lutil", "posix.c"] {
        assert_has(&linux.gantry(&format!("--sysroot=builtin {line}")).fails(), &advice);
    }
    let windows = Project::new(Platform::Windows);
    let advice = ["gantry sysroot add x86_64-pc-windows-gnu"];
    assert_has(&windows.write("a.c", "#include <windows.h>").gantry(&format!("{MSVC} a.c")).fails(), &advice);
    assert_has(&windows.gantry("--sysroot=builtin a.c").fails(), &advice);
}
