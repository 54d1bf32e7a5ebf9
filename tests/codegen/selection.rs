//! The instructions that AArch64 and RISC-V get. `tests/programs/codegen/combined_instructions.c` checks their results.

use gantry_test_support::{Platform, Run, Scratch};
use std::os::unix::process::ExitStatusExt;

const DECLARATIONS: &str = "void g(void *); int h(void); int global; struct S { long a[4]; };";

/// Compiles each function, and compares its mnemonics.
fn check(platform: Platform, cases: &[(&str, &str)]) {
    let scratch = Scratch::new();
    for (function, expected) in cases {
        scratch.write("a.c", format!("{DECLARATIONS} {function}"));
        let text = scratch.inside(platform.gantry()).args(["-O2", "--verify-each", "-S", "-o-", "a.c"]).succeeds();
        let mnemonics = text.lines().filter_map(|line| line.strip_prefix('\t')?.split('\t').next());
        let mnemonics: Vec<&str> = mnemonics.filter(|word| !word.starts_with('.') && *word != "nop").collect();
        assert_eq!(mnemonics.join(" "), *expected, "{function}\n{text}");
    }
}

#[test]
fn aarch64_joins_instructions() {
    let cases = [
        ("int f(int a, int b) { return (a > 3) & (b < a); }", "cmp ccmp cset ret"),
        ("int f(int a, int b) { return a + (a < b); }", "cmp cinc ret"),
        ("int f(int a) { return a == -1; }", "cmn cset ret"),
        ("long f(long a, long b) { return a & 8 ? a : b; }", "tst csel ret"),
        ("void f(char *p) { if (*p) *p = 0; }", "ldrb cbz strb ret"),
        ("long f(int a, int b, long c) { return (long)a * b + c; }", "smaddl ret"),
        ("long *f(long *p, int i) { return p + i; }", "add ret"),
        ("unsigned f(unsigned a) { return (a & 31) << 3; }", "ubfiz ret"),
        ("int f(int *p) { return p[20001]; }", "add ldr ret"),
        ("int f(void) { return global; }", "adrp ldr ret"),
        ("void f(struct S *p, struct S *q) { *p = *q; }", "ldp stp ret"),
        ("void f(struct S *p) { __builtin_memset(p, 0, sizeof *p); }", "stp stp ret"),
        ("void f(int n) { char a[n]; g(a); }", "stp mov mov sub and add sub cmp csel mov ldr b.hi bl mov ldp ret"),
    ];
    check(Platform::Aarch64, &cases);
}

#[test]
fn aarch64_prefetches_as_gcc_does() {
    let hints = (0..8).map(|kind| format!("__builtin_prefetch(p + {kind}, {}, {});", kind / 4, kind % 4));
    let scratch = Scratch::new();
    scratch.write("a.c", format!("void f(char *p) {{ __builtin_prefetch(p); {} }}", hints.collect::<String>()));
    let kinds = |compiler, level| {
        let text = scratch.inside(compiler).args([level, "-S", "-o-", "a.c"]).succeeds().to_lowercase();
        let kind = |line: &str| Some(line.trim().strip_prefix("prfm")?.trim().split(',').next()?.to_owned());
        text.lines().filter_map(kind).collect::<Vec<String>>()
    };
    let expected = kinds(Platform::Aarch64.gcc(), "-O0");
    assert_eq!(expected.len(), 9);
    for level in ["-O0", "-O2"] {
        assert_eq!(kinds(Platform::Aarch64.gantry(), level), expected, "{level}");
    }
}

#[test]
fn riscv_relies_on_the_extensions_that_it_has() {
    let cases = [
        ("int f(int a, int b) { return a < b; }", "slt ret"),
        ("long f(void) { return h() < 5; }", "addi sd call slti ld addi ret"),
        ("int f(int *p, unsigned i) { return p[i >> 3]; }", "srliw slli add lw ret"),
        ("void f(int a) { global = a; }", "auipc sw ret"),
    ];
    check(Platform::Riscv64, &cases);
}

/// The callee is between the limits of x86-64 and of the others.
#[test]
fn the_ports_inline_less_and_have_fused_products() {
    let source = "void note(volatile int *p) { *p += 1; *p ^= 2; *p |= 4; *p += 8; *p ^= 16; }
                  void twice(int *p) { note(p); } double fused(double a, double b) { return a * b + a; }";
    let scratch = Scratch::new();
    scratch.write("a.c", source);
    for platform in [Platform::Linux, Platform::Aarch64, Platform::Riscv64] {
        let options = ["-O2", "-ffp-contract=fast", "-Rpass=inline", "-S", "-o-", "a.c"];
        let (finished, is_port) =
            (scratch.inside(platform.gantry()).args(options).finish(), platform != Platform::Linux);
        assert_eq!(finished.stderr.contains("inlined 'note'"), !is_port, "{platform:?}: {}", finished.stderr);
        assert_eq!(finished.stdout.contains("fmadd"), is_port, "{platform:?}: {}", finished.stdout);
    }
}

#[test]
fn aarch64_leaves_short_copies_and_fills_to_the_highest_level() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "void copy(long *to, long *from, long *end) { do *to++ = *from++; while (to < end); }
         char *fill(char *to, unsigned *left) { unsigned n = *left; for (; n >= 100; n -= 100) *to++ = 7; *left = n; return to; }
         void bytes(char *to, char *from, int n) { for (int i = 0; i < n; i++) to[i] = from[i]; }",
    );
    for (level, expected) in [("-O2", 1), ("-O3", 3)] {
        let options = [level, "-fno-builtin", "-Rpass=vectorize", "-c", "a.c"];
        let remarks = scratch.inside(Platform::Aarch64.gantry()).args(options).finish().stderr;
        assert_eq!(remarks.matches("vectorized a loop").count(), expected, "{level}: {remarks}");
    }
}

#[test]
fn a_trap_gives_the_signal_that_gccs_does() {
    const SIGTRAP: i32 = 5;
    for platform in [Platform::Aarch64, Platform::Riscv64] {
        let scratch = Scratch::new();
        scratch.write("a.c", "int main(void) { __builtin_trap(); }");
        scratch.inside(platform.gantry()).args(["-O2", "a.c", "-o", "a"]).succeeds();
        assert_eq!(scratch.inside(platform.program("./a")).finish().status.signal(), Some(SIGTRAP), "{platform:?}");
    }
}
