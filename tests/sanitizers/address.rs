use crate::{build, gantry, gcc, sources};
use gantry_test_support::{LEVELS, Run, Scratch, tool};
use std::process::Command;

const OVERFLOW: &str = "#include <stdlib.h>\n#include <stdio.h>
int main(int count, char **arguments) { char *volatile p = calloc(4, 1); p[3 + count] = 1; free(p); puts(\"end\"); }";

/// The kind of fault, the access, and the variable on the stack that it missed.
fn summary(mut program: Command, case: &str) -> Vec<String> {
    let text = program.arg(case).env("ASAN_OPTIONS", "symbolize=0:detect_stack_use_after_return=1").finish().stderr;
    let part = |line: &str| {
        let kind = line.split_once("Sanitizer: ").filter(|_| line.starts_with("SUMMARY")).map(|(_, rest)| rest);
        let kind = kind.map(|rest| if rest.contains("leaked") { "leak" } else { rest.split(' ').next().unwrap() });
        let access = line.split_once(" at 0x").filter(|_| line.contains(" of size ")).map(|(access, _)| access);
        let variable = line.split_once(" <== ").and_then(|(variable, _)| Some(variable.split_once(") ")?.1));
        kind.or(access).or(variable).map(str::to_owned)
    };
    text.lines().filter_map(part).collect()
}

#[test]
fn each_fault_is_reported_as_gcc_reports_it() {
    let scratch = sources("address");
    // GCC finds the most at -O0, and no level of ours may find less.
    let of_gcc = build(&scratch, gcc(), "-fsanitize=address faults.c", "gcc");
    let cases = of_gcc().succeeds();
    let expected = |case| match case {
        // GCC misses the first, has no name for the second, and takes the third for a plain store.
        "literal" => vec!["READ of size 1".to_owned(), "global-buffer-overflow".to_owned()],
        "copy_word" => vec!["READ of size 8".to_owned(), "heap-buffer-overflow".to_owned()],
        "bit_field" => vec!["READ of size 4".to_owned(), "heap-buffer-overflow".to_owned()],
        _ => summary(of_gcc(), case),
    };
    let expected: Vec<_> = cases.lines().map(|case| (case, expected(case))).collect();
    assert!(expected.len() > 40 && expected.iter().all(|(_, summary)| !summary.is_empty()), "{expected:?}");
    for level in ["-O0", "-O1", "-O3 -flto"] {
        let ours = build(&scratch, gantry(), &format!("{level} -fsanitize=address faults.c"), "ours");
        for (case, expected) in &expected {
            assert_eq!(&summary(ours(), case), expected, "{case} at {level}");
        }
    }
}

#[test]
fn right_programs_get_no_report() {
    let scratch = sources("address");
    let expected = build(&scratch, gcc(), "-D__SANITIZE_ADDRESS__ -pthread -fexceptions correct.c", "gcc")().succeeds();
    let with_vectors = Some("-O3 -mavx2").filter(|_| is_x86_feature_detected!("avx2"));
    for level in LEVELS.into_iter().chain(["-Og", "-O2 -flto -fstack-protector-all"]).chain(with_vectors) {
        let ours =
            build(&scratch, gantry(), &format!("{level} -fsanitize=address -pthread -fexceptions correct.c"), "ours");
        for options in ["detect_stack_use_after_return=0", "detect_stack_use_after_return=1"] {
            assert_eq!(ours().env("ASAN_OPTIONS", options).succeeds(), expected, "at {level}");
        }
    }
}

#[test]
fn only_the_lanes_of_a_mask_are_checked() {
    if !is_x86_feature_detected!("avx2") {
        return;
    }
    let scratch = sources("address");
    let program = build(&scratch, gantry(), "-O1 -mavx2 -fsanitize=address lanes.c", "a");
    program().succeeds();
    for (case, verb) in ["READ", "WRITE", "READ", "READ", "WRITE"].iter().enumerate() {
        assert_eq!(
            summary(program(), &case.to_string()),
            [&format!("{verb} of size 4"), "heap-buffer-overflow"],
            "{case}"
        );
    }
}

#[test]
fn a_report_names_the_line_and_the_object() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "int table[4]; int *volatile p = table; volatile int sink;
         int main(int count, char **arguments) {
             if (count == 2) sink = p[4];
             if (count == 3) sink = p[4];
             if (count == 1) sink = p[4];
         }",
    );
    for level in ["-O0", "-O2", "-Os"] {
        let program = build(&scratch, gantry(), &format!("{level} -g -fsanitize=address a.c"), "a");
        for (arguments, line) in [(&["x"][..], 3), (&["x", "y"], 4), (&[], 5)] {
            let report = program().args(arguments).fails();
            assert!(report.contains(&format!("a.c:{line} in main")), "{report}");
            assert!(report.contains("global variable 'table' defined in 'a.c:1:5'"), "{report}");
        }
    }
}

#[test]
fn a_debugger_sees_guarded_variables() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "__attribute__((noipa)) void stop(int *numbers) {}
         int main(void) { int plain = 7, numbers[3] = {4, 5, 6}; stop(numbers); return plain - 7; }",
    );
    _ = build(&scratch, gantry(), "-g -fsanitize=address a.c", "a");
    let mut gdb = scratch.inside(tool("gdb", "gdb"));
    gdb.args(["-nx", "-batch", "-iex", "set debuginfod enabled off", "a"]);
    let said = gdb.args(["-ex", "break stop", "-ex", "run", "-ex", "up", "-ex", "info locals"]).succeeds();
    assert!(said.contains("plain = 7") && said.contains("numbers = {4, 5, 6}"), "{said}");
}

