//! Which definitions in a shared library a program can replace.

use gantry_test_support::{Platform, Run, Scratch};

const LIBRARY: &str = r#"
    int function(void) { return 1; }
    const int constant = 1;
    __attribute__((visibility("protected"))) int protected(void) { return 1; }
    __attribute__((visibility("default"))) int digits(void) { return function() * 100 + constant * 10 + protected(); }"#;
const PROGRAM: &str = r#"
    int printf(const char *, ...), digits(void);
    int function(void) { return 2; }
    const int constant = 2;
    int protected(void) { return 2; }
    int main(void) { printf("%d", digits()); }"#;

fn digits(flags: &[&str]) -> String {
    let scratch = Scratch::new();
    scratch.write("library.c", LIBRARY);
    scratch.write("program.c", PROGRAM);
    scratch
        .inside(Platform::Linux.gantry())
        .args(flags)
        .args(["-fPIC", "-shared", "library.c", "-o", "library.so"])
        .succeeds();
    scratch.inside(Platform::Linux.gcc()).args(["-rdynamic", "program.c", "./library.so", "-o", "program"]).succeeds();
    scratch.inside(Platform::Linux.program(scratch.path("program"))).succeeds()
}

#[test]
fn exported_definitions_can_be_interposed() {
    assert_eq!(digits(&["-O0"]), "221");
    assert_eq!(digits(&["-O2"]), "221");
}

#[test]
fn options_bind_them_locally() {
    assert_eq!(digits(&["-O2", "-fvisibility=hidden"]), "111");
    assert_eq!(digits(&["-O2", "-fno-semantic-interposition"]), "121");
}
