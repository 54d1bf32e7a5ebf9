//! Objects of other languages, which bring groups, exceptions and many sections.

use crate::support::{Project, assert_has};
use gantry_test_support::{Platform, Run, gantry_path, tool};

#[test]
fn cpp_objects_share_their_groups_and_throw_through_one_another() {
    let project = Project::new(Platform::Linux);
    let shared = "extern \"C\" int printf(const char *, ...);\n\
        template <class T> T &counter() { static thread_local T value; return value; }\n\
        struct Guard { ~Guard() { counter<int>() += 10; } }; inline void fail(int n) { Guard guard; throw n; }\n";
    project.write(
        "a.cc",
        format!("{shared}namespace api {{ void call(int n) {{ Guard guard; fail(n); }} }} void secret(long) {{}}"),
    );
    project.write("main.cc", format!("{shared}namespace api {{ void call(int); }}\n\
        int main(int n, char **) {{ try {{ if (n > 5) fail(1); api::call(3); }} catch (int code) {{ printf(\"%d\", code + counter<int>()); }} }}"));
    project.write("tools/keep", "");
    std::os::unix::fs::symlink(gantry_path(), project.folder.path("tools/ld")).unwrap();
    let gxx = |line: &str| project.command(tool("g++", "g++"), &format!("-Btools {line}"));
    gxx("-c -g -fPIC -ffunction-sections main.cc").succeeds();
    project.clang("-c -g -fPIC a.cc").succeeds();
    gxx("-r main.o a.o -o both.o").succeeds();
    project.write("a.map", "{ global: extern \"C++\" { \"api::call(int)\"; *counter*; }; local: *; };");
    gxx("-shared a.o -Wl,--version-script=a.map -o liba.so").succeeds();
    assert!(!project.binutil("nm", "-D liba.so").succeeds().contains("secret"));
    for inputs in [
        "main.o a.o",
        "main.o a.o -static -Wl,--gc-sections",
        "both.o",
        "both.o -B/usr/bin -fuse-ld=bfd",
        "main.o ./liba.so",
    ] {
        gxx(&format!("{inputs} -o out")).succeeds();
        assert_eq!(project.printed(), "23", "{inputs}");
    }
    assert_has(&gxx("main.o").fails(), &["undefined reference to 'api::call(int)' in function 'main'"]);
}

#[test]
fn a_rust_library_unwinds_in_a_c_program() {
    let project = Project::new(Platform::Linux);
    let library = "#[unsafe(no_mangle)] pub extern \"C\" fn caught() -> i32 { std::panic::set_hook(Box::new(|_| {}));\n\
        std::thread::spawn(|| panic!()).join().is_err().into() }";
    project
        .write("a.rs", library)
        .write("main.c", "int printf(const char *, ...), caught(void); int main(void) { printf(\"%d\", caught()); }");
    project.command(tool("rustc", "rustc"), "--crate-type=staticlib a.rs").succeeds();
    assert_eq!(project.output_of("main.c liba.a -lgcc_s -Wl,--gc-sections"), "1");
}