#[test]
fn a_librarys_objects_are_guarded_unless_another_takes_their_place() {
    let scratch = Scratch::new();
    scratch.write("library.c", "char own[3], shared[3]; int get(int index) { return own[index]; }");
    scratch.write("plain.c", "char shared[64];");
    scratch.write(
        "main.c",
        "extern char shared[]; int get(int); int main(int n, char **v) { return shared[n + 8] + get(n + 1); }",
    );
    _ = build(&scratch, gantry(), "-O1 -shared -fPIC -fsanitize=address library.c", "library.so");
    scratch.gantry().args(["-c", "plain.c"]).succeeds();
    for compiler in [gantry(), gcc()] {
        let program = build(&scratch, compiler, "-fsanitize=address main.c plain.o ./library.so", "a");
        program().succeeds();
        assert_eq!(summary(program(), "more"), ["READ of size 1", "global-buffer-overflow"]);
    }
    let twice = build(&scratch, gantry(), "-fsanitize=address main.c plain.c ./library.so", "a");
    assert!(twice().fails().contains("odr-violation"));
}

#[test]
fn the_runtime_is_linked_as_gcc_links_it() {
    let scratch = Scratch::new();
    scratch.write("a.c", OVERFLOW);
    for options in ["-static-libasan", "-no-pie -Wl,--as-needed,--gc-sections", "-fuse-ld=bfd", "-fsanitize=leak"] {
        let program = build(&scratch, gantry(), &format!("-fsanitize=address {options} a.c"), "a");
        assert!(program().fails().contains("heap-buffer-overflow"), "with {options}");
        let is_shared = tool("readelf", "binutils").arg("-d").arg(scratch.path("a")).succeeds().contains("libasan");
        assert_eq!(is_shared, options != "-static-libasan");
    }
    scratch.write(
        "leak.c",
        "#include <stdlib.h>\nvoid *volatile p; int main(void) { for (int i = 0; i < 9; i++) p = malloc(5); }",
    );
    for options in ["-fsanitize=leak", "-fsanitize=leak -static-liblsan"] {
        let finished = build(&scratch, gantry(), &format!("{options} leak.c"), "a")().finish();
        assert!(
            finished.stderr.contains("detected memory leaks") && finished.status.code() == Some(23),
            "{}",
            finished.stderr
        );
    }
}

#[test]
fn parts_can_be_turned_off_and_a_program_can_go_on() {
    let scratch = sources("address");
    for (options, missed, found) in [
        ("-fno-sanitize-address-use-after-scope", "scope_large", "stack_after"),
        ("--param=asan-stack=0 --param=asan-globals=0", "global", "heap_read"),
    ] {
        let program = build(&scratch, gantry(), &format!("-O1 -fsanitize=address {options} faults.c"), "a");
        assert!(summary(program(), missed).is_empty() && !summary(program(), found).is_empty(), "with {options}");
    }
    scratch.write("a.c", OVERFLOW);
    scratch.gantry().args(["-c", "-O2", "-flto", "-fsanitize=address", "-fsanitize-recover=address", "a.c"]).succeeds();
    let program = build(&scratch, gantry(), "-O2 -flto -fsanitize=address a.o", "a");
    let finished = program().env("ASAN_OPTIONS", "halt_on_error=0").finish();
    assert!(finished.stderr.contains("heap-buffer-overflow") && finished.stdout == "end\n");
}

#[test]
fn the_checks_are_never_lost_in_silence() {
    let scratch = Scratch::new();
    scratch.write("a.c", OVERFLOW);
    scratch.write("b.c", "int main(void) {}");
    scratch.gantry().args(["--emit=clif", "b.c"]).succeeds();
    scratch.gantry().args(["--emit=clif", "--passes=none", "-fsanitize=address", "a.c"]).succeeds();
    scratch.gantry().args(["-c", "-flto", "-fsanitize=address", "a.c"]).succeeds();
    for (arguments, message) in [
        ("-fsanitize=address --passes=none -c a.c", "'@sanitize'"),
        ("-fsanitize=address --passes=sroa,@end -c a.c", "has not run on"),
        ("-fsanitize=address --target=aarch64-unknown-linux-gnu -c b.c", "not supported for aarch64"),
        ("-fsanitize=address b.clif", "was written without"),
        ("a.clif", "give that option here too"),
        ("-fsanitize=address -static a.c", "-static-libasan"),
        ("-fsanitize=address --sysroot=builtin b.c", "install"),
    ] {
        let error = scratch.gantry().args(arguments.split(' ')).fails();
        assert!(error.contains(message), "with {arguments}: {error}");
    }
    scratch.gantry().args(["-flto", "a.o"]).fails();
    for arguments in ["a.clif", "--passes=@sanitize a.c", "-flto a.o"] {
        let program = build(&scratch, gantry(), &format!("-fsanitize=address {arguments}"), "a");
        assert!(program().fails().contains("heap-buffer-overflow"), "with {arguments}");
    }
}

#[test]
fn the_headers_declare_what_gccs_declare() {
    let scratch = Scratch::new();
    let own = gantry_test_support::repository().join("targets/builtin/include/sanitizer");
    let folder = gcc().arg("-print-file-name=include").succeeds();
    // A declaration that differs from an earlier one is an error.
    let mut text = String::new();
    for name in ["common_interface_defs.h", "asan_interface.h", "lsan_interface.h"] {
        text += &format!("#include \"{}/sanitizer/{name}\"\n", folder.trim());
        let ours = std::fs::read_to_string(own.join(name)).unwrap();
        text.extend(
            ours.lines().filter(|line| line.ends_with(");") && !line.starts_with('#')).map(|line| format!("{line}\n")),
        );
    }
    scratch.write("a.c", text);
    scratch.inside(gcc()).args(["-fsyntax-only", "a.c"]).succeeds();
}
