//! Options that stop a faulty program. Each program is run with a harmless input and with a harmful one.

use gantry_test_support::{Platform, Run, Scratch};

/// What the program, whose `main` has `argc` and `argv`, says as it dies.
#[track_caller]
fn stops_only_with_an_argument(source: &str, flags: &[&str]) -> String {
    let scratch = Scratch::new();
    scratch.write("a.c", source);
    scratch.inside(Platform::Linux.gantry()).args(flags).args(["a.c", "-o", "a"]).succeeds();
    Platform::Linux.program(scratch.path("a")).succeeds();
    let finished =
        scratch.inside(Platform::Linux.program(scratch.path("a"))).arg("an argument of more than 24 bytes").finish();
    assert_eq!(finished.status.code(), None, "{flags:?} did not stop the program with a signal");
    finished.stderr
}

const COPY: &str = "#include <string.h>
    void (*volatile use)(char *);
    int main(int argc, char **argv) { char bytes[16]; strcpy(bytes, argc > 1 ? argv[1] : \"\"); if (use) use(bytes); }";

#[test]
fn the_stack_protector_notices_an_overrun() {
    for option in ["-fstack-protector", "-fstack-protector-strong", "-fstack-protector-all"] {
        for level in ["-O0", "-O2"] {
            assert!(stops_only_with_an_argument(COPY, &[option, level]).contains("stack smashing detected"));
        }
    }
}

#[test]
fn fortified_functions_know_the_sizes_of_buffers() {
    for level in ["-D_FORTIFY_SOURCE=1", "-D_FORTIFY_SOURCE=2", "-D_FORTIFY_SOURCE=3"] {
        assert!(stops_only_with_an_argument(COPY, &[level, "-O2"]).contains("buffer overflow detected"));
    }
}

#[test]
fn trapv_stops_at_signed_overflow() {
    for value in ["0x7ffffffe + argc", "-(-0x7ffffffe - argc)", "((__int128)1 << 126) * argc"] {
        let source = format!("int main(int argc, char **argv) {{ volatile __int128 value = {value}; }}");
        stops_only_with_an_argument(&source, &["-ftrapv", "-O2"]);
    }
}
