//! Shared libraries and the other things that only ELF has.

use crate::support::{HELLO, Project, assert_has, assert_lacks};
use gantry_test_support::{Platform, Run};

const LIBRARY: &str = "#include <stdio.h>\n#include <stdlib.h>\n_Thread_local int calls; int private_value = 6;\n\
    static void bye(void) { puts(\"unloaded\"); }\n\
    int seventh(int n) { atexit(bye); return ((__int128)n << 80) / ((__int128)(private_value + ++calls) << 80); }";

#[test]
fn a_shared_library_has_its_name_versions_and_run_path() {
    for sysroot in ["", "--sysroot=builtin"] {
        let project = Project::new(Platform::Linux);
        project.write("lib.c", LIBRARY).write("lib.map", "V1 { global: seventh; local: *; };");
        project.write("main.c", "int seventh(int); int main(void) { return seventh(21) - 3; }");
        let options = "-shared -fPIC -Wl,-soname,libs.so.1,--version-script=lib.map,-z,now,--no-undefined";
        project.gantry(&format!("{sysroot} {options} lib.c -o libs.so.1")).succeeds();
        let listing = project.subcommand("dump -p libs.so.1").succeeds();
        assert_has(&listing, &["SONAME       libs.so.1", "seventh@V1", "puts@GLIBC_2.2.5"]);
        assert_lacks(&listing, &["private_value", "__divti3"]);
        let line = format!("{sysroot} main.c libs.so.1 -Wl,-rpath,$ORIGIN -Xlinker -rpath-link -Xlinker .");
        assert_eq!(project.output_of(&line), "unloaded\n");
        project.gcc("main.c libs.so.1 -Wl,-rpath,$ORIGIN -o by-gcc").succeeds();
        assert_eq!(project.program("by-gcc").succeeds(), "unloaded\n");
    }
}

#[test]
fn unloading_a_library_runs_its_exit_handlers_and_it_exports_no_helper() {
    let project = Project::new(Platform::Linux);
    project.write("lib.c", LIBRARY).gantry("-shared -fPIC lib.c -o libs.so").succeeds();
    assert_lacks(&project.binutil("nm", "-D libs.so").succeeds(), &["__divti3", "__dso_handle"]);
    project.write(
        "main.c",
        "#include <dlfcn.h>\n#include <stdio.h>\nint main(void) {\n\
        void *library = dlopen(\"./libs.so\", RTLD_NOW); ((int (*)(int))dlsym(library, \"seventh\"))(7);\n\
        dlclose(library); puts(\"closed\"); }",
    );
    assert_eq!(project.output_of("main.c -ldl"), "unloaded\nclosed\n");
}

#[test]
fn programs_are_of_the_kind_asked_for_and_hardened() {
    let project = Project::new(Platform::Linux);
    project.write("hello.c", HELLO).gantry("-c hello.c").succeeds();
    let kinds =
        [("", "DYN", true), ("-no-pie", "EXEC", true), ("-static", "EXEC", false), ("-static-pie", "DYN", false)];
    for (option, kind, has_interpreter) in kinds {
        project.gantry(&format!("hello.o {option} -Wl,-z,separate-code,--warn-common")).succeeds();
        let headers = project.binutil("readelf", "-lW a.out").succeeds();
        assert_has(&headers, &[&format!("type is {kind}"), "GNU_RELRO", "GNU_EH_FRAME"]);
        assert_lacks(&headers, &["RWE"]);
        assert_eq!(headers.contains("INTERP"), has_interpreter, "{option}");
    }
}

#[test]
fn a_program_links_without_the_c_library() {
    let project = Project::new(Platform::Linux);
    project.write("start.s", ".globl begin\nbegin: mov $60, %eax\n mov $7, %edi\n syscall\n");
    project.gantry("-nostdlib -static -e begin start.s -o bare").succeeds();
    assert_eq!(project.program("bare").finish().status.code(), Some(7));
    project.gantry("-c start.s").succeeds();
    project.subcommand("ld -e begin start.o -o direct").succeeds();
    assert_eq!(project.program("direct").finish().status.code(), Some(7));
}

