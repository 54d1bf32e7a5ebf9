//! How CPU features and the other `-m` options change the code on AArch64 and RISC-V.

use crate::data;
use gantry_test_support::Platform::{self, Aarch64, Riscv64};
use gantry_test_support::{PORT_LEVELS, Run, Scratch};
use std::process::Command;

fn run(scratch: &Scratch, tool: Command, line: &str) -> String {
    scratch.inside(tool).args(line.split_whitespace()).succeeds()
}

fn with_file(name: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.c", std::fs::read_to_string(data(name)).unwrap());
    scratch
}

fn assembly(platform: Platform, options: &str, source: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("a.c", source);
    run(&scratch, platform.gantry(), &format!("{options} --verify-each -S a.c -o -"))
}

/// GCC's object calls the helpers of `-moutline-atomics`, as the members of glibc's archive do.
#[test]
fn atomics_agree_with_gccs_with_and_without_lse() {
    let scratch = with_file("atomics.c");
    run(&scratch, Aarch64.gcc(), "-O2 -moutline-atomics -DNAME=other -c a.c -o other.o");
    for (level, extension) in PORT_LEVELS.into_iter().flat_map(|level| [(level, "+nolse"), (level, "+lse")]) {
        let options = format!("{level} -march=armv8-a{extension} --verify-each -DNAME=own -DHAS_MAIN");
        run(&scratch, Aarch64.gantry(), &format!("{options} -c a.c"));
        let code = run(&scratch, Aarch64.binutil("objdump"), "-d a.o");
        for instruction in ["ldaddalb", "ldclralh", "ldsetal\tw", "ldeoral\tx", "swpal", "casal"] {
            assert_eq!(code.contains(instruction), extension == "+lse", "{options}: {instruction}");
        }
        run(&scratch, Aarch64.gantry(), "-static a.o other.o -o a");
        let model = if extension == "+lse" { "max" } else { "cortex-a53" };
        Aarch64.program(scratch.path("a")).env("QEMU_CPU", model).succeeds();
    }
}

/// QEMU keeps the host's stronger order, so only the code can show this.
#[test]
fn a_sync_builtin_ends_with_a_barrier_where_gccs_does() {
    let scratch = Scratch::new();
    for call in [
        "__sync_fetch_and_add(p, 1)",
        "__sync_nand_and_fetch(p, 1)",
        "__sync_bool_compare_and_swap(p, 1, 2)",
        "__sync_lock_test_and_set(p, 1)",
        "__sync_lock_release(p)",
        "__atomic_fetch_add(p, 1, __ATOMIC_SEQ_CST)",
    ] {
        scratch.write("a.c", format!("int f(int *p, int *q) {{ {call}; return *q; }}"));
        for extension in ["+nolse", "+lse"] {
            let line = format!("-O2 -mno-outline-atomics -march=armv8-a{extension} -S a.c -o -");
            let [ours, gccs] = [Aarch64.gantry(), Aarch64.gcc()].map(|tool| run(&scratch, tool, &line).contains("dmb"));
            assert_eq!(ours, gccs, "{call} {extension}");
        }
    }
}

/// A second `lr` would forget a store that came after the comparison, and a longer loop need never end.
#[test]
fn a_narrow_atomic_on_riscv_is_a_short_loop_that_reserves_once() {
    for ty in ["char", "short"] {
        for call in ["val_compare_and_swap(p, a, b)", "fetch_and_nand(p, a)", "lock_test_and_set(p, a)"] {
            let code = assembly(Riscv64, "-O2", &format!("int f({ty} *p, int a, int b) {{ return __sync_{call}; }}"));
            assert_eq!(code.matches("lr.w").count(), 1, "{code}");
            let from_load = code.lines().skip_while(|line| !line.contains("lr.w"));
            assert!(from_load.take_while(|line| !line.contains("sc.w")).count() + 2 <= 16, "{code}");
        }
    }
}

#[test]
fn atomics_on_riscv_keep_to_their_bytes() {
    let scratch = with_file("atomics.c");
    for level in PORT_LEVELS {
        run(&scratch, Riscv64.gantry(), &format!("{level} --verify-each -DNAME=other -c a.c -o other.o"));
        run(&scratch, Riscv64.gantry(), &format!("{level} -DNAME=own -DHAS_MAIN -static a.c other.o -o a"));
        Riscv64.program(scratch.path("a")).succeeds();
    }
}

