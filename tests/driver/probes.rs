//! What build scripts ask of GCC, and what they do with the answers.

use gantry_test_support::{Platform, Run, Scratch, gantry};
use std::path::Path;
use std::process::Command;

#[test]
fn the_verbose_help_names_the_accepted_options_in_full() {
    let help = gantry().args(["-v", "--help"]).succeeds();
    assert!(help.contains(" -fwrapv\n") && help.contains(" -fno-strict-aliasing\n"));
    assert!(!help.contains("-fauto-profile"));
}

#[test]
fn the_assembler_says_whose_it_stands_in_for() {
    let scratch = Scratch::new();
    let verbose = scratch.gantry().args(["-Wa,-v", "-c", "-x", "assembler", "-", "-o", "a.o"]).finish();
    assert!(verbose.stderr.starts_with("GNU assembler version 2.") && scratch.path("a.o").is_file());
    assert_eq!(gantry().arg("-Wa,--version").succeeds(), verbose.stderr);
    assert!(gantry().arg("-Wa,--help").succeeds().contains(" --noexecstack\n"));
}

#[test]
fn every_path_that_is_shown_is_on_disk() {
    let scratch = Scratch::new();
    scratch.write("a.c", "#include <emmintrin.h>\n#include <stdio.h>\n");
    let shown = scratch.gantry().args(["--sysroot=builtin", "-v", "-E", "a.c"]).finish();
    let markers = shown.stdout.lines().filter(|line| line.starts_with("# ")).filter_map(|line| line.split('"').nth(1));
    let files: Vec<&str> = markers.filter(|name| !["<built-in>", "<command-line>"].contains(name)).collect();
    assert!(files.iter().any(|file| file.ends_with("/stdio.h")));
    files.iter().for_each(|file| assert!(scratch.path(file).is_file(), "{file}"));
    let folders: Vec<&str> = shown.stderr.lines().filter_map(|line| line.strip_prefix(' ')).collect();
    assert!(folders.len() == 2 && folders.iter().all(|folder| Path::new(folder).is_dir()), "{folders:?}");

    let object = |options: &[&str]| {
        scratch.gantry().args(["--sysroot=builtin", "-g", "-c", "a.c"]).args(options).succeeds();
        scratch.read("a.o")
    };
    assert!(object(&["-v"]) == object(&[]));
}

#[test]
fn a_precompiled_header_stands_for_its_header() {
    let scratch = Scratch::new();
    scratch.write("source/all.h", "#define STATUS 0\n");
    scratch.write("built/.keep", "");
    scratch.write("a.c", "int main(void) { return STATUS; }");
    scratch.gantry().args(["-MD", "-c", "source/all.h", "-o", "built/all.h.gch"]).succeeds();
    assert!(scratch.read_text("built/all.h.d").starts_with("built/all.h.gch: source/all.h"));
    scratch.gantry().args(["-Ibuilt", "-include", "all.h", "a.c", "source/all.h", "-o", "a"]).succeeds();
    Command::new(scratch.path("a")).succeeds();

    scratch.gantry().arg("source/all.h").succeeds();
    assert!(scratch.path("source/all.h.gch").is_file());
    scratch.write("faulty.h", "int x = ;");
    assert!(scratch.gantry().arg("faulty.h").fails().contains("faulty.h:1"));
    scratch.write("built/other.h.gch", "gpch");
    assert!(scratch.gantry().args(["-Ibuilt", "-include", "other.h", "a.c"]).fails().contains("No such file"));
}