#[test]
fn a_debugger_finds_thread_local_variables() {
    let project = Project::new(Platform::Linux);
    project.write(
        "a.c",
        "_Thread_local char first = 1; _Thread_local _Alignas(32) int second = 7, zero;\nint main(void) { return 0; }",
    );
    for mut compile in [project.gcc("-g -c a.c"), project.gantry("-g -c a.c")] {
        compile.succeeds();
        project.gantry("a.o").succeeds();
        let mut gdb = project.command(gantry_test_support::tool("gdb", "gdb"), "-batch -nx a.out -ex start");
        assert_has(&gdb.args(["-ex", "print {first + 0, second, zero}"]).succeeds(), &["{1, 7, 0}"]);
    }
}

#[test]
fn a_librarys_function_has_one_address_in_a_fixed_program() {
    let project = Project::new(Platform::Linux);
    project.write("a.c", "int f(void) { return 1; } void *own(void) { return f; }");
    project.write(
        "main.c",
        "int f(void); void *own(void); void *const fixed[] = {0, f}; void *changing = f;\n\
        int main(int one, char **words) { return (own() != f) + 2 * (own() != fixed[one]) + 4 * (own() != changing); }",
    );
    project.gcc("-shared -fPIC a.c -o liba.so").succeeds();
    for options in ["-O0", "-O2", "-O2 -fuse-ld=bfd"] {
        project.output_of(&format!("{options} -fno-pie -no-pie main.c -L. -la -Wl,-rpath,$ORIGIN"));
    }
}

#[test]
fn a_freestanding_table_of_functions_stays_read_only() {
    let project = Project::new(Platform::Linux);
    project
        .write("a.c", "void handler(void); void (*const table[])(void) = {handler}; void *f(void) { return handler; }");
    let assembly = project.gantry("-ffreestanding -fno-pic -S a.c -o -").succeeds();
    assert_has(&assembly, &[".rodata"]);
    assert_lacks(&assembly, &[".data.rel.ro", "GOT"]);
}

#[test]
fn as_needed_keeps_what_another_library_uses_without_naming() {
    let project = Project::new(Platform::Linux);
    project.write("user.c", "int base(void); int user(void) { return base(); }");
    project.write("base.c", "int base(void) { return 0; }").write("spare.c", "int spare;");
    project.write("main.c", "int user(void); int main(void) { return user(); }");
    for name in ["user", "base", "spare"] {
        project.gantry(&format!("-shared -fPIC {name}.c -o lib{name}.so")).succeeds();
    }
    project.output_of("main.c -L. -Wl,--as-needed,-rpath,$ORIGIN -luser -lbase -lspare");
    assert_lacks(&project.subcommand("dump -p out.exe").succeeds(), &["libspare"]);
}

#[test]
fn a_freestanding_build_finds_the_compilers_headers_and_helpers() {
    let project = Project::new(Platform::Linux);
    let ask = |option| project.gantry(option).succeeds().trim().to_owned();
    project.write(
        "a.c",
        "#include <stdarg.h>\n#include <stdint.h>\n#include <emmintrin.h>\nint64_t f(__int128 a, __int128 b) { return a / b; }",
    );
    let mut command = project.gantry("-ffreestanding -nostdinc -nostdlib -shared -fPIC -Wl,--no-undefined a.c");
    command.args(["-isystem", &ask("-print-file-name=include"), &ask("-print-libgcc-file-name")]).succeeds();
    // Kernels and Go's linker read the archive without the driver.
    project.gantry("-c -fPIC a.c").succeeds();
    let mut linker = project.command(Platform::Linux.binutil("ld"), "-shared --no-undefined a.o -o a.so");
    linker.arg(ask("-print-libgcc-file-name")).succeeds();
}
