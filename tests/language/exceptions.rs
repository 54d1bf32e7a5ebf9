//! Other languages' exceptions pass through Gantry's frames and run their cleanups, whichever linker and unwinder.

use gantry_test_support::{Platform, Run, Scratch, tool};

const PASSES_THROUGH: &str = "int printf(const char *, ...);
    static void report(int *number) { printf(\"cleanup %d\\n\", *number); }
    static void inner(void (*call)(void)) { __attribute__((cleanup(report))) int number = 1; call(); number = 0; }
    void NAME(void (*call)(void)) { __attribute__((cleanup(report))) int number = 0; number = 2; inner(call); }";

const THROWS: &str = "#include <cstdio>
    extern \"C\" void first(void (*)()), second(void (*)()), third(void (*)());
    struct Noisy { ~Noisy() { std::puts(\"destructor\"); } };
    volatile int seven = 7;
    int main() {
        int kept = seven * 3;
        try { first([] { Noisy noisy; second([] { third([] { throw 5; }); }); }); }
        catch (int thrown) { std::printf(\"caught %d %d\\n\", thrown, kept); }
    }";

#[test]
fn cxx_exceptions_run_cleanups() {
    let scratch = Scratch::new();
    scratch.write("a.c", PASSES_THROUGH);
    scratch.write("main.cc", THROWS);
    let cxx = || scratch.inside(tool("g++", "g++"));
    cxx().args(["-O2", "-c", "main.cc"]).succeeds();
    let library = cxx().arg("-print-file-name=libstdc++.a").succeeds();
    let compile = ["-fexceptions", "-fPIC", "-ffunction-sections", "a.c"];
    scratch.gantry().args(compile).args(["-c", "-O2", "-g", "-DNAME=first", "-o", "first.o"]).succeeds();
    scratch.gantry().args(compile).args(["-S", "-DNAME=second", "-o", "second.s"]).succeeds();
    scratch.inside(Platform::Linux.gcc()).args(["-c", "second.s"]).succeeds();
    scratch.inside(Platform::Linux.gcc()).args(compile).args(["-c", "-DNAME=third", "-o", "third.o"]).succeeds();

    let cleanups = "cleanup 1\ncleanup 2\n";
    let expected = format!("{cleanups}{cleanups}destructor\n{cleanups}caught 5 21\n");
    for (mut linker, flags) in [
        (cxx(), &[][..]),
        (cxx(), &["-static"]),
        (scratch.gantry(), &[library.trim()]),
        (scratch.gantry(), &[library.trim(), "-static"]),
        (scratch.gantry(), &[library.trim(), "-static-pie"]),
    ] {
        linker
            .args(["main.o", "first.o", "second.o", "third.o", "-Wl,--gc-sections", "-o", "a"])
            .args(flags)
            .succeeds();
        assert_eq!(Platform::Linux.program(scratch.path("a")).succeeds(), expected, "{linker:?}");
    }
}

/// Throws through a frame of GCC's and one of Gantry's, and catches with a personality routine of its own.
const WINDOWS_CATCHER: &str = r#"#include <stdio.h>
    #include <unwind.h>
    void first(void (*)(void)), second(void (*)(void));
    static struct _Unwind_Exception thrown;
    static void raise_it(void) { _Unwind_RaiseException(&thrown); }
    void middle(void) { second(raise_it); }
    void *catcher(void);
    extern char landing[];
    static _Unwind_Reason_Code take(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                    struct _Unwind_Exception *exception, struct _Unwind_Context *context) {
        if (actions & _UA_SEARCH_PHASE) return _URC_HANDLER_FOUND;
        _Unwind_SetGR(context, 0, (_Unwind_Word)exception);
        _Unwind_SetGR(context, 1, 9);
        _Unwind_SetIP(context, (_Unwind_Ptr)landing);
        return _URC_INSTALL_CONTEXT;
    }
    int handler(void *record, void *frame, void *registers, void *dispatcher) {
        return _GCC_specific_handler(record, frame, registers, dispatcher, take);
    }
    __asm__(".globl landing; .seh_proc catcher; catcher: sub $40, %rsp; .seh_stackalloc 40; .seh_endprologue\n"
            ".seh_handler handler, @unwind, @except\n"
            "lea middle(%rip), %rcx; call first; xor %eax, %eax; landing: add %rdx, %rax; add $40, %rsp; ret; .seh_endproc");
    int main(void) { printf("caught %d\n", catcher() == (char *)&thrown + 9); }"#;

#[test]
fn windows_has_an_unwinder() {
    let (scratch, platform) = (Scratch::new(), Platform::Windows);
    scratch.write("a.c", PASSES_THROUGH);
    scratch.write("main.c", WINDOWS_CATCHER);
    let compile = ["-c", "-O2", "-fexceptions", "a.c"];
    scratch.inside(platform.gantry()).args(compile).args(["-DNAME=first", "-o", "first.o"]).succeeds();
    scratch.inside(platform.gcc()).args(compile).args(["-DNAME=second", "-o", "second.o"]).succeeds();
    scratch.inside(platform.gantry()).args(["-c", "main.c"]).succeeds();
    for linker in [platform.gantry(), platform.gcc()] {
        scratch.inside(linker).args(["main.o", "first.o", "second.o", "-static", "-o", "a.exe"]).succeeds();
        let output = platform.program(scratch.path("a.exe")).succeeds();
        assert_eq!(output, "cleanup 1\ncleanup 2\ncleanup 1\ncleanup 2\ncaught 1\n");
    }
}

#[test]
fn only_a_program_that_unwinds_needs_the_unwinder() {
    let scratch = Scratch::new();
    scratch.write("a.c", PASSES_THROUGH);
    let needs_unwinder = |flags: &[&str]| {
        scratch.gantry().args(["-shared", "-fPIC", "-DNAME=f", "a.c", "-o", "a.so"]).args(flags).succeeds();
        scratch.inside(Platform::Linux.binutil("readelf")).args(["-d", "a.so"]).succeeds().contains("libgcc_s.so.1")
    };
    assert!(needs_unwinder(&["-fexceptions"]));
    assert!(!needs_unwinder(&[]));
    assert!(!needs_unwinder(&["-fexceptions", "-Dcleanup(function)=unused"]));
}

#[test]
fn a_stored_module_keeps_its_handlers() {
    let programs = gantry_test_support::repository().join("tests/programs");
    for (platform, name) in [(Platform::Linux, "cleanups.c"), (Platform::Windows, "structured.c")] {
        let scratch = Scratch::new();
        let mut write = scratch.inside(platform.gantry());
        write.args(["-O2", "-fexceptions", "--emit=clif", "-o", "a.clif", "-I"]).arg(&programs);
        write.arg(programs.join("unwinding").join(name)).succeeds();
        let hardening = ["-fcf-protection", "-mstackrealign", "-fzero-call-used-regs=all"];
        scratch.inside(platform.gantry()).args(hardening).args(["-O3", "a.clif", "-o", "a.exe"]).succeeds();
        platform.program(scratch.path("a.exe")).succeeds();
    }
}

const PANICS: &str = r#"unsafe extern "C-unwind" { fn first(call: extern "C-unwind" fn()); }
    extern "C-unwind" fn fail() { std::panic::resume_unwind(Box::new(())) }
    fn main() { std::process::exit(std::panic::catch_unwind(|| unsafe { first(fail) }).is_ok().into()) }"#;

#[test]
fn rust_panics_run_cleanups() {
    let scratch = Scratch::new();
    scratch.write("a.c", PASSES_THROUGH);
    scratch.write("main.rs", PANICS);
    scratch.gantry().args(["-O2", "-fexceptions", "-DNAME=first", "-c", "a.c"]).succeeds();
    let linker = format!("-Clinker={}", gantry_test_support::gantry_path().display());
    for linking in ["-Ctarget-feature=-crt-static", "-Ctarget-feature=+crt-static"] {
        scratch.inside(tool("rustc", "rustc")).args(["main.rs", "-Clink-arg=a.o", &linker, linking]).succeeds();
        assert_eq!(Platform::Linux.program(scratch.path("main")).succeeds(), "cleanup 1\ncleanup 2\n");
    }
}
