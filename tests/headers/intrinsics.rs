//! Each intrinsic gives GCC's results on seeded inputs, in a function that has just the features that it asks for.

use crate::calls::{self, Intrinsic};
use crate::data;
use gantry_targets::{Architecture, CpuFeatures};
use gantry_test_support::{Platform, Run, Scratch, run_with_avx512, tool};
use regex_lite::Regex;
use std::collections::HashSet;
use std::process::Command;

/// Those whose results are unspecified in part, differ from run to run or need privileges, and one that GCC has only
/// with 3DNow!.
const UNREPEATABLE: &str = r"undefined|_cast(si|ps|pd)(128|256)_(si|ps|pd)(256|512)|rdtsc|rdpmc|rdrand|rdseed|[gs]etcsr|xgetbv|monitor|mwait|_m_prefetch$";

/// Gantry's options for each build. With `LATE`, the instruction serves where a constant would have chosen the plain
/// operation.
const BUILDS: [&str; 3] = ["-O0", "-O2 -DLATE -masm=intel", "-O2 -mavx2"];

/// Of the AVX-512 intrinsics, which come from far fewer rows, the quick test takes one in this many.
const SAMPLE: usize = 7;

fn comparable() -> Vec<Intrinsic> {
    let (mut all, of_headers) = (calls::in_table(), calls::in_headers());
    assert!(all.len() > 4800 && of_headers.len() > 350, "found only {} and {}", all.len(), of_headers.len());
    all.extend(of_headers);
    let unrepeatable = Regex::new(UNREPEATABLE).unwrap();
    all.retain(|intrinsic| !unrepeatable.is_match(&intrinsic.name));
    all
}

fn runs_on(processor: &str, intrinsic: &Intrinsic) -> bool {
    CpuFeatures::of_processor(Architecture::X86_64, processor)
        .is_ok_and(|has| intrinsic.features.iter().all(|feature| has.has(feature)))
}

fn compare<'a>(intrinsics: impl Iterator<Item = &'a Intrinsic>) {
    let scratch = Scratch::new();
    let cases = intrinsics.flat_map(Intrinsic::cases);
    let (functions, statements): (String, String) = cases.map(|case| (case.function, case.statement)).unzip();
    let header = data("harness.h");
    scratch.write("calls.c", format!("#include {header:?}\n{functions}int main(void) {{\n{statements}}}\n"));
    scratch.inside(Platform::Linux.gcc()).args(["-O2", "-fno-strict-aliasing", "-c"]).arg(data("harness.c")).succeeds();

    let results = |compiler: Command, options: &str| {
        let common = ["-w", "-fno-strict-aliasing", "-static", "calls.c", "harness.o", "-o", "calls"];
        scratch.inside(compiler).args(options.split(' ')).args(common).succeeds();
        run_with_avx512(&scratch.path("calls")).0
    };
    // Without optimization GCC has macros in their place, and some of those are faulty.
    let expected = results(Platform::Linux.gcc(), "-Og");
    assert_eq!(expected.lines().count(), statements.lines().count());
    for options in BUILDS {
        let ours = results(Platform::Linux.gantry(), &format!("{options} --verify-each"));
        assert_eq!(ours.lines().count(), expected.lines().count());
        let wrong: Vec<&str> = ours.lines().zip(expected.lines()).filter(|(a, b)| a != b).map(|pair| pair.0).collect();
        assert!(wrong.is_empty(), "with {options} these differ from GCC: {wrong:#?}");
    }
}

fn of_avx512(all: &[Intrinsic]) -> impl Iterator<Item = &Intrinsic> {
    all.iter().filter(|intrinsic| runs_on("tigerlake", intrinsic) && !runs_on("alderlake", intrinsic))
}

#[test]
fn intrinsics_up_to_avx2_agree_with_gcc() {
    compare(comparable().iter().filter(|intrinsic| runs_on("tigerlake", intrinsic) && runs_on("alderlake", intrinsic)));
}

#[test]
fn a_sample_of_the_avx512_intrinsics_agrees_with_gcc() {
    compare(of_avx512(&comparable()).step_by(SAMPLE));
}

#[test]
#[ignore = "slow; run it after changing the table"]
fn every_avx512_intrinsic_agrees_with_gcc() {
    compare(of_avx512(&comparable()));
}

