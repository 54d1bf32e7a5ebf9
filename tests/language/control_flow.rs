//! `-fcf-protection`. Few systems enforce it, so a tracer steps through a program and does.

use gantry_test_support::{LEVELS, Platform, Run, Scratch};

/// Every kind of indirect branch, after a stop at which the tracer starts to step.
const BRANCHES: &str = r#"#include <setjmp.h>
    #include <signal.h>
    #include <unistd.h>
    static volatile int one = 1, total;
    static jmp_buf back;
    static void *buffer[5];
    static void by_pointer(void) { total++; }
    __attribute__((nocf_check)) static void unmarked(void) { total++; }
    static void (*volatile pointer)(void) = by_pointer;
    static void (*volatile untracked)(void) __attribute__((nocf_check)) = unmarked;
    __attribute__((noipa)) static void only_called(void) { pointer(); }
    __attribute__((noipa)) static void jump_back(void) { __builtin_longjmp(buffer, 1); }
    void in_assembly(void);
    int main(void) {
        raise(SIGSTOP);
        only_called();
        untracked();
        pointer = in_assembly;
        pointer();
        switch (one) {
        case 0: total += one; case 1: total *= one; case 2: total -= one; case 3: total |= one;
        case 4: total += one; case 5: total *= one; case 6: total -= one; case 7: total |= one;
        }
        static void *const labels[] = {&&first, &&second};
        goto *labels[one];
    first: total++;
    second:
        if (!__builtin_setjmp(buffer)) jump_back();
        if (!setjmp(back)) longjmp(back, 1);
        _exit(__CET__ != 3);
    }"#;

/// Prints how many indirect branches arrived in the program's own code: tracked and marked, untracked, and neither.
const TRACER: &str = r#"#include <stdio.h>
    #include <sys/ptrace.h>
    #include <sys/user.h>
    #include <sys/wait.h>
    #include <unistd.h>
    int main(void) {
        int child = fork(), status, marked = 0, untracked = 0, faults = 0, pending = 0;
        if (!child) { ptrace(PTRACE_TRACEME, 0, 0, 0); execl("./a", "a", (char *)0); }
        wait(&status), ptrace(PTRACE_CONT, child, 0, 0), wait(&status);
        while (WIFSTOPPED(status)) {
            struct user_regs_struct registers;
            ptrace(PTRACE_GETREGS, child, 0, &registers);
            unsigned long code = ptrace(PTRACE_PEEKTEXT, child, registers.rip, 0);
            if (pending && registers.rip < 1ul << 32) ++*(pending == 2 ? &untracked : (unsigned)code == 0xfa1e0ff3 ? &marked : &faults);
            int has_prefix = (code & 0xff) == 0x3e;
            if (has_prefix) code >>= 8;
            if ((code & 0xf0) == 0x40) code >>= 8;
            int operation = code >> 11 & 7;
            pending = (code & 0xff) == 0xff && (operation == 2 || operation == 4) ? 1 + has_prefix : 0;
            ptrace(PTRACE_SINGLESTEP, child, 0, 0), wait(&status);
        }
        printf("%d %d %d\n", marked, untracked, faults);
        return !WIFEXITED(status) || WEXITSTATUS(status);
    }"#;

const ASSEMBLY: &str = "#include <cet.h>\n.globl in_assembly\nin_assembly: _CET_ENDBR\nret\n";

#[test]
fn every_indirect_branch_arrives_where_it_may() {
    let scratch = Scratch::new();
    scratch.write("a.c", BRANCHES);
    scratch.write("b.S", ASSEMBLY);
    scratch.write("tracer.c", TRACER);
    scratch.inside(Platform::Linux.gcc()).args(["tracer.c", "-o", "tracer"]).succeeds();
    for level in LEVELS {
        let link = ["-no-pie", "-Wl,-z,now", "-o", "a"];
        scratch.gantry().args([level, "-fcf-protection", "--verify-each", "a.c", "b.S"]).args(link).succeeds();
        let counts = scratch.inside(Platform::Linux.program(scratch.path("tracer"))).succeeds();
        assert_eq!(counts, "5 2 0\n", "{level}");
    }
}

#[test]
fn only_what_a_pointer_can_reach_is_marked() {
    let scratch = Scratch::new();
    scratch.write("a.c", BRANCHES);
    let text = scratch.gantry().args(["-O2", "-fcf-protection", "-S", "a.c", "-o", "-"]).succeeds();
    let is_marked = |name: &str| {
        let (_, body) = text.split_once(&format!("\n{name}:\n")).unwrap();
        body.lines().find(|line| !line.trim_start().starts_with('.')).unwrap().trim() == "endbr64"
    };
    assert!(is_marked("main") && is_marked("by_pointer"));
    assert!(!is_marked("only_called") && !is_marked("unmarked"));
    scratch.write("a.s", text);
    scratch.inside(Platform::Linux.gcc()).args(["-c", "a.s"]).succeeds();
}

#[test]
fn a_program_has_the_marks_that_all_its_objects_have() {
    let scratch = Scratch::new();
    scratch.write("a.c", "int main(int count) { return (__int128)count / (count + (__int128)1); }");
    scratch.write("b.S", ASSEMBLY);
    for (option, expected) in [("full", "IBT, SHSTK"), ("branch", "IBT"), ("return", "SHSTK"), ("none", "")] {
        let option = format!("-fcf-protection={option}");
        scratch.gantry().args([&option, "--sysroot=builtin", "a.c", "b.S", "-o", "a"]).succeeds();
        Platform::Linux.program(scratch.path("a")).succeeds();
        let notes = scratch.inside(Platform::Linux.binutil("readelf")).args(["-n", "a"]).succeeds();
        let features = notes.lines().find_map(|line| line.split_once("x86 feature: ")).unwrap_or_default().1;
        assert_eq!(features, expected);
    }
}
