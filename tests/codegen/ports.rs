//! What is particular to the AArch64 and RISC-V back ends.

use gantry_test_support::{PORT_LEVELS, Platform, Run, Scratch};

const PORTS: [Platform; 2] = [Platform::Aarch64, Platform::Riscv64];

fn build(platform: Platform, scratch: &Scratch, line: &str) {
    scratch.inside(platform.gantry()).args(line.split(' ')).succeeds();
}

const THREAD_LIBRARY: &str = "
__thread char far[70000] = {1};
__thread int shared = 5;
int bump(void) { far[69999] += far[0]; return ++shared + far[69999]; }
";

const THREAD_PROGRAM: &str = "
#include <pthread.h>
extern __thread int shared;
static __thread char padding[70000];
__thread int own = 7;
int bump(void);
static void *run(void *result) {
    padding[69999]++;
    own += bump();
    *(int *)result = own * 100 + shared * 10 + padding[69999];
    return 0;
}
int main(void) {
    int first, second;
    pthread_t thread;
    run(&first);
    pthread_create(&thread, 0, run, &second);
    pthread_join(thread, 0);
    return first != 1461 || second != 1461;
}
";

/// A variable of the models that make no call is safe to read in an allocator or a signal handler.
#[test]
fn only_the_dynamic_thread_models_call_the_loader() {
    for (platform, level) in PORTS.into_iter().flat_map(|platform| PORT_LEVELS.map(|level| (platform, level))) {
        let scratch = Scratch::new();
        scratch.write("library.c", THREAD_LIBRARY);
        scratch.write("main.c", THREAD_PROGRAM);
        let calls_loader = |object: &str| {
            let relocations = scratch.inside(platform.binutil("readelf")).args(["-rW", object]).succeeds();
            relocations.contains("TLSDESC") || relocations.contains("TLS_GD")
        };
        build(platform, &scratch, &format!("{level} -c main.c"));
        assert!(!calls_loader("main.o"));
        for model in ["global-dynamic", "initial-exec"] {
            build(platform, &scratch, &format!("{level} -fPIC -ftls-model={model} -c library.c"));
            assert_eq!(calls_loader("library.o"), model == "global-dynamic", "{platform:?} {model}");
            build(platform, &scratch, "-shared library.o -o library.so");
            build(platform, &scratch, "main.o library.so -pthread -Wl,-rpath,$ORIGIN -o main");
            platform.program(scratch.path("main")).succeeds();
        }
    }
}

/// Its branches are beyond the reach of one instruction.
#[test]
fn a_huge_function_with_stack_arguments_returns() {
    let steps = "total = total * 3 + last;\n".repeat(60_000);
    let source = format!(
        "volatile unsigned long total;
        long huge(long first, long b, long c, long d, long e, long f, long g, long h, long last) {{
            if (first) {{ {steps} return last; }}
            return last + 1;
        }}
        int main(void) {{ return huge(1, 2, 3, 4, 5, 6, 7, 8, 9) != 9 || huge(0, 2, 3, 4, 5, 6, 7, 8, 20) != 21; }}"
    );
    let scratch = Scratch::new();
    scratch.write("huge.c", source);
    for platform in PORTS {
        build(platform, &scratch, "-O0 huge.c -o huge");
        assert!(scratch.read("huge").len() > 1 << 20);
        platform.program(scratch.path("huge")).succeeds();
    }
}

#[test]
fn latomic_takes_the_systems_locks_where_it_can() {
    let source = "struct wide { long a, b, c; }; _Atomic struct wide shared;
        int main(void) { shared = (struct wide){0, 1, 2}; struct wide copy = shared; return copy.c != 2; }";
    for platform in [Platform::Linux, Platform::Aarch64, Platform::Riscv64] {
        let scratch = Scratch::new();
        scratch.write("wide.c", source);
        for (options, is_shared) in
            [("-latomic", true), ("-latomic -static", false), ("-Wl,-Bstatic -latomic -Wl,-Bdynamic", false)]
        {
            build(platform, &scratch, &format!("wide.c {options} -o wide"));
            let symbols = scratch.inside(platform.binutil("readelf")).args(["-W", "--dyn-syms", "wide"]).succeeds();
            assert_eq!(symbols.contains("UND __atomic_load"), is_shared, "{platform:?} {options}");
            platform.program(scratch.path("wide")).succeeds();
        }
    }
}

/// No C function has such a parameter, but a pass may make one.
#[test]
fn a_wide_parameter_may_straddle_the_registers_and_the_stack() {
    let module = r#"gantry-clif 1
target riscv64gc-unknown-linux-gnu
source "wide.c"
flags position_independent

symbol @sum external function

function @sum(i64, i64, i64, i64, i64, i64, i64, i128, i64) -> i64 system_v {
block0(v0: i64, v1: i64, v2: i64, v3: i64, v4: i64, v5: i64, v6: i64, v7: i128, v8: i64):
    v9, v10 = isplit v7
    v11 = isub v10, v9
    v12 = imul v11, v8
    return v12
}
"#;
    let caller = "long sum(long, long, long, long, long, long, long, __int128, long);
        int main(void) { return sum(0, 0, 0, 0, 0, 0, 0, (__int128)9 << 64 | 2, 100) != 700; }";
    let scratch = Scratch::new();
    scratch.write("wide.clif", module);
    scratch.write("main.c", caller);
    build(Platform::Riscv64, &scratch, "wide.clif main.c -o wide");
    Platform::Riscv64.program(scratch.path("wide")).succeeds();
}

