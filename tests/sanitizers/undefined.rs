use crate::{build, gantry, gcc, sources};
use gantry_test_support::{Finished, Platform, Run, Scratch};
use std::os::unix::process::ExitStatusExt;

const ALL: &str = "-fsanitize=undefined,float-cast-overflow,float-divide-by-zero,bounds-strict";
const TWO_FAULTS: &str = "int puts(const char *); volatile int most = 0x7fffffff, sink;
void add(void) { sink = most + 1; }
int main(void) { add(); add(); sink = most << 4; puts(\"end\"); }";

/// The first report of each place, without the addresses of objects.
fn reports(finished: &Finished) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for line in finished.stderr.lines().filter(|line| line.contains("runtime error")) {
        let mut words: Vec<&str> = line.split(' ').collect();
        if let Some(address) = words.iter().position(|&word| word == "address") {
            words.remove(address + 1);
        }
        if !found.last().is_some_and(|last| last.starts_with(words[0]) && last.contains("overflow")) {
            found.push(words.join(" "));
        }
    }
    found
}

#[track_caller]
fn compare_with_gcc(scratch: &Scratch, arguments: &str) -> Vec<String> {
    let expected = build(scratch, gcc(), arguments, "gcc")().finish();
    let found = build(scratch, gantry(), arguments, "ours")().finish();
    assert_eq!(reports(&found), reports(&expected), "with {arguments}");
    assert_eq!((found.status, found.stdout), (expected.status, expected.stdout), "with {arguments}");
    reports(&Finished { stdout: String::new(), ..expected })
}

#[test]
fn each_check_reports_what_gccs_does() {
    let scratch = sources("undefined");
    for level in ["-O0", "-O2"] {
        for file in ["arithmetic.c", "pointers.c", "values.c", "places.c"] {
            assert!(compare_with_gcc(&scratch, &format!("{level} -fsanitize=undefined {file}")).len() > 10);
        }
        assert!(compare_with_gcc(&scratch, &format!("{level} {ALL} reals.c")).len() > 10);
    }
    assert!(compare_with_gcc(&scratch, "-O2 -fsanitize=undefined sizes.c").len() > 5);
    assert_eq!(compare_with_gcc(&scratch, "-fsanitize=undefined reals.c"), [""; 0]);
}

#[test]
fn a_fault_is_reported_before_it_ends_the_program() {
    let scratch = sources("undefined");
    let arguments = "-O2 -fsanitize=undefined fatal.c";
    let programs = [build(&scratch, gantry(), arguments, "ours"), build(&scratch, gcc(), arguments, "gcc")];
    for case in 0..=10 {
        let [found, expected] = programs.each_ref().map(|program| program().arg(case.to_string()).finish());
        assert_eq!(reports(&expected).len(), 1);
        assert_eq!((reports(&found), found.status), (reports(&expected), expected.status));
    }
}

#[test]
fn the_parts_can_be_chosen() {
    let scratch = sources("undefined");
    for arguments in [
        "-fsanitize=shift arithmetic.c",
        "-fsanitize=shift-exponent,integer-divide-by-zero,vptr arithmetic.c",
        "-fsanitize=undefined -fno-sanitize=shift arithmetic.c",
        "-fsanitize=undefined -fno-sanitize=all -fsanitize=builtin,bool values.c",
        "-fsanitize=undefined -fwrapv -fno-builtin -fno-sanitize=signed-integer-overflow arithmetic.c",
        "-fsanitize=shift -std=gnu89 arithmetic.c",
        "-fsanitize=alignment pointers.c",
        "-fsanitize=bounds-strict pointers.c",
    ] {
        assert!(!compare_with_gcc(&scratch, arguments).is_empty());
    }
}

#[test]
fn a_program_goes_on_stops_or_traps() {
    let scratch = Scratch::new();
    scratch.write("a.c", TWO_FAULTS);
    for (option, count) in [
        ("-fsanitize-recover=all", 2),
        ("-fno-sanitize-recover", 1),
        ("-fno-sanitize-recover=shift", 2),
        ("-fno-sanitize-recover=all -fsanitize-recover=signed-integer-overflow", 2),
        ("-fsanitize-undefined-trap-on-error", 0),
    ] {
        assert_eq!(compare_with_gcc(&scratch, &format!("-O1 -fsanitize=undefined {option} a.c")).len(), count);
    }
    let finished = build(&scratch, gantry(), "-fsanitize=undefined -fsanitize-trap=shift a.c", "a")().finish();
    assert_eq!((reports(&finished).len(), finished.status.signal()), (1, Some(4)));
    // Traps need no runtime, which a link without the option lacks.
    scratch.gantry().args(["-c", "-fsanitize=undefined", "-fsanitize-trap", "a.c"]).succeeds();
    assert_eq!(build(&scratch, gantry(), "a.o", "a")().finish().status.signal(), Some(4));
}

#[test]
fn constants_that_are_reported_stay_constants() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "int main(int count, char **arguments) { enum { LEAST = 1 << 31 }; static int least = 1 << 31; char two[(int)2.5] = {0};
            switch (count) { case 1 << 31: return 1; } return least != LEAST || sizeof two != 2; }",
    );
    assert_eq!(build(&scratch, gantry(), &format!("{ALL} -fno-sanitize-recover a.c"), "a")().succeeds(), "");
}

