//! The `symver` attribute, as a program that loads the library sees it.

use gantry_test_support::{Platform, Run, Scratch};

const LIBRARY: &str = r#"
    __attribute__((symver("answer@OLD"))) int old_answer(void) { return 1; }
    __attribute__((symver("answer@@NEW"))) int new_answer(void) { return 2; }"#;
const PROGRAM: &str = r#"
    int printf(const char *, ...), answer(void), earlier(void);
    __asm__(".symver earlier, answer@OLD");
    int main(void) { printf("%d %d", earlier(), answer()); }"#;

#[test]
fn one_name_has_two_versions() {
    let scratch = Scratch::new();
    scratch.write("library.c", LIBRARY);
    scratch.write("program.c", PROGRAM);
    scratch.write("versions", "OLD {}; NEW {} OLD;");
    let flags = ["-O2", "-fPIC", "-shared", "-Wl,--version-script=versions", "library.c", "-o", "library.so"];
    scratch.inside(Platform::Linux.gantry()).args(flags).succeeds();
    scratch.inside(Platform::Linux.gcc()).args(["program.c", "./library.so", "-o", "program"]).succeeds();
    assert_eq!(scratch.inside(Platform::Linux.program(scratch.path("program"))).succeeds(), "1 2");
}