const PROTECTED: &str = r#"
#if !__ARM_FEATURE_BTI_DEFAULT || !__ARM_FEATURE_PAC_DEFAULT
#error
#endif
#define OPAQUE __attribute__((noipa))
int sink(int x) { return x + 1; }
OPAQUE int through(int (*function)(int), int x) { return function(x); }
OPAQUE int chosen(int x) {
    switch (x) {
    case 0: return through(sink, 7) * 2;
    case 1: return through(sink, x) * 3;
    case 2: return through(sink, 9) - 4;
    case 3: return through(sink, 1) ^ 5;
    case 4: return 8;
    case 5: return through(sink, 3) << 6;
    }
    return 0;
}
OPAQUE int jumps(int x) {
    static void *const places[] = {&&one, &&two};
    goto *places[x];
one: return 1;
two: return through(sink, 1);
}
OPAQUE unsigned long caller(void) { return (unsigned long)__builtin_return_address(0); }
OPAQUE void leave(void **buffer) { __builtin_longjmp(buffer, 1); }
void _start(void) {
    void *buffer[5];
    if (!__builtin_setjmp(buffer)) leave(buffer);
    register long status __asm__("x0") = chosen(2) != 6 || jumps(1) != 2 || caller() - (unsigned long)_start > 4096;
    __asm__ volatile("mov x8, 93; svc 0" : : "r"(status));
}
"#;

/// QEMU enforces both parts in a program whose every object has the note, so this one has no C library.
#[test]
fn branch_protection_marks_targets_and_signs_returns() {
    let (platform, scratch) = (Platform::Aarch64, Scratch::new());
    scratch.write("a.c", PROTECTED);
    for level in PORT_LEVELS {
        build(platform, &scratch, &format!("{level} -mbranch-protection=standard -static -nostdlib a.c -o a"));
        let notes = scratch.inside(platform.binutil("readelf")).args(["-n", "a"]).succeeds();
        let code = scratch.inside(platform.binutil("objdump")).args(["-d", "a"]).succeeds();
        assert!(notes.contains("BTI, PAC") && code.contains("paciasp") && code.contains("autiasp"), "{notes}{code}");
        platform.program(scratch.path("a")).succeeds();
    }
    let refusal =
        scratch.inside(Platform::Riscv64.gantry()).args(["-mbranch-protection=bti", "-c", "-xc", "-"]).fails();
    assert!(refusal.contains("'-mbranch-protection=bti' is not supported"), "{refusal}");
}

/// The instructions of the one function in `source`, at `-O2`.
fn instructions(platform: Platform, source: &str) -> Vec<String> {
    let scratch = Scratch::new();
    scratch.write("a.c", source);
    let text = scratch.inside(platform.gantry()).args(["-O2", "-S", "a.c", "-o", "-"]).succeeds();
    let lines =
        text.lines().filter_map(|line| line.strip_prefix('\t')).filter(|line| !line.starts_with(['.', '/', '#']));
    lines.map(|line| line.replace('\t', " ")).collect()
}

#[test]
fn operands_of_assembly_stay_in_their_registers() {
    let source = r#"long f(long a, long b) { long c; asm("add %0, %1, %2" : "=r"(c) : "r"(a), "r"(b)); return c; }"#;
    assert_eq!(instructions(Platform::Aarch64, source), ["add x0, x0, x1", "ret"]);
    assert_eq!(instructions(Platform::Riscv64, source), ["add a0, a0, a1", "ret"]);
}

#[test]
fn frames_are_no_larger_than_they_must_be() {
    for platform in PORTS {
        let growing = instructions(platform, "void g(char *); void f(long n) { char a[n]; g(a); }");
        assert!(growing.len() <= 26, "{growing:#?}");
        let early = instructions(platform, "int g(int); int f(int x) { return x < 0 ? 0 : g(x) + x; }");
        assert!(!early[0].contains("sp"), "{early:#?}");
        assert_eq!(instructions(platform, "long g(long); long f(long x) { return g(x); }").len(), 1);
    }
}

#[test]
fn assembly_that_cannot_work_is_refused() {
    for (statement, wanted) in [
        (r#"asm("add %0, %0, %1" : "+r"(x) : "I"(x))"#, "impossible constraint 'I'"),
        (r#"asm("nop" ::: "rax")"#, "unknown register name 'rax'"),
        (r#"asm("add %k0, %0, 1" : "+r"(x))"#, "invalid use of '%k'"),
        (r#"asm("nonsense %0" : "+r"(x))"#, "unknown instruction 'nonsense'"),
        (r#"register long y asm("x10"); asm("nop" : "=r"(y) :: "x10"); x = y"#, "conflicts with a clobber"),
    ] {
        for platform in PORTS {
            let scratch = Scratch::new();
            scratch.write("a.c", format!("long f(long x) {{\n{statement};\nreturn x; }}"));
            let said = scratch.inside(platform.gantry()).args(["-c", "a.c"]).fails();
            assert!(said.contains("a.c:2:") && said.contains(wanted), "{said}");
        }
    }
}
