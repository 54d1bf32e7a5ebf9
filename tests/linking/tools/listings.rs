//! `nm` and `size` print what GNU's do.

use super::{PLATFORMS, built};
use crate::support::assert_has;
use gantry_test_support::{Platform, Run};

const COMMANDS: &[&str] = &[
    "nm",
    "nm -Bg",
    "nm -u",
    "nm -a",
    "nm -n -r",
    "nm -p -t d",
    "nm -S --defined-only",
    "nm -A",
    "nm -P",
    "nm -f posix -A",
    "nm --format=sysv",
    "nm -j -g",
    "size",
    "size -t -x --common",
    "size -o",
    "size -G -t",
    "size -A",
    "size --format=SysV --radix=16",
];
const ELF_COMMANDS: &[&str] = &[
    "nm -D a.so gcc.exe",
    "nm --dynamic --extern-only --defined-only --format=posix a.so",
    "nm -D --without-symbol-versions a.so",
    "nm --size-sort a.o",
    "nm --size-sort -S -r a.o",
];

#[test]
fn listings_are_those_of_gnu_tools() {
    for platform in PLATFORMS {
        let project = built(platform);
        let mut lines = Vec::new();
        for files in ["both.a", "main.o gcc.exe both.a"] {
            lines.extend(COMMANDS.iter().map(|command| format!("{command} {files}")));
        }
        if platform != Platform::Windows {
            project.write("a.map", "V1 { global: with*; counter; local: *; };");
            project.gcc("-shared a.o -Wl,--version-script=a.map -o a.so").succeeds();
            lines.extend(ELF_COMMANDS.iter().map(|line| line.to_string()));
        }
        for line in lines {
            let (ours, theirs) = (project.ours(&line), project.gnu(&line));
            let difference = ours.lines().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs);
            assert!(ours == theirs, "{platform:?}: {line}: {difference:#?}");
        }
    }
}

#[test]
fn a_file_that_fails_does_not_stop_the_others() {
    let project = built(Platform::Linux);
    project.write("list", "a.c\r\nmain.o\r\n");
    for tool in ["nm", "size"] {
        let ended = project.subcommand(&format!("{tool} @list")).finish();
        assert_eq!(ended.status.code(), Some(1));
        assert_has(&ended.stderr, &["'a.c'"]);
        assert_has(&ended.stdout, &["main.o"]);
    }
}

#[test]
fn libtool_finds_the_words_that_it_looks_for() {
    let project = crate::support::Project::new(Platform::Windows);
    let answers =
        [("nm -V", "GNU"), ("nm --help", "@FILE"), ("strip -V", "GNU strip"), ("dlltool --help", "--identify-strict")];
    for (line, words) in answers {
        assert_has(&project.ours(line), &[words]);
    }
    assert_has(project.subcommand("nm -B /dev/null").fails().lines().next().unwrap(), &["/dev/null"]);
}
