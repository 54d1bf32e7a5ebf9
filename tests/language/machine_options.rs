//! The `-m` options that build systems pass for each processor.

use gantry_test_support::{Platform, Run, Scratch};
use std::collections::BTreeSet;
use std::process::Command;

fn macros(mut compiler: Command, options: &str) -> Command {
    compiler.args(options.split(' ')).args(["-dM", "-E", "-xc", "-"]);
    compiler
}

#[test]
fn those_that_the_code_suits_are_accepted() {
    for (platform, options) in [
        (Platform::Aarch64, "-march=armv8-a -mtune=cortex-a72 -mabi=lp64 -mlittle-endian -mno-outline-atomics"),
        (Platform::Riscv64, "-march=rv64gc -mabi=lp64d -mcmodel=medany -mno-relax -mtune=size -msmall-data-limit=8"),
        (Platform::Linux, "-mno-3dnow -mno-amx-tile"),
    ] {
        assert_eq!(macros(platform.gantry(), options).succeeds(), macros(platform.gantry(), "-O0").succeeds());
    }
}

#[test]
fn names_that_are_newer_than_gcc_12_are_known() {
    for (platform, options, defined) in [
        (Platform::Aarch64, "-mcpu=neoverse-v2 -mtune=native -Wa,-mcpu=neoverse-v2", "__ARM_FEATURE_MATMUL_INT8"),
        (Platform::Aarch64, "-mcpu=apple-m1", "__ARM_FEATURE_DOTPROD"),
        (Platform::Aarch64, "-march=armv9.2-a", "__ARM_ARCH 9"),
        (Platform::Riscv64, "-march=rv64gcbv_zicond_zfa_zcb -mtune=generic-ooo -Wa,-mno-relax", "__riscv_zbs"),
        (Platform::Riscv64, "-mcpu=sifive-p670 -mno-omit-leaf-frame-pointer", "__riscv_zba"),
    ] {
        assert!(macros(platform.gantry(), options).succeeds().contains(defined), "{options}");
    }
}

#[test]
fn those_that_ask_for_other_code_are_refused() {
    for (platform, option) in [
        (Platform::Aarch64, "-march=armv8-a+nofp"),
        (Platform::Aarch64, "-march=armv8-a+nosimd"),
        (Platform::Aarch64, "-mgeneral-regs-only"),
        (Platform::Aarch64, "-mstrict-align"),
        (Platform::Aarch64, "-mcmodel=tiny"),
        (Platform::Aarch64, "-mharden-sls=all"),
        (Platform::Aarch64, "-mstack-protector-guard=sysreg"),
        (Platform::Riscv64, "-march=rv64imfdc"),
        (Platform::Riscv64, "-march=rv64imac"),
        (Platform::Riscv64, "-mabi=lp64"),
        (Platform::Linux, "-mabi=lp64d"),
    ] {
        assert!(macros(platform.gantry(), option).fails().contains(&option[2..]));
    }
}

#[test]
fn a_processor_has_no_feature_that_gcc_denies_it() {
    let names = |compiler, options: &str| -> BTreeSet<String> {
        macros(compiler, options)
            .succeeds()
            .lines()
            .filter_map(|line| Some(line.split(' ').nth(1)?.to_owned()))
            .collect()
    };
    let baseline = names(Platform::Linux.gantry(), "-O0");
    for processor in ["goldmont", "tremont", "amdfam10", "btver1", "btver2", "haswell", "znver3"] {
        let option = format!("-march={processor}");
        let added = &names(Platform::Linux.gantry(), &option) - &baseline;
        assert!(!added.is_empty());
        assert_eq!(&added - &names(Platform::Linux.gcc(), &option), BTreeSet::new(), "{processor}");
    }
}