/// The Cortex-A53 has no LSE, so the program dies if an instruction leaves the function that may use it.
#[test]
fn features_stay_with_their_functions_across_inlining_and_files() {
    let main = r#"
        #include <sys/auxv.h>
        int counter, add_elsewhere(int *);
        __attribute__((target("+lse"))) static int add_here(int *p) { return __sync_add_and_fetch(p, 2); }
        static int add_anywhere(int *p) { return __sync_add_and_fetch(p, 4); }
        int main(void) {
            if (getauxval(AT_HWCAP) & HWCAP_ATOMICS) add_elsewhere(&counter), add_here(&counter);
            return add_anywhere(&counter);
        }"#;
    let scratch = Scratch::new();
    scratch.write("main.c", main);
    scratch.write("new.c", "int add_elsewhere(int *p) { return __sync_add_and_fetch(p, 1); }");
    run(&scratch, Aarch64.gantry(), "-O2 -flto -march=armv8.1-a -c new.c");
    run(&scratch, Aarch64.gantry(), "-O2 -flto main.c new.o -o a");
    assert_eq!(run(&scratch, Aarch64.binutil("objdump"), "-d a").matches("ldaddal").count(), 2);
    for (model, sum) in [("max", 7), ("cortex-a53", 4)] {
        assert_eq!(Aarch64.program(scratch.path("a")).env("QEMU_CPU", model).status().unwrap().code(), Some(sum));
    }
}

#[test]
fn a_riscv_program_names_the_extensions_of_each_file_with_lto() {
    let scratch = Scratch::new();
    scratch.write("main.c", "int count(int);\nint main(int n, char **words) { return count(n); }");
    scratch.write("count.c", "__attribute__((noinline)) int count(int x) { return __builtin_popcount(x); }");
    run(&scratch, Riscv64.gantry(), "-O2 -flto -march=rv64gc_zbb -c count.c");
    run(&scratch, Riscv64.gantry(), "-O2 -flto main.c count.o -o a");
    assert!(run(&scratch, Riscv64.binutil("readelf"), "-A a").contains("_zbb"));
}

#[test]
fn a_multiply_add_keeps_away_from_an_access() {
    let source = "long f(long a, long b, long c, volatile long *p) { *p = c; return a * b + c; }";
    assert!(assembly(Aarch64, "-O2", source).contains("\tnop\n\tmadd"));
    assert!(!assembly(Aarch64, "-O2 -mno-fix-cortex-a53-835769", source).contains("nop"));
    assert!(!assembly(Aarch64, "-O2", "long f(long a, long b, long *p) { return a * b + *p; }").contains("nop"));
}

#[test]
fn a_leaf_gets_a_frame_or_a_signature_if_it_is_asked_for() {
    let leaf = "int f(int x) { return x + 1; }";
    let own = |choice: &str| format!("__attribute__((target(\"branch-protection={choice}\"))) {leaf}");
    for (options, source, expected) in [
        ("-mbranch-protection=pac-ret", leaf.to_owned(), ""),
        ("-mno-omit-leaf-frame-pointer", leaf.to_owned(), "x29"),
        ("-mbranch-protection=pac-ret+leaf", leaf.to_owned(), "x29 paciasp autiasp"),
        ("-mbranch-protection=pac-ret+leaf+b-key", leaf.to_owned(), "x29 pacibsp autibsp b_key_frame"),
        ("", own("bti"), "bti"),
        ("", own("pac-ret+leaf"), "x29 paciasp autiasp"),
        ("-mbranch-protection=bti+pac-ret+leaf", own("none"), ""),
    ] {
        let code = assembly(Aarch64, &format!("-O2 {options}"), &source);
        let words = ["x29", "bti", "paciasp", "autiasp", "pacibsp", "autibsp", "b_key_frame"];
        let found: Vec<&str> = words.into_iter().filter(|word| code.contains(word)).collect();
        assert_eq!(found.join(" "), expected, "{options} {source}");
    }
}

/// GCC's unwinder authenticates each return address, with the key that the tables name.
#[test]
fn frames_that_sign_with_either_key_unwind() {
    let source = r#"
        #include <pthread.h>
        #include <stdio.h>
        static void say(int *number) { printf("%d", *number); }
        #define LEVEL(name, number, call) \
            __attribute__((noipa)) void name(void) { __attribute__((cleanup(say))) int own = number; call; }
        LEVEL(inner, 1, pthread_exit(0))
        __attribute__((target("branch-protection=pac-ret"))) LEVEL(middle, 2, inner())
        LEVEL(outer, 3, middle())
        int main(void) { outer(); }"#;
    let scratch = Scratch::new();
    scratch.write("a.c", source);
    run(&scratch, Aarch64.gantry(), "-O2 -fexceptions -mbranch-protection=pac-ret+b-key -c a.c");
    run(&scratch, Aarch64.gantry(), "-O2 -fexceptions -mbranch-protection=pac-ret+b-key -S a.c");
    for (linker, inputs) in
        [(Aarch64.gcc(), "a.o"), (Aarch64.gcc(), "a.s"), (Aarch64.gantry(), "a.s"), (Aarch64.gantry(), "-static a.o")]
    {
        run(&scratch, linker, &format!("{inputs} -o a"));
        assert_eq!(Aarch64.program(scratch.path("a")).succeeds(), "123", "{inputs}");
    }
}