#[test]
fn inline_assembly_finds_files_where_headers_are() {
    let scratch = Scratch::new();
    scratch.write("assets/bytes", "needle");
    scratch.write("a.c", r#"__asm__(".incbin \"bytes\"");"#);
    for option in ["-Iassets", "-Wa,-Iassets"] {
        scratch.gantry().args([option, "-c", "a.c"]).succeeds();
        assert!(scratch.read("a.o").windows(6).any(|bytes| bytes == b"needle"));
    }
}

#[test]
fn sources_and_strings_take_the_encodings_asked_for() {
    let scratch = Scratch::new();
    let run = |options: &str, literals: &[u8]| {
        let start = b"#include <stdio.h>\nint main(void) { const unsigned char s[] = ";
        let end = br#"; for (int i = 0; s[i]; i++) printf("%02x", s[i]); }"#;
        scratch.write("a.c", [start, literals, end].concat());
        scratch.gantry().args(options.split(' ')).args(["a.c", "-o", "a"]).succeeds();
        Command::new(scratch.path("a")).succeeds()
    };
    // The second byte of this character is that of a backslash.
    assert_eq!(run("-finput-charset=CP932", b"\"\x95\x5c\""), "e8a1a8");
    assert_eq!(run("-finput-charset=latin1", b"\"\xe9\x80\""), "c3a9c280");
    assert_eq!(run("-finput-charset=cp1252", b"\"\x80\""), "e282ac");
    assert_eq!(run("-fexec-charset=cp1252", r#""€\u00e9\xff""#.as_bytes()), "80e9ff");
    assert_eq!(run("-fexec-charset=cp1252", r#"u8"é""#.as_bytes()), "c3a9");

    scratch.write("a.c", "char s[] = \"表\";");
    assert!(scratch.gantry().args(["-fexec-charset=latin1", "-c", "a.c"]).fails().contains("no character"));
    scratch.write("a.c", b"char s[] = \"\x95\";");
    assert!(scratch.gantry().args(["-finput-charset=cp932", "-c", "a.c"]).fails().contains("not text in Shift_JIS"));
    assert!(gantry().arg("-fexec-charset=UTF-16").fails().contains("expected UTF-8"));
}

#[cfg(unix)]
#[test]
fn a_prefix_supplies_headers_libraries_and_a_linker() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::new();
    scratch.write("kit/include/kit.h", "int part(void);");
    scratch.write("part.c", "int part(void) { return 0; }");
    scratch.write("a.c", "#include <kit.h>\nint main(void) { return part(); }");
    scratch.gantry().args(["-c", "part.c"]).succeeds();
    scratch.gantry().args(["ar", "rc", "kit/libpart.a", "part.o"]).succeeds();
    let link = |options: &[&str]| scratch.gantry().args(["-Bkit", "a.c", "-lpart"]).args(options).finish().stderr;
    assert_eq!(link(&["-Babsent"]), "");
    Command::new(scratch.path("a.out")).succeeds();

    for program in ["kit/ld.mine", "other-ld", "other-as"] {
        scratch.write(program, format!("#!/bin/sh\necho ran {program} >&2; exit 1"));
        std::fs::set_permissions(scratch.path(program), std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    assert!(link(&["-fuse-ld=mine"]).contains("ran kit/ld.mine"));
    let said = link(&["-Bother-"]);
    assert!(said.contains("ran other-ld") && said.contains("does not run './other-as'"), "{said}");
}

#[test]
fn options_get_the_answers_that_gcc_gives() {
    let options = "-Wshadow=local -Wanalyzer-double-free -Wreorder -Wenum-int-mismatch -Wno-enum-int-mismatch -fno-rtti \
                   -std=c++11 -Qunused-arguments -fno-thread-jumps -fno-split-paths -fcx-fortran-rules -mno-push-args -Wa,-march=generic64";
    for option in options.split_whitespace() {
        for strictness in ["-Wno-error", "-Werror"] {
            let answer = |mut compiler: Command| {
                let ended = compiler.args([strictness, option, "-fsyntax-only", "-xc", "-"]).finish();
                (ended.status.success(), ended.stderr.is_empty(), ended.stderr.contains("but not for C"))
            };
            assert_eq!(answer(gantry()), answer(Platform::Linux.gcc()), "{option} {strictness}");
        }
    }
    gantry().args(["-Wenum-int-mismatch", "-fgnuc-version=13", "-E", "-"]).succeeds();
}

#[test]
fn an_unused_parameter_needs_both_of_its_groups() {
    let scratch = Scratch::new();
    scratch.write("a.c", "void f(int n) {}");
    let warns = |options: &[&str]| !scratch.gantry().args(options).args(["-c", "a.c"]).finish().stderr.is_empty();
    assert!(warns(&["-Wall", "-Wextra"]) && warns(&["-Wunused-parameter"]));
    assert!(!warns(&["-Wextra"]) && !warns(&["-Wall", "-Wextra", "-Wno-unused"]));
}

#[test]
fn a_c_program_links_with_the_library_of_cxx() {
    let scratch = Scratch::new();
    let source = r#"char *__cxa_demangle(const char *, char *, void *, int *);
                    int main(void) { __builtin_puts(__cxa_demangle("_Z1fi", 0, 0, 0)); }"#;
    scratch.write("a.c", source);
    scratch.gantry().args(["a.c", "-lstdc++", "-o", "a"]).succeeds();
    assert_eq!(Command::new(scratch.path("a")).succeeds(), "f(int)\n");
    assert!(Path::new(gantry().arg("-print-file-name=libstdc++.so").succeeds().trim()).is_file());
}

#[test]
fn a_cross_link_finds_the_libraries_of_the_cross_gcc() {
    let scratch = Scratch::new();
    let source =
        "int main(void) { int n = 0;\n#pragma omp parallel num_threads(3) reduction(+: n)\nn++;\nreturn n != 3; }";
    scratch.write("a.c", source);
    let link = |platform: Platform| {
        let mut command = scratch.inside(platform.gantry());
        command.args(["-fopenmp", "-static", "a.c", "-o", "a.exe"]);
        command
    };
    link(Platform::Windows).succeeds();
    Platform::Windows.program(scratch.path("a.exe")).succeeds();
    let said = link(Platform::Musl).fails();
    assert!(said.contains("libgomp comes with GCC for x86_64-linux-musl"), "{said}");
}

#[test]
fn a_split_of_the_search_passes_over_the_sources_own_folder() {
    let scratch = Scratch::new();
    scratch.write("a.c", "#include \"a.h\"\n#include <a.h>\n#define F(x) x\n");
    for folder in [".", "quoted", "angled"] {
        scratch.write(format!("{folder}/a.h"), format!("from {folder}\n"));
    }
    let text = scratch.gantry().args(["-Iquoted", "-I-", "-Iangled", "-E", "-P", "-dN", "a.c"]).succeeds();
    assert!(text.ends_with("from quoted\nfrom angled\n#define F\n"), "{text}");
}