#[test]
fn a_probe_fails_where_it_fails_with_gcc() {
    let of_x86 = "-mavx2 -maes -m64 -mfpmath=sse -mno-red-zone -march=x86-64 -mtls-dialect=gnu2";
    let of_aarch64 = "-mcrc -march=armv8-a+avx -march=armv8-a+ -march=armv8-a+jscvt -march=cortex-a53 -mcpu=armv8-a \
                      -mcpu=native -mrelax -mbranch-protection=leaf -mbranch-protection=standard+leaf";
    let of_riscv = "-march=rv64gcm -march=rv64gc_zfoo -march=rv32gc -mcpu=rocket -moutline-atomics";
    for (platform, own) in [(Platform::Aarch64, of_aarch64), (Platform::Riscv64, of_riscv)] {
        for option in of_x86.split(' ').chain(own.split_whitespace()) {
            let scratch = Scratch::new();
            scratch.write("a.c", "int a;\n");
            scratch.inside(platform.gcc()).args([option, "-c", "a.c"]).fails();
            let message = scratch.inside(platform.gantry()).args([option, "-c", "a.c"]).fails();
            assert!(message.contains(option), "{message}");
        }
    }
}

/// The macros that tell of the processor, but for those that promise what Gantry lacks.
fn processor_macros(compiler: Command, options: &str) -> BTreeSet<String> {
    let is_kept = |line: &&str| {
        let tells = ["__ARM", "__AARCH", "__riscv", "__FP_FAST", "__GCC_ASM"].iter().any(|part| line.contains(part));
        tells && !line.contains("_SVE")
    };
    macros(compiler, options).succeeds().lines().filter(is_kept).map(str::to_owned).collect()
}

fn check_macros(platform: Platform, options: &str) {
    let (ours, gccs) = (processor_macros(platform.gantry(), options), processor_macros(platform.gcc(), options));
    assert!(ours == gccs, "{options}: {:?}", &ours ^ &gccs);
}

/// Those that GCC lists when it refuses the option.
fn names_that_gcc_knows(option: &str) -> Vec<String> {
    let refusal = macros(Platform::Aarch64.gcc(), option).fails();
    let (_, list) = refusal.split_once("valid arguments are: ").expect("GCC lists the names");
    list.split([';', '\n']).next().unwrap().split(' ').map(str::to_owned).collect()
}

#[test]
fn aarch64_architectures_and_extensions_define_what_gcc_defines() {
    for name in names_that_gcc_knows("-march=?") {
        check_macros(Platform::Aarch64, &format!("-march={name}"));
    }
    for name in names_that_gcc_knows("-march=armv8-a+?") {
        // GCC forgets here that SHA-3 implies SHA-2.
        let extra = if name == "sve2-sha3" { "+sha2" } else { "" };
        check_macros(Platform::Aarch64, &format!("-march=armv8-a+{name}{extra}"));
    }
    for options in [
        "-march=armv8.4-a+fp16",
        "-march=armv8.4-a+sve",
        "-march=armv8.4-a+fp16+nofp16fml",
        "-march=armv8.5-a+memtag",
        "-march=armv9-a+nofp16",
        "-march=armv8.6-a+nordma+nolse+nocrc+nodotprod",
        "-march=armv8.2-a+crypto+sha3+sm4+nocrypto",
        "-march=armv8-a+aes+sha2",
        "-march=armv8-a+nosimd+simd",
        "-mcpu=cortex-a53+crypto+nocrc",
        "-mcpu=cortex-a55 -march=armv8-a",
        "-mbranch-protection=standard",
        "-mbranch-protection=pac-ret+leaf+b-key+bti",
    ] {
        check_macros(Platform::Aarch64, options);
    }
}

#[test]
fn aarch64_processors_define_what_gcc_defines() {
    for name in names_that_gcc_knows("-mcpu=?") {
        check_macros(Platform::Aarch64, &format!("-mcpu={name}"));
    }
}

#[test]
fn riscv_strings_define_what_gcc_defines() {
    let strings =
        "rv64gc rv64g rv64imafdc rv64imafd_zicsr_zifencei rv64i2p1_m2p0_a_f_d_c rv64gczba rv64gc_zbs_zbb1p0_zbc";
    strings.split(' ').for_each(|string| check_macros(Platform::Riscv64, &format!("-march={string}")));
    check_macros(Platform::Riscv64, "-mcpu=sifive-u74 -march=rv64gc -fno-pie -mcmodel=medany");
}

#[test]
fn no_macro_promises_scalable_vectors() {
    assert!(!macros(Platform::Aarch64.gantry(), "-march=armv9-a+sve2-aes").succeeds().contains("SVE"));
    assert!(!macros(Platform::Riscv64.gantry(), "-march=rv64gcv_zvl256b").succeeds().contains("__riscv_v"));
}