#[test]
fn the_runtime_takes_libubsans_options() {
    let scratch = Scratch::new();
    scratch.write("folder/a.c", TWO_FAULTS);
    scratch.write("by_file", "# a comment\r\nshift-base:^folder/*.c$\r\n");
    scratch.write("by_function", "signed-integer-overflow:add\nshift-base:other\n");
    let arguments = "-g -fsanitize=undefined folder/a.c";
    let programs = [build(&scratch, gantry(), arguments, "ours"), build(&scratch, gcc(), arguments, "gcc")];
    for options in [
        "halt_on_error=1",
        "halt_on_error=1:exitcode=7 halt_on_error=true",
        "halt_on_error=1,abort_on_error=1",
        "print_summary=1:strip_path_prefix='folder/'",
        "print_summary=1:report_error_type=1",
        "suppressions=by_file",
        "suppressions=by_function",
        "log_path=stdout",
    ] {
        let [found, expected] = programs.each_ref().map(|program| program().env("UBSAN_OPTIONS", options).finish());
        let outcome = |finished: Finished| (finished.stderr, finished.stdout, finished.status);
        assert_eq!(outcome(found), outcome(expected), "with {options}");
    }
    let trace = programs[0]().env("UBSAN_OPTIONS", "print_stacktrace=1").finish().stderr;
    let frames: Vec<&str> = trace.lines().skip(1).take(2).collect();
    assert!(
        frames[0].starts_with("    #0 0x") && frames[0].contains(" in add ") && frames[0].ends_with("a.c:2"),
        "{trace}"
    );
    assert!(frames[1].contains(" in main ") && frames[1].ends_with("a.c:3"), "{trace}");

    assert_eq!(programs[0]().env("UBSAN_OPTIONS", "log_path=log").finish().stderr, "");
    let log = scratch.names().into_iter().find(|name| name.starts_with("log.")).unwrap();
    assert_eq!(scratch.read_text(log), programs[1]().finish().stderr);
}

#[test]
fn the_memory_around_a_pointer_is_shown() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "_Alignas(8) char bytes[64] = \"some text that fills more than what is shown\"; int *volatile p;
         struct pair { int a, b; } *volatile wild = (void *)0x1001;
         int main(void) { p = (int *)(bytes + 9); int x = *p; p = &wild->b; return !x; }",
    );
    let shown = |compiler, name| -> Vec<String> {
        let text = build(&scratch, compiler, "-fsanitize=alignment a.c", name)().finish().stderr;
        text.lines().filter(|line| !line.contains("0x")).map(str::to_owned).collect()
    };
    assert_eq!(shown(gantry(), "ours"), shown(gcc(), "gcc"));
}

