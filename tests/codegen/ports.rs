//! What the AArch64 and RISC-V back ends patch into Cranelift's code.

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

/// RISC-V's returns jump to the code that restores `fs1`, which is then beyond the reach of one instruction.
#[test]
fn a_huge_function_with_stack_arguments_returns() {
    let steps = "total = total * 3 + last;\n".repeat(45_000);
    let source = format!(
        "volatile unsigned long total;
        long huge(long first, long b, long c, long d, long e, long f, long g, long h, long last) {{
            if (first) {{ {steps} return last; }}
            {steps}
            return last + 1;
        }}
        int main(void) {{ return huge(1, 2, 3, 4, 5, 6, 7, 8, 9) != 9 || huge(0, 2, 3, 4, 5, 6, 7, 8, 20) != 21; }}"
    );
    let scratch = Scratch::new();
    scratch.write("huge.c", source);
    build(Platform::Riscv64, &scratch, "-O0 huge.c -o huge");
    assert!(scratch.read("huge").len() > 2 << 20);
    Platform::Riscv64.program(scratch.path("huge")).succeeds();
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