#[test]
fn the_runtime_leaves_a_library_marked_as_protected() {
    let scratch = Scratch::new();
    scratch.write("a.c", "long double f(long double a, long double b) { return a / b; }");
    run(&scratch, Aarch64.gantry(), "-mbranch-protection=standard -shared -fPIC -nostartfiles a.c -o a.so");
    let description = run(&scratch, Aarch64.binutil("readelf"), "-n -s a.so");
    assert!(description.contains("BTI, PAC") && description.contains("__divtf3"), "{description}");
}

#[test]
fn a_fixed_register_is_left_alone() {
    let source = "long g(void); long f(void) { long a = g(), b = g(), c = g(); return a * b * c * g(); }";
    for (platform, register) in [(Aarch64, "x19"), (Riscv64, "s1"), (Platform::Linux, "rbx")] {
        assert!(assembly(platform, "-O2", source).contains(register));
        for level in PORT_LEVELS {
            let code = assembly(platform, &format!("{level} -ffixed-{register}"), source);
            assert!(!code.contains(register), "{code}");
        }
    }
    let refusal = Aarch64.gantry().args(["-ffixed-x0", "-E", "-xc", "-"]).fails();
    assert!(refusal.contains("'-ffixed-x0' is not supported"), "{refusal}");
}

#[test]
fn fma_is_one_instruction_where_the_macro_says_so() {
    let source = "#include <math.h>\n#if FP_FAST_FMA\ndouble f(double a, double b) { return fma(a, b, a); }\n#endif";
    for (platform, options) in [(Aarch64, "-O2"), (Riscv64, "-O2"), (Platform::Linux, "-O2 -mfma")] {
        assert!(assembly(platform, options, source).contains("fmadd"));
    }
}

#[test]
fn riscv_code_has_the_extensions_that_its_object_names() {
    let scratch = with_file("bits.c");
    run(&scratch, Riscv64.gcc(), "a.c -o a");
    let expected = Riscv64.program(scratch.path("a")).succeeds();
    for (level, set) in PORT_LEVELS.into_iter().flat_map(|it| [(it, "rv64g"), (it, "rv64gc_zba_zbb_zbs")]) {
        let options = format!("{level} -march={set} --verify-each");
        run(&scratch, Riscv64.gantry(), &format!("{options} -c a.c -o direct.o"));
        run(&scratch, Riscv64.gantry(), &format!("{options} -S a.c"));
        run(&scratch, Riscv64.gantry(), "-c a.s -o stepwise.o");
        run(&scratch, Riscv64.gcc(), &format!("-march={set} -c a.s -o gnu.o"));
        for object in ["direct.o", "stepwise.o", "gnu.o"] {
            let has_all = set != "rv64g";
            let header = run(&scratch, Riscv64.binutil("readelf"), &format!("-h -A {object}"));
            assert_eq!(
                [header.contains("RVC"), header.contains("_zbb1p0")],
                [has_all; 2],
                "{options} {object} {header}"
            );
            let code = run(&scratch, Riscv64.binutil("objdump"), &format!("-d -Mno-aliases {object}"));
            for instruction in ["\tc.", "\tcpop", "\trev8", "\tadd.uw", "\tbext"] {
                assert_eq!(code.contains(instruction), has_all, "{options} {object} {instruction}");
            }
            run(&scratch, Riscv64.gantry(), &format!("{object} -o a"));
            assert_eq!(Riscv64.program(scratch.path("a")).succeeds(), expected, "{options} {object}");
        }
    }
}

#[test]
fn riscv_assembly_is_compressed_only_with_c() {
    let scratch = Scratch::new();
    scratch.write("a.s", "ret\n");
    scratch.write("a.c", "__asm__(\"ret\");\n");
    for (line, word) in [
        ("a.s", "\t8082"),
        ("-march=rv64g a.s", "\t00008067"),
        ("-Wa,-march=rv64g a.s", "\t00008067"),
        ("-march=rv64g a.c", "\t00008067"),
    ] {
        run(&scratch, Riscv64.gantry(), &format!("-c {line}"));
        assert!(run(&scratch, Riscv64.binutil("objdump"), "-d a.o").contains(word), "{line}");
    }
}