#[test]
fn every_target_reports_alike() {
    let scratch = sources("undefined");
    scratch.write("a.c", scratch.read_text("reals.c").replace("long sink", "long long sink"));
    let expected = reports(&build(&scratch, gcc(), &format!("{ALL} a.c"), "gcc")().finish());
    let others =
        [Platform::Windows, Platform::Msvc].into_iter().chain(Platform::PORTS).map(|platform| (platform, None));
    for (platform, sysroot) in others.chain([(Platform::Linux, Some("--sysroot=builtin"))]) {
        scratch.inside(platform.gantry()).args(sysroot).args(["-w", "-O1", ALL, "a.c", "-o", "a.exe"]).succeeds();
        let finished = platform.program(scratch.path("a.exe")).env("UBSAN_OPTIONS", "print_stacktrace=1").finish();
        // The sign of the NaN that 0.0 / 0.0 gives depends on the processor.
        let plain = |lines: &[String]| lines.join("\n").replace("-nan", "nan");
        assert_eq!(plain(&reports(&finished)), plain(&expected), "on {}", platform.name());
        assert!(finished.status.success() && finished.stderr.contains("    #0 0x"), "on {}", platform.name());
    }
}

#[test]
fn it_works_in_libraries_threads_and_whole_programs_and_with_gccs_objects() {
    let scratch = Scratch::new();
    scratch.write("library.c", "int twice(int a) { return a + a; }");
    scratch.write(
        "main.c",
        "#include <errno.h>\n#include <pthread.h>\nint twice(int); volatile int most = 0x7fffffff, sink;
         void *run(void *unused) { errno = 77; sink = twice(most); sink = most * 3; return errno == 77 ? 0 : (void *)1; }
         int main(void) { pthread_t threads[8]; void *result = 0;
             for (int i = 0; i < 8; i++) pthread_create(&threads[i], 0, run, 0);
             for (int i = 0; i < 8 && !result; i++) pthread_join(threads[i], &result);
             return result != 0; }",
    );
    let check = |compiler, arguments: &str| {
        let program = build(&scratch, compiler, &format!("-O2 -pthread -fsanitize=undefined main.c {arguments}"), "a");
        let finished = program().env("UBSAN_OPTIONS", "log_path=missing/log").finish();
        assert!(finished.status.success(), "with {arguments}: {}", finished.stderr);
        assert_eq!(
            finished.stderr.matches("runtime error: signed").count(),
            2,
            "with {arguments}: {}",
            finished.stderr
        );
    };
    for arguments in ["library.c -flto", "library.c -fsanitize=address", "library.c -static"] {
        check(gantry(), arguments);
    }
    let compile = |compiler, output| {
        scratch.inside(compiler).args(["-c", "-fPIC", "-fsanitize=undefined", "library.c", "-o", output]).succeeds()
    };
    compile(gantry(), "ours.o");
    compile(gcc(), "gcc.o");
    check(gantry(), "gcc.o");
    for arguments in ["-shared -fsanitize=undefined ours.o", "-shared ours.o"] {
        _ = build(&scratch, gantry(), arguments, "library.so");
        check(gantry(), "./library.so");
    }
    let mixed = build(&scratch, gcc(), "-pthread -fsanitize=undefined main.c ours.o", "a")().finish();
    assert!(mixed.stderr.contains("library.c:1:29: runtime error: signed integer overflow: 2147483647 + 2147483647"));
}

#[test]
fn unknown_and_missing_sanitizers_are_errors() {
    for (option, message) in [
        ("-fsanitize=memory", "there is no sanitizer 'memory'"),
        ("-fsanitize=address,thread", "no 'thread' sanitizer"),
        ("-fsanitize=all", "name the checks"),
        ("-fsanitize=", "name the checks"),
        ("-fsanitize-recover=unreachable", "no program can go on"),
        ("-fsanitize-coverage=trace-pc", "not supported"),
    ] {
        let error = gantry().args([option, "-fsyntax-only", "-"]).fails();
        assert!(error.contains(message), "{error}");
    }
}