/// No processor at hand has both these and AVX-512, so their instructions are compared.
#[test]
fn the_vex_forms_of_vnni_are_encoded_as_gcc_encodes_them() {
    let scratch = Scratch::new();
    let body = "(__m256i a, __m256i b, __m256i c) { return _mm256_NAME_epi32(a, b, c); }\n";
    let names = ["dpbusd", "dpbusds", "dpwssd_avx", "dpwssds_avx"];
    let functions = names.map(|name| format!("__m256i {name}{}", body.replace("NAME", name)));
    scratch.write("vnni.c", format!("#include <immintrin.h>\n{}", functions.concat()));
    let instructions = |compiler: Command| {
        scratch.inside(compiler).args(["-O2", "-mavxvnni", "-c", "vnni.c"]).succeeds();
        let listing = scratch.inside(Platform::Linux.binutil("objdump")).args(["-d", "vnni.o"]).succeeds();
        let chosen = listing.lines().filter(|line| line.contains("vpdp"));
        chosen.filter_map(|line| Some(line.split_once(':')?.1.to_owned())).collect::<Vec<_>>()
    };
    let expected = instructions(Platform::Linux.gcc());
    assert_eq!(expected.len(), names.len());
    assert_eq!(instructions(Platform::Linux.gantry()), expected);
}

#[test]
fn no_name_is_in_the_table_twice() {
    let mut seen = HashSet::new();
    gantry_intrinsics::all().for_each(|intrinsic| assert!(seen.insert(intrinsic.name.clone()), "{}", intrinsic.name));
}

#[test]
fn headers_compile_alone_in_every_standard() {
    let headers =
        ["mm", "xmm", "emm", "pmm", "tmm", "smm", "nmm", "wmm", "x86gpr", "x86"].map(|name| format!("{name}intrin.h"));
    for header in headers.iter().map(String::as_str).chain(["cpuid.h", "mm_malloc.h"]) {
        for standard in ["-std=c89", "-std=c23"] {
            let source = format!("#include <iso646.h>\n#include <{header}>\n#include <{header}>\n");
            let options = [standard, "-pedantic", "-Wall", "-Wextra", "-fsyntax-only", "-xc", "-"];
            let finished = Platform::Linux.gantry().args(options).finish_with_input(source.as_bytes());
            assert!(
                finished.status.success() && finished.stderr.is_empty(),
                "{header} {standard}: {}",
                finished.stderr
            );
        }
    }
}

#[test]
fn only_x86_targets_have_the_headers() {
    for platform in Platform::PORTS {
        let found = platform.gantry().args(["-E", "-P", "-xc", "-"]).finish_with_input(b"__has_include(<immintrin.h>)");
        assert_eq!(found.stdout, if platform == Platform::Musl { "1\n" } else { "0\n" }, "{platform:?}");
    }
}

#[test]
fn target_clones_picks_the_best_version_that_the_processor_has() {
    let scratch = Scratch::new();
    let source = r#"
        #include <stdio.h>
        __attribute__((noinline)) void report(void) { printf("%lx", (long)__builtin_return_address(0)); }
        __attribute__((target_clones("avx2", "default", "sse4.2", "arch=x86-64-v4"))) int chosen(void) { report(); return 0; }
        int main(void) { return chosen(); }"#;
    scratch.write("clones.c", source);
    for platform in [Platform::Linux, Platform::Musl] {
        scratch.inside(platform.gantry()).args(["-O2", "-static", "-no-pie", "clones.c", "-o", "clones"]).succeeds();
        let version_at = |address: String| {
            let found =
                scratch.inside(Platform::Linux.binutil("addr2line")).args(["-fe", "clones", &address]).succeeds();
            found.lines().next().unwrap().to_owned()
        };
        for (processor, version) in [("qemu64", "default"), ("Nehalem", "sse4_2"), ("Haswell", "avx2")] {
            let address =
                scratch.inside(tool("qemu-x86_64", "qemu-user")).args(["-cpu", processor, "clones"]).succeeds();
            assert_eq!(version_at(address), format!("chosen.{version}"), "{platform:?}");
        }
        if platform == Platform::Linux {
            assert_eq!(version_at(run_with_avx512(&scratch.path("clones")).0), "chosen.arch_x86_64_v4");
        }
    }
}
